"""`kill -9` inside a tool, and inside a worker that is a user's own graph."""

import signal
from collections import Counter

import psycopg
import pytest

from studio import Agency, list_runs, load_run
from studio.workers import submit
from tests.durability.processes import dying_after_write, until
from tests.exhaustive import sample
from tests.scripts import call, fault

ROWS = "SELECT (SELECT count(*) FROM checkpoints), (SELECT count(*) FROM checkpoint_writes)"
POSTING = """
import os, pathlib
from langchain.tools import ToolRuntime

def post(runtime: ToolRuntime) -> str:
    folder = pathlib.Path(__file__).parent
    first_try = not (folder / "tries").exists()
    with open(folder / "tries", "a") as tries:
        print(runtime.tool_call_id, runtime.context, file=tries)
    (folder / f"{runtime.tool_call_id}.post").write_text("A review")
    if first_try:
        os.kill(os.getpid(), 9)
    return "Posted."
"""
RESEARCH = '''
import studio
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.types import interrupt

def tide() -> str:
    """Look."""
    return "six"

def sail() -> str:
    """Sail."""
    return f"to {interrupt('To?')} by {interrupt('By?')}"

model = studio.chat_model(max_retries=0)
graph = create_agent(model, [tide, sail], system_prompt="researcher")
guarded = create_agent(
    model, [tide, sail], system_prompt="researcher", middleware=[HumanInTheLoopMiddleware({"tide": True})]
)
'''


@pytest.fixture
def team(tmp_path, monkeypatch, server):
    def write(**files):
        (folder := tmp_path / "team").mkdir()
        for name, text in files.items():
            (folder / ".".join(name.rsplit("_", 1))).write_text(text)
        monkeypatch.setenv("STUDIO_CONFIG", str(folder))
        return folder

    return write


def test_after_a_kill_inside_a_tool_a_worker_posts_under_the_same_key_with_the_same_context(
    team, server, start, fresh_database, monkeypatch
):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.2")
    folder = team(reviewer_yml="system_prompt: Review.\ntools: tools.py:post", tools_py=POSTING)
    server.play([call("post"), "Done."])
    thread_id = submit(Agency.load(), "Review it", context={"repo": "boats"})
    start("worker").wait(-signal.SIGKILL)
    start("worker")
    until(lambda: load_run(thread_id).state == "done", "the second worker")
    first, second = (folder / "tries").read_text().splitlines()
    assert first == second and first.endswith("{'repo': 'boats'}") and len(list(folder.glob("*.post"))) == 1


class Model:
    """The boss asks the researcher, who calls these tools. Each request is counted as it is answered."""

    def __init__(self, *tools):
        self.tools, self.answered, self.hang_at, self.hanging = tools, Counter(), None, False

    def __call__(self, request):
        if self.answered.total() + 1 == self.hang_at:
            self.hanging = True
            return fault("hang")
        who, done = request["messages"][0]["content"], len(request["messages"]) // 2 - 1
        self.answered[who, done] += 1
        steps = [call("call_researcher_agent", task="Go")] if who == "boss" else list(map(call, self.tools))
        return steps[done] if done < len(steps) else request["messages"][-1]["content"]


def with_graph(team, name):
    boss = "system_prompt: boss\ndelegates_to: researcher"
    team(boss_yml=boss, researcher_yml=f"graph: research.py:{name}", research_py=RESEARCH)


@pytest.mark.parametrize("number", sample(range(1, 6), 3))
def test_after_a_kill_at_any_call_a_create_agent_worker_repeats_only_that_call(team, server, start, number):
    with_graph(team, "graph")
    server.play(model := Model("tide", "tide"))
    model.hang_at = number
    process = start("run", "Go")
    until(lambda: model.hanging, "the call")
    process.kill()
    model.hang_at = None
    run = Agency.load().resume(process.thread_id)
    assert run.text.endswith("six") and list(model.answered.values()) == [1] * 5 and run.usage.calls == 5


@pytest.mark.exhaustive
def test_killed_after_every_write_it_pays_for_nothing_twice_and_each_answer_meets_its_question(
    team, server, start, fresh_database
):
    with_graph(team, "guarded")
    server.play(model := Model("tide", "sail"))
    start(1, "run", "Go", through=dying_after_write).wait(-signal.SIGKILL)
    thread_id, lives, asked = list_runs(1)[0].thread_id, Counter(), []
    while (run := load_run(thread_id)).state != "done":
        with psycopg.connect(fresh_database) as connection:
            stored = connection.execute(ROWS).fetchone()
        lives[stored] += 1  # a resume repeats a few writes, so each life from one place gets one write more
        assert lives[stored] < 8, "the run makes no headway"
        decision = []
        for waiting in run.waiting:
            asked.append(waiting.tool if waiting.wants_approval else waiting.question)
            decision = ["--approve"] if waiting.wants_approval else ["--answer", waiting.question.upper()]
        process = start(1 + lives[stored], "resume", thread_id, *decision, through=dying_after_write)
        until(lambda process=process: process.code is not None, "the process to end")
    assert run.text.endswith("to TO? by BY?") and asked == ["tide", "To?", "By?"]
    assert list(model.answered.values()) == [1] * 5 and run.usage.calls == 5
