"""`hands_off_to`: handing the user over. The giver's task ends, and the receiver gets the same message."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from studio.config.roles import TransferTool
from studio.core.hooks import (
    ModelHandler,
    ModelRequest,
    ModelResponse,
    PlanHandler,
    TaskHandler,
    ToolHandler,
    ToolRequest,
)
from studio.core.messages import (
    Messages,
    ModelRetry,
    PlannedCall,
    delivered,
    find_last,
    kind_of,
    note_of,
    succeeded,
    text_in,
    text_result,
)
from studio.core.tasks import Task
from studio.core.thinking import new_call_id
from studio.core.threads import calls_in_progress, load_history
from studio.features.checks import refusal_in_turn
from studio.features.messaging import pair_thread
from studio.features.shared.attachments import Attachment, without_titles
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.storage.reports import attached_to, without_attached

EARLIER = "the conversation before this message"


class Handoffs(StoredFeature):
    """Ends an entry's task once it has made a transfer, and gives the next task to the receiver."""

    giver: str | None = None  # the agent that has just handed the user over

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """Pass the user's message from agent to agent, until one of them answers it."""
        if task.id == self.turn.row.task:  # the turn had stopped after a hand-off
            history = await load_history(self.turn, task.thread_id)
            conversation = attached_to(history[find_last(history, "task")]).partition(f"{EARLIER}:\n")[2]
            self.turn.received[task.id] = [Attachment("user", EARLIER, conversation, task.id)]
        history = await handler(task)
        while "hands_to" in note_of(history[-1]):
            task = await self.next_task(task, history)
            history = await handler(task)
        return history

    async def aprepare_task(self, task: Task, messages: list[BaseMessage]) -> None:
        """Note on the receiver's task who handed it over."""
        if self.giver and not task.parent:
            note_of(messages[-1])["handed_by"] = self.giver

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """After a transfer, end the task without asking the model."""
        for _, result in calls_in_progress(request.task.history):
            receiver = result and note_of(result).get("hands_to")
            if receiver:
                parting = AIMessage(f"(Handed over to {receiver}.)")
                return ModelResponse(parting, {"hands_to": receiver}, kind="answer")
        return await handler(request)

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Refuse a transfer by an agent that does not have the user, or to two agents at once."""
        if isinstance(request.tool, TransferTool):
            if request.task.parent:
                raise ModelRetry(
                    "You are working for another agent, so you cannot hand the user over. Report to it."
                )
            names = {call["name"] for call in request.reply.tool_calls}
            if sum(isinstance(request.task.role.tools.get(name), TransferTool) for name in names) > 1:
                raise ModelRetry(
                    "The user was not handed over, as that can be to only one agent. Choose one."
                )
        return await handler(request)

    async def next_task(self, task: Task, history: Messages) -> Task:
        """Make the receiver's task. The run's row, which says who has the user, is stored with that task."""
        turn, row, receiver = self.turn, self.turn.row, note_of(history[-1])["hands_to"]
        self.giver = task.role.agent.name
        lines = [*await unseen_by(receiver, turn), f"({self.giver} has handed the user over to you.)"]
        thread_id = row.entries.setdefault(receiver, pair_thread(row.thread_id, None, receiver))
        row.entry = row.holder = receiver
        row.task = new_call_id(task.thread_id, history, 0)
        turn.saver.add_agent(receiver)
        turn.saver.add_run_row()
        turn.received[row.task] = [Attachment("user", EARLIER, "\n\n".join(lines), row.task)]

        given = without_attached(history[find_last(history, "task")])
        text = without_titles(text_in(given))
        blocks = list(map(block_without_titles, given.content)) if isinstance(given.content, list) else None
        return Task(turn, turn.roles[receiver], row.task, text, thread_id, f"user->{receiver}", blocks=blocks)


class TransferTools(StoredFeature):
    """Answers a call to `transfer_to_<name>`, once every guard has let it through."""

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Note the receiver on the result, where `Handoffs` finds it."""
        if not isinstance(request.tool, TransferTool):
            return await handler(request)
        receiver = request.tool.receiver
        return text_result(request.call, f"The user is handed over to {receiver}.", hands_to=receiver)


def block_without_titles(block: Any) -> Any:
    """Quote the text of a content block, if it could pass for an attachment."""
    return block | {"text": without_titles(block["text"])} if "text" in block else block


async def unseen_by(receiver: str, turn: StoredTurn) -> list[str]:
    """Return what the user and the other agents have said to each other since the receiver last had a task.

    Every line begins with its speaker, so that none can pass for another's.
    """
    said, since = [], 0.0
    for agent, thread_id in turn.row.entries.items():
        history = await load_history(turn, thread_id)
        for message in history:
            note = note_of(message)
            if agent == receiver:
                since = note["at"] if kind_of(message) == "task" else since
            elif kind_of(message) == "task" and "handed_by" not in note and note["turn"] != turn.row.turn:
                said.append((note["at"], "user", text_in(message)))
            elif succeeded(message, "answer") and "hands_to" not in note:
                said.append((note["at"], agent, delivered(message)))
    lines = []
    for _, speaker, text in sorted(each for each in said if each[0] > since):
        if await refusal_in_turn(turn, receiver, text):
            lines.append(f"(A message from {speaker} is left out, because your input check refuses it.)")
        else:
            lines.append("\n".join(f"{speaker}: {line}" for line in text.splitlines() if line.strip()))
    return lines
