"""Listing in the run's row each agent that the run has called. A team that lacks one cannot resume it."""

from studio.core.hooks import PlanHandler, ToolRequest
from studio.core.messages import PlannedCall
from studio.features.shared.turn import StoredFeature


class AgentsUsed(StoredFeature):
    """Adds a called agent to the row, in the step that stores the call."""

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Note the agent, once no other feature can refuse the call."""
        call = await handler(request)
        if call.agent:
            self.turn.saver.add_agent(call.agent)
        return call
