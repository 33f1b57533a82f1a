"""Keeping the understudy from a user's tools and graphs, where the project has not asked for it."""

import asyncio

from langchain_core.messages import ToolMessage

from studio.config.roles import PythonTool, TransferTool
from studio.core.hooks import ToolHandler, ToolRequest
from studio.core.messages import ModelRetry, note_of
from studio.errors import notify
from studio.features.shared.turn import StoredFeature
from studio.models.client import stands_in_unasked
from studio.models.understudy.consent import HOW


class UnderstudyGuard(StoredFeature):
    """Refuses a call that the understudy made up, if it would run the user's own code."""

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Let the call through if a real model made it, a person decided on it, or the project allows it."""
        call, models = request.call, [made["model"] for made in note_of(request.reply).get("model_calls", ())]
        is_made_up = models[:1] == ["understudy"] and call.id not in self.turn.row.decisions
        may_act = is_made_up and self.runs_users_code(request)
        if may_act and await asyncio.to_thread(stands_in_unasked, request.task.role.agent):
            notify(f"The understudy left {call.tool} alone, because it makes its arguments up. {HOW}")
            raise ModelRetry(
                f"{call.tool} was not run, as this project does not let the understudy run its tools."
            )
        return await handler(request)

    def runs_users_code(self, request: ToolRequest) -> bool:
        """Say whether a call goes to a Python tool, or to an agent that is a graph."""
        tool = request.tool
        agent = tool.receiver if isinstance(tool, TransferTool) else request.call.agent
        return isinstance(tool, PythonTool) or bool(agent and self.turn.roles[agent].agent.graph)
