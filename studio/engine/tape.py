"""The source of a retake, indexed by what was asked in it.

Two runs differ in their thread ids. So a request is compared with each id replaced by a number, in the order
in which they appear, and a reply that is reused gets the new ids by those numbers.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from studio.storage.content import readable
from studio.storage.history import (
    Messages,
    PlannedCall,
    calls_of,
    has_failed,
    is_sound,
    kind_of,
    new_note,
    note_of,
    through_answer,
)
from studio.storage.reports import expand_references, without_attached
from studio.storage.saved import StoredRun, message_as_data, message_from_data

Place = tuple[int, ...]  # where a task stands in its run: the message and the position of each call above it


@dataclass
class Asked:
    """One request of the source, and what answered it: a reply, or all the steps of a worker's own graph."""

    place: Place
    history: Messages
    replies: Messages
    made: list[dict[str, Any]]  # the model calls that it took


@dataclass
class Called:
    """One call of the source. `approved` says that a person let it go ahead."""

    place: Place
    result: BaseMessage | None
    approved: bool
    tasks_before: int  # on the thread that it went to


Found = TypeVar("Found", Asked, Called)


class Tape:
    def __init__(self, source: StoredRun, run_id: str, redo: list[str], offline: bool) -> None:
        self.source, self.redo, self.offline = source, redo, offline
        self.ids = re.compile(f"(?:{source.thread_id}|{run_id})(?:-[A-Za-z0-9_-]*-[0-9a-f]{{8}})?")
        self.asked: defaultdict[str, defaultdict[bytes, list[Asked]]] = defaultdict(lambda: defaultdict(list))
        self.called: defaultdict[str, list[Called]] = defaultdict(list)
        self.messages = users_messages(source)
        self.tasks = tasks_of_entries(source)
        for entry, message in self.tasks:
            self._index(entry, source.entries[entry], str(message.id), ())

    def was_cut_short(self, number: int) -> bool:
        """Whether the user's next message came before this one had its answer."""
        turn = self.messages[number][1].id
        entry, message = [task for task in self.tasks if note_of(task[1])["turn"] == turn][-1]
        answered = through_answer(self.source.threads[self.source.entries[entry]], str(message.id))
        return number + 1 < len(self.messages) and not (answered and is_sound(answered[-1], "answer"))

    def ids_in(self, history: Messages) -> list[str]:
        return list(dict.fromkeys(self.ids.findall(self._read(history))))

    def request(self, history: Messages) -> str:
        """A history as text, ids aside."""
        numbers = {thread_id: number for number, thread_id in enumerate(self.ids_in(history), 1)}
        return self.ids.sub(lambda found: f"<thread {numbers[found[0]]}>", self._read(history))

    def _read(self, history: Messages) -> str:
        # Offline, all that an attachment is made of has been compared. Its wording is the release's own.
        return "\n".join(essence(without_attached(each) if self.offline else each) for each in history)

    def request_key(self, history: Messages) -> bytes:
        return hashlib.sha256(self.request(history).encode()).digest()

    def call_key(self, agent: str, call: PlannedCall) -> str:
        return self.ids.sub("<thread>", json.dumps([agent, call.tool, call.arguments], sort_keys=True))

    def replies_for(self, asked: Asked, history: Messages) -> list[BaseMessage]:
        """Copies of the stored replies, with the ids of the new run."""
        new = dict(zip(self.ids_in(asked.history), self.ids_in(history), strict=True))
        text = json.dumps(list(map(message_as_data, asked.replies)))
        data = json.loads(self.ids.sub(lambda found: new.get(found[0], found[0]), text))
        return list(map(message_from_data, data))

    def _index(self, agent: str, thread_id: str, task_id: str, place: Place) -> None:
        history = self.source.threads.get(thread_id, [])
        span = list(span_of(history, task_id))
        is_graph = span and "graph" in note_of(history[span[0]])
        made = [each for at in span for each in note_of(history[at]).get("model_calls", ())]
        for at in span:
            message, note = history[at], note_of(history[at])
            if is_graph and kind_of(message) in ("task", "correction"):
                ends = (end for end in span if end > at and kind_of(history[end]) in ("draft", "answer"))
                if end := next(ends, None):
                    self._add(agent, Asked(place, history[: at + 1], history[at + 1 : end + 1], made))
                    made = []
            elif not is_graph and message.type == "ai" and "model_calls" in note:
                seen = history[note["model_calls"][0].get("trimmed", 0) : at]
                self._add(agent, Asked(place, seen, [message], note["model_calls"]))
                for position, call in enumerate(calls_of(message) if note["kind"] == "calls" else ()):
                    self._index_call(agent, call, history, at, (*place, at, position))

    def _index_call(self, agent: str, call: PlannedCall, history: Messages, at: int, place: Place) -> None:
        if call.error:
            return
        result = next((each for each in history[at:] if each.id == call.id), None)
        note = note_of(result) if result else {}
        tasks = [it.id for it in self.source.threads.get(call.thread_id or "", []) if kind_of(it) == "task"]
        approved = call.guarded and ("agent" in note or call.id in tasks)
        before = tasks.index(call.id) if call.id in tasks else 0
        self.called[self.call_key(agent, call)].append(Called(place, result, approved, before))
        if call.agent and call.thread_id:
            self._index(call.agent, call.thread_id, call.id, place)
        elif call.agent and result and "model_calls" in note:  # a stateless agent's work is in its result
            arguments = call.arguments
            if "references" in note_of(history[at]):
                arguments = expand_references(arguments, history[: at + 1])
            text = call.task_text(arguments | note.get("edited", {})) + note.get("attached", "")
            fault = has_failed(result) and str(result.text).partition(" gave no report: ")[2]
            ended = new_note("answer", fault=fault, unmet=note.get("unmet"))
            reply = AIMessage(str(result.text), id="1", response_metadata=ended)
            task = HumanMessage(
                text, response_metadata=new_note("task", attached=len(note.get("attached", "")))
            )
            self._add(call.agent, Asked(place, [task], [reply], note["model_calls"]))

    def _add(self, agent: str, asked: Asked) -> None:
        self.asked[agent][self.request_key(asked.history)].append(asked)


