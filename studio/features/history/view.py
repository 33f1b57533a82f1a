"""A thread as its model sees it. To make room, old results are left out, and then old messages summarised.

Each step is taken seldom and frees much, because every change to a request's start empties the provider's
cache. The steps are stored in the notes of replies, so later requests begin in the same way:

    room                by server, how many bytes of messages are taken to fit
    cleared_before      the results before this position are left out
    summarised_before   on a draft, whose text stands for the messages before this position
"""

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.messages.utils import count_tokens_approximately

from studio.core.messages import Messages, find_last, kind_of, note_of, with_thread
from studio.features.history import refused
from studio.features.shared.responses import is_preparation
from studio.storage.content import with_remark

CLEARED = "(This result is left out to make room.)"
TRIMMED = "(The next messages are left out to make room.)"
SUMMARY = "To make room, this summary stands for the messages that came next. It is no new request.\n\n{}"
BYTES_IN_A_TOKEN = 3  # on the low side, for a model whose profile gives its limit in tokens


class View:
    """What is sent of `messages`, which are a thread's `history` as features and middleware present it."""

    def __init__(self, history: Messages, messages: Messages, max_history: int | None, model: Any) -> None:
        self.history, self.server = history, model.server
        self.placed = list(with_positions(history, messages))
        self.current = find_last(history, "task")
        self.trimmed = count_trimmed(history, max_history, self.current)
        self.keeps_first = max_history is None or count_tokens_approximately(history[:1]) <= max_history

        notes = list(map(note_of, history))
        limit = (model.routes[0].model.profile or {}).get("max_input_tokens")
        rooms = [note["room"][self.server] for note in notes if self.server in note.get("room", ())]
        self.room: float = rooms[-1] if rooms else BYTES_IN_A_TOKEN * (limit or float("inf"))
        self.cleared_before = max(note.get("cleared_before", 0) for note in notes)
        self.stored = self.room, self.cleared_before
        self.had_files = False  # whether a refused request did. Then it says little about the room for text.
        self.left_out, self.newly_left_out = refused.left_out_in(history), dict[str, str]()

        at = max((at for at, note in enumerate(notes) if "summarised_before" in note), default=0)
        self.summarised_before = notes[at].get("summarised_before", 0)
        self.summary = HumanMessage(SUMMARY.format(history[at].text)) if at else None
        self.kept_task = find_last(history[:at], "task")  # the one that was in hand is never summarised

    def shown(self) -> list[tuple[int, BaseMessage]]:
        """Return the messages to send, each with its position in the history."""
        shown: list[tuple[int, BaseMessage]] = []
        left_out = self.left_out | self.newly_left_out
        for at, message in self.placed:
            is_trimmed = at < self.trimmed and not (at == 0 and self.keeps_first)
            if is_trimmed or (at < self.summarised_before and at not in (0, self.kept_task)):
                continue
            if at < self.cleared_before and message.type == "tool":
                message = cleared(message)
            message = refused.as_sent(message, left_out)
            is_before_gap = at == 0 and self.trimmed > 1 and not shown
            shown.append((at, with_remark(message, TRIMMED) if is_before_gap else message))
        if self.summary and self.summarised_before > self.trimmed:
            place = sum(at < self.summarised_before for at, _ in shown)
            shown.insert(place, (self.summarised_before - 1, self.summary))
        return shown

    def make_room(self) -> int:
        """Leave out results as needed. Returns the position up to which a summary is needed too, or 0."""
        shown = self.shown() if self.room < float("inf") else []
        size = total_size(shown)
        if size <= self.room:
            return 0
        last_reply = max((at for at, message in shown if message.type == "ai"), default=0)
        for at, message in shown[:-1]:
            if size <= (self.room / 2 if at < last_reply else self.room):  # unread ones go only if they must
                break
            if message.type == "tool" and at >= self.cleared_before:
                size -= size_of(message) - size_of(cleared(message))
                self.cleared_before = at + 1
        return self.end_of_summary(size) if size > self.room * 3 / 4 else 0

    def end_of_summary(self, size: int) -> int:
        """Choose where a summary ends. Its own request must fit, and no call may lose its result."""
        end = freed = passed = 0
        for at, message in self.shown():
            if at > self.summarised_before and message.type != "tool":
                end, freed = at, passed
                if size - freed <= self.room / 4 or freed >= self.room * 2 / 3:
                    break
            if at >= self.summarised_before and at not in (0, self.current):
                passed += size_of(message)
        return end if freed >= min(size, self.room) / 10 else 0

    def try_less(self, *, too_long: bool) -> bool:
        """Have less sent, now that a request was refused. Returns False if nothing more can go."""
        shown = self.shown()
        size = total_size(shown)
        has_been_read = any("model_calls" in note_of(each) for each in self.history if each.type == "ai")
        largest = max((size_of(message) for at, message in shown if at or not has_been_read), default=0)
        unread = refused.unread_tasks(self.history) | {self.history[self.current].id}
        largest = max(largest, sum(size_of(message) for _, message in shown if message.id in unread))
        if too_long and largest < size * 3 / 4:  # no one message is the cause, however often it was sent
            self.room = size * 4 // 5
            self.had_files |= any(refused.has_files(message) for _, message in shown)
            if self.make_room() or total_size(self.shown()) < size:
                return True
        ids = {message.id for _, message in shown}
        sent = [message for message in self.history if message.id in ids]
        more = refused.to_leave_out(sent, self.left_out | self.newly_left_out, too_long=too_long)
        self.room, self.cleared_before = self.stored
        self.newly_left_out |= more
        return bool(more)

    def changes(self) -> dict[str, Any]:
        """Return what has to be stored, so that the next request begins as this one did."""
        room, cleared_before = self.stored
        return {
            "room": {self.server: self.room} if self.room != room and not self.had_files else None,
            "cleared_before": self.cleared_before if self.cleared_before != cleared_before else None,
        }


def with_positions(history: Messages, messages: Messages) -> Iterator[tuple[int, BaseMessage]]:
    """Give each message its position. One that middleware has added shares that of the one before it."""
    positions, at = {message.id: at for at, message in enumerate(history)}, 0
    for message in messages:
        at = positions.get(message.id, at)
        if not is_preparation(message):
            yield at, message


def size_of(message: BaseMessage) -> int:
    """Estimate the bytes that a message takes up, with something for its ids and for any files."""
    return refused.weight(message) + (4000 if refused.has_files(message) else 50)


def total_size(shown: list[tuple[int, BaseMessage]]) -> int:
    """Add up the sizes of the messages that are to be sent."""
    return sum(size_of(message) for _, message in shown)


def cleared(result: BaseMessage) -> BaseMessage:
    """Put a line in place of a result. A report keeps the id by which it can be revised."""
    start = with_thread(note_of(result).get("thread_id"), "")
    text = start + CLEARED if result.text.startswith(start) else CLEARED
    is_shorter = refused.has_files(result) or len(text) < len(result.content)
    return result.model_copy(update={"content": text}) if is_shorter else result


def count_trimmed(history: Messages, max_tokens: int | None, current: int) -> int:
    """Count the oldest messages that do not fit `max_history`. `current` is where the task in hand starts.

    An earlier task is kept or left out with all of its messages, so that no call loses its result.
    """
    if max_tokens is None:
        return 0
    start, spent = current, 0
    for at in reversed(range(current)):
        spent += count_tokens_approximately([history[at]])
        if spent > max_tokens:
            break
        if kind_of(history[at]) == "task":
            start = at
    return start
