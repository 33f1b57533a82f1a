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
    ready = await asyncio.to_thread(schema.prepare, conninfo)
    connection = Connection(await psycopg.AsyncConnection.connect(ready, **schema.OPTIONS), conninfo)
    await connection.ask(SESSION)
    return connection


class Pool:
    """The connections of this process."""

    def __init__(self) -> None:
        self.open: list[Connection] = []
        self.opening = asyncio.Lock()

    async def take(self, conninfo: str) -> Connection:
        """The least busy connection, or a new one while there are few."""
        async with self.opening:
            for connection in self.open:
                if connection.conninfo != conninfo and not connection.users:
                    await connection.close()
            self.open = [connection for connection in self.open if connection.usable]
            usable = sorted(
                (connection for connection in self.open if connection.conninfo == conninfo),
                key=lambda x: x.users,
            )
            most = settings.number("STUDIO_CONNECTIONS", 2, least=1, whole=True)
            if not usable or (usable[0].users and len(usable) < most):
                usable.insert(0, await open_connection(conninfo))
                self.open.append(usable[0])
            usable[0].users += 1
            return usable[0]


@cache
def pool_of(loop: asyncio.AbstractEventLoop) -> Pool:
    return Pool()


@asynccontextmanager
async def connected() -> AsyncIterator[Connection]:
    """A connection that answers. A failure of the database inside becomes one plain sentence."""
    conninfo = await asyncio.to_thread(locate.conninfo)
    while True:
        try:
            connection = await pool_of(asyncio.get_running_loop()).take(conninfo)
        except psycopg.Error as error:
            raise locate.unreachable(error, conninfo) from None
        try:
            try:
                await connection.ask("SELECT")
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
