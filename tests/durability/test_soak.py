"""Three workers under random kills, freezes, database restarts and a stalled proxy.

`--exhaustive` runs 16 messages and `--soak` 200, and `STUDIO_TEST_SEED` chooses other faults.
"""

import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from studio import Agency
from studio.storage.cluster import Cluster
from studio.workers import submit
from tests.durability.processes import until
from tests.durability.proxy import Proxy
from tests.durability.stored import sql, turns, whole
from tests.scripts import call, echo

FAULTS = ["kill", "freeze", "restart", "stall"]
# The kernel holds this lock for as long as the call runs, and frees it if the process dies.
TOOL = """
import fcntl, pathlib, time
from langchain.tools import ToolRuntime

def work(text: str, runtime: ToolRuntime) -> str:
    folder = pathlib.Path(__file__).parent
    with open(folder / f"{runtime.tool_call_id}.call", "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            (folder / f"{text}.overlap").touch()
        print(text, file=file, flush=True)
        time.sleep(6 if text.endswith("0") else 0.5)  # some outlast a takeover
    return text
"""


def reply(request):
    last = request["messages"][-1]
    return call("work", text=last["content"]) if last["role"] == "user" else echo(request)


def pending():
    return {job for (job,) in sql("SELECT id FROM procrastinate_jobs")}


@pytest.mark.parametrize(
    "messages", [pytest.param(16, marks=pytest.mark.exhaustive), pytest.param(200, marks=pytest.mark.soak)]
)
def test_every_message_is_answered_once_and_in_order(solo, server, start, tmp_path, monkeypatch, messages):
    chance, deadline = random.Random(os.environ.get("STUDIO_TEST_SEED", "0")), time.monotonic() + 280
    solo.write_text("system_prompt: Answer.\ntools: tools.py:work")
    solo.with_name("tools.py").write_text(TOOL)
    server.play(reply)
    server.delay = 0.2
    with ExitStack() as stack:
        stack.callback((cluster := Cluster(tmp_path / "pg")).stop)
        cluster.start()
        proxy = stack.enter_context(Proxy(cluster.url()))
        os.environ.update(STUDIO_DATABASE_URL=cluster.url(), STUDIO_HEARTBEAT="0.5", STUDIO_DB_TIMEOUT="3")

        def worker(number):
            """Only the first goes through the proxy, so that a stall cuts it off from the others."""
            with monkeypatch.context() as patch:
                patch.setenv("STUDIO_DATABASE_URL", cluster.url() if number else proxy.url)
                return start("worker", "--concurrency", "2")

        agency, sent = Agency.load(), {}
        for number in range(messages):
            thread_id = chance.choice(list(sent)) if number >= max(6, messages // 10) else None
            sent.setdefault(submit(agency, f"m{number}", thread_id), []).append(f"m{number}")
        workers, faults, deck = [worker(number) for number in range(3)], Counter(), []
        while pending() or faults.keys() != set(FAULTS):
            assert time.monotonic() < deadline, f"{len(pending())} messages are left after {faults}"
            time.sleep(chance.uniform(0.3, 1))
            deck = deck or chance.sample(FAULTS, len(FAULTS))
            faults[fault := deck.pop()] += 1
            struck = {job for (job,) in sql("SELECT id FROM procrastinate_jobs WHERE status = 'doing'")}
            number = chance.randrange(3)
            if fault == "kill":
                workers[number].kill()
                workers[number] = worker(number)
            elif fault == "freeze":
                workers[number].signal(signal.SIGSTOP)
                time.sleep(2.5)
                workers[number].signal(signal.SIGCONT)
            elif fault == "restart":
                cluster.stop()
                cluster.start()
            else:
                proxy.flowing.clear()
                time.sleep(4.5)
                proxy.flowing.set()
            # A tool whose worker dies twice is rightly given up, so let each get past its fault.
            until(lambda struck=struck: not struck & pending(), f"the jobs that met a {fault}")

        for thread_id, texts in sent.items():
            assert list(turns(whole(thread_id).entries[0]).items()) == [(it, f"did {it}") for it in texts]
        assert not list(solo.parent.glob("*.overlap"))
        until(lambda: not sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'"), "the locks to be free")
        assert [each.code for each in workers] == [None] * 3
        runs = sum(len(each.read_text().split()) for each in solo.parent.glob("*.call"))
        print(f"{messages} messages, {runs} runs of the tool, {len(server.requests)} model calls, {faults}")
