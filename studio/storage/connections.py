"""A few shared connections. Each run is pinned to one, which holds its lock and makes its writes.

The lock dies with the connection, and so does the run's way of writing: a run that has lost its lock
cannot write beside the next writer.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

import psycopg
from psycopg.rows import DictRow

from studio.config import settings
from studio.errors import DatabaseError
from studio.storage import locate, schema

TableRow = tuple[str, dict[str, Any]]  # a table's name, and a row for it

# One statement, so one transaction and one round trip, however many rows it carries.
WRITE = """
WITH batch AS (SELECT %s::jsonb AS rows),
blobs AS (
    INSERT INTO checkpoint_blobs SELECT r.* FROM batch,
    jsonb_populate_recordset(NULL::checkpoint_blobs, rows -> 'checkpoint_blobs') r ON CONFLICT DO NOTHING),
writes AS (
    INSERT INTO checkpoint_writes SELECT r.* FROM batch,
    jsonb_populate_recordset(NULL::checkpoint_writes, rows -> 'checkpoint_writes') r ON CONFLICT DO NOTHING),
marks AS (  -- a task's interrupt and the answers to it, of which the newest counts
    INSERT INTO checkpoint_writes
    SELECT DISTINCT ON (checkpoint_id, task_id, idx) (jsonb_populate_record(NULL::checkpoint_writes, mark)).*
    FROM batch, jsonb_array_elements(rows -> 'marks') WITH ORDINALITY AS marks (mark, place)
    ORDER BY checkpoint_id, task_id, idx, place DESC
    ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
    DO UPDATE SET type = excluded.type, blob = excluded.blob),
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
KEY = "('x' || %s)::bit(64)::bigint"  # a root id is 16 hex digits: exactly the key of an advisory lock
# So that Postgres frees the locks of a machine that has vanished in about 25 seconds.
WATCH_CLIENT = """SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = 25000"""


class Line:
    """One connection. Rows that arrive while it is writing go out together in its next statement."""

    def __init__(self, connection: psycopg.AsyncConnection[DictRow], conninfo: str) -> None:
        self.connection, self.conninfo = connection, conninfo
        self.users = 0
        self.queue: list[tuple[list[TableRow], asyncio.Future[None]]] = []
        self.writer: asyncio.Task[None] | None = None

    async def ask(self, query: str, *values: Any) -> list[DictRow]:
        # Shielded, because cancelling a statement could hit another run's on the same connection.
        cursor = await asyncio.shield(self.connection.execute(query, values, binary=True))
        return await cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    async def write(self, rows: list[TableRow]) -> None:
        """Store all of the rows or none."""
        stored = asyncio.get_running_loop().create_future()
        self.queue.append((rows, stored))
        if self.writer is None:
            self.writer = asyncio.create_task(self._drain())
        await stored

    async def _drain(self) -> None:
        while self.queue:
            batch, self.queue = self.queue, []
            tables, failure = defaultdict(list), None
            for table, row in (row for rows, _ in batch for row in rows):
                tables[table].append(row)
            try:
                await self.connection.execute(WRITE, [json.dumps(tables)])
            except Exception as error:
                failure = error
            for _, stored in batch:
                if not stored.done():
                    stored.set_exception(failure) if failure else stored.set_result(None)
        self.writer = None

    async def release(self, root: str) -> None:
        if self.writer:
            await self.writer  # a stopped run's last rows must land while it still holds the lock
        with suppress(psycopg.OperationalError):  # a lost connection has released it already
            await self.ask(f"SELECT pg_advisory_unlock({KEY})", root)


class Lines:
    """The connections of this process."""

    def __init__(self) -> None:
        self.open: list[Line] = []
        self.opening = asyncio.Lock()
        # Postgres grants a session the same lock twice, so writers in one process queue here first.
        self.writers: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def take(self, conninfo: str) -> Line:
        """The least busy connection, or a new one while there are few."""
        async with self.opening:
            for line in self.open:
                if line.conninfo != conninfo and not line.users:
                    await line.connection.close()
            self.open = [line for line in self.open if not line.connection.closed]
            usable = sorted((line for line in self.open if line.conninfo == conninfo), key=lambda x: x.users)
            most = settings.number("STUDIO_CONNECTIONS", 2, least=1, whole=True)
            if not usable or (usable[0].users and len(usable) < most):
                ready = await asyncio.to_thread(schema.prepare, conninfo)
                connection = await psycopg.AsyncConnection.connect(ready, **schema.OPTIONS)
                await connection.execute(WATCH_CLIENT)
                usable.insert(0, Line(connection, conninfo))
                self.open.append(usable[0])
            usable[0].users += 1
            return usable[0]


@cache
def lines(loop: asyncio.AbstractEventLoop) -> Lines:
    return Lines()


@asynccontextmanager
async def connected() -> AsyncIterator[Line]:
    """A connection that answers. A failure of the database inside becomes one plain sentence."""
    conninfo = await asyncio.to_thread(locate.conninfo)
    while True:
        try:
            line = await lines(asyncio.get_running_loop()).take(conninfo)
        except psycopg.Error as error:
            raise locate.unreachable(error, conninfo) from None
        try:
            try:
                await line.ask("SELECT")
            except psycopg.OperationalError:
                if line.connection.closed:
                    continue  # it died while idle
                raise
            yield line
            return
        except psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise DatabaseError(
                f"The database failed ({cause}). What was stored is kept, so try again when it is running."
            ) from None
        finally:
            line.users -= 1


@asynccontextmanager
async def sole_writer(
    line: Line, root: str, on_wait: Callable[[], None] = lambda: None
) -> AsyncIterator[None]:
    """Hold a run's lock, after waiting for any other writer in this process or another."""
    in_process = lines(asyncio.get_running_loop()).writers.setdefault(root, asyncio.Lock())
    if waited := in_process.locked():
        on_wait()
    async with in_process:
        try:
            # Polled, because a blocking wait would hold up the other runs on this connection.
            while not (await line.ask(f"SELECT pg_try_advisory_lock({KEY}) AS ours", root))[0]["ours"]:
                if not waited:
                    on_wait()
                    waited = True
                await asyncio.sleep(0.1)
            yield
        finally:
            await asyncio.shield(line.release(root))
