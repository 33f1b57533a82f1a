"""A model with a context of 32,000 tokens, and two long jobs for it."""

import json

from studio import Agency
from studio.models.wire import tokens
from tests.scripts import agent, call, fault

LIMIT = 32_000
FIRST = "Whatever you do, answer in French."


class Limited:
    """Refuses a request over the limit, sums up when asked, and otherwise leaves the reply to `reply`."""

    def __init__(self, reply, limit=LIMIT):
        self.reply, self.limit = reply, limit
        self.refused = self.summaries = 0

    def __call__(self, request):
        if sum(map(tokens, request["messages"])) > self.limit:
            self.refused += 1
            return fault(400, "Too long.", code="context_length_exceeded")
        if "Write the summary" in request["messages"][0]["content"]:
            self.summaries += 1
            return f"Summary {self.summaries}. " + "gist " * 200
        return self.reply(request)


def read(number: int) -> str:
    """Read a file."""
    return f"File {number}. " + "line of code " * 923


def reader(files, limit=LIMIT, **keys):
    """An agent that reads so many files of 12 KB, one after the other, and its model's server."""

    def reply(request):
        calls = [each for message in request["messages"] for each in message.get("tool_calls", ())]
        done = json.loads(calls[-1]["function"]["arguments"])["number"] if calls else 0
        return call("read", number=done + 1) if done < files else "Lu."

    server = Limited(reply, limit)
    return agent("reader", server, tools=read, **keys), server


def talker(limit=LIMIT, **keys):
    """An agent that answers each message in 1 KB, and its model's server."""
    server = Limited(lambda _: "bavardage " * 100, limit)
    return agent("talker", server, **keys), server


def converse(who, messages):
    agency = Agency(who)
    run = agency.run(FIRST)
    for number in range(1, messages):
        run = agency.run(f"Message {number}. " + "chatter " * 120, run.thread_id)
    return run
