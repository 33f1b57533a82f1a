"""One connection, which several runs share. No statement on it is waited for without limit."""

import asyncio
import os
import socket
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

import psycopg
from psycopg.rows import DictRow
from pydantic_core import to_json

from studio.config import settings

T = TypeVar("T")
TableRow = tuple[str, dict[str, Any]]  # a table's name, and a row for it
PULSE = 0.5  # seconds between two looks at a connection that holds a lock
GIVE_WAY = 8  # rounds of the event loop, at most, that a write waits for others. More saves no more CPU.
BATCH_BYTES = 16_000_000  # past this, the next write gets a statement of its own

# One statement, so one transaction and one round trip, however many rows it carries. A row's `blob` travels
# beside the JSON, which could hold no more than 256 MB, and the row says where in those bytes it is.
WRITE = """
WITH batch AS (SELECT %s::jsonb AS rows, %b::bytea AS bytes),
blobs AS (
    INSERT INTO checkpoint_blobs
    SELECT thread_id, checkpoint_ns, channel, version, type, substr(bytes, start, size)
    FROM batch, jsonb_to_recordset(rows -> 'checkpoint_blobs')
    AS (thread_id text, checkpoint_ns text, channel text, version text, type text, start int, size int)
    ON CONFLICT DO NOTHING),
writes AS (  -- a negative index marks a task's interrupt or the answers to it, of which the newest counts
    INSERT INTO checkpoint_writes
    SELECT DISTINCT ON (checkpoint_id, task_id, idx)
        thread_id, checkpoint_ns, checkpoint_id, task_id, idx, channel, type,
        substr(bytes, start, size), task_path
    FROM batch, jsonb_to_recordset(rows -> 'checkpoint_writes')
    AS (thread_id text, checkpoint_ns text, checkpoint_id text, task_id text, idx int,
        channel text, type text, start int, size int, task_path text)
    ORDER BY checkpoint_id, task_id, idx, start DESC
    ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
    DO UPDATE SET type = excluded.type, blob = excluded.blob WHERE excluded.idx < 0),
prompts AS (
    INSERT INTO studio_prompts SELECT r.* FROM batch,
    jsonb_populate_recordset(NULL::studio_prompts, rows -> 'studio_prompts') r ON CONFLICT DO NOTHING),
checkpoints AS (
    INSERT INTO checkpoints SELECT r.* FROM batch,
    jsonb_populate_recordset(NULL::checkpoints, rows -> 'checkpoints') r ON CONFLICT DO NOTHING)
INSERT INTO studio_runs SELECT DISTINCT ON (thread_id) thread_id, format, state, now(), details FROM batch,
jsonb_populate_recordset(NULL::studio_runs, rows -> 'studio_runs') WITH ORDINALITY
ORDER BY thread_id, ordinality DESC
ON CONFLICT (thread_id) DO UPDATE
SET format = excluded.format, state = excluded.state, updated = excluded.updated, details = excluded.details
"""
# Apart, because a role that may not create tables can do without this one.
WRITE_WITH_LABELS = WRITE.replace(
    "\nblobs AS (",
    """
labels AS (
    INSERT INTO studio_labels (thread_id, context) SELECT thread_id, context::jsonb
    FROM batch, jsonb_to_recordset(rows -> 'studio_labels') AS (thread_id text, context text)
    ON CONFLICT (thread_id) DO UPDATE SET context = excluded.context),
blobs AS (""",
)


class Write(NamedTuple):
    rows: list[TableRow]
    stored: asyncio.Future[None]

    @property
    def size(self) -> int:
        return sum(len(row.get("blob", b"")) for _, row in self.rows)

    def settle(self, failure: Exception | None) -> None:
        if not self.stored.done():
            self.stored.set_exception(failure) if failure else self.stored.set_result(None)


