"""Following runs that any process is working on. All the watchers of a process share one polling loop."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import cache

import psycopg

from studio.events import Event
from studio.storage import locate, runs
from studio.storage.connection import Connection
from studio.storage.pool import open_connection
from studio.storage.rebuild import load_threads, record_of
from studio.storage.record import Record
from studio.storage.stored_events import stored_events

POLL_SECONDS = 0.1
COUNT_WRITES = "SELECT thread_id, count(*) FROM checkpoint_writes WHERE thread_id = ANY (%s) GROUP BY 1"


@dataclass
class FollowedRun:
    """A run as it was at the last poll."""

    row: runs.RunRow | None = None
    record: Record | None = None
    events: list[Event] = field(default_factory=list)
    writes: dict[str, int | None] = field(default_factory=dict)
    """How many writes each thread had when it was read. None, for a new thread, has it read again."""
    is_idle: bool = False
    """Whether the run is neither queued nor running."""
    watchers: int = 0


class Follower:
    """Polls the database for every run that is watched, on one connection, while there are watchers."""

    def __init__(self) -> None:
        self.followed: dict[str, FollowedRun] = {}
        self.waiters: list[asyncio.Future[None]] = []  # one for each watcher that awaits the next poll
        self.polling: asyncio.Task[None] | None = None

    async def follow(self, root: str) -> AsyncGenerator[FollowedRun, None]:
        """Yield the run after each poll. Only a poll that begins after the request counts."""
        run = self.followed.setdefault(root, FollowedRun())
        run.watchers += 1
        try:
            while True:
                waiter = asyncio.get_running_loop().create_future()
                self.waiters.append(waiter)
                self.polling = self.polling or asyncio.create_task(self._keep_polling())
                await waiter
                if run.row is None:
                    raise runs.unknown(root)
                yield run
        finally:
            run.watchers -= 1
            if not run.watchers:
                del self.followed[root]

    async def _keep_polling(self) -> None:
        """Poll until nobody waits. If the database fails, every watcher gets the error."""
        waiters: list[asyncio.Future[None]] = []
        try:
            connection = await open_connection(await asyncio.to_thread(locate.conninfo))
            try:
                while self.waiters:
                    waiters, self.waiters = self.waiters, []
                    await self._poll(connection)
                    for waiter in waiters:
                        if not waiter.done():
                            waiter.set_result(None)
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                await connection.close()
        except Exception as error:
            waiters, self.waiters = waiters + self.waiters, []
            for waiter in waiters:
                if not waiter.done():
                    waiter.set_exception(locate.failed(error) if isinstance(error, psycopg.Error) else error)
        # A watcher may have come while the connection was closing.
        self.polling = asyncio.create_task(self._keep_polling()) if self.waiters else None

    async def _poll(self, connection: Connection) -> None:
        """Bring every followed run up to date, reading only the threads that have new writes."""
        # All is read from one snapshot, or a step could show before an earlier one on another thread.
        await connection.query("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        followed = dict(self.followed)
        found = await runs.select(connection, "WHERE thread_id = ANY (%s)", list(followed))
        rows = {row["thread_id"]: runs.read_row(row) for row in found}
        threads = [thread for run in followed.values() for thread in run.writes]
        writes = {row["thread_id"]: row["count"] for row in await connection.query(COUNT_WRITES, threads)}
        for root, run in followed.items():
            previous, row = run.row, rows.get(root)
            unchanged = [thread for thread, count in run.writes.items() if writes.get(thread, 0) == count]
            if row and (row != previous or len(unchanged) < len(run.writes)):
                known = {thread: run.record.stored.threads[thread] for thread in unchanged if run.record}
                stored = await load_threads(connection, row, known=known)
                run.record = record_of(stored)
                run.events = stored_events(run.record)
                run.writes = {
                    thread: writes.get(thread, 0) if thread in run.writes else None
                    for thread in stored.threads
                }
            run.row = row
            if row and row.state == "stopped":
                # Locks are not in the snapshot, so a run that has just ended can look stopped for one poll.
                run.is_idle = row == previous
            else:
                run.is_idle = row is not None and row.state not in ("queued", "running")
        await connection.query("COMMIT")


@cache
def follower(loop: asyncio.AbstractEventLoop) -> Follower:
    """Return the one follower of an event loop."""
    return Follower()
