"""The figures behind the HTML views: where each call lies in time, and what a revision changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from studio.storage.record import Record
from studio.usage import ModelCall

LONG_PAUSE = 1.0  # seconds
# Matching takes quadratic time, so texts with more pairs of lines or words are shown as replaced whole.
MAX_PAIRS = 4_000_000


@dataclass
class Timeline:
    """A clock that skips long pauses, so that feedback given a week later does not flatten the picture."""

    starts: dict[float, float] = field(default_factory=dict)
    """For the real time at which each call started, its time on this clock."""
    cuts: list[float] = field(default_factory=list)
    """The times on this clock at which a pause was skipped."""
    length: float = 0.0
    """The seconds from the first call's start to the last one's end, without the skipped pauses."""


def timeline(calls: tuple[ModelCall, ...]) -> Timeline:
    """Place model calls on a clock that starts with the first of them."""
    clock = Timeline()
    busy_until = skipped = min((call.start for call in calls), default=0.0)
    for call in sorted(calls, key=lambda call: call.start):
        if call.start - busy_until > LONG_PAUSE:
            clock.cuts.append(busy_until - skipped)
            skipped += call.start - busy_until
        clock.starts[call.start] = call.start - skipped
        busy_until = max(busy_until, call.end)
    clock.length = max(busy_until - skipped, 0.001)
    return clock


def revisions(record: Record, first: str | None = None) -> Iterator[tuple[str, str, str, str, str]]:
    """Yield each revision as its agent, its label, its task, the report before and the report after.

    The revisions on the thread `first` come first.
    """
    for conversation in sorted(record.conversations, key=lambda each: each.thread_id != first):
        task = before = None
        for message in conversation.messages:
            if message.kind == "task":
                task = message
            elif message.kind == "answer" and not message.failed:
                if task and before:
                    yield conversation.agent, conversation.label, task.text, before.text, message.text
                before = message
            for call in message.calls:  # a stateless agent has no thread, and only a review has it revise
                old = call.revises and call.revises.result
                if old and call.agent and not call.thread_id and call.result and not call.result.failed:
                    asked = (
                        (call.task or "").removesuffix(call.attached).rpartition("\n\nYour report is sent")
                    )
                    yield call.agent, call.agent, "".join(asked[1:]).strip(), old.text, call.result.text


def diff(before: str, after: str) -> Iterator[list[tuple[str, str]]]:
    """Yield each changed passage with the lines around it, as pieces marked `same`, `del` or `ins`."""
    old = (before + "\n").splitlines(keepends=True)
    new = (after + "\n").splitlines(keepends=True)
    if before != after and len(old) * len(new) > MAX_PAIRS:
        yield [("del", before + "\n"), ("ins", after)]
        return
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(1):
        yield [piece for _, a, b, c, d in group for piece in by_word("".join(old[a:b]), "".join(new[c:d]))]


def by_word(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Compare two passages word by word, and yield their pieces marked `same`, `del` or `ins`."""
    old = re.findall(r"\S+ *|\s", before)
    new = re.findall(r"\S+ *|\s", after)
    matcher = SequenceMatcher(None, old, new)
    # A passage that was mostly rewritten is easier to read as replaced whole.
    if before == after or (len(old) * len(new) <= MAX_PAIRS and matcher.ratio() > 0.4):
        steps = matcher.get_opcodes()
    else:
        steps = [("replace", 0, len(old), 0, len(new))]
    for tag, a, b, c, d in steps:
        pieces = [("same", old[a:b])] if tag == "equal" else [("del", old[a:b]), ("ins", new[c:d])]
        yield from ((mark, "".join(words)) for mark, words in pieces if words)
