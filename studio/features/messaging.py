"""`talks_to`: calling an agent by `send_message`. Each sender has one fixed thread with each recipient."""

import json
from dataclasses import replace

from langchain_core.messages import ToolMessage

from studio.config.roles import MessageTool
from studio.core.graph import delegate
from studio.core.hooks import PlanHandler, TaskHandler, ToolHandler, ToolRequest
from studio.core.messages import Messages, ModelRetry, PlannedCall, is_delegation
from studio.core.tasks import Task
from studio.features.shared.turn import StoredFeature
from studio.storage.reports import task_text
from studio.text import digest, first_words, match, slug


class Messaging(StoredFeature):
    """Sends a message to the thread of its pair of agents."""

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Find the recipient, and the pair's thread."""
        call, tool = await handler(request), request.tool
        if not isinstance(tool, MessageTool):
            return call
        name = tool.validate(request.arguments)["recipient_agent"]
        recipient = match(name, tool.recipients)
        if recipient is None:
            raise ModelRetry(
                f"You cannot message {first_words(name)!r}. You can message: {', '.join(tool.recipients)}."
            )
        thread_id = pair_thread(self.turn.row.thread_id, request.task.role.agent.name, recipient)
        return replace(call, agent=recipient, thread_id=thread_id)

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Make the message, with any further fields, the recipient's task."""
        if not isinstance(request.tool, MessageTool):
            return await handler(request)
        text = task_text(request.call, request.tool.validate(request.arguments))
        return await delegate(request.task, request.call, text)

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """Label a pair's thread with both of its agents."""
        if task.parent and task.call and not is_delegation(task.call.tool, task.call.agent):
            task.label = f"{task.parent.role.agent.name}->{task.role.agent.name}"
        return await handler(task)


def pair_thread(run_id: str, sender: str | None, receiver: str) -> str:
    """Name the thread for all messages from one sender to one receiver. A sender of None is the user."""
    return f"{run_id}-{slug(sender or 'user')}-{slug(receiver)}-{digest(json.dumps([sender, receiver]))}"
