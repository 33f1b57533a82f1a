"""Following runs that any process is working on. All the watchers of a process share one loop of queries."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import cache

import psycopg

from studio import events
from studio.storage import locate, runs
from studio.storage.connection import Connection
from studio.storage.pool import open_connection
from studio.storage.rebuild import load_threads, record_of
from studio.storage.record import Record
from studio.storage.stored_events import stored_events

PAUSE = 0.1  # seconds between two looks
SIZES = "SELECT thread_id, count(*) AS size FROM checkpoint_writes WHERE thread_id = ANY (%s) GROUP BY 1"


@dataclass
class Followed:
    """A run as it was at the last look."""

    row: runs.RunRow | None = None
    record: Record | None = None
    stored: list[events.Event] = field(default_factory=list)
    sizes: dict[str, int | None] = field(default_factory=dict)  # the writes to each thread, when it was read
    at_rest: bool = False
    watchers: int = 0


class Follower:
    def __init__(self) -> None:
        self.followed: dict[str, Followed] = {}
        self.next_look: list[asyncio.Future[None]] = []
        self.looking: asyncio.Task[None] | None = None

    async def follow(self, root: str) -> AsyncGenerator[Followed, None]:
        """The run, after each look that begins from now on."""
        run = self.followed.setdefault(root, Followed())
        run.watchers += 1
        try:
            while True:
                self.next_look.append(looked := asyncio.get_running_loop().create_future())
                self.looking = self.looking or asyncio.create_task(self._keep_looking())
                await looked
                if run.row is None:
                    raise runs.unknown(root)
                yield run
        finally:
            run.watchers -= 1
            if not run.watchers:
                del self.followed[root]

    async def _keep_looking(self) -> None:
        waiting: list[asyncio.Future[None]] = []
        try:
            connection = await open_connection(await asyncio.to_thread(locate.conninfo))
            try:
                while self.next_look:
                    waiting, self.next_look = self.next_look, []
                    await self._look(connection)
                    for looked in filter(lambda it: not it.done(), waiting):
                        looked.set_result(None)
                    await asyncio.sleep(PAUSE)
            finally:
                await connection.close()
        except Exception as error:
            waiting, self.next_look = waiting + self.next_look, []
            for looked in filter(lambda it: not it.done(), waiting):
                looked.set_exception(locate.failed(error) if isinstance(error, psycopg.Error) else error)
        self.looking = asyncio.create_task(self._keep_looking()) if self.next_look else None

    async def _look(self, connection: Connection) -> None:
        # One snapshot, or a step could show before an earlier one on another thread.
        await connection.ask("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        followed = dict(self.followed)
        found = await runs.select(connection, "WHERE thread_id = ANY (%s)", list(followed))
        rows = {row["thread_id"]: runs.read_row(row) for row in found}
        threads = [thread for run in followed.values() for thread in run.sizes]
        sizes = {row["thread_id"]: row["size"] for row in await connection.ask(SIZES, threads)}
        for root, run in followed.items():
            before, row = run.row, rows.get(root)
            same = [thread for thread, size in run.sizes.items() if sizes.get(thread, 0) == size]
            if row and (row != before or len(same) < len(run.sizes)):
                known = {thread: run.record.stored.threads[thread] for thread in same if run.record}
                run.record = record_of(stored := await load_threads(connection, row, known=known))
                run.sizes = {it: sizes.get(it, 0) if it in run.sizes else None for it in stored.threads}
                run.stored = stored_events(run.record)
            # A lock is no part of the snapshot, so a run that has just ended can look stopped for a moment.
            settled = row and (row.state != "stopped" or row == before)
            run.row, run.at_rest = row, bool(row and settled and row.state not in ("queued", "running"))
        await connection.ask("COMMIT")


@cache
def follower(loop: asyncio.AbstractEventLoop) -> Follower:
    return Follower()
