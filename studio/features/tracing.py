"""A run is one trace. Each agent's work takes over the callbacks of whatever called it, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.runnables.config import merge_configs, var_child_runnable_config

from studio.core.hooks import Feature, TaskHandler
from studio.core.messages import Messages
from studio.core.tasks import Task

TRACE_KEYS = ("callbacks", "tags", "metadata")


class Tracing(Feature):
    """Nests each task in its caller's trace."""

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """A graph gets a span by itself. A stateless agent has no graph, so it is given one here."""

        async def work(_: str) -> Messages:
            return await handler(task)

        with trace_only():
            if task.stateless:
                return await RunnableLambda(work, name=task.role.agent.name).ainvoke(task.text)
            return await handler(task)


@contextmanager
def trace_only(added: RunnableConfig | None = None) -> Iterator[None]:
    """Pass the trace down, and no more. LangChain would pass a node's whole config, limits and all."""
    merged: Any = merge_configs(var_child_runnable_config.get(), added)
    trace: Any = {key: merged[key] for key in TRACE_KEYS if key in merged}
    with configured(trace):
        yield


@contextmanager
def configured(config: RunnableConfig | None) -> Iterator[None]:
    """Make this the config that LangChain's models and tools find inside the block."""
    before = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(before)
