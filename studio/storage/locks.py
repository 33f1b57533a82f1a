"""One writer for each run, by an advisory lock in Postgres.

A run writes through the connection that holds its lock. So a run that has lost its lock has lost its
connection too, and cannot write beside the next writer.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from weakref import WeakValueDictionary

import psycopg

from studio.errors import StudioError, notify
from studio.storage.connection import Connection
from studio.storage.event_loop import Threads
from studio.storage.pool import connected

KEY = "('x' || %s)::bit(64)::bigint"  # a root id is 16 hex digits: exactly the key of an advisory lock
# The lock is polled, because a blocking wait in Postgres would hold up the other runs on the connection.
POLL_SECONDS = 0.1
releasing: set[asyncio.Task[None]] = set()  # asyncio holds only weak references to its tasks


@cache
def writers(loop: asyncio.AbstractEventLoop) -> WeakValueDictionary[str, asyncio.Lock]:
    """Return this process's own lock for each run.

    Postgres grants a session the same lock twice, so writers in one process queue here first.
    """
    return WeakValueDictionary()


async def try_lock(connection: Connection, root: str) -> bool:
    """Take a run's lock if it is free, and return whether it was."""
    return (await connection.query(f"SELECT pg_try_advisory_lock({KEY}) AS ours", root))[0]["ours"]


@asynccontextmanager
async def run_lock(connection: Connection, root: str, on_wait: Callable[[], None]) -> AsyncIterator[Threads]:
    """Hold a run's lock, after waiting for any other writer in this process or another.

    A thread cannot be stopped. So while one that was put in the yielded set runs on, the lock is kept, or
    the next writer would run the same call beside it.
    """
    in_process = writers(asyncio.get_running_loop()).setdefault(root, asyncio.Lock())
    threads: Threads = set()
    waited = in_process.locked()
    if waited:
        on_wait()
    await in_process.acquire()
    try:
        while not await try_lock(connection, root):
            if not waited:
                on_wait()
                waited = True
            await asyncio.sleep(POLL_SECONDS)
        async with connection.guarded():
            yield threads
    finally:
        connection.users += 1  # `release` may outlive this block, and needs the connection until it ends
        task = asyncio.create_task(release(connection, root, threads))
        releasing.add(task)
        task.add_done_callback(releasing.discard)
        task.add_done_callback(lambda _: in_process.release())
        if running(threads):
            notify(f"A tool is still running. Run {root} stays locked until it ends, or this process does.")
        else:
            await asyncio.shield(task)


def running(threads: Threads) -> bool:
    """Whether any of these threads is still at work."""
    return not all(thread.done() for thread in threads)


async def release(connection: Connection, root: str, threads: Threads) -> None:
    """Keep a run locked until its threads have ended, on a new connection if this one is lost."""
    try:
        await unlock_after(threads, connection, root)
    finally:
        connection.leave()
    while running(threads):  # the lock was lost with its connection, so take it again if nobody else has
        with suppress(StudioError):
            async with connected() as connection:
                if await try_lock(connection, root):
                    await unlock_after(threads, connection, root)
        await asyncio.sleep(POLL_SECONDS)


async def unlock_after(threads: Threads, connection: Connection, root: str) -> None:
    """Wait until the threads end or the connection is lost, and then give up the lock."""
    while running(threads) and not connection.raw.closed:
        with suppress(psycopg.Error):
            await connection.query("SELECT")  # only a statement shows that the connection has died
        await asyncio.sleep(POLL_SECONDS)
    with suppress(psycopg.OperationalError):  # then the lock goes with the connection
        await connection.query(f"SELECT pg_advisory_unlock({KEY})", root)
