"""`max_concurrency` and `STUDIO_MAX_DEPTH`: how wide a turn may go, and how deep."""

import asyncio
from contextlib import nullcontext

from langchain_core.messages import ToolMessage

from studio.config.roles import PythonTool
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, PlanHandler, ToolHandler, ToolRequest
from studio.core.messages import ModelRetry, PlannedCall
from studio.core.tasks import Task
from studio.errors import RunFailed
from studio.features.shared.turn import StoredFeature, StoredTurn


class CallLimits(StoredFeature):
    """Has calls wait for their turn, and refuses one that goes too deep."""

    def __init__(self, turn: StoredTurn) -> None:
        super().__init__(turn)
        most = turn.max_concurrency
        self.models, self.tools = (asyncio.Semaphore(most) if most else nullcontext() for _ in range(2))

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Wait for a place. A model's failure stops the turn, and never reaches a caller as a report."""
        # A graph runs its own models and tools, one at a time, so it holds a place among both.
        async with self.models, self.tools if request.task.role.agent.graph else nullcontext():
            try:
                return await handler(request)
            except RunFailed as failure:
                raise self.turn.stop(failure) from None

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Wait for a place. A call to an agent takes none, or that agent's own tools could find none."""
        async with self.tools if isinstance(request.tool, PythonTool) else nullcontext():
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


def may_delegate(turn: StoredTurn, task: Task) -> bool:
    """Say whether this task may give tasks of its own."""
    return len(task.callers) < turn.limits.max_depth
