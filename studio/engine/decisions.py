"""What a paused run asks of a person, and taking in their approval, rejection or answer."""

from collections.abc import Sequence
from typing import Any

from langgraph.types import Interrupt
from pydantic_core import to_jsonable_python

from studio import events
from studio.config.team import Team
from studio.engine.context import Task
from studio.engine.guards import refusal_of
from studio.engine.request import Request
from studio.engine.validation import validate_arguments
from studio.errors import ModelRetry, UsageError
from studio.storage.runs import Decision, RunRow
from studio.text import as_text, storable


def ask_questions(task: Task, interrupts: Sequence[Interrupt], tool: str, arguments: dict[str, Any]) -> None:
    """Make each `interrupt()` an entry of `run.waiting`."""
    for each in interrupts:
        question = storable(to_jsonable_python("" if each.value is None else each.value, fallback=str))
        match events.actions_in(question):
            case [action]:
                about = action["name"], action["args"]
            case [_, *_] as actions:
                numbered = {f"{number}. {it['name']}": it["args"] for number, it in enumerate(actions, 1)}
                about = ", ".join(action["name"] for action in actions), numbered
            case _:
                about = tool, arguments
        task.turn.waiting.append(task.emit(events.Paused, each.id, *about, question))


async def take_decision(team: Team, row: RunRow, request: Request) -> None:
    """Put a person's decision in the run's row, or refuse one that does not fit what was asked."""
    call_id = request.call_in(row)
    waiting = next(events.Paused(**each) for each in row.waiting if each["call_id"] == call_id)
    for words in (request.reject, request.answer, request.arguments):  # the agent's model will read these
        is_text = words and isinstance(words, str | list | dict)
        if (
            is_text
            and waiting.agent in team.agents
            and (refusal := await refusal_of(team.agents[waiting.agent], as_text(words)))
        ):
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
    tool = team.roles[waiting.agent].tools.get(waiting.tool)
    try:
        if tool and not tool.function and changes.keys() & {"thread_id", "recipient_agent"}:
            raise ModelRetry("Where a call goes cannot be changed. Reject it, and say where it should go.")
        validate_arguments(team.roles[waiting.agent], waiting.tool, waiting.arguments | changes)
    except ModelRetry as mistake:
        problem = str(mistake).removesuffix(" Call it again.")
        raise UsageError(f"These arguments will not do, so the call still waits. {problem}") from None


def for_middleware(waiting: events.Paused, request: Request) -> dict[str, Any]:
    """An approval or a rejection, as LangChain's `HumanInTheLoopMiddleware` wants it."""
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
