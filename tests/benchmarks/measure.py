"""One measurement of one contender, in a process of its own: `python -m ...measure CONTENDER MEASURE`."""

import asyncio
import json
import os
import resource
import sys
import time

import psycopg

from tests.benchmarks import contenders
from tests.benchmarks.film import CALLS

ROWS = "SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM {} t"
CONNECTIONS = """SELECT count(*) - 1 FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend'"""


def database():
    return psycopg.connect(os.environ["STUDIO_DATABASE_URL"], autocommit=True)


async def at_once(send, films):
    await asyncio.gather(*(send(None) for _ in range(films)))


async def cpu(send, together=1, films=30):
    await at_once(send, together)
    start = time.process_time()
    for _ in range(films // together):
        await at_once(send, together)
    return {"ms": (time.process_time() - start) * 1000 / films / CALLS, "films": films + together}


async def cpu_together(send):
    return await cpu(send, together=30, films=60)


async def fifty(send):
    await at_once(send, 4)
    start = time.perf_counter()
    await at_once(send, 50)
    return {"seconds": time.perf_counter() - start, "films": 54}


async def memory(send):
    films, most = asyncio.ensure_future(at_once(send, 500)), 0
    with database() as connection:
        while not (await asyncio.wait([films], timeout=0.5))[0]:
            most = max(most, connection.execute(CONNECTIONS).fetchone()[0])
    await films
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"mb": peak, "connections": most, "films": 500}


def stored():
    """The bytes in all rows, and the bytes on disk with indexes and free space."""
    with database() as connection:
        tables = [name for (name,) in connection.execute("SELECT relname FROM pg_stat_user_tables")]
        rows = sum(connection.execute(ROWS.format(table)).fetchone()[0] for table in tables)
        disk = connection.execute("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
        return int(rows), int(disk.fetchone()[0])


def visualize(thread_id):
    from studio import load_run
    from studio.views.transcript import transcript
    from studio.views.tree import tree

    def once():
        start, record = time.process_time(), load_run(thread_id).record
        tree(record), transcript(record)
        return (time.process_time() - start) * 1000

    return min(once() for _ in range(7))


async def storage(send):
    thread_id, found = None, {"films": 100}
    for turn in range(1, 101):
        thread_id = await send(thread_id)
        if turn in (10, 100):
            found[f"rows_{turn}"], found[f"disk_{turn}"] = stored()
            if sys.argv[1] == "studio":
                found[f"visualize_{turn}"] = visualize(thread_id)
    return found


async def main(contender, measure):
    print(json.dumps(await globals()[measure](await getattr(contenders, contender)())), flush=True)
    os._exit(0)  # the peers' pools have nothing left to say


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
