"""A TCP proxy on 127.0.0.1 in front of the test database, which can stall, delay and count."""

import asyncio
import threading
from contextlib import suppress

from psycopg.conninfo import conninfo_to_dict, make_conninfo


class Proxy:
    """`url` goes through it. `received` counts the bytes from the database, each `delay` seconds late."""

    def __init__(self, database, delay=0):
        self.database, self.delay, self.received = conninfo_to_dict(database), delay, 0
        self.flowing = threading.Event()
        self.flowing.set()

    def __enter__(self):
        ready = threading.Event()
        self.thread = threading.Thread(target=asyncio.run, args=[self.serve(ready)], daemon=True)
        self.thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self.loop.call_soon_threadsafe(self.closing.set)
        self.thread.join()

    async def serve(self, ready):
        self.loop, self.closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self.join, "127.0.0.1", 0)
        address = {"host": "127.0.0.1", "port": server.sockets[0].getsockname()[1], "sslmode": "disable"}
        self.url = make_conninfo(**self.database | address)
        ready.set()
        await self.closing.wait()
        server.close()

    async def join(self, reader, writer):
        host, port = self.database["host"], self.database.get("port", 5432)
        with suppress(OSError, asyncio.CancelledError):
            if host.startswith("/"):
                theirs, to_them = await asyncio.open_unix_connection(f"{host}/.s.PGSQL.{port}")
            else:
                theirs, to_them = await asyncio.open_connection(host, port)
            await asyncio.gather(self.pump(reader, to_them, False), self.pump(theirs, writer, True))
        writer.close()

    async def pump(self, reader, writer, is_answer):
        try:
            while True:
                data = await reader.read(1 << 20)
                while not self.flowing.is_set():
                    await asyncio.sleep(0.02)
                if not data:
                    return
                if is_answer:
                    self.received += len(data)
                    await asyncio.sleep(self.delay)
                writer.write(data)
                await writer.drain()
        finally:
            writer.close()
