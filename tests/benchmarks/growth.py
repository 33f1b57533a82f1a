"""Whether a cost follows the run or the database: `python -m tests.benchmarks.growth`."""

import os
import random
import statistics
import tempfile
import time
from contextlib import ExitStack

import studio
from studio.config.settings import packaged
from studio.storage.cluster import Cluster
from tests.durability.proxy import Proxy
from tests.durability.stored import sql
from tests.postgres import empty_database
from tests.scripts import agent

TABLES = ("checkpoints", "checkpoint_writes", "checkpoint_blobs", "studio_prompts", "studio_runs")
DELETED = 21


def delete_among(runs):
    """The median milliseconds to delete a film. The other runs are copies of its rows, under other ids."""
    film = studio.Agency.load(packaged("llm_config")).run("A lighthouse keeper's last night").thread_id
    for table in TABLES:
        sql(f"""INSERT INTO {table} SELECT (jsonb_populate_record(t, jsonb_build_object(
                    'thread_id', left(md5(n::text), 16) || substr(thread_id, 17)))).*
                FROM {table} t, generate_series(2, {runs}) n""")
    sql("VACUUM ANALYZE")
    seconds = []
    for row in [row for row in studio.list_runs(DELETED + 1) if row.thread_id != film][:DELETED]:
        start = time.perf_counter()
        studio.delete_run(row.thread_id)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def read_by_a_message(url, turns=100):
    """The bytes that come from the database for one message, over those of its thread's text."""
    chance = random.Random(0)
    agency = studio.Agency(agent("boss", lambda _: chance.randbytes(1024).hex()))
    for _ in range(turns):
        run = agency.get_response_sync("Once more, please.")
    text = sum(len(message.text) for message in run.record.entries[0].messages)
    with Proxy(url) as proxy:
        os.environ["STUDIO_DATABASE_URL"] = proxy.url
        agency.get_response_sync("Once more, please.")
    return proxy.received / text


def main():
    for name in [name for name in os.environ if name.startswith(("STUDIO_", "OPENAI_", "DB_", "LANGSMITH_"))]:
        del os.environ[name]
    os.environ.update(STUDIO_ENV_FILE=os.devnull, STUDIO_UNDERSTUDY_DELAY="0")
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        stack.callback((cluster := Cluster(home)).stop)
        cluster.start()
        for runs in (50, 500, 5000, None):
            with empty_database(cluster.url()) as url:
                os.environ["STUDIO_DATABASE_URL"] = url
                if runs:
                    print(f"Deleting one film among {runs:,}: {delete_among(runs):.1f} ms", flush=True)
                else:
                    print(f"A message after 100 turns reads {read_by_a_message(url):.2f} times their text.")


if __name__ == "__main__":
    main()
