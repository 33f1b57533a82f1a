"""Holding a model to its `must_call`."""

from studio.core.hooks import Answer, ModelHandler, ModelRequest, ModelResponse, PlanHandler, ToolRequest
from studio.core.messages import PlannedCall, calls_of, find_last, kind_of, note_of
from studio.core.tasks import Task
from studio.errors import RunFailed, notify
from studio.features.must_call import by_schema
from studio.features.must_call.required import RequiredCalls
from studio.features.shared.rounds import is_review_step
from studio.features.shared.sources import goes_to
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.text import match

TRIES = 3  # replies in a row with no call that can run, before the run stops


class MustCall(StoredFeature):
    """Forces each required call in its turn, refuses one that comes too early, and notes any that lacks."""

    def __init__(self, turn: StoredTurn) -> None:
        super().__init__(turn)
        self.ignoring_tool_choice: set[str] = set()  # the servers that cannot force a call
        self.asked: set[str] = set()  # the tasks for which a reply has come since the turn began or resumed

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """While a call is due, ask for it, and set aside any reply that does not make it."""
        task = request.task
        if not task.role.agent.must_call:
            return await handler(request)
        required, server = RequiredCalls(self.turn, task), self.turn.models[task.role.agent.name].server
        self.stop_after_misses(task, required)
        for each in (task, *task.callers):
            self.ignoring_tool_choice.update(note_of(message).get("server", "") for message in each.history)

        settings = settings_for(required, task, ignores_tool_choice=server in self.ignoring_tool_choice)
        response = await handler(request.with_settings(**settings))
        if "prepares" in response.note or "ended_by" in response.note:  # the model has not been asked
            return response
        self.asked.add(task.id)

        # A reused reply says whether it was asked for as JSON, so that it is read as it was then.
        is_json = response.note.pop("by_schema", False) or "schema" in settings
        if not (response.kind or is_review_step(response.message)):
            interpret(response, required, task, server, is_json=is_json)
        if is_json or "set_aside" in response.note:
            self.ignoring_tool_choice.add(server)
        return response

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Refuse a call that is out of order."""
        call, required = await handler(request), RequiredCalls(self.turn, request.task)
        if is_review_step(request.reply):  # it continues a call that was in order
            return call
        written = [PlannedCall("", each["name"], each["args"], "") for each in request.reply.tool_calls]
        beside = [step for step in required.steps if any(goes_to(each, step) for each in written)]
        if objection := required.objection(call.tool, call.agent, beside):
            raise objection
        return call

    async def acheck_answer(self, answer: Answer) -> None:
        """Note each required call that the answer comes without."""
        task, agent = answer.task, answer.task.role.agent
        reasons = RequiredCalls(self.turn, task).unmet
        answer.unmet += [{"agent": agent.name, "reason": reason} for reason in reasons]

        # A team whose entry does all the work looks like a success, and is seldom what its builder meant.
        colleagues = ", ".join([*agent.delegates_to, *agent.talks_to])
        if colleagues and not (task.parent or agent.must_call) and len(task.history) == 1:
            notify(
                f"{agent.name} answered without calling anyone. If it should always call its team first, "
                f"give it `must_call: [{colleagues}]`."
            )

    def stop_after_misses(self, task: Task, required: RequiredCalls) -> None:
        """Stop the run if the model has just missed the due call once too often. A resume tries again."""
        if task.id not in self.asked or not (required.due and required.misses) or required.misses % TRIES:
            return
        last = task.history[find_last(task.history, "calls", "draft")]
        cause = "Its last reply was plain text."
        if kind_of(last) == "calls":
            cause = f"Its last call was refused: {calls_of(last)[0].error}"
        raise self.turn.stop(
            RunFailed(
                f"{task.role.agent.name} (thread {task.thread_id}) must call {required.due}, and in {TRIES} "
                f"tries its model gave neither that call nor its arguments as JSON. {cause} "
                "Resume the run to try again, or with a model that can call tools."
            )
        )


def settings_for(required: RequiredCalls, task: Task, *, ignores_tool_choice: bool) -> dict[str, object]:
    """Decide what the next reply must be like. ../model_calls.py explains the settings."""
    if required.due and (ignores_tool_choice or required.misses >= TRIES - 1):
        reminder, schema = by_schema.ask_for_arguments(required, task.spawned)
    elif required.due:
        again = f"Call {required.due} again, as its last report is out of date."
        reminder = again if required.due in required.stale else ""
        return {"tool_choice": required.tool_choice(), "reminder": reminder, "hold_back": True}
    elif required.excused:
        return {"hold_back": True}
    elif required.optional and ignores_tool_choice:
        reminder, schema = by_schema.ask_whom(required)
    else:
        return {}
    return {"reminder": reminder, "schema": schema, "hold_back": True}


def interpret(
    response: ModelResponse, required: RequiredCalls, task: Task, server: str, *, is_json: bool
) -> None:
    """Change a response to what it amounts to: the due call, a choice of whom to call, or a miss."""
    if is_json and required.due and not (response.message.tool_calls or response.fault):
        call_id = f"due_{len(task.history)}"
        response.message = by_schema.as_call(response.message, required, task.spawned, call_id)
    if response.message.tool_calls:
        if is_json:
            response.note |= {"by_schema": True, "server": server}
    elif required.due:
        response.kind = "draft"
        response.note |= {"set_aside": required.due, "server": server}
    elif is_json and (chosen := by_schema.choice_in(response.message)):
        response.kind = "draft"
        response.note["chose"] = match(chosen, required.optional) or by_schema.NOBODY
