"""One writer for each run, by an advisory lock in Postgres.

The lock dies with the connection, and so does the run's way of writing: a run that has lost its lock
cannot write beside the next writer.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from weakref import WeakValueDictionary

import psycopg

from studio.errors import StudioError, notify
from studio.storage.connections import connected
from studio.storage.event_loop import Threads
from studio.storage.line import Line

KEY = "('x' || %s)::bit(64)::bigint"  # a root id is 16 hex digits: exactly the key of an advisory lock
POLL = 0.1  # seconds. A blocking wait in Postgres would hold up the other runs on the connection.
releasing: set[asyncio.Task[None]] = set()  # asyncio itself keeps no task alive


@cache
def writers(loop: asyncio.AbstractEventLoop) -> WeakValueDictionary[str, asyncio.Lock]:
    """Postgres grants a session the same lock twice, so writers in one process queue here first."""
    return WeakValueDictionary()


async def try_lock(line: Line, root: str) -> bool:
    return (await line.ask(f"SELECT pg_try_advisory_lock({KEY}) AS ours", root))[0]["ours"]


@asynccontextmanager
async def sole_writer(line: Line, root: str, on_wait: Callable[[], None]) -> AsyncIterator[Threads]:
    """Hold a run's lock, after waiting for any other writer in this process or another.

    A thread cannot be stopped. So while one that was put in the yielded set runs on, the lock is kept, or
    the next writer would run the same call beside it.
    """
    in_process = writers(asyncio.get_running_loop()).setdefault(root, asyncio.Lock())
    threads: Threads = set()
    if waited := in_process.locked():
        on_wait()
    await in_process.acquire()
    ended_well = False
    try:
        while not await try_lock(line, root):
            if not waited:
                on_wait()
                waited = True
            await asyncio.sleep(POLL)
        async with line.guarded():
            yield threads
        ended_well = True
    finally:
        line.users += 1
        releasing.add(task := asyncio.create_task(release(line, root, threads, flush=not ended_well)))
        task.add_done_callback(releasing.discard)
        task.add_done_callback(lambda _: in_process.release())
        if running(threads):
            notify(f"A tool is still running. Run {root} stays locked until it ends, or this process does.")
        else:
            await asyncio.shield(task)


def running(threads: Threads) -> bool:
    return not all(thread.done() for thread in threads)


async def release(line: Line, root: str, threads: Threads, *, flush: bool) -> None:
    try:
        await unlock_after(threads, line, root, flush=flush)
    finally:
        line.leave()
    while running(threads):  # the lock was lost with its connection, so take it again if nobody else has
        with suppress(StudioError):
            async with connected() as line:
                if await try_lock(line, root):
                    await unlock_after(threads, line, root, flush=False)
        await asyncio.sleep(POLL)


async def unlock_after(threads: Threads, line: Line, root: str, *, flush: bool) -> None:
    if flush:  # a stopped run's last rows must land while it still holds the lock, and writes keep order
        with suppress(psycopg.Error):
            await line.write([])
    while running(threads) and not line.connection.closed:
        with suppress(psycopg.Error):
            await line.ask("SELECT")  # which finds out if the connection has died
        await asyncio.sleep(POLL)
    with suppress(psycopg.OperationalError):  # then the lock goes with the connection
        await line.ask(f"SELECT pg_advisory_unlock({KEY})", root)
