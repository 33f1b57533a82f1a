"""Which of a source's results count. A source is an agent or a tool that the thread's agent has called.

`must_call`, `receives`, `sections` and references all ask here, so they agree on what has failed, what has
been revised, and what belongs to an earlier task.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from studio.core.messages import (
    Messages,
    PlannedCall,
    calls_of,
    has_failed,
    is_delegation,
    kind_of,
    note_of,
    unmet_in,
)
from studio.features.shared.rounds import is_review_step, reviewed_results
from studio.storage.reports import report_in
from studio.text import as_text, first_words, match


@dataclass(eq=False)
class Attempt:
    """One call to a source, and what came of it."""

    call: PlannedCall  # as it was planned
    result: BaseMessage | None  # None while the call is still running
    reply: int  # the position of the reply that made the call. The calls of a fan-out share one.
    first_asked: int  # the same, or for a revision, that of the call which it revises
    mended: bool = False  # it fell short, and a later call has made up for it

    @property
    def failed(self) -> bool:
        """Whether it gave an error, or has given nothing yet."""
        return self.result is None or has_failed(self.result)

    @property
    def fell_short(self) -> bool:
        """Whether it failed, or gave a report that is incomplete."""
        return self.result is None or has_failed(self.result) or bool(unmet_in(self.result))

    @property
    def is_remark(self) -> bool:
        """Whether the agent only remarked on its earlier report, with none of its headings."""
        return self.result is not None and "remark" in note_of(self.result)

    @property
    def is_report(self) -> bool:
        """Whether it gave a report, complete or not."""
        return not (self.failed or self.is_remark)

    @property
    def text(self) -> str:
        """What came back, without a thread id."""
        return report_in(self.result) if self.result else "It has not come back yet."

    @property
    def task(self) -> str:
        """What the source was asked, on one line."""
        call, arguments = self.call, self.call.arguments
        words = call.agent and arguments.get("task" if is_delegation(call.tool, call.agent) else "message")
        return first_words(as_text(words or arguments), 300)

    def revises(self, earlier: "Attempt") -> bool:
        """Say whether this takes the other's place, as its revision by thread id or as a second try."""
        if earlier.failed and earlier.call.arguments == self.call.arguments:
            return True
        # Messages share a thread whatever they are about, and a remark on a report does not replace it.
        by_id = self.call.thread_id and is_delegation(self.call.tool, self.call.agent)
        return bool(by_id) and self.call.thread_id == earlier.call.thread_id and not self.is_remark


def was_tried(call: PlannedCall) -> bool:
    """Say whether the model made a call properly, whatever came of it."""
    return "refused" in call.note or not call.error


def goes_to(call: PlannedCall, source: str) -> bool:
    """Say whether a call is to this source. One that was not planned has only its tool and arguments."""
    if source in (call.agent, call.tool) or is_delegation(call.tool, source):
        return True
    recipient = call.arguments.get("recipient_agent")
    return not call.agent and isinstance(recipient, str) and match(recipient, [source]) is not None


def tasks_in(history: Messages) -> Iterator[Messages]:
    """Yield each task with the work on it, beginning with the task in hand and going back."""
    end = len(history)
    for start in reversed(range(end)):
        if kind_of(history[start]) == "task":
            yield history[start:end]
            end = start


def batches(messages: Messages, source: str) -> Iterator[list[Attempt]]:
    """Yield the calls to a source, in one list for each reply that has any."""
    results = {message.id: message for message in messages if kind_of(message) == "result"}
    results |= reviewed_results(messages)
    for at, message in enumerate(messages):
        calls = calls_of(message) if kind_of(message) == "calls" and not is_review_step(message) else []
        own = [call for call in calls if goes_to(call, source) and "postponed" not in call.note]
        if own:
            yield [Attempt(call, results.get(call.id), at, at) for call in own]


def mend(earlier: list[Attempt]) -> None:
    """Mark the earlier tries that a success makes up for. Of a fan-out, that is only one call."""
    first_of_each = {each.first_asked: each for each in reversed(shortfalls(earlier))}
    for each in first_of_each.values():
        each.mended = True


def attempts(task: Messages, source: str) -> list[Attempt]:
    """List a task's calls to a source, except those that were revised or that a later failure hides."""
    found: list[Attempt] = []
    for batch in batches(task, source):
        before = list(found)
        for new in batch:
            revised = [old for old in before if new.revises(old)]
            if len(revised) == 1 and revised[0] in found:
                new.first_asked = revised[0].first_asked
                found[found.index(revised[0])] = new
            else:
                found.append(new)
            if not (new.fell_short or new.is_remark):
                # The revision of one report does not make up for another that failed.
                mend([old for old in before if old.call.error or not revised])
    last_failure = max((each.first_asked for each in found if each.failed and not each.mended), default=0)
    return [each for each in found if each.reply >= last_failure and not (each.mended and each.call.error)]


def latest_attempts(history: Messages, source: str) -> list[Attempt]:
    """List the attempts of the last task in which the source was called."""
    return next(filter(None, (attempts(task, source) for task in tasks_in(history))), [])


def shortfalls(found: list[Attempt]) -> list[Attempt]:
    """Keep the attempts that fell short, and that nothing has made up for."""
    return [each for each in found if each.fell_short and not each.mended]
