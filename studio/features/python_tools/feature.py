"""Running a Python tool as LangChain's agents do. Whatever it returns or raises becomes a result."""

import asyncio
import inspect
from functools import wraps
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import tool_call
from langchain_core.tools import BaseTool
from langgraph.errors import GraphInterrupt

from studio.config.functions import Function
from studio.config.roles import PythonTool
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, ToolHandler, ToolRequest
from studio.core.messages import ModelRetry, has_failed, note_of, text_in
from studio.core.threads import calls_in_progress
from studio.errors import RunFailed, cause_of, log
from studio.features.must_call.required import RequiredCalls
from studio.features.python_tools.returned import in_full, tool_result
from studio.features.shared.questions import ask_questions
from studio.features.shared.responses import given_answer
from studio.features.shared.runtime import tool_runtime
from studio.features.shared.turn import StoredFeature
from studio.storage.event_loop import noting_threads, on_callers_loop


class PythonTools(StoredFeature):
    """Runs a call to one of an agent's `tools`, or to a tool of an MCP server."""

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Run the tool, and note on the result which version of its code gave it."""
        if not isinstance(request.tool, PythonTool):
            return await handler(request)
        request.tool.validate(request.arguments)
        result = await self.run(request.tool.function, request)
        note_of(result)["version"] = request.tool.function.version
        return result

    async def run(self, function: Function, request: ToolRequest) -> ToolMessage:
        """Call the function, within the agent's `tool_timeout`."""
        agent, call = request.task.role.agent, request.call
        runtime, limit = tool_runtime(self.turn, request), asyncio.timeout(agent.tool_timeout)
        try:
            filled = {name: fill(runtime) for name, fill in function.fillers.items()}
        except RunFailed as failure:  # the context does not fit, and no model can mend that
            raise self.turn.stop(
                RunFailed(f"{agent.name}'s tool {call.tool} was not run. {failure}")
            ) from None
        try:
            given = tool_call(name=call.tool, args=request.arguments | filled, id=call.id)
            with noting_threads(self.turn.left_running):
                async with limit:  # a subclass's own `ainvoke` could go round `_arun`
                    returned = await BaseTool.ainvoke(watched(function, filled), given, runtime.config)
            return tool_result(call, returned, direct=function.tool.return_direct)
        except ModelRetry:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, GraphInterrupt) and error.args and error.args[0]:
                ask_questions(self.turn, request.task, error.args[0], call.tool, request.arguments)
                raise  # LangGraph stores where the tool stands, and the turn halts
            current = asyncio.current_task()
            if current and current.cancelling():
                raise  # the run is being stopped, which is not the tool's doing
            log(f"{agent.name}'s tool {call.tool} failed.", error)
            if limit.expired():
                why = f"did not finish in {agent.tool_timeout:g} seconds. It may still do its work."
            else:
                why = f"raised {cause_of(error)}"
            # Given the cause, middleware may try again, which it must not while the tool may still run.
            raise ModelRetry(f"{call.tool} {why}"[:4000]) from (None if limit.expired() else error)


class ReturnDirect(StoredFeature):
    """Makes the result of a tool with `return_direct` the agent's answer."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Skip the model if that tool was the last reply's only call, it succeeded, and no call is due."""
        match calls_in_progress(request.task.history):
            case [(_, result)] if result and "direct" in note_of(result) and not has_failed(result):
                if not RequiredCalls(self.turn, request.task).due:
                    return given_answer(text_in(result))
        return await handler(request)


def watched(function: Function, filled: dict[str, Any]) -> BaseTool:
    """Copy a tool so that it runs on the right event loop, and LangChain does not shorten its value."""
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
