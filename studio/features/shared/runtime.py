"""What a user's tool or middleware sees of the run: its context, its store, and a stream writer."""

import asyncio
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_RUNTIME, CONFIG_KEY_STREAM
from langgraph.config import get_config
from langgraph.prebuilt import ToolRuntime
from langgraph.pregel.protocol import StreamProtocol
from langgraph.runtime import Runtime

from studio import events
from studio.config.roles import PythonTool
from studio.core.hooks import ToolRequest
from studio.core.tasks import Task
from studio.features.shared.turn import StoredTurn
from studio.storage.graph_saver import GraphSaver


def users_runtime(
    turn: StoredTurn, task: Task, call_id: str | None = None
) -> tuple[Runtime[Any], RunnableConfig]:
    """Make the runtime for a user's code, and a config that holds it. A graph that it runs is stored too.

    LangGraph has no public way to give a part of a node a runtime and a checkpointer of its own.
    """
    loop, ours = asyncio.get_running_loop(), get_config().get("configurable", {})

    def write(data: Any) -> None:  # from any thread
        loop.call_soon_threadsafe(partial(task.emit, events.Progress, data, call_id))

    runtime = ours.get(CONFIG_KEY_RUNTIME, Runtime())  # a stateless agent works outside any node
    runtime = runtime.override(context=turn.copy_of_context(), store=turn.store, stream_writer=write)
    changes = {CONFIG_KEY_RUNTIME: runtime}
    if not task.stateless:
        changes[CONFIG_KEY_CHECKPOINTER] = GraphSaver(turn.saver)
        # Given a stream of its parent's, an inner graph uses its parent's writer too.
        changes[CONFIG_KEY_STREAM] = StreamProtocol(lambda _: None, set())
    config: RunnableConfig = {**get_config(), "configurable": ours | changes}
    config.pop("recursion_limit", None)  # ours is no limit at all
    return runtime, config


def tool_runtime(turn: StoredTurn, request: ToolRequest) -> ToolRuntime[Any, Any]:
    """Make the same for one call of a tool."""
    runtime, config = users_runtime(turn, request.task, request.call.id)
    tools = request.task.role.tools.values()
    return ToolRuntime(
        state={"messages": list(request.task.history)},
        context=runtime.context,
        config=config,
        stream_writer=runtime.stream_writer,
        tool_call_id=request.call.id,
        store=turn.store,
        tools=[tool.function.tool for tool in tools if isinstance(tool, PythonTool)],
        execution_info=runtime.execution_info,
    )
