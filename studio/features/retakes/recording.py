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
from studio.storage.reports import expand_references, task_text, without_attached
from studio.storage.runs import RunRow
from studio.storage.saved import StoredRun, message_as_data, message_from_data
from studio.text import readable

Place = tuple[int, ...]  # where a task stands in its run: the message and the position of each call above it


@dataclass
class RecordedReply:
    """One request of the source, and what answered it: a reply, or all the steps of a worker's own graph."""

    place: Place  # where its task stood in the run
    history: Messages  # the thread before it
    replies: Messages  # what came back
    made: list[dict[str, Any]]  # the model calls that it took


@dataclass
class RecordedCall:
    """One call of the source."""

    result: BaseMessage | None  # None if the call never came back
    approved: bool  # whether a person let it go ahead
    tasks_before: int  # how many tasks came before it on the thread that it went to


class Fingerprint(NamedTuple):
    """What a request is looked up by."""

    key: bytes = b""  # a digest of its messages, with numbers for thread ids
    ids: tuple[str, ...] = ()  # the thread ids, in the order of those numbers


class Recording:
    """The source of a retake, in which a reply is found by its request and a result by its call."""

    def __init__(
        self, source: StoredRun, run_id: str, redo: list[str], offline: bool, turns: int | None = None
    ) -> None:
        self.source, self.redo, self.offline = source, redo, offline
        self.ids = re.compile(f"(?:{source.thread_id}|{run_id})(?:-[A-Za-z0-9_-]*-[0-9a-f]{{8}})?")
        self.replies: defaultdict[str, defaultdict[bytes, list[RecordedReply]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.calls: defaultdict[str, dict[Place, RecordedCall]] = defaultdict(dict)
        self._fingerprints: dict[
            tuple[str, str, float], Fingerprint
        ] = {}  # by the first and the last message read
        self.messages = users_messages(source)[:turns]  # those that are to be played
        self.tasks = tasks_of_entries(source)
        self.last_tasks = {note_of(message)["turn"]: (entry, message) for entry, message in self.tasks}
        self.spans = {thread: spans_in(history) for thread, history in source.threads.items()}
        for entry, message in self.tasks:
            self._index(entry, source.entries[entry], str(message.id), ())

    def was_cut_short(self, number: int) -> bool:
        """Say whether the user's next message came before this one had its answer."""
        entry, message = self.last_tasks[self.messages[number][1].id]
        thread_id = self.source.entries[entry]
        last = self.source.threads[thread_id][self.spans[thread_id][str(message.id)][-1]]
        return number + 1 < len(self.messages) and not succeeded(last, "answer")

    def replays_early_message(self, row: RunRow) -> bool:
        """Say whether this offline retake is at a message from before format 4, when no report went stale."""
        return self.offline and "context" not in note_of(self.messages[row.retake["played"] - 1][1])

    def context_matches(self, number: int, context: Any, retake: dict[str, Any]) -> bool | None:
        """Say whether a message had this context in the source. Returns None if that is not known."""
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
        """Write a message with a number for each thread id. `ids` are those so far, and are extended."""
        # Offline, all that an attachment is made of has been compared. Its wording is the release's own.
        text = comparable_text(without_attached(message) if self.offline else message)
        ids += tuple(each for each in dict.fromkeys(self.ids.findall(text)) if each not in ids)
        return self.ids.sub(lambda found: f"<thread {ids.index(found[0]) + 1}>", text), ids

    def request(self, history: Messages) -> str:
        """Write a history as text, with numbers for thread ids."""
        texts, ids = [], cast(tuple[str, ...], ())
        for message in history:
            text, ids = self._text(message, ids)
            texts.append(text)
        return "\n".join(texts)

    def fingerprint(self, history: Messages) -> Fingerprint:
        """Digest a request. It begins with the request before it, so only its new messages are read."""

        def name(message: BaseMessage) -> tuple[str, str, float]:
            return str(history[0].id), str(message.id), note_of(message)["at"]

        start = len(history)
        while start and name(history[start - 1]) not in self._fingerprints:
            start -= 1
        fingerprint = self._fingerprints[name(history[start - 1])] if start else Fingerprint()
        for message in history[start:]:
            text, ids = self._text(message, fingerprint.ids)
            fingerprint = Fingerprint(hashlib.sha256(fingerprint.key + text.encode()).digest(), ids)
            if history[0].id:  # a stateless agent's task, which is put together from its call, has none
                self._fingerprints[name(message)] = fingerprint
        return fingerprint

    def repeat_of(self, agent: str, call: PlannedCall, history: Messages) -> RecordedCall | None:
        """Find the source's call that equals this one. The third equal call here gets the third there."""
        key = self.call_key(agent, call)
        calls = [each for message in history if kind_of(message) == "calls" for each in calls_of(message)]
        repeats = [self.call_key(agent, each) for each in calls[: calls.index(call)]].count(key)
        return next(islice(self.calls[key].values(), repeats, None), None)

    def call_key(self, agent: str, call: PlannedCall) -> str:
        """Return what equal calls have in common, whatever their thread ids."""
        return self.ids.sub("<thread>", json.dumps([agent, call.tool, call.arguments], sort_keys=True))

    def replies_for(self, recorded: RecordedReply, history: Messages) -> list[BaseMessage]:
        """Copy the stored replies, with the ids of the new run."""
        new = dict(zip(self.fingerprint(recorded.history).ids, self.fingerprint(history).ids, strict=True))
        text = json.dumps(list(map(message_as_data, recorded.replies)))
        data = json.loads(self.ids.sub(lambda found: new.get(found[0], found[0]), text))
        return list(map(message_from_data, data))

    def _index(self, agent: str, thread_id: str, task_id: str, place: Place) -> None:
        """Record each request of one task, and of all the tasks that it gave."""
        history = self.source.threads.get(thread_id, [])
        span = self.spans.get(thread_id, {}).get(task_id, [])
        is_graph = span and "graph" in note_of(history[span[0]])
        made = [each for at in span for each in note_of(history[at]).get("model_calls", ())]
        for at in span:
            message, note = history[at], note_of(history[at])
            if is_graph and kind_of(message) in ("task", "correction"):
                ends = (end for end in span if end > at and kind_of(history[end]) in ("draft", "answer"))
                if end := next(ends, None):
                    self._add(agent, RecordedReply(place, history[: at + 1], history[at + 1 : end + 1], made))
                    made = []
            elif not is_graph and message.type == "ai" and note.keys() & {"model_calls", "middleware"}:
                self._add(agent, RecordedReply(place, history[:at], [message], note.get("model_calls", [])))
            if not is_graph and note["kind"] == "calls":
                for position, call in enumerate(calls_of(message)):
                    self._index_call(agent, call, history, at, (*place, at, position))

    def _index_call(self, agent: str, call: PlannedCall, history: Messages, at: int, place: Place) -> None:
        if call.error:
            return
        result = next(
            (each for each in history[at : at + 1 + len(calls_of(history[at]))] if each.id == call.id), None
        )
        note = note_of(result) if result else {}
        tasks = list(self.spans.get(call.thread_id or "", ()))
        approved = "guarded" in call.note and ("agent" in note or call.id in tasks)
        before = tasks.index(call.id) if call.id in tasks else 0
        self.calls[self.call_key(agent, call)][place] = RecordedCall(result, approved, before)
        if call.agent and call.thread_id:
            self._index(call.agent, call.thread_id, call.id, place)
        elif call.agent and result and "model_calls" in note:  # a stateless agent's work is in its result
            arguments = call.arguments
            if "references" in note_of(history[at]):
                arguments = expand_references(arguments, history[: at + 1])
            # The caller's middleware may have changed the task or the report.
            own = note.get("unwrapped") or {
                "arguments": arguments | note.get("edited", {}),
                "text": result.text,
            }
            text = task_text(call, own["arguments"]) + note.get("attached", "")
            fault = has_failed(result) and str(own["text"]).partition(" gave no report: ")[2]
            ended = new_note("answer", fault=fault, unmet=note.get("unmet"))
            reply = AIMessage(str(own["text"]), id="1", response_metadata=ended)
            task = HumanMessage(
                text, response_metadata=new_note("task", attached=len(note.get("attached", "")))
            )
            self._add(call.agent, RecordedReply(place, [task], [reply], note["model_calls"]))

    def _add(self, agent: str, recorded: RecordedReply) -> None:
        self.replies[agent][self.fingerprint(recorded.history).key].append(recorded)


def users_messages(source: StoredRun) -> list[tuple[str, BaseMessage]]:
    """List each message of the user's, in order, with the entry that it was for."""
    return [task for task in tasks_of_entries(source) if "handed_by" not in note_of(task[1])]


def tasks_of_entries(source: StoredRun) -> list[tuple[str, BaseMessage]]:
    """List the same, and also the tasks that were handed over."""
    tasks = [
        (entry, message)
        for entry, thread_id in source.entries.items()
        for message in source.threads.get(thread_id, [])
        if kind_of(message) == "task"
    ]
    return sorted(tasks, key=lambda task: note_of(task[1])["at"])


def spans_in(history: Messages) -> dict[str, list[int]]:
    """Map the id of each task to the positions of that task and of the work on it."""
    spans: dict[str, list[int]] = {}
    for at, message in enumerate(history):
        if kind_of(message) == "task" or not spans:
            span = spans.setdefault(str(message.id), [])
        span.append(at)
    return spans


def context_mark(message_id: str, context: Any) -> str:
    """Digest a context, so that a retake can tell whether a message is given the same one again."""
    return hashlib.sha256(json.dumps([message_id, context], sort_keys=True).encode()).hexdigest()[:16]


def comparable_text(message: BaseMessage) -> str:
    """Write what a model reads of a message, in lines that a person can compare."""
    lines = [f"[{kind_of(message)}{', failed' if has_failed(message) else ''}]"]
    lines.append(str(message.text) if message.type == "ai" else readable(message.content))
    if message.type != "ai" and isinstance(message.content, list):
        lines.append(hashlib.sha256(json.dumps(message.content, sort_keys=True).encode()).hexdigest())
    for call in getattr(message, "tool_calls", ()):
        lines.append(f"{call['name']} {json.dumps(call['args'], sort_keys=True, ensure_ascii=False)}")
    if edited := note_of(message).get("edited"):
        lines.append(f"edited: {json.dumps(edited, sort_keys=True)}")
    return "\n".join(lines)