class Connection:
    """Rows that arrive while the connection is writing go out together in its next statement."""

    def __init__(self, raw: psycopg.AsyncConnection[DictRow], conninfo: str) -> None:
        self.raw, self.conninfo = raw, conninfo
        self.users = 0
        self.limit = settings.number("STUDIO_DB_TIMEOUT", 20, least=0.1)
        self.stalled = False  # it has missed its limit. It stays open while it is used, to keep its locks.
        self.queue: deque[Write] = deque()
        self.sending: list[Write] = []
        self.writer: asyncio.Task[None] | None = None
        self.guards: set[asyncio.Timeout] = set()
        self.watcher: asyncio.Task[psycopg.Error | None] | None = None
        ALL.add(self)

    @property
    def usable(self) -> bool:
        return not (self.stalled or self.raw.closed)

    async def limited(self, work: Awaitable[T]) -> T:
        """Wait for work on the connection. It is never cancelled, which could hit another run's statement."""
        task = asyncio.ensure_future(work)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # it may outlive this wait
        if self.stalled:
            task.cancel()  # before it has begun
        elif (await asyncio.wait([task], timeout=self.limit))[0]:
            return task.result()
        raise self._stall()

    def _stall(self) -> psycopg.Error:
        """Give up on this connection, and on every write that waits for it."""
        error = psycopg.OperationalError(f"no answer in {self.limit:g} seconds, which is STUDIO_DB_TIMEOUT")
        self.stalled = True
        for write in (*self.sending, *self.queue):
            write.settle(error)
        self.queue.clear()
        if not self.users:
            self._hang_up()
        return error

    async def ask(self, query: str, *values: Any) -> list[DictRow]:
        cursor = await self.limited(self.raw.execute(query, values, binary=True))
        return await cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    async def write(self, rows: list[TableRow]) -> None:
        """Store all of the rows or none."""
        if self.stalled:
            raise self._stall()
        self.queue.append(write := Write(rows, asyncio.get_running_loop().create_future()))
        if self.writer is None:
            self.writer = asyncio.create_task(self._drain())
        await write.stored

    async def _drain(self) -> None:
        while await self._has_writes():
            self.sending, size = [], 0
            while self.queue and size < BATCH_BYTES:
                self.sending.append(self.queue.popleft())
                size += self.sending[-1].size
            timer = asyncio.get_running_loop().call_later(self.limit, self._stall)  # cheaper than `limited`
            await self._send(self.sending)
            timer.cancel()
        self.sending = []
        self.writer = None

    async def _has_writes(self) -> bool:
        """Let other runs that are about to write go first, so that one statement carries their rows too."""
        if self.queue:
            for _ in range(min(self.users - 1, GIVE_WAY)):
                await asyncio.sleep(0)  # which takes no time unless they have work to do
        return bool(self.queue)

    async def _send(self, batch: list[Write]) -> None:
        tables, blobs, failure = defaultdict(list), bytearray(), None
        for table, row in (row for write in batch for row in write.rows):
            if "blob" in row:
                blob, row = row["blob"], {**row, "blob": None, "start": len(blobs) + 1}
                row["size"] = len(blob)
                blobs += blob
            tables[table].append(row)
        try:
            statement = WRITE_WITH_LABELS if "studio_labels" in tables else WRITE
            await self.raw.execute(statement, [to_json(tables).decode(), blobs])
        except Exception as error:
            failure = error
        for write in batch:
            if failure and len(batch) > 1 and self.usable:  # the fault may be in one run's rows alone
                await self._send([write])
            else:
                write.settle(failure)

    @asynccontextmanager
    async def guarded(self) -> AsyncIterator[None]:
        """Stop the block as soon as the connection is lost, since its lock is lost too."""
        if self.watcher is None or self.watcher.done():
            self.watcher = asyncio.create_task(self._watch())
        try:
            async with asyncio.timeout(None) as guard:
                self.guards.add(guard)
                yield
        except TimeoutError as error:
            raise (guard.expired() and self.watcher.result()) or error from None
        finally:
            self.guards.discard(guard)

    async def _watch(self) -> psycopg.Error | None:
        while self.users:
            await asyncio.sleep(PULSE)
            try:
                await self.ask("SELECT")
            except psycopg.Error as error:
                if not self.usable:
                    for guard in self.guards:
                        guard.reschedule(0)
                    self.guards.clear()
                    return error
        return None

    def leave(self) -> None:
        self.users -= 1
        if self.stalled and not self.users:
            self._hang_up()

    async def close(self) -> None:
        if self.stalled:
            self._hang_up()
        async with self.raw.lock:  # a socket that is closed under a statement confuses the event loop
            await self.raw.close()

    def _hang_up(self) -> None:
        """Unlike closing the connection, this also ends the statement that still waits on it."""
        with (
            suppress(psycopg.Error, OSError),
            socket.socket(fileno=socket.dup(self.raw.fileno())) as wire,
        ):
            wire.shutdown(socket.SHUT_RDWR)


ALL: WeakSet[Connection] = WeakSet()


def disown_connections() -> None:
    """A forked child has copies of our sockets, and would keep a run's lock alive after we have died."""
    with Path(os.devnull).open("rb") as nothing:
        for connection in ALL:
            with suppress(psycopg.Error):
                os.dup2(nothing.fileno(), connection.raw.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=disown_connections)
