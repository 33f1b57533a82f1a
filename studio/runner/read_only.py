"""The agents' graph as `Agency.graph` hands it out: to draw, and to read threads with, but not to write."""

from typing import Any, NoReturn

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph.state import CompiledStateGraph

from studio.core.graph import builder
from studio.errors import UsageError
from studio.storage.schema import checkpointer


def refuse(*_: Any, **__: Any) -> NoReturn:
    """Stand in for a method that would write."""
    raise UsageError(
        "This graph is only for reading: a step written to an earlier checkpoint would hide the later turns. "
        "Nothing was changed. Use agency.run to go on, or agency.retake to play a run again."
    )


class ReadOnlySaver(PostgresSaver):
    """A checkpointer that cannot write."""

    put = put_writes = delete_thread = refuse


class ReadOnlyGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """A graph that cannot run, or have its state updated."""

    stream = astream = bulk_update_state = abulk_update_state = refuse


def to_read(name: str) -> CompiledStateGraph[Any, Any, Any, Any]:
    """Compile the core's graph under this name, for reading only."""
    graph = builder.compile(ReadOnlySaver(checkpointer().conn), name=name)
    graph.__class__ = ReadOnlyGraph
    return graph
