"""An HTTP transport that answers by itself, on which the understudy and the scripted model are built."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator

import httpx2

from studio.models.wire import Fault, Json, Reply, Response, render

FOR_EVER = 1e8  # seconds


class Body(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """A response's chunks, spread over `delay` seconds, and failing as a socket would."""

    def __init__(self, response: Response, delay: float, timeout: float | None) -> None:
        steps: list[tuple[float, bytes | Exception]] = [
            (delay / len(response.chunks), chunk) for chunk in response.chunks
        ]
        if response.then == "reset":
            steps.append((0, httpx2.ReadError("Connection reset by peer")))
        elif response.then == "hang":
            steps.append((timeout or FOR_EVER, httpx2.ReadTimeout("The read timed out")))
        self.steps = iter(steps)  # once only: the SDK reads a finished stream again, to drain it

    def __iter__(self) -> Iterator[bytes]:
        for pause, step in self.steps:
            time.sleep(pause)
            if isinstance(step, Exception):
                raise step
            yield step

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for pause, step in self.steps:
            await asyncio.sleep(pause)
            if isinstance(step, Exception):
                raise step
            yield step


class Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """Stands where the network would be. It holds no connection, so any thread or event loop may use it."""

    def reply(self, request: Json) -> Reply | Fault:
        raise NotImplementedError

    async def areply(self, request: Json) -> Reply | Fault:
        return self.reply(request)

    def delay(self) -> float:
        """Seconds that an answer takes."""
        return 0

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        asked = json.loads(request.read())
        response = self.respond(render(self.reply(asked), asked), request)
        if "content-type" not in response.headers:  # nothing was sent, so the request itself fails
            response.read()
        return response

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        asked = json.loads(await request.aread())
        response = self.respond(render(await self.areply(asked), asked), request)
        if "content-type" not in response.headers:
            await response.aread()
        return response

    def respond(self, response: Response, request: httpx2.Request) -> httpx2.Response:
        body = Body(response, self.delay(), request.extensions.get("timeout", {}).get("read"))
        return httpx2.Response(response.status, headers=response.headers, stream=body)
