"""Passing up the tree what a worker's report lacks, so that the run ends as `incomplete`."""

from langchain_core.messages import BaseMessage

from studio.core.hooks import Answer, Feature, ModelHandler, ModelRequest, ModelResponse
from studio.core.messages import find_last, kind_of, unmet_in
from studio.events import Unmet
from studio.features.shared import sources
from studio.storage.content import with_remark


class IncompleteReports(Feature):
    """Tells a caller's model what a report lacks, and counts it against the caller's own answer."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Say below each incomplete report what it lacks."""
        return await handler(request.override(messages=list(map(with_unmet, request.messages))))

    async def acheck_answer(self, answer: Answer) -> None:
        """Put what the workers' reports still lack before what the answer itself does."""
        history, agent = answer.task.history, answer.task.role.agent
        in_hand, theirs = history[find_last(history, "task") :], []
        for worker in dict.fromkeys((*agent.delegates_to, *agent.talks_to)):
            for attempt in sources.shortfalls(sources.attempts(in_hand, worker)):
                theirs += unmet_in(attempt.result) if attempt.result else []
        answer.unmet = theirs + answer.unmet


def with_unmet(message: BaseMessage) -> BaseMessage:
    """Return a message as the model is to read it."""
    if kind_of(message) != "result" or not unmet_in(message):
        return message
    reasons = [str(Unmet(**each)) for each in unmet_in(message)]
    return with_remark(message, " ".join(["This report is incomplete.", *reasons]))
