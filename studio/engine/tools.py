"""Running a user's Python tool as LangChain's agents do. Whatever it returns or raises becomes a result."""

import asyncio
import inspect
from functools import wraps
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import tool_call
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_RUNTIME
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt import ToolRuntime

from studio.config.functions import Function
from studio.core.messages import Messages, PlannedCall
from studio.engine.context import Task
from studio.engine.decisions import ask_questions
from studio.engine.returned import in_full, tool_result
from studio.errors import ModelRetry, RunFailed, cause_of, log
from studio.storage.event_loop import noting_threads, on_callers_loop
from studio.storage.graph_saver import GraphSaver


async def run_tool(
    task: Task, function: Function, call: PlannedCall, arguments: dict[str, Any], history: Messages
) -> ToolMessage:
    runtime, limit = runtime_for(task, call, history), asyncio.timeout(task.role.agent.tool_timeout)
    try:
        filled = {name: fill(runtime) for name, fill in function.fillers.items()}
    except RunFailed as failure:  # the context does not fit, and no model can mend that
        raise task.turn.stop(
            RunFailed(f"{task.role.agent.name}'s tool {call.tool} was not run. {failure}")
        ) from None
    try:
        request = tool_call(name=call.tool, args=arguments | filled, id=call.id)
        with noting_threads(task.turn.left_running):
            async with limit:  # a subclass's own `ainvoke` could go round `_arun`
                returned = await BaseTool.ainvoke(watched(function, filled), request, runtime.config)
        return tool_result(call, returned, direct=function.tool.return_direct)
    except ModelRetry:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if isinstance(error, GraphInterrupt) and error.args and error.args[0]:
            ask_questions(task, error.args[0], call.tool, arguments)
            raise  # LangGraph stores where the tool stands, and the turn halts
        if (current := asyncio.current_task()) and current.cancelling():
            raise  # the run is being stopped, which is not the tool's doing
        log(f"{task.role.agent.name}'s tool {call.tool} failed.", error)
        if limit.expired():
            seconds = f"{task.role.agent.tool_timeout:g} seconds"
            raise ModelRetry(f"{call.tool} did not finish in {seconds}. It may still do its work.") from None
        raise ModelRetry(f"{call.tool} raised {cause_of(error)}"[:4000]) from None


def runtime_for(task: Task, call: PlannedCall, history: Messages) -> ToolRuntime[Any, Any]:
    """What a tool sees of the run. A graph inside it is a subgraph of `act`, with its own checkpoints."""
    turn, ours = task.turn, get_config()["configurable"]
    theirs = ours[CONFIG_KEY_RUNTIME].override(context=turn.copy_of_context(), store=turn.store)
    changes = {CONFIG_KEY_RUNTIME: theirs, CONFIG_KEY_CHECKPOINTER: GraphSaver(turn.saver)}
    config: RunnableConfig = {**get_config(), "configurable": ours | changes}
    del config["recursion_limit"]  # ours is no limit at all
    return ToolRuntime(
        state={"messages": list(history)},
        context=theirs.context,
        config=config,
        stream_writer=theirs.stream_writer,
        tool_call_id=call.id,
        store=turn.store,
        tools=[tool.function.tool for tool in task.role.tools.values() if tool.function],
        execution_info=theirs.execution_info,
    )


def watched(function: Function, filled: dict[str, Any]) -> BaseTool:
    """A copy of the tool that runs on the right event loop, and whose value LangChain will not shorten."""
    tool = function.tool

    @wraps(tool._arun)
    async def run(*args: Any, **keys: Any) -> Any:
        work = tool._arun(*args, **keys | filled)
        value = await (on_callers_loop(work) if function.is_async else work)
        if inspect.isawaitable(value):  # an async function under a plain decorator
            value = await on_callers_loop(value)
        if tool.response_format == "content_and_artifact" and isinstance(value, tuple) and value:
            return await asyncio.to_thread(in_full, value[0]), *value[1:]
        return await asyncio.to_thread(in_full, value)

    copy = tool.model_copy()
    vars(copy)["_arun"] = run
    return copy
