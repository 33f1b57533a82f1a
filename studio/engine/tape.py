"""The source of a retake, indexed by what was asked in it.

Two runs differ in their thread ids. So a request is compared with each id replaced by a number, in the order
in which they appear, and a reply that is reused gets the new ids by those numbers.
"""

import hashlib
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from studio.core.messages import (
    Messages,
    PlannedCall,
    calls_of,
    has_failed,
    kind_of,
    new_note,
    note_of,
    succeeded,
)
from studio.storage.content import readable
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

    result: BaseMessage | None
    approved: bool
    tasks_before: int  # on the thread that it went to


class Reading(NamedTuple):
    """A request up to one of its messages: a digest of it, and the thread ids in it, in order."""

    key: bytes = b""
    ids: tuple[str, ...] = ()


class Tape:
    def __init__(self, source: StoredRun, run_id: str, redo: list[str], offline: bool) -> None:
        self.source, self.redo, self.offline = source, redo, offline
        self.ids = re.compile(f"(?:{source.thread_id}|{run_id})(?:-[A-Za-z0-9_-]*-[0-9a-f]{{8}})?")
        self.asked: defaultdict[str, defaultdict[bytes, list[Asked]]] = defaultdict(lambda: defaultdict(list))
        self.called: defaultdict[str, dict[Place, Called]] = defaultdict(dict)
        self._readings: dict[tuple[str, str, float], Reading] = {}  # by the first and the last message read
        self.messages = users_messages(source)
        self.tasks = tasks_of_entries(source)
        self.last_tasks = {note_of(message)["turn"]: (entry, message) for entry, message in self.tasks}
        self.spans = {thread: spans_in(history) for thread, history in source.threads.items()}
        for entry, message in self.tasks:
            self._index(entry, source.entries[entry], str(message.id), ())

    def was_cut_short(self, number: int) -> bool:
        """Whether the user's next message came before this one had its answer."""
        entry, message = self.last_tasks[self.messages[number][1].id]
        thread_id = self.source.entries[entry]
        last = self.source.threads[thread_id][self.spans[thread_id][str(message.id)][-1]]
        return number + 1 < len(self.messages) and not succeeded(last, "answer")

    def context_matches(self, number: int, context: Any, retake: dict[str, Any]) -> bool | None:
        """Whether this is the context that a message had in the source. None if that is not known."""
        message = self.messages[number][1]
        if mark := note_of(message).get("context"):
            if mark == context_mark(str(message.id), context):
                return True
            return False if retake.get("own_context") else None  # a saved file holds no context
        # A message from before format 4 has no mark, and its run only its latest context.
        if "own_context" not in retake:  # so is the retake, and it may have been given any context
            return None if context is None else False
        differs = retake["own_context"] and context not in retake["contexts"].values()
        return False if differs else None

    def _text(self, message: BaseMessage, ids: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
        """A message with a number for each thread id, and the ids so far. `ids` are those before it."""
        # Offline, all that an attachment is made of has been compared. Its wording is the release's own.
        text = essence(without_attached(message) if self.offline else message)
        ids += tuple(each for each in dict.fromkeys(self.ids.findall(text)) if each not in ids)
        return self.ids.sub(lambda found: f"<thread {ids.index(found[0]) + 1}>", text), ids

    def request(self, history: Messages) -> str:
        """A history as text, ids aside."""
        texts, ids = [], cast(tuple[str, ...], ())
        for message in history:
            text, ids = self._text(message, ids)
            texts.append(text)
        return "\n".join(texts)

    def read(self, history: Messages) -> Reading:
        """A request begins with the one before it, so only its new messages have to be read."""

        def name(message: BaseMessage) -> tuple[str, str, float]:
            return str(history[0].id), str(message.id), note_of(message)["at"]

        start = len(history)
        while start and name(history[start - 1]) not in self._readings:
            start -= 1
        reading = self._readings[name(history[start - 1])] if start else Reading()
        for message in history[start:]:
            text, ids = self._text(message, reading.ids)
            reading = Reading(hashlib.sha256(reading.key + text.encode()).digest(), ids)
            if history[0].id:  # a stateless agent's task, which is put together from its call, has none
                self._readings[name(message)] = reading
        return reading

    def repeat_of(self, agent: str, call: PlannedCall, history: Messages) -> Called | None:
        """Of the source's equal calls, the one that had as many before it as this one has."""
        key = self.call_key(agent, call)
        calls = [each for message in history if kind_of(message) == "calls" for each in calls_of(message)]
        repeats = [self.call_key(agent, each) for each in calls[: calls.index(call)]].count(key)
        return next(islice(self.called[key].values(), repeats, None), None)

    def call_key(self, agent: str, call: PlannedCall) -> str:
        return self.ids.sub("<thread>", json.dumps([agent, call.tool, call.arguments], sort_keys=True))

    def replies_for(self, asked: Asked, history: Messages) -> list[BaseMessage]:
        """Copies of the stored replies, with the ids of the new run."""
        new = dict(zip(self.read(asked.history).ids, self.read(history).ids, strict=True))
        text = json.dumps(list(map(message_as_data, asked.replies)))
        data = json.loads(self.ids.sub(lambda found: new.get(found[0], found[0]), text))
        return list(map(message_from_data, data))

    def _index(self, agent: str, thread_id: str, task_id: str, place: Place) -> None:
        history = self.source.threads.get(thread_id, [])
        span = self.spans.get(thread_id, {}).get(task_id, [])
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
        result = next(
            (each for each in history[at : at + 1 + len(calls_of(history[at]))] if each.id == call.id), None
        )
        note = note_of(result) if result else {}
        tasks = list(self.spans.get(call.thread_id or "", ()))
        approved = call.guarded and ("agent" in note or call.id in tasks)
        before = tasks.index(call.id) if call.id in tasks else 0
        self.called[self.call_key(agent, call)][place] = Called(result, approved, before)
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
        self.asked[agent][self.read(asked.history).key].append(asked)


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


def spans_in(history: Messages) -> dict[str, list[int]]:
    """For the id of each task, in order, the positions of that task and of the work on it."""
    spans: dict[str, list[int]] = {}
    for at, message in enumerate(history):
        if kind_of(message) == "task" or not spans:
            span = spans.setdefault(str(message.id), [])
        span.append(at)
    return spans


def context_mark(message_id: str, context: Any) -> str:
    """Tells whether a message is given the same context again. It is stored in place of the context."""
    return hashlib.sha256(json.dumps([message_id, context], sort_keys=True).encode()).hexdigest()[:16]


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
