"""A team's waiting calls as a LangGraph `interrupt`, shaped as by LangChain's `HumanInTheLoopMiddleware`."""

from typing import Any

from langgraph.types import interrupt

from studio.errors import UsageError
from studio.events import Paused

FORM = 'Resume with {"decisions": [...]}, and for each action one of the type approve, edit or reject.'


def ask_about(waiting: list[dict[str, Any]], problem: str) -> dict[str, Any]:
    """Ask for all approvals at once, or else put the first question. Returns an update of `TeamState`.

    An error here would leave the thread stuck on its resume value, so after a `problem` it asks again.
    """
    approvals = [each for each in waiting if each["question"] is None]
    if not approvals:
        return {"decisions": [{"answer": interrupt(waiting[0]["question"])}]}
    calls = [Paused(**each) for each in approvals]
    allowed = ["approve", "edit", "reject"]
    resumed = interrupt(
        {
            "action_requests": [action_for(call, problem) for call in calls],
            "review_configs": [{"action_name": call.tool, "allowed_decisions": allowed} for call in calls],
        }
    )
    decisions = resumed.get("decisions") if isinstance(resumed, dict) else None
    try:
        if not isinstance(decisions, list) or len(decisions) != len(calls):
            raise UsageError(FORM)
        return {"waiting": approvals, "decisions": list(map(options_for, calls, decisions))}
    except UsageError as error:
        return {"decisions": [], "problem": str(error)}


def action_for(call: Paused, problem: str) -> dict[str, Any]:
    """Describe a call to the person who is to decide on it."""
    parts = [
        problem and f"Your decision was not taken. {problem}",
        f"{call.agent} waits for approval to call {call.tool}.",
        call.attached,
    ]
    return {"name": call.tool, "args": call.arguments, "description": "\n\n".join(filter(None, parts))}


def options_for(call: Paused, decision: Any) -> dict[str, Any]:
    """Put one decision as `Agency.resume` takes it."""
    match decision:
        case {"type": "approve"}:
            return {"approve": True}
        case {"type": "reject"}:
            return {"reject": str(decision.get("message") or "")}
        case {"type": "edit", "edited_action": {"name": call.tool, "args": dict(arguments)}}:
            if lacking := [
                name for name, it in call.arguments.items() if name not in arguments and it is not None
            ]:
                raise UsageError(f"An edit gives every argument, and this one lacks {lacking[0]}.")
            unchanged = call.arguments.items()
            return {"approve": True, "arguments": dict(it for it in arguments.items() if it not in unchanged)}
        case {"type": "edit"}:
            raise UsageError(f'An edit needs "edited_action": {{"name": "{call.tool}", "args": {{...}}}}.')
    raise UsageError(FORM)
