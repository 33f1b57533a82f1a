"""Many watchers, and one customer's runs among many: `python -m tests.benchmarks.watching`."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import studio
from studio.storage.cluster import Cluster
from studio.workers import submit
from tests.durability.stored import sql
from tests.loopback import Loopback
from tests.postgres import empty_database

WATCHERS, RUNS, OWN = 200, 5000, 10
OTHERS = "pg_stat_activity WHERE application_name = 'watching' AND pid <> pg_backend_pid()"
CONNECTIONS = f"SELECT count(*) FROM {OTHERS}"
READ = """SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))
FROM pg_stat_user_tables WHERE relname IN ('studio_runs', 'studio_labels')"""
COPIES = f"""
CREATE VIEW ids AS SELECT left(md5(n::text), 16) AS id, n FROM generate_series(1, {RUNS}) n;
INSERT INTO studio_runs SELECT id, format, state, updated, details FROM studio_runs, ids;
INSERT INTO studio_labels SELECT id, id, jsonb_build_object('customer', n % {RUNS // OWN}) FROM ids;
ANALYZE"""


async def watch_all(threads, team):
    """The seconds from each step's storing to its event, and the most connections that this process had."""
    delays, most = [], 0

    async def watch(thread_id):
        seen = [(time.time(), it) async for it in studio.awatch(thread_id)]
        stored = [
            it.response_metadata["studio"]["stored"]
            for it in seen[-1][1].run.record.stored.threads[thread_id]
        ]
        arrived = [at for at, it in seen if it.type in ("started", "report")]
        delays.extend(late - early for early, late in zip(stored, arrived, strict=True))

    watching = asyncio.gather(*map(watch, threads))
    command = [sys.executable, "-m", "studio", "worker", "--config", team, "--concurrency", "20"]
    with subprocess.Popen(
        command, stderr=subprocess.DEVNULL, env=os.environ | {"PGAPPNAME": "worker"}
    ) as worker:
        while not (await asyncio.wait([watching], timeout=0.5))[0]:
            most = max(most, (await asyncio.to_thread(sql, CONNECTIONS))[0][0])
        worker.kill()
    watching.result()
    return delays, most


def watchers(team):
    with Loopback(lambda _: "Done.", delay=1) as server:
        os.environ.update(OPENAI_BASE_URL=server.url, PGAPPNAME="watching")
        agency = studio.Agency.load(team)
        threads = [submit(agency, f"Ticket {number}") for number in range(WATCHERS)]
        studio.list_runs(1)
        before = sql(CONNECTIONS)[0][0]
        delays, most = asyncio.run(watch_all(threads, team))
    print(f"{WATCHERS} watchers of as many runs: {most - before} more connections than the {before} before.")
    print(f"From storing to the event: median {statistics.median(delays):.2f} s, most {max(delays):.2f} s.")


def rows_read():
    """A session's counts reach the statistics when it ends."""
    sql(f"SELECT pg_terminate_backend(pid, 5000) FROM {OTHERS}")
    time.sleep(1)
    return sql(READ)[0][0]


def listing(team):
    studio.Agency.load(team).but(desk={"model": studio.ScriptedModel("Done.")}).run("Hello")
    sql(COPIES)
    before = rows_read()
    found = studio.list_runs(50, context={"customer": 7})
    print(f"Listing one customer's {len(found)} runs among {RUNS:,} reads {rows_read() - before} rows.")


def main():
    for name in [name for name in os.environ if name.startswith(("STUDIO_", "OPENAI_", "DB_", "LANGSMITH_"))]:
        del os.environ[name]
    os.environ["STUDIO_ENV_FILE"] = os.devnull
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        Path(home, "desk.yml").write_text("system_prompt: Help.", encoding="utf-8")
        stack.callback((cluster := Cluster(home)).stop)
        cluster.start()
        for measure in (watchers, listing):
            with empty_database(cluster.url()) as url:
                os.environ["STUDIO_DATABASE_URL"] = url
                measure(home)


if __name__ == "__main__":
    main()
