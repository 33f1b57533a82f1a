"""An HTTP transport that answers by itself, on which the understudy and the scripted model are built."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator

import httpx2

from studio.models.wire import Fault, Json, Reply, Response, render

FOR_EVER = 1e8  # seconds


class Body(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Yields a response's chunks over `delay` seconds, and then fails as a socket would if it should."""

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
        """Answer the JSON body of a request."""
        raise NotImplementedError

    async def areply(self, request: Json) -> Reply | Fault:
        """Answer a request that was made from an event loop."""
        return self.reply(request)

    def delay(self) -> float:
        """Return the seconds that an answer takes."""
        return 0

    def clients(self) -> Json:
        """Return the arguments that make a `ChatOpenAI` send its requests here."""
        return {
            "http_client": httpx2.Client(transport=self),
            "http_async_client": httpx2.AsyncClient(transport=self),
        }

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        """Serve a blocking client."""
        asked = json.loads(request.read())
        response = self.respond(render(self.reply(asked), asked), request)
        if "content-type" not in response.headers:  # nothing was sent, so the request itself fails
            response.read()
        return response

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        """Serve an async client."""
        asked = json.loads(await request.aread())
        response = self.respond(render(await self.areply(asked), asked), request)
        if "content-type" not in response.headers:
            await response.aread()
        return response

    def respond(self, response: Response, request: httpx2.Request) -> httpx2.Response:
        """Turn a rendered response into one of httpx's, which keeps the request's time limit."""
        body = Body(response, self.delay(), request.extensions.get("timeout", {}).get("read"))
        return httpx2.Response(response.status, headers=response.headers, stream=body)
