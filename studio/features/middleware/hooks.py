"""Calling a middleware's hooks. An async one runs on the engine's event loop, and a sync one on a thread."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from langchain_core.runnables.config import merge_configs, var_child_runnable_config
from langgraph.errors import GraphBubbleUp

from studio.config.middleware import hook_of
from studio.core.tasks import Task
from studio.features.middleware.state import MiddlewareState
from studio.features.shared.metering import Meter
from studio.features.shared.runtime import users_runtime
from studio.features.shared.turn import StoredTurn
from studio.features.tracing import configured
from studio.storage.event_loop import block_on

Inner = Callable[[Any], Awaitable[Any]]


class Hooks:
    """The hooks of one agent's middleware, during one step."""

    def __init__(self, turn: StoredTurn, task: Task, call_id: str | None = None) -> None:
        self.middleware: Sequence[Any] = task.role.agent.middleware
        self.made: list[dict[str, Any]] = []  # the model calls that the middleware has made by itself
        self.active = "middleware"  # the name of the one that ran last, or that raised first
        self.blamed: BaseException | None = None
        self.runtime, config = users_runtime(turn, task, call_id)
        self.theirs = merge_configs(config, {"callbacks": [Meter(turn, task, self.made.append)]})
        self.ours = var_child_runnable_config.get()

    async def run(self, name: str, state: MiddlewareState) -> str | None:
        """Run every hook of this name on the state, until one jumps. Returns where to."""
        for each in self.middleware if name.startswith("before") else reversed(self.middleware):
            hook = hook_of(each, name)
            if hook and (jump := state.update(await self.call(each, hook, state.as_dict(), self.runtime))):
                return jump
        return None

    def wrap(self, name: str, handler: Inner, tidy: Callable[[Any], Any]) -> Inner:
        """Put every hook of this name around a handler. `tidy` gives what one returns its usual form."""

        async def innermost(request: Any) -> Any:
            with configured(self.ours):  # the engine counts its own calls
                return await handler(request)

        async def layer(middleware: Any, hook: Any, inner: Inner, request: Any) -> Any:
            if inspect.iscoroutinefunction(hook):
                return tidy(await self.call(middleware, hook, request, inner))
            # A thread cannot be cancelled, so the work that it asks for belongs to a group that can.
            async with ThreadsWork() as work:
                return tidy(await self.call(middleware, hook, request, partial(work.run, inner)))

        wrapped: Inner = innermost
        for each in reversed(self.middleware):
            if hook := hook_of(each, name):
                wrapped = partial(layer, each, hook, wrapped)
        return wrapped

    async def call(self, middleware: Any, hook: Any, *arguments: Any) -> Any:
        """Call one hook, and note whose it is."""
        self.active = middleware.name
        try:
            with configured(self.theirs):
                if inspect.iscoroutinefunction(hook):
                    return await hook(*arguments)
                return await asyncio.to_thread(hook, *arguments)
        except Exception as error:
            if error is not self.blamed:
                self.active, self.blamed = middleware.name, error
            raise


class ThreadsWork:
    """Lets a sync hook call an async handler, and ends that work if the run is stopped."""

    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[Any]] = set()
        self.is_over = False

    async def __aenter__(self) -> "ThreadsWork":
        return self

    async def __aexit__(self, *_: object) -> None:
        self.is_over = True
        if running := [task for task in self.tasks if task.cancel()]:
            await asyncio.wait(running)

    def run(self, handler: Inner, request: Any) -> Any:
        """Call the handler from the hook's thread, and wait for it."""

        async def work() -> Any:
            if self.is_over:
                raise GraphBubbleUp
            self.tasks.update(filter(None, [asyncio.current_task()]))
            return await handler(request)

        return block_on(work())
