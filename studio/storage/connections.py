"""A few shared connections. Each run is pinned to one, which holds its lock and makes its writes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

import psycopg

from studio.config import settings
from studio.storage import locate, schema
from studio.storage.line import Line

# Postgres is to free the locks of a machine that has vanished in about 25 seconds, and never those of a
# session that is merely idle while a model writes.
SESSION = """
SELECT set_config(name, wanted, false) FROM (VALUES
    ('tcp_keepalives_idle', '10'), ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3'),
    ('tcp_user_timeout', '25000'), ('idle_session_timeout', '0')
) AS settings (name, wanted) WHERE current_setting(name, true) IS NOT NULL"""


async def open_line(conninfo: str) -> Line:
    ready = await asyncio.to_thread(schema.prepare, conninfo)
    line = Line(await psycopg.AsyncConnection.connect(ready, **schema.OPTIONS), conninfo)
    await line.ask(SESSION)
    return line


class Lines:
    """The connections of this process."""

    def __init__(self) -> None:
        self.open: list[Line] = []
        self.opening = asyncio.Lock()

    async def take(self, conninfo: str) -> Line:
        """The least busy connection, or a new one while there are few."""
        async with self.opening:
            for line in self.open:
                if line.conninfo != conninfo and not line.users:
                    await line.close()
            self.open = [line for line in self.open if line.usable]
            usable = sorted((line for line in self.open if line.conninfo == conninfo), key=lambda x: x.users)
            most = settings.number("STUDIO_CONNECTIONS", 2, least=1, whole=True)
            if not usable or (usable[0].users and len(usable) < most):
                usable.insert(0, await open_line(conninfo))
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
            raise locate.failed(error) from None
        finally:
            line.leave()
