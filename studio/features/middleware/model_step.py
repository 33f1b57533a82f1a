"""One model call with its middleware: the hooks before it, those around it, and those after it."""

from typing import Any
from uuid import uuid4

from langchain.agents import middleware as lc
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.errors import GraphBubbleUp

from studio import events
from studio.config.middleware import hook_of
from studio.config.roles import PythonTool, tool_for
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse
from studio.core.messages import CUT_OFF, Messages, find_last, note_of
from studio.core.roles import Role, Tool
from studio.features.history.refused import unread_tasks
from studio.features.middleware.hooks import Hooks
from studio.features.middleware.state import MiddlewareState, answered_calls
from studio.features.must_call.required import RequiredCalls
from studio.features.shared.responses import given_answer, is_preparation
from studio.features.shared.turn import StoredTurn
from studio.features.shared.unseen import note_unseen
from studio.models.repair import repair
from studio.models.requests import ModelFailed
from studio.text import digest, redacted, storable

MAX_JUMPS = 100


class Prepared(GraphBubbleUp):
    """Carries a summary of the engine's own past the middleware, which would take it for the reply."""


class ModelStep:
    """Gets one response from the handler, as the agent's middleware wants it."""

    def __init__(self, turn: StoredTurn, request: ModelRequest, handler: ModelHandler) -> None:
        self.request, self.handler, self.task = request, handler, request.task
        self.turn, self.hooks = turn, Hooks(turn, self.task)
        # A verdict is asked for outside the conversation. It is redacted and retried, on a state of its own.
        self.is_aside = bool(request.model_settings.get("aside"))
        self.state = MiddlewareState(
            self.hooks.middleware, () if self.is_aside else self.task.history, request.messages
        )
        if self.is_aside:
            self.state.update({"messages": request.messages})
        self.tools = [] if self.is_aside else list(map(as_langchain_tool, self.task.role.tools.values()))
        self.responses: list[ModelResponse] = []  # from the handler, which middleware may call several times
        self.sent: Messages = ()  # in the last of those calls
        self.failure: ModelFailed | None = None  # if the last of them failed

    async def run(self) -> ModelResponse:
        """Run the hooks and the model. What the first hooks have paid for is stored as a step of its own."""
        jump = await self.prepare()
        if self.hooks.made and not (jump or self.is_aside):
            return self.preparation()
        known = {message.id for message in self.state.messages[: -1 if jump else None]}
        known |= {message.id for message in self.state.stored_messages}
        try:
            jump = jump or await self.ask()
        except Prepared as prepared:
            response: ModelResponse = prepared.args[0]
            response.note["model_calls"] += self.hooks.made
            return response
        last = self.state.messages[-1]
        is_steered = self.request.model_settings.keys() & {"schema", "tool_choice"}  # so it is no answer
        if jump == "end" or not (
            jump or is_steered or last.type == "tool" or getattr(last, "tool_calls", None)
        ):
            jump = await self.hooks.run("after_agent", self.state) or jump
        return self.response(known, jump)

    async def prepare(self) -> str | None:
        """Run the hooks before the model, unless their work is stored. Returns "end" if one ends the task."""
        history = () if self.is_aside else self.task.history
        in_hand = [each for each in history[find_last(history, "task") :] if "middleware" in note_of(each)]
        if in_hand and is_preparation(in_hand[-1]):
            return None
        while True:
            try:
                if not in_hand and await self.hooks.run("before_agent", self.state) == "end":
                    return "end"
                for _ in range(MAX_JUMPS):  # a jump to the model starts these hooks again
                    if (jump := await self.hooks.run("before_model", self.state)) != "model":
                        return jump
                raise RecursionError("it jumps back to the start of before_model for ever")
            except GraphBubbleUp:
                raise
            except Exception:
                # A message that a hook refuses, as `PIIMiddleware` may, must not end the conversation.
                stuck = unread_tasks(history)
                if not any(message.id in stuck for message in self.state.messages):
                    raise
                self.state.messages = [each for each in self.state.messages if each.id not in stuck]

    def preparation(self) -> ModelResponse:
        """Make the step that holds what the hooks have changed so far, with any text that they have added."""
        known = {message.id for message in self.state.stored_messages}
        added = "\n\n".join(each.text for each in self.state.messages if each.id not in known)
        note = {"model_calls": self.hooks.made, "prepares": True, "middleware": self.changes(None)}
        return ModelResponse(
            AIMessage(storable(added) or "(Middleware has asked a model.)"), note, kind="draft"
        )

    async def ask(self) -> str | None:
        """Call the model through the hooks around it, and run those after it. Returns where one jumps."""
        updates: list[Any] = []

        def tidy(returned: Any) -> Any:
            if isinstance(returned, lc.ExtendedModelResponse):
                updates.append(returned.command)
                return returned.model_response
            return lc.ModelResponse([returned]) if isinstance(returned, AIMessage) else returned

        state: Any = self.state.as_dict()
        request: Any = lc.ModelRequest(
            model=self.request.model.routes[0].model,
            messages=state["messages"],
            system_message=SystemMessage(self.task.role.agent.system_prompt),
            tools=list(self.tools),
            state=state,
            runtime=self.hooks.runtime,
        )
        response = await self.hooks.wrap("wrap_model_call", self.send, tidy)(request)
        jumps = [self.state.update(each) for each in ({"messages": response.result}, *updates)]
        return await self.hooks.run("after_model", self.state) or next(filter(None, jumps), None)

    async def send(self, theirs: Any) -> Any:
        """Hand the request on as the middleware has left it. A failure is raised as the provider's own."""
        request, own_model = self.request, self.request.model.routes[0].model
        if theirs.response_format is not None:
            raise TypeError("it sets response_format, so give the agent an output_type in its place")
        chat_model = None if theirs.model is own_model else theirs.model
        model = request.model.but(self.tools_to_offer(theirs.tools), theirs.model_settings, chat_model)
        request = request.override(model=model, messages=theirs.messages)
        if not self.is_aside:
            request = request.override(system_prompt=whole_prompt(self.task.role, theirs.system_message))
            if theirs.tool_choice and "tool_choice" not in request.model_settings:
                request = request.with_settings(tool_choice=theirs.tool_choice)
        if any(map(may_change_replies, self.hooks.middleware)):
            request = request.with_settings(hold_back=True)
        if self.responses or self.failure:
            self.task.emit(events.Retry, "its middleware asks again")
        try:
            self.sent, self.failure = theirs.messages, None
            response = await self.handler(request)
        except ModelFailed as failure:
            self.failure = failure
            raise failure.error from None
        if "prepares" in response.note:
            raise Prepared(response)
        self.responses.append(response)
        return lc.ModelResponse([response.message.model_copy(update={"id": str(uuid4())}, deep=True)])

    def tools_to_offer(self, chosen: list[Any]) -> list[Any]:
        """Return the tools that middleware has chosen, and the one that `must_call` demands now."""
        own = self.task.role.tools
        names = [each.name for each in chosen if isinstance(each, BaseTool)]
        if unknown := [name for name in names if name not in own]:
            raise TypeError(f"it offers the tool {unknown[0]}, so list that in the agent's tools")
        unchanged = {id(each): own[each.name].schema for each in self.tools}
        offered = [unchanged.get(id(each), each) for each in chosen]
        if "tool_choice" in self.request.model_settings:
            due = tool_for(self.task.role, str(RequiredCalls(self.turn, self.task).due))
            offered += [] if due.name in names else [due.schema]
        return offered

    def response(self, known: set[str | None], jump: str | None) -> ModelResponse:
        """Make the response from the last reply in the state, be it the model's or the middleware's."""
        messages, task = self.state.messages, self.task
        at = max((at for at, it in enumerate(messages) if it.type == "ai" and it.id not in known), default=-1)
        if at < 0:
            raise ValueError("it ended the task with no reply. Have it add an AIMessage")
        written: Any = messages[at]
        if jump in ("end", "model"):  # its calls are not run
            written = AIMessage(written.text) if written.tool_calls else written
            messages[at + 1 :] = [each for each in messages[at + 1 :] if each.type != "tool"]
        given = next((it for it in reversed(self.responses) if says_the_same(it.message, written)), None)
        response = given or self.rewritten(written)
        messages[at] = response.message
        for position, call in enumerate(response.message.tool_calls):
            if result := answered_calls(messages).get(str(call["id"])):
                response.call_errors[position] = (
                    f"The call was not run: middleware answered it. {result.text}"
                )

        # The agent's own call comes first, as it is the one that a retake compares.
        made = [call for each in reversed(self.responses) for call in each.note["model_calls"]]
        note = (self.responses[-1].note if self.responses else {}) | response.note
        response.note = note | {"model_calls": made + self.hooks.made}
        if self.is_aside:
            return response
        response.note["middleware"] = self.changes(response.message)
        note_unseen(response.note, task.history, self.request.messages, self.sent or self.request.messages)
        if jump == "model":
            response.kind, response.note["asks_again"] = "draft", True
        elif jump == "end" or self.failure:  # asked for a repair, it would only say the same
            response.note["ended_by"], task.max_repairs = self.hooks.active, 0
            response.note["model_failed"] = self.failure and str(self.failure)
        return response

    def rewritten(self, written: AIMessage) -> ModelResponse:
        """Make a response of a reply that middleware has written or changed."""
        if self.failure and isinstance(written.content, str):  # it may quote the provider's error
            written = written.model_copy(update={"content": redacted(written.content)})
        reply, ending, call_errors = repair(written, self.task.history, may_call=not self.task.stateless)
        response = given_answer(reply.text, ending) if not reply.tool_calls else ModelResponse(reply)
        if self.responses:  # what was wrong with the model's own reply still is
            original = self.responses[-1]
            response.fault = CUT_OFF if original.fault == CUT_OFF else response.fault
            faults = {original.message.tool_calls[at]["id"]: why for at, why in original.call_errors.items()}
            call_errors |= {
                at: faults[it["id"]] for at, it in enumerate(reply.tool_calls) if it["id"] in faults
            }
        if self.responses or self.failure:
            was_streamed = self.turn.streaming and not any(map(may_change_replies, self.hooks.middleware))
            if was_streamed and not self.request.model_settings.get("hold_back"):
                self.task.emit(events.Retry, "its middleware has changed the reply")
                self.task.emit(events.Tokens, str(reply.text))
        response.message, response.call_errors = reply, call_errors
        return response

    def changes(self, reply: BaseMessage | None) -> dict[str, Any]:
        """Return this step's note. Its `setup` lets a retake reuse a step in which no model was asked."""
        return {"setup": digest(self.request.model.setup), **self.state.changes(reply)}


