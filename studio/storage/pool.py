"""A few shared connections. Each run is pinned to one, which holds its lock and makes its writes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import psycopg

from studio.config import settings
from studio.storage import locate, schema
from studio.storage.connection import Connection

# Postgres is to free the locks of a machine that has vanished in about 25 seconds, and never those of a
# session that is merely idle while a model writes.
SESSION = """
SELECT set_config(name, wanted, false) FROM (VALUES
    ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
    ('tcp_user_timeout', '25000'), ('idle_session_timeout', '0')
) AS settings (name, wanted) WHERE current_setting(name, true) IS NOT NULL"""


async def open_connection(conninfo: str) -> Connection:
    """Open a connection, after creating studio's tables if they are missing."""
    ready = await asyncio.to_thread(schema.prepare, conninfo)
    connection = Connection(await psycopg.AsyncConnection.connect(ready, **schema.OPTIONS), conninfo)
    await connection.query(SESSION)
    return connection


class Pool:
    """The connections of this process."""

    def __init__(self) -> None:
        self.open: list[Connection] = []
        self.opening = asyncio.Lock()

    async def take(self, conninfo: str) -> Connection:
        """Return the least busy connection. If all are busy, open another, up to `STUDIO_CONNECTIONS`."""
        async with self.opening:
            for connection in self.open:
                if connection.conninfo != conninfo and not connection.users:
                    await connection.close()
            self.open = [connection for connection in self.open if connection.usable]
            usable = [connection for connection in self.open if connection.conninfo == conninfo]
            most = settings.number("STUDIO_CONNECTIONS", 2, least=1, whole=True)
            if len(usable) < most and all(connection.users for connection in usable):
                chosen = await open_connection(conninfo)
                self.open.append(chosen)
            else:
                chosen = min(usable, key=lambda connection: connection.users)
            chosen.users += 1
            return chosen


@cache
def pool_of(loop: asyncio.AbstractEventLoop) -> Pool:
    """Return the one pool of an event loop."""
    return Pool()


@asynccontextmanager
async def connected() -> AsyncIterator[Connection]:
    """Lend a working connection. A failure of the database inside the block becomes a `DatabaseError`."""
    conninfo = await asyncio.to_thread(locate.conninfo)
    while True:
        try:
            connection = await pool_of(asyncio.get_running_loop()).take(conninfo)
        except psycopg.Error as error:
            raise locate.unreachable(error, conninfo) from None
        try:
            try:
                await connection.query("SELECT")
            except psycopg.OperationalError:
                if connection.raw.closed:
                    continue  # it died while idle
                raise
            yield connection
            return
        except psycopg.Error as error:
            raise locate.failed(error) from None
        finally:
            connection.leave()
