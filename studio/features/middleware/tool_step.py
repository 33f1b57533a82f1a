"""One call to a tool or an agent, inside the hooks that middleware puts around it."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import tool_call
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest

from studio.config.middleware import version_of_wrappers
from studio.config.roles import PythonTool
from studio.core.hooks import ToolHandler, ToolRequest
from studio.core.messages import ModelRetry, error_result, note_of
from studio.errors import cause_of, log
from studio.features.middleware.hooks import Hooks
from studio.features.middleware.model_step import as_langchain_tool
from studio.features.middleware.state import MiddlewareState
from studio.features.python_tools.returned import tool_result
from studio.features.reviews.feature import without_reviews
from studio.features.shared.questions import ask_questions
from studio.features.shared.runtime import tool_runtime
from studio.features.shared.turn import StoredTurn
from studio.text import first_words, redacted, storable


async def run_call(turn: StoredTurn, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
    """Get a call's result as the agent's middleware wants it. What that raises becomes an error result."""
    task, call, tool = request.task, request.call, request.tool
    hooks = Hooks(turn, task, call.id)
    results: list[ToolMessage] = []  # from the handler, which middleware may call several times
    problems: dict[BaseException, ModelRetry] = {}  # by what the tool raised
    delivered: dict[str, Any] = {}  # the arguments, as the middleware has left them

    async def send(theirs: ToolCallRequest) -> ToolMessage:
        if theirs.tool_call["name"] != call.tool:  # guards and plans are for the tool that was called
            raise TypeError(f"it sends a call of {call.tool} to another tool")
        chosen = tool
        if isinstance(tool, PythonTool) and theirs.tool:
            chosen = replace(tool, function=replace(tool.function, tool=theirs.tool))
        delivered.update(theirs.tool_call["args"])
        try:
            results.append(await handler(request.override(tool=chosen, arguments=theirs.tool_call["args"])))
        except ModelRetry as problem:
            if isinstance(problem.__cause__, Exception):  # the tool's own error, which a retry looks at
                problems[problem.__cause__] = problem
                raise problem.__cause__ from None
            results.append(error_result(call, problem))
        return results[-1].model_copy()

    state = MiddlewareState(hooks.middleware, task.history, without_reviews(task.history, task.history))
    theirs = ToolCallRequest(
        tool_call=tool_call(name=call.tool, args=dict(request.arguments), id=call.tool_call_id),
        tool=tool.function.tool if isinstance(tool, PythonTool) else as_langchain_tool(tool),
        state=state.as_dict(),
        runtime=tool_runtime(turn, request),
    )
    try:
        returned = await hooks.wrap("wrap_tool_call", send, tidy=lambda result: result)(theirs)
        result = returned if returned in results else tool_result(call, without_keys(returned, problems))
    except GraphInterrupt as pause:
        known = {each.call_id for each in turn.waiting}  # a tool's own questions are already there
        questions = [each for each in pause.args[0] if each.id not in known]
        ask_questions(turn, task, questions, call.tool, request.arguments)
        raise
    except GraphBubbleUp:
        raise
    except Exception as error:
        log(f"{task.role.agent.name}'s call of {call.tool} failed in middleware.", error)
        cause = f"The middleware {hooks.active} raised {first_words(cause_of(error), 1000)}"
        result = error_result(
            call, problems.get(error) or (error if isinstance(error, ModelRetry) else cause)
        )
    note = note_of(result)
    if results:  # it says whose report this is, whatever has become of the text
        note |= note_of(results[-1])
        is_changed = (delivered, results[-1].content) != (request.arguments, result.content)
        if is_changed and call.agent and not call.thread_id:  # no thread shows what it got and said
            note["unwrapped"] = storable({"arguments": delivered, "text": results[-1].text})
    note["wrapped"] = version_of_wrappers(task.role.agent)
    if hooks.made:
        note["model_calls"] = [*note.get("model_calls", ()), *hooks.made]
    return result


def without_keys(returned: Any, problems: dict[BaseException, ModelRetry]) -> Any:
    """Hide any key in a result that middleware has made of a tool's error."""
    if problems and isinstance(getattr(returned, "content", None), str):
        return returned.model_copy(update={"content": redacted(returned.content)})
    return returned
