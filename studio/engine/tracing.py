"""A run is one trace. Each agent's work takes over the callbacks of whatever called it, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import (
    ensure_config,
    get_async_callback_manager_for_config,
    merge_configs,
    var_child_runnable_config,
)

TRACE_KEYS = ("callbacks", "tags", "metadata")
GIVEN = ContextVar("traced", default=False)  # tags and metadata go down to the tools, even with no callbacks


@contextmanager
def trace_only(added: RunnableConfig | None = None) -> Iterator[bool]:
    """Inside a node, LangChain passes its whole config down, which would make a graph into its subgraph.

    This passes down the trace alone, and says whether anybody is listening to it.
    """
    inherited: Any = var_child_runnable_config.get() or {}
    callbacks = inherited.get("callbacks")
    trace: Any = None
    if added or GIVEN.get() or getattr(callbacks, "handlers", callbacks):
        merged: Any = merge_configs(inherited, added)
        trace = {key: merged[key] for key in TRACE_KEYS if key in merged}
    before, given = var_child_runnable_config.set(trace), GIVEN.set(trace is not None)
    try:
        yield trace is not None
    finally:
        var_child_runnable_config.reset(before)
        GIVEN.reset(given)


def has_listeners() -> bool:
    """Whether any callback would hear of a model call: given, inherited, or set up for the whole process."""
    return bool(get_async_callback_manager_for_config(ensure_config()).handlers)
