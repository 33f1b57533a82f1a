"""Holding a model to its `sections`."""

from studio.core.hooks import Answer, ModelHandler, ModelRequest, ModelResponse, TaskHandler
from studio.core.messages import Messages, ModelRetry, delivered, has_failed, kind_of, note_of
from studio.core.tasks import Task
from studio.features.must_call.required import RequiredCalls
from studio.features.sections.quotes import quoted_spans, referred_to
from studio.features.sections.report import Assembled, ReportParts, listed
from studio.features.shared.responses import NO_ANSWER, is_preparation, sending_back
from studio.features.shared.stale import stale_reports
from studio.features.shared.turn import StoredFeature


class Sections(StoredFeature):
    """Completes an answer with its workers' sections, and sends it back if it still lacks any."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Remind the model of what is left to write, unless `must_call` is already steering this call."""
        task = request.task
        last = next(each for each in reversed(task.history) if not is_preparation(each))
        if task.role.agent.sections and not (
            task.role.agent.graph or request.model_settings.get("hold_back")
        ):
            correction = str(last.text) if kind_of(last) == "correction" else ""
            parts = self.parts(task)
            is_whole = parts.offers.keys() >= set(parts.names)  # so there is nothing to ask of the model
            # A small model shows by having to be asked for its calls as JSON.
            seen = (message for each in (task, *task.callers) for message in each.history)
            reminder = parts.reminder(correction, is_small=any("by_schema" in note_of(it) for it in seen))
            request = request.with_settings(reminder=reminder, is_remark=is_whole, hold_back=True)
        return await handler(request)

    async def acheck_answer(self, answer: Answer) -> None:
        """Put the report together. At the last try, one that lacks sections is delivered as incomplete."""
        task, agent = answer.task, answer.task.role.agent
        if not agent.sections:
            return
        with sending_back():
            report = self.replayed(answer) or self.parts(task).assemble(answer.text)
            if report.missing:
                reason = f"It lacks these sections: {listed(report.missing)}."
                if not (answer.is_last_try or RequiredCalls(self.turn, task).excused):
                    raise ModelRetry(reason)
                answer.unmet.append({"agent": agent.name, "reason": reason})
        answer.text = report.text or NO_ANSWER
        answer.note |= {"filled": report.filled, "missing": report.missing}
        if report.is_remark:
            answer.note |= {"remark": True, "for_caller": {"remark": True}}

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """For a caller that has sections, note where this report only repeats what it was given."""
        history, caller = await handler(task), task.parent
        if caller and caller.role.agent.sections and not has_failed(history[-1]):
            received = [*self.turn.received.get(caller.id, ()), *self.turn.received[task.id]]
            given = [caller.text, task.text, *(each.text for each in received), *referred_to(history)]
            if spans := quoted_spans(delivered(history[-1]), given, caller.role.agent.sections):
                note_of(history[-1]).setdefault("for_caller", {})["quoted"] = spans
        return history

    def parts(self, task: Task) -> ReportParts:
        """Gather what this task's answer can be completed with."""
        return ReportParts(task.role, self.turn.roles, task.history, stale_reports(self.turn, task.history))

    def replayed(self, answer: Answer) -> Assembled | None:
        """In an offline retake, return the report that this answer gave, even under an older release."""
        note = self.turn.replayed.get(answer.task.id)
        if note is None:
            return None
        return Assembled(note.get("delivered", answer.text), note["filled"], note.get("missing", []))
