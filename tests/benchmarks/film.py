"""The film that every contender makes, and the server that plays its six agents: `python -m ...film DELAY`.

A film is 11 model calls. Each task is one line and each answer is 2 KB of words in random order.
"""

import random
import string
import sys

from studio.models.wire import Reply, SentCall, text_of
from tests.loopback import Loopback

TEAM = {
    "executive_producer": ["screenwriter", "director"],
    "screenwriter": ["story_generator", "character_creator"],
    "director": ["scene_planner"],
    "story_generator": [],
    "character_creator": [],
    "scene_planner": [],
}
CALLS, ANSWER = 11, 2048
TASK = "Please do your part of the film about a lighthouse keeper."
WRITTEN = 6 * ANSWER + 6 * len(TASK)  # by the user and the models, in one film

chance = random.Random(0)
WORDS = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(2000)]


def prompt(name):
    return f"[{name}] " + "Write your report under clear headings, and keep to the brief. " * 12


def reply(request):
    messages = request["messages"]
    name = text_of(messages[0]).partition("[")[2].partition("]")[0]
    turn = messages[max(i for i, message in enumerate(messages) if message["role"] == "user") :]
    to_call = TEAM[name][sum(message["role"] == "tool" for message in turn) :]
    if not to_call:
        return Reply(" ".join(chance.choices(WORDS, k=ANSWER // 4))[:ANSWER])
    if any(tool["function"]["name"] == f"call_{to_call[0]}_agent" for tool in request["tools"]):
        return Reply(calls=[SentCall(f"call_{to_call[0]}_agent", {"task": TASK})])
    return Reply(
        calls=[SentCall("task", {"description": TASK, "subagent_type": to_call[0]})]
    )  # deepagents' way


if __name__ == "__main__":
    with Loopback(reply, delay=float(sys.argv[1])) as server:
        print(server.url, flush=True)
        for _ in sys.stdin:  # each line asks how many requests came since the last
            print(len(server.requests), flush=True)
            for kept in (server.requests, server.paths, server.headers, server.script.requests):
                kept.clear()
