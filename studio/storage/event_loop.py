"""The event loop that the package owns, on a thread of its own, and the functions that run work on it.

Connections and HTTP clients belong to the loop that made them. Keeping them all here lets the same agency
be called from a script, from a notebook, and from one `asyncio.run` after another. For the same reason, a
user's async tools run on the loop of whoever awaits the run. If nobody does, they run on a spare loop.

AnyIO's blocking portal is not used, because cancelling work there cancels its clean-up too, and a
tool that calls `sys.exit()` ends the portal.
"""

import asyncio
import contextlib
import os
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from studio.errors import UsageError

T = TypeVar("T")
Source = Callable[[Callable[[T], None]], Coroutine[Any, Any, Any]]  # work that reports through a callback
CALLERS_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop", default=None)
Threads = set[Future[Any]]
THREADS: ContextVar[Threads | None] = ContextVar("threads", default=None)
# The longest single wait, in seconds. On Windows, before Python 3.14, Ctrl-C is noticed only between waits.
WAIT_SECONDS = 0.2
starting = threading.Lock()


class Executor(ThreadPoolExecutor):
    """A thread pool with no limit, because a tool may wait for a run that needs threads of its own."""

    def __init__(self) -> None:
        super().__init__(10**6, "studio-tool")

    def submit(self, *args: Any, **keys: Any) -> Future[Any]:
        """Start a call on a thread, and note it if this is inside `noting_threads`."""
        thread = super().submit(*args, **keys)
        threads = THREADS.get()
        if threads is not None:
            threads.add(thread)
        return thread


@contextlib.contextmanager
def noting_threads(left_running: Threads) -> Iterator[None]:
    """If the block is cancelled, add the threads that it started to `left_running`, since they run on."""
    started: Threads = set()
    before = THREADS.set(started)
    try:
        yield
    except asyncio.CancelledError:
        left_running |= started
        raise
    finally:
        THREADS.reset(before)


def own_loop(name: str = "studio-loop") -> asyncio.AbstractEventLoop:
    """Return the package's loop of this name, which is started on first use."""
    with starting:
        return start_loop(name, os.getpid())


def spare_loop() -> asyncio.AbstractEventLoop:
    """Return the loop for async tools of a run that nobody awaits."""
    return own_loop("studio-tools")


def running_loop() -> asyncio.AbstractEventLoop | None:
    """Return the loop that is running on this thread, if there is one."""
    with contextlib.suppress(RuntimeError):
        return asyncio.get_running_loop()
    return None


@cache
def start_loop(name: str, process: int) -> asyncio.AbstractEventLoop:
    """Start a loop on a new thread. `process` is in the cache's key, so a forked child gets its own."""
    loop = asyncio.SelectorEventLoop()  # psycopg refuses Windows' default loop
    loop.set_default_executor(Executor())

    def serve() -> None:
        while True:
            # A tool that calls sys.exit() fails its own task, and must not end the loop.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=serve, name=name, daemon=True).start()
    return loop


class Job(Generic[T]):
    """A coroutine that runs on another loop. `outcome` is set only after its clean-up, even if cancelled."""

    def __init__(self, work: Coroutine[Any, Any, T], loop: Any = None, *, blocking: bool = False) -> None:
        self.loop = loop or own_loop()
        here = running_loop()
        context = copy_context()
        if blocking and here and here in (self.loop, CALLERS_LOOP.get()):  # the loop would wait for itself
            work.close()
            raise UsageError("An async tool cannot make a blocking studio call. Await its async form.")
        if not blocking and not CALLERS_LOOP.get() and here is not self.loop:
            context.run(CALLERS_LOOP.set, here)
        self.outcome: Future[T] = Future()
        self.outcome.set_running_or_notify_cancel()
        self.loop.call_soon_threadsafe(self._start, work, context=context)

    def _start(self, work: Coroutine[Any, Any, T]) -> None:
        self.task = self.loop.create_task(work)
        self.task.add_done_callback(self._settle)

    def _settle(self, task: asyncio.Task[T]) -> None:
        try:
            self.outcome.set_result(task.result())
        except BaseException as error:
            self.outcome.set_exception(error)

    def stop(self) -> None:
        """Cancel the work if it is still running, and give it a few seconds to clean up."""
        if not self.outcome.done():
            self.loop.call_soon_threadsafe(lambda: self.task.cancel())
            # The garbage collector closes a dropped stream on any thread, and our loops must never wait.
            if threading.current_thread().name not in ("studio-loop", "studio-tools"):
                wait([self.outcome], timeout=5)


def block_on(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` and wait for it. Ctrl-C stops it."""
    job = Job(work, blocking=True)
    try:
        while not wait([job.outcome], WAIT_SECONDS).done:
            pass
        return job.outcome.result()
    finally:
        job.stop()


async def await_on(work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop | None = None) -> T:
    """Run `work` on a loop, by default the package's, and await it from any other. Cancelling stops it."""
    job = Job(work, loop)
    try:
        return await asyncio.wrap_future(job.outcome)
    finally:
        if not job.outcome.done():
            await asyncio.to_thread(job.stop)


async def on_callers_loop(work: Awaitable[T]) -> T:
    """Await a user's own code on the loop where its sessions and pools live."""
    loop = CALLERS_LOOP.get() or spare_loop()

    async def guarded() -> T:
        CALLERS_LOOP.set(loop)
        try:
            return await work
        except SystemExit as error:  # which would end the caller's loop
            raise RuntimeError(f"SystemExit: {error}") from None

    return await await_on(guarded(), loop)


def iterate(source: Source[T]) -> Generator[T, None, None]:
    """Yield what `source` reports, as it comes. Closing the iterator stops the work."""
    items: SimpleQueue[T | None] = SimpleQueue()
    job = Job(source(items.put), blocking=True)
    job.outcome.add_done_callback(lambda _: items.put(None))

    def next_item() -> T | None:
        while True:
            with contextlib.suppress(Empty):
                return items.get(timeout=WAIT_SECONDS)

    try:
        while (item := next_item()) is not None:
            yield item
        job.outcome.result()
    finally:
        job.stop()


async def aiterate(source: Source[T]) -> AsyncGenerator[T, None]:
    """The async form of `iterate`."""
    items: asyncio.Queue[T | None] = asyncio.Queue()
    caller = asyncio.get_running_loop()

    def put(item: T | None) -> None:
        with contextlib.suppress(RuntimeError):  # the caller's loop has closed
            caller.call_soon_threadsafe(items.put_nowait, item)

    job = Job(source(put))
    job.outcome.add_done_callback(lambda _: put(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        job.outcome.result()
    finally:
        if not job.outcome.done():
            await asyncio.to_thread(job.stop)
