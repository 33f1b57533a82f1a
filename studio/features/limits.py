"""`STUDIO_MAX_CALLS` and `STUDIO_MAX_DEPTH`: how many model calls a turn may make, and how deep it may go."""

from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, PlanHandler, ToolRequest
from studio.core.messages import ModelRetry, PlannedCall
from studio.core.tasks import Halt, Task
from studio.errors import RunFailed
from studio.features.shared.turn import StoredFeature, StoredTurn


class CallLimits(StoredFeature):
    """Ends a loop that would go on for ever, whether in one agent or from agent to agent."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Count the call, or halt if the turn may make no more."""
        count_call(self.turn)
        return await handler(request)

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Refuse a call to an agent from a task that is as deep as tasks may be."""
        call = await handler(request)
        if call.agent and not may_delegate(self.turn, request.task):
            limit = self.turn.limits.max_depth
            raise ModelRetry(
                f"Calls may go {limit} deep (STUDIO_MAX_DEPTH), and no deeper. Answer by yourself."
            )
        return call


def count_call(turn: StoredTurn) -> None:
    """Take one call from the turn's budget. Once any branch has failed, no new call begins."""
    if turn.model_calls >= turn.limits.max_calls:
        turn.failure = turn.failure or RunFailed(
            f"The run stopped at its budget of {turn.limits.max_calls} model calls. "
            "Each resume allows that many more. To change the budget, set STUDIO_MAX_CALLS."
        )
    if turn.failure:
        raise Halt
    turn.model_calls += 1


def may_delegate(turn: StoredTurn, task: Task) -> bool:
    """Say whether this task may give tasks of its own."""
    return len(task.callers) < turn.limits.max_depth