def users_messages(source: StoredRun) -> list[tuple[str, BaseMessage]]:
    """Each message of the user's, in order, with the entry that it was for."""
    return [task for task in tasks_of_entries(source) if "handed_by" not in note_of(task[1])]


def tasks_of_entries(source: StoredRun) -> list[tuple[str, BaseMessage]]:
    tasks = [
        (entry, message)
        for entry, thread_id in source.entries.items()
        for message in source.threads.get(thread_id, [])
        if kind_of(message) == "task"
    ]
    return sorted(tasks, key=lambda task: note_of(task[1])["at"])


def span_of(history: Messages, task_id: str) -> Iterator[int]:
    """The positions of a task and of the work on it."""
    inside = False
    for at, message in enumerate(history):
        inside = message.id == task_id if kind_of(message) == "task" else inside
        if inside:
            yield at


def essence(message: BaseMessage) -> str:
    """What a model reads of a message, in lines that a person can compare."""
    lines = [f"[{kind_of(message)}{', failed' if has_failed(message) else ''}]"]
    lines.append(str(message.text) if message.type == "ai" else readable(message.content))
    if message.type != "ai" and isinstance(message.content, list):
        lines.append(hashlib.sha256(json.dumps(message.content, sort_keys=True).encode()).hexdigest())
    for call in getattr(message, "tool_calls", ()):
        lines.append(f"{call['name']} {json.dumps(call['args'], sort_keys=True, ensure_ascii=False)}")
    if edited := note_of(message).get("edited"):
        lines.append(f"edited: {json.dumps(edited, sort_keys=True)}")
    return "\n".join(lines)


def nearest(found: list[Found], place: Place, repeats: int = 0) -> Found | None:
    """Of several that are alike, the one in the same place, or else the one that had as many before it."""
    in_place = (each for each in found if each.place == place)
    return next(in_place, found[repeats] if repeats < len(found) else None)
