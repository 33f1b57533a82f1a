"""Films a minute on 1, 2 and 4 `studio worker` processes: `python -m tests.benchmarks.workers`.

With `--takeover`: the seconds from killing a worker until another goes on with its run.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from studio import Agency, list_runs
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.storage.cluster import Cluster
from studio.workers import submit
from tests.loopback import Loopback
from tests.postgres import empty_database

FILMS, CALLS, DELAY, CONCURRENCY = 32, 13, 0.4, 4
TEAM = packaged("llm_config")


@contextmanager
def stage(cluster):
    """An empty database, and the understudy behind a real HTTP server."""
    replies = Understudy(TEAM, send_back=False).reply
    with empty_database(cluster.url()) as url, Loopback(replies, delay=DELAY) as server:
        os.environ.update(STUDIO_DATABASE_URL=url, OPENAI_BASE_URL=server.url)
        yield url, server


@contextmanager
def worker():
    """A worker that has finished starting."""
    options = ["--config", str(TEAM), "--concurrency", str(CONCURRENCY)]
    with subprocess.Popen(
        [sys.executable, "-m", "studio", "worker", *options], stderr=subprocess.PIPE
    ) as process:
        try:
            assert (line := process.stderr.readline()).startswith(b"Working"), line
            yield process
        finally:
            process.kill()


def throughput(cluster, count):
    """Seconds from the first submit until the queue is empty."""
    agency = Agency.load(TEAM)
    with (
        stage(cluster) as (url, server),
        psycopg.connect(url, autocommit=True) as watch,
        ExitStack() as stack,
    ):
        for _ in range(count):
            stack.enter_context(worker())
        start = time.monotonic()
        for n in range(FILMS):
            submit(agency, f"A lighthouse keeper's night number {n}")
        while watch.execute("SELECT FROM procrastinate_jobs LIMIT 1").rowcount:
            time.sleep(0.05)
        seconds = time.monotonic() - start
        assert [row.state for row in list_runs()] == ["done"] * FILMS and len(
            server.requests
        ) == FILMS * CALLS
    return seconds


def takeover(cluster):
    with stage(cluster) as (_, server), worker() as first:
        cut_short, repeated = server.hold(3), server.hold(4)
        submit(Agency.load(TEAM), "A lighthouse keeper's last night")
        cut_short.wait()
        with worker():
            first.kill()
            start = time.monotonic()
            repeated.wait()
            return time.monotonic() - start


def main():
    for name in [name for name in os.environ if name.startswith(("STUDIO_", "OPENAI_", "DB_", "LANGSMITH_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        os.environ["STUDIO_ENV_FILE"] = os.devnull
        cluster = Cluster(Path(home))
        stack.callback(cluster.stop)
        cluster.start()
        if "--takeover" in sys.argv:
            print(f"Another worker went on {takeover(cluster):.1f} s after the kill.")
            return
        print(f"{FILMS} films of {CALLS} calls, {DELAY} s a call, {CONCURRENCY} runs at once on each worker.")
        print(f"The workers, Postgres and the understudy's server share {os.cpu_count()} cores.\n")
        print("| workers | seconds | films a minute | if only the model took time |\n|---|---|---|---|")
        for count in (1, 2, 4):
            seconds, ideal = throughput(cluster, count), 60 * count * CONCURRENCY / (CALLS * DELAY)
            print(f"| {count} | {seconds:.1f} | {60 * FILMS / seconds:.0f} | {ideal:.0f} |", flush=True)


if __name__ == "__main__":
    main()