def whole_prompt(role: Role, own: SystemMessage | None) -> Any:
    """Put the team's shared instructions and the engine's paragraphs around what middleware has made."""
    content = own.content if own else ""
    if content == role.agent.system_prompt:
        return role.prompt
    around = f"\n\n{role.prompt}\n\n".split(f"\n\n{role.agent.system_prompt.strip()}\n\n", 1)
    before, after = (text.strip() for text in around)
    if isinstance(content, str):
        return "\n\n".join(filter(None, [before, content, after]))
    blocks = [[{"type": "text", "text": text}] if text else [] for text in (before, after)]
    return [*blocks[0], *content, *blocks[1]]


def as_langchain_tool(tool: Tool) -> BaseTool:
    """Describe a tool to middleware just as the model is told of it. The engine runs it, and this cannot."""
    about = tool.schema["function"]
    own = tool.function.tool if isinstance(tool, PythonTool) else None
    labels = {key: getattr(own, key, None) for key in ("metadata", "tags", "extras")}
    return StructuredTool(
        name=tool.name, description=about.get("description", ""), args_schema=about["parameters"], **labels
    )


def says_the_same(one: AIMessage, other: AIMessage) -> bool:
    """Say whether two replies have the same text and calls."""
    return (one.content, one.tool_calls) == (other.content, other.tool_calls)


def may_change_replies(middleware: Any) -> bool:
    """Say whether a reply has to be held back from the stream until this middleware has seen it."""
    if isinstance(middleware, lc.PIIMiddleware):
        return middleware.apply_to_output
    only_counts = isinstance(middleware, lc.ModelCallLimitMiddleware | lc.ToolCallLimitMiddleware)
    return not only_counts and any(hook_of(middleware, name) for name in ("after_model", "after_agent"))
