"""What long work costs: `python -m tests.benchmarks.long_work`. No real model is involved."""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import ExitStack
from itertools import pairwise

from studio import Agency, ScriptedModel
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.storage.cluster import Cluster
from tests.long_work.limited import FIRST, converse, reader, talker

NOTES = ["Make the ending darker", "Make it funnier"] * 5


def play(job, size):
    who, server = reader(size) if job == "files" else talker()
    has_first = []

    def reply(request):
        who.model.requests.clear()  # what the mock keeps is not the engine's memory
        has_first.append(request["messages"][1]["content"] == FIRST)
        return server(request)

    who = who.but(model=ScriptedModel(reply))
    run = Agency(who).run(FIRST) if job == "files" else converse(who, size)
    assert run.state == "done" and has_first[-1]
    return len(has_first), server


def measure(job, size):
    """Print one job's figures. Memory is traced in a second run, because tracing slows it."""
    play(job, 2)
    start = time.process_time()
    requests, server = play(job, size)
    seconds = time.process_time() - start
    tracemalloc.start()
    play(job, size)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    counts = f"{requests} | {server.refused} | {server.summaries}"
    print(f"| {size} {job} | {counts} | {seconds:.1f} s | {megabytes:.1f} MB |")


def growth():
    """Print how much of a film's input, over ten revisions, repeats an earlier request of its thread."""
    agency, reply = Agency.load(packaged("llm_config")), Understudy(packaged("llm_config")).reply
    agency = agency.but(**{name: {"model": ScriptedModel(reply)} for name in agency.agents})
    threaded = [each for each in agency.agents.values() if each.memory]
    run, before_last = agency.run("A lighthouse keeper's last night"), {}
    for note in NOTES:
        before_last = {each.name: len(each.model.requests) for each in threaded}
        run = agency.run(note, run.thread_id)
    grown, sent, covered, verdicts = [], 0, 0, 0
    for each in threaded:
        asked = [(at, request["messages"]) for at, request in enumerate(each.model.requests)]
        own = [(at, messages) for at, messages in asked if messages[0] == asked[0][1][0]]
        verdicts += sum(len(json.dumps(it[1])) for it in asked[before_last[each.name] :] if it not in own)
        for (_, before), (at, after) in pairwise(own):
            grown.append(after[: len(before)] == before)
            if at >= before_last[each.name]:
                sent += len(json.dumps(after))
                covered += len(json.dumps(before)) * grown[-1]
    print(f"Requests that begin with the whole of the one before: {sum(grown)} of {len(grown)}.")
    with_verdicts = covered / (sent + verdicts)
    print(f"Covered at revision {len(NOTES)}: {covered / sent:.0%}, or {with_verdicts:.0%} with verdicts.")


def main():
    for name in [name for name in os.environ if name.startswith(("STUDIO_", "OPENAI_", "DB_", "LANGSMITH_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        stack.callback((cluster := Cluster(home)).stop)
        cluster.start()
        os.environ.update(STUDIO_ENV_FILE=os.devnull, STUDIO_DATABASE_URL=cluster.url())
        growth()
        print(
            "| job | requests | refused | summaries | CPU | peak memory |\n|---|---|---|---|---|---|",
            flush=True,
        )
        for job, size in (("files", 20), ("files", 200), ("messages", 30), ("messages", 300)):
            subprocess.run([sys.executable, "-m", __spec__.name, job, str(size)], check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], int(sys.argv[2]))
    else:
        main()
