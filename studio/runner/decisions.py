"""Taking in a person's approval, rejection or answer, for a call that waits."""

from typing import Any

from studio import events
from studio.config.roles import PythonTool
from studio.config.team import Team
from studio.core.messages import ModelRetry
from studio.errors import UsageError
from studio.features.checks import refusal_of
from studio.runner.request import Request
from studio.storage.runs import Decision, RunRow
from studio.text import as_text, storable


async def take_decision(team: Team, row: RunRow, request: Request) -> None:
    """Put a person's decision in the run's row, or refuse one that does not fit what was asked."""
    call_id = request.call_in(row)
    waiting = next(events.Paused(**each) for each in row.waiting if each["call_id"] == call_id)
    for words in (request.reject, request.answer, request.arguments):  # the agent's model will read these
        if words and isinstance(words, str | list | dict) and waiting.agent in team.agents:
            refusal = await refusal_of(team.agents[waiting.agent], as_text(words), row.context)
            if refusal:
                raise UsageError(refusal)
    if request.reject is not None and team.lacks(waiting):  # whatever it asked, nobody is left to hear
        row.decisions[call_id] = Decision(False, storable(request.reject) or "none given.")
    elif request.answer is not None:
        if waiting.question is None:
            raise UsageError("This call asks no question. Approve it (--approve) or reject it (--reject).")
        row.answers[call_id] = request.answer
    elif not waiting.wants_approval:
        raise UsageError("This is a question. Give an answer (--answer), or send a new message.")
    elif waiting.question is not None:
        row.answers[call_id] = for_middleware(waiting, request)
    else:
        if request.arguments:
            check_changes(team, waiting, request.arguments)
        reason = "" if request.approve else storable(request.reject) or "none given."
        row.decisions[call_id] = Decision(request.approve, reason, request.arguments or {})
    row.waiting = [each for each in row.waiting if each["call_id"] != call_id]


def check_changes(team: Team, waiting: events.Paused, changes: dict[str, Any]) -> None:
    """Refuse changed arguments that the call could not run with."""
    try:
        tool = team.roles[waiting.agent].tool(waiting.tool)
        if not isinstance(tool, PythonTool) and changes.keys() & {"thread_id", "recipient_agent"}:
            raise ModelRetry("Where a call goes cannot be changed. Reject it, and say where it should go.")
        tool.validate(waiting.arguments | changes)
    except ModelRetry as error:
        problem = str(error).removesuffix(" Call it again.")
        raise UsageError(f"These arguments will not do, so the call still waits. {problem}") from None


def for_middleware(waiting: events.Paused, request: Request) -> dict[str, Any]:
    """Put an approval or a rejection as LangChain's `HumanInTheLoopMiddleware` wants it."""
    actions = events.actions_in(waiting.question)
    decision: dict[str, Any]
    decision = {"type": "approve"} if request.approve else {"type": "reject", "message": request.reject}
    if request.arguments:
        if len(actions) > 1 or not request.arguments.keys() <= waiting.arguments.keys():
            raise UsageError(
                "Only the arguments shown for a single call can be changed. For more, use answer=."
            )
        edited = {"name": waiting.tool, "args": waiting.arguments | request.arguments}
        decision = {"type": "edit", "edited_action": edited}
    for review in waiting.question.get("review_configs", ()):
        if decision["type"] not in (allowed := review["allowed_decisions"]):
            raise UsageError(f"The middleware allows only these for {review['action_name']}: {allowed}.")
    return {"decisions": [decision] * len(actions)}
