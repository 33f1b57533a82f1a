"""One connection, which several runs share. No statement on it is waited for without limit."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

import psycopg
from psycopg.rows import DictRow

from studio.config import settings

T = TypeVar("T")
TableRow = tuple[str, dict[str, Any]]  # the name of one of our tables, and a row for it
Write = TableRow | Callable[[], Awaitable[Any]]  # a row, or a call to the checkpointer
PULSE = 0.5  # seconds between two checks of a connection that holds a lock
INSERT = {
    "studio_runs": """INSERT INTO studio_runs
        VALUES (%(thread_id)s, %(format)s, %(state)s, now(), %(details)s)
        ON CONFLICT (thread_id) DO UPDATE
        SET format = excluded.format, state = excluded.state, updated = now(), details = excluded.details""",
    "studio_prompts": """INSERT INTO studio_prompts VALUES (%(thread_id)s, %(digest)s, %(prompt)s)
        ON CONFLICT DO NOTHING""",
    "studio_labels": """INSERT INTO studio_labels (thread_id, context) VALUES (%(thread_id)s, %(context)s)
        ON CONFLICT (thread_id) DO UPDATE SET context = excluded.context""",
}


class SharedPipeline:
    """The `pipe` for a checkpointer whose writes go through `Connection.write`."""

    async def sync(self) -> None:
        """Do not wait for the server after each write. `Connection.write` waits once, after the last."""


PIPE: Any = SharedPipeline()


class Connection:
    """A connection whose users take turns, so that no run's statement lands in another's transaction."""

    def __init__(self, raw: psycopg.AsyncConnection[DictRow], conninfo: str) -> None:
        self.raw, self.conninfo = raw, conninfo
        self.users = 0
        self.limit = settings.number("STUDIO_DB_TIMEOUT", 20, least=0.1)
        self._stall: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.in_use = asyncio.Lock()
        self.guards: set[asyncio.Timeout] = set()
        self.watcher: asyncio.Task[psycopg.Error | None] | None = None
        ALL.add(self)

    @property
    def stalled(self) -> bool:
        """Whether the server has failed to answer within the limit."""
        return self._stall.done()

    @property
    def usable(self) -> bool:
        """Whether it is open, and has answered in time so far."""
        return not (self.stalled or self.raw.closed)

    async def use(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do some work alone on the connection, after all the work that was asked for before it.

        If the caller is cancelled, the work still goes on. So a stopped run's last step is stored, and that
        happens before the statement that gives up its lock.
        """
        task: asyncio.Future[Any] = asyncio.create_task(self._use(work))
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # it may outlive this wait
        await asyncio.wait([task, self._stall], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise self._no_answer()
        return task.result()

    async def _use(self, work: Callable[[], Awaitable[T]]) -> T:
        async with self.in_use:
            if self.stalled:
                raise self._no_answer()
            timer = asyncio.get_running_loop().call_later(self.limit, self._give_up)
            try:
                return await work()
            finally:
                timer.cancel()

    def _give_up(self) -> None:
        """Fail all that waits. The connection stays open while it is used, to keep its locks."""
        self._stall.set_result(None)
        if not self.users:
            self._hang_up()

    def _no_answer(self) -> psycopg.Error:
        return psycopg.OperationalError(f"no answer in {self.limit:g} seconds, which is STUDIO_DB_TIMEOUT")

    async def query(self, sql: str, *values: Any) -> list[DictRow]:
        """Run one statement, and return its rows."""
        cursor = await self.use(lambda: self.raw.execute(sql, values, binary=True))
        return await cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    async def write(self, writes: Sequence[Write]) -> None:
        """Store all of these, or none. They go out in a pipeline, which Postgres runs as one transaction."""
        await self.use(partial(self._write, writes))

    async def _write(self, writes: Sequence[Write]) -> None:
        async with self.raw.pipeline() as pipeline:
            try:
                for each in writes:
                    await (each() if callable(each) else self.insert(*each))
            except BaseException:  # the error may be our own, and then the pipeline's end would commit
                with suppress(psycopg.Error):
                    await self.raw.execute("ROLLBACK")
                with suppress(psycopg.Error):
                    await pipeline.sync()
                raise

    async def insert(self, table: str, row: dict[str, Any]) -> None:
        """Store one row, as part of the transaction that is open."""
        await self.raw.execute(INSERT[table], row)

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
                await self.query("SELECT")
            except psycopg.Error as error:
                if not self.usable:
                    for guard in self.guards:
                        guard.reschedule(0)
                    self.guards.clear()
                    return error
        return None

    def leave(self) -> None:
        """Say that one of its users has finished."""
        self.users -= 1
        if self.stalled and not self.users:
            self._hang_up()

    async def close(self) -> None:
        """Close the connection, even if the server has stopped answering."""
        if self.stalled:
            self._hang_up()
        # A socket that is closed under a statement confuses the event loop.
        async with self.in_use, self.raw.lock:
            await self.raw.close()

    def _hang_up(self) -> None:
        """Shut the socket. Unlike closing the connection, this ends the statement that still waits on it."""
        with (
            suppress(psycopg.Error, OSError),
            socket.socket(fileno=socket.dup(self.raw.fileno())) as wire,
        ):
            wire.shutdown(socket.SHUT_RDWR)


ALL: WeakSet[Connection] = WeakSet()


def disown_connections() -> None:
    """Drop a forked child's copies of our sockets, which would keep a run's lock after we have died."""
    with Path(os.devnull).open("rb") as nothing:
        for connection in ALL:
            with suppress(psycopg.Error):
                os.dup2(nothing.fileno(), connection.raw.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=disown_connections)
