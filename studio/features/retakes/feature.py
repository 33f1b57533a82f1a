"""Taking a reply, a result or an approval from a retake's source, where the same thing was asked there."""

import asyncio
import time
from typing import cast

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from studio.config.middleware import version_of_wrappers
from studio.config.roles import PythonTool
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, ToolHandler, ToolRequest
from studio.core.messages import (
    ModelRetry,
    PlannedCall,
    calls_of,
    find_last,
    has_failed,
    kind_of,
    note_of,
    text_result,
    unmet_in,
)
from studio.core.tasks import Halt, Task
from studio.core.threads import load_history
from studio.errors import RunFailed
from studio.features import approval
from studio.features.graph_workers import steps_in
from studio.features.history.view import count_trimmed
from studio.features.retakes.changes import what_changed, what_is_new
from studio.features.retakes.recording import Place, RecordedReply, Recording, context_mark
from studio.features.shared.responses import NO_ANSWER, ending_of, given_answer, response_for
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.storage.reports import references_in
from studio.storage.runs import Decision
from studio.text import digest

MAY_REPEAT = "This is a retake, and its source may already have had this effect. Its result cannot be reused."
# These keys of a reply's note shape the thread's later requests, so a reused reply keeps them.
HOW_IT_WAS_ASKED = {"reminder", "room", "cleared_before", "summarised_before", "dropped", "changed"}
HOW_IT_WAS_ASKED |= {"reminder_is_remark", "middleware", "prepares", "asks_again", "ended_by", "model_failed"}


class Retakes(StoredFeature):
    """Answers from the source's recording whatever it can. In any other run, it only marks the context."""

    async def aprepare_task(self, task: Task, messages: list[BaseMessage]) -> None:
        """Mark the user's message with its context, for any later retake of this run to compare."""
        if not task.parent:
            note_of(messages[-1])["context"] = context_mark(self.turn.id, self.turn.row.context)

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Reuse the reply to this very request. Offline, stop if there is none."""
        task, agent, recording = request.task, request.task.role.agent, self.turn.recording
        if recording is None:
            return await handler(request)
        self.turn.replayed.pop(task.id, None)
        skip = count_trimmed(task.history, agent.max_history, find_last(task.history, "task"))
        # A graph may hold tools, so its answer is reused only where a tool's result would be.
        must_run = agent.name in recording.redo or (agent.graph and not self.may_reuse_results())
        must_run = must_run or (agent.middleware and self.context_matches() is False)  # which it can read
        alike = [] if must_run else recording.replies[agent.name][recording.fingerprint(task.history).key]
        usable = [each for each in alike if not what_changed(request, recording, each, skip)]
        if usable:
            # If a request was made twice, the reply from the same place keeps the two samples apart.
            recorded = next((each for each in usable if each.place == place_of(task)), usable[0])
            return self.reuse(task, recording, recorded)

        self.stop_if_cut_short(recording)
        if not recording.offline:
            return await handler(request)
        if must_run and agent.graph:
            why = f"{agent.name}'s graph would have to run, as its tools may now differ."
        elif must_run:
            why = f"{agent.name}'s middleware would have to run, as its context differs."
        elif alike:
            change = what_changed(request, recording, alike[0], skip)
            why = f"the source has no reply for {agent.name}: {change}"
        else:
            new = what_is_new(recording, agent.name, place_of(task), task.history)
            why = f"the source has no reply for {agent.name}: {new}"
        raise self.turn.stop(RunFailed(f"Offline, and {why}"))

    def reuse(self, task: Task, recording: Recording, recorded: RecordedReply) -> ModelResponse:
        """Make a response of a recorded reply. Its calls are planned, and its answer checked, afresh."""
        replies = recording.replies_for(recorded, task.history)
        reply, then = cast(AIMessage, replies[-1]), note_of(replies[-1])
        changes = {"start": time.time(), "end": time.time(), "reused": True}
        made = [{"took": each["end"] - each["start"]} | each | changes for each in recorded.made]
        for each in made:
            for key in each.keys() & {"system_prompt", "setup"}:
                each[key] = self.turn.saver.add_prompt(recording.source.prompts[str(each[key])])
        note = {key: then[key] for key in then.keys() & HOW_IT_WAS_ASKED} | {
            "model_calls": made,
            "reused": True,
        }
        if "prepares" in then or "asks_again" in then:
            return ModelResponse(reply, note, kind="draft")
        if "ended_by" in then:
            task.max_repairs = 0
        ending = ending_of(then.get("fault", ""))
        if recording.offline and "filled" in then and not task.role.agent.graph:
            self.turn.replayed[task.id] = then

        if task.role.agent.graph:
            return given_answer(str(reply.text), ending, note=note, steps=steps_in(task, replies))
        if task.stateless and (has_failed(reply) or unmet_in(reply)):  # of its tries, only the end was stored
            return ModelResponse(
                reply, note | {key: then.get(key) for key in ("fault", "unmet")}, kind="answer"
            )
        note["by_schema"] = "by_schema" in then or "chose" in then
        # A call that arrived garbled is stored repaired, so only its plan still shows that.
        errors = enumerate(plan.get("error", "") for plan in then.get("plan", ()))
        garbled = {at: error for at, error in errors if error.startswith("The call was not run:")}
        return response_for(reply, ending, note=note, call_errors=garbled)

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Reuse the result of the same call. A call to an agent is made again, with the approval it had."""
        task, call, recording = request.task, request.call, self.turn.recording
        if recording is None or call.id in self.turn.row.decisions or self.may_differ(request):
            return await handler(request)
        name = task.role.agent.name
        equal = recording.calls[recording.call_key(name, call)]
        recorded = equal.get(place_of(task, call)) or recording.repeat_of(name, call, task.history)
        result = recorded.result if recorded else None
        then = note_of(result) if result else {}

        if recorded and recorded.tasks_before and call.thread_id and "reused" in note_of(request.reply):
            await self.wait_for_earlier_tasks(call.thread_id, call.id, recorded.tasks_before)
        if recorded and recorded.approved and call.agent:
            # A context that is not known may be another. That is harmless only while no tool can run unasked.
            matches = self.context_matches()
            if matches or (matches is None and self.turn.approval_reason):
                self.turn.row.decisions[call.id] = Decision(True, "", then.get("edited", {}))
        elif isinstance(result, ToolMessage) and self.still_holds(request, result):
            kept = {key: then.get(key) for key in ("direct", "edited", "hands_to", "version", "wrapped")}
            reused = text_result(call, result.content, result.status, **kept, reused=True)
            reused.artifact = result.artifact
            return reused
        elif not call.agent:
            self.stop_if_cut_short(recording)
        return await handler(request)

    def may_differ(self, request: ToolRequest) -> bool:
        """Say whether a new call to an agent has nothing to take from an equal call in the source.

        All that it could take is an approval, and the same arguments may now bring other texts with them.
        """
        call = request.call
        if not call.agent or "reused" in note_of(request.reply):
            return False
        brings_texts = self.turn.roles[call.agent].agent.receives or any(references_in(call.arguments))
        return bool(brings_texts) or "guarded" not in call.note

    def still_holds(self, request: ToolRequest, result: ToolMessage) -> bool:
        """Say whether a recorded result may stand for this call's. A report never does."""
        note = note_of(result)
        if "agent" in note or self.context_matches() is False:
            return False
        if has_failed(result):  # only if the call was never run: a person rejected it, or its agent was busy
            return request.call.agent is not None or result.text.startswith(f"Error: {approval.REJECTED}")
        if not isinstance(request.tool, PythonTool):  # a hand-off
            return True
        if note.get("wrapped") != version_of_wrappers(request.task.role.agent):
            return False
        # Before format 4 no version was stored, and it is taken to be today's.
        version = request.tool.function.version
        return self.may_reuse_results() and note.get("version", version) == version

    def context_matches(self) -> bool | None:
        """Say whether this message has the context that it had in the source. None means not known."""
        row, recording = self.turn.row, self.turn.recording
        if recording is None:
            return None
        return recording.context_matches(row.retake["played"] - 1, row.context, row.retake)

    def may_reuse_results(self) -> bool:
        """Say whether the world can still be taken to be as the source's tools found it."""
        return self.context_matches() is not False and not self.turn.row.retake.get("live")

    def stop_if_cut_short(self, recording: Recording) -> None:
        """Play a message that the user did not wait for only as far as it had got."""
        if recording.was_cut_short(self.turn.row.retake["played"] - 1):
            raise Halt

    async def wait_for_earlier_tasks(self, thread_id: str, call_id: str, count: int) -> None:
        """Have parallel branches that message one thread reach it in the order that they did in the source.

        A reused step takes milliseconds. Branches that take longer are not reused, and any order will do.
        """
        for _ in range(200):
            theirs = await load_history(self.turn, thread_id)
            is_free = self.turn.busy.get(thread_id, call_id) == call_id
            if is_free and sum(kind_of(message) == "task" for message in theirs) >= count:
                return
            await asyncio.sleep(0.01)


