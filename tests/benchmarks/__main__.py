"""The table of docs/performance.md: `uv run --group benchmarks python -m tests.benchmarks`.

Every figure comes from a new process and an empty database. Timed ones are the median of several rounds,
in which the contenders take turns. The server counts the requests, so nobody can skip a call.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from studio import Agency, Agent, ScriptedModel
from studio.storage.cluster import Cluster
from tests.benchmarks.film import CALLS, WRITTEN
from tests.postgres import empty_database

CONTENDERS = ["studio", "create_agent", "create_agent_delta", "deepagents", "bare"]
ROUNDS = 3
CPU_ROUNDS = 7  # one round can be a fifth off
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def measure(postgres, name, delay=0, rounds=1, contenders=CONTENDERS):
    """For each contender, the median of each figure."""
    found = {contender: [] for contender in contenders}
    with subprocess.Popen([sys.executable, "-m", "tests.benchmarks.film", str(delay)], **PIPES) as server:
        url = server.stdout.readline().strip()
        for contender in contenders * rounds:
            print(name, contender, file=sys.stderr)
            with empty_database(postgres) as database:
                command = [sys.executable, "-m", "tests.benchmarks.measure", contender, name]
                environment = os.environ | {"OPENAI_BASE_URL": url, "STUDIO_DATABASE_URL": database}
                figures = json.loads(subprocess.check_output(command, env=environment))
            print(file=server.stdin, flush=True)
            assert int(server.stdout.readline()) == figures["films"] * CALLS
            found[contender].append(figures)
    return {who: {key: median(run[key] for run in runs) for key in runs[0]} for who, runs in found.items()}


def row(title, found, show, ratio=None):
    cells = [show(found[who]) if who in found else "" for who in CONTENDERS]
    against = f"{found['studio'][ratio] / found['create_agent'][ratio]:.2f}" if ratio else ""
    print(f"| {title} | {' | '.join(cells)} | {against} |", flush=True)


def tokens_to_hand_on(size):
    script = [ScriptedModel.call("call_writer_agent", task="Write."), "{{report:writer}}"]
    writer = Agent("writer", "Write.", model=ScriptedModel(["x" * size]))
    run = Agency(
        Agent("boss", "Lead.", model=ScriptedModel(script), delegates_to=writer, references=True)
    ).run("Go")
    assert len(run.final_output) == size
    return run.usage.by_agent["boss"].model_calls[-1].output_tokens


def main(postgres):
    peers = "`create_agent` | … with a `DeltaChannel` | deepagents | bare calls"
    print(f"| measure | studio | {peers} | studio ÷ `create_agent` |")
    print("|---|---|---|---|---|---|---|")
    for name, how in (("cpu", "one film at a time"), ("cpu_together", "30 films at once")):
        found = measure(postgres, name, rounds=CPU_ROUNDS)
        row(f"client CPU for one call, {how}", found, lambda x: f"{x['ms']:.2f} ms", "ms")
    found = measure(postgres, "fifty", 0.2, ROUNDS)
    row("50 films at once, 200 ms a call", found, lambda x: f"{x['seconds']:.2f} s", "seconds")
    found = measure(postgres, "memory", 0.2)
    row("peak memory, 500 films at once", found, lambda x: f"{x['mb']:.0f} MB", "mb")
    row("database connections meanwhile", found, lambda x: str(x["connections"]))
    found = measure(postgres, "storage", contenders=CONTENDERS[:-1])
    row("rows stored after 100 turns", found, lambda x: f"{x['rows_100'] / 1e6:.1f} MB", "rows_100")
    row("… ÷ those after 10 turns", found, lambda x: f"{x['rows_100'] / x['rows_10']:.1f}")
    row("… ÷ the text written", found, lambda x: f"{x['rows_100'] / WRITTEN / 100:.1f}")
    row("size on disk, indexes included ÷ the text", found, lambda x: f"{x['disk_100'] / WRITTEN / 100:.1f}")
    ours = {"studio": found["studio"]}
    row(
        "`visualize`, CPU on 100 turns ÷ on 10",
        ours,
        lambda x: f"{x['visualize_100'] / x['visualize_10']:.1f}",
    )
    os.environ["STUDIO_DATABASE_URL"] = postgres
    sizes = f"{tokens_to_hand_on(2_000)} / {tokens_to_hand_on(200_000)}"
    row("output tokens to hand on 2 KB / 200 KB", ours, lambda _: sizes)
    loaded = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "studio"], capture_output=True, text=True
    )
    count = sum("langchain" in line or "langgraph" in line for line in loaded.stderr.splitlines())
    row("LangChain and LangGraph modules that `studio` alone imports", ours, lambda _: str(count))
    print(f"\n{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")


if __name__ == "__main__":
    for setting in [
        name
        for name in os.environ
        if name.startswith(("STUDIO_", "OPENAI_", "DB_", "LANGSMITH_", "LANGCHAIN_"))
    ]:
        del os.environ[setting]
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (home / "empty.env").touch()
        os.environ["STUDIO_ENV_FILE"] = str(home / "empty.env")
        cluster = Cluster(home)
        stack.callback(cluster.stop)
        cluster.start()
        main(cluster.url())