class LiveEffects(StoredFeature):
    """In a retake, has each tool or graph that really runs approved first, as it may act a second time."""

    def __init__(self, turn: StoredTurn) -> None:
        super().__init__(turn)
        if turn.recording and not turn.row.retake.get("run_tools"):
            turn.approval_reason = MAY_REPEAT

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Note that a tool is about to run. `Approval` has already asked for it."""
        if isinstance(request.tool, PythonTool):
            await self.note_live()
        return await handler(request)

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """A graph's tools are out of our sight, so ask for the graph as a whole."""
        task, turn = request.task, self.turn
        if not task.role.agent.graph:
            return await handler(request)
        call = PlannedCall(digest(task.id) + task.id[:8], task.role.agent.name, {"task": task.text}, "")
        if turn.approval_reason and call.id not in turn.row.decisions:
            raise approval.ask(turn, task, call, turn.approval_reason)
        try:
            approval.approved_changes(turn, call.id)
        except ModelRetry as rejection:
            return ModelResponse(AIMessage(NO_ANSWER), {"fault": str(rejection)}, kind="answer")
        await self.note_live()
        return await handler(request)

    async def note_live(self) -> None:
        """Store that something has run. From now on, the world may not be what the source's results say."""
        if self.turn.recording and not self.turn.row.retake.get("live"):
            self.turn.row.retake["live"] = True
            await self.turn.saver.store_run_row()


def place_of(task: Task, call: PlannedCall | None = None) -> Place:
    """Return where a task, or one of its calls, stands in the run."""
    above = place_of(task.parent, task.call) if task.parent else ()
    if call is None:
        return above
    ids = [each.id for each in calls_of(task.history[-1])]
    return *above, len(task.history) - 1, ids.index(call.id)
