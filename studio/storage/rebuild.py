"""From stored state to a `Record`. It needs no team, no engine and no lock, so it works on any run."""

import asyncio
import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from langchain_core.messages import BaseMessage

from studio.core.messages import (
    Messages,
    ModelRetry,
    PlannedCall,
    calls_of,
    delivered,
    has_failed,
    is_delegation,
    kind_of,
    note_of,
    text_in,
    unmet_in,
)
from studio.events import Paused, Review, Unmet
from studio.storage import runs, saved
from studio.storage.connection import Connection
from studio.storage.content import images_in
from studio.storage.pool import connected
from studio.storage.record import Call, Conversation, Leaf, Message, Record
from studio.storage.reports import attached_to, expand_references, report_in, task_text
from studio.storage.saved import StoredRun
from studio.storage.saver import Saver
from studio.usage import ModelCall


async def rebuild(thread_id: str, until: float = math.inf) -> Record:
    """Read a run, or the part of it below a child's id, leaving out what was written after `until`."""
    async with connected() as connection:
        stored = await load_threads(connection, await runs.find(connection, thread_id, child_too=True), until)
    record = record_of(stored)
    if thread_id != record.thread_id:
        part = [each for each in record.conversations if each.thread_id == thread_id]
        if not part:
            raise runs.unknown(thread_id)
        record.thread_id, record.entries = thread_id, part
    return record


async def open_run(source: str | Path) -> StoredRun:
    """Read a whole run, by its id or from its file."""
    if saved.is_path(source):
        return (await asyncio.to_thread(record_in_file, source)).stored
    async with connected() as connection:
        row = await runs.find(connection, str(source))
        stored = await load_threads(connection, row)
        stored.contexts = await runs.kept_with(connection, row.thread_id, runs.CONTEXT)
    first = stored.threads[row.thread_id][:1]
    # Before format 4 only the latest context was stored, and nothing says from which message on it held.
    if first and "context" not in note_of(first[0]) and not stored.contexts and row.context is not None:
        stored.contexts[str(first[0].id)] = row.context
    return stored


def record_in_file(path: str | Path) -> Record:
    """Read a saved run."""
    stored = saved.read_file(path)
    try:
        return record_of(stored)
    except Exception as error:  # its parts do not fit together
        raise saved.damaged(str(path), error) from None


async def load_threads(
    connection: Connection,
    row: runs.RunRow,
    until: float = math.inf,
    known: dict[str, Messages] | None = None,
) -> StoredRun:
    """Read each thread that a run's plans lead to. `known` holds those that need not be read again."""
    saver, threads = Saver(connection, row), list(row.entries.values())
    stored = StoredRun(row.thread_id, row.state, row.error, row.entries, row.waiting, row.source)
    stored.project = row.project
    for thread in threads:  # which grows, by the threads that each one's calls went to
        if thread in stored.threads:
            continue
        if (history := (known or {}).get(thread)) is None:
            history = [each for each in await saver.load_history(thread) if note_of(each)["at"] <= until]
            if any("graph" in note_of(each) for each in history):
                add_graphs_calls(history, await saver.load_model_calls(thread), until)
        plans = [plan for each in history for plan in note_of(each).get("plan", ())]
        threads += [plan["thread_id"] for plan in plans if "thread_id" in plan]
        stored.threads[thread] = history
    stored.prompts = await runs.prompts(connection, row.thread_id)  # last, since the run may be going on
    return stored


def record_of(stored: StoredRun) -> Record:
    """Arrange a run's threads as a tree of conversations."""
    seen: set[str] = set()
    tasks: dict[str, Message] = {}

    def conversation(agent: str, label: str, thread: str) -> Conversation:
        seen.add(thread)
        history = stored.threads[thread]
        label = note_of(history[0])["label"] if history else label
        made = Conversation(agent, label, thread, read(history, stored.prompts, agent, thread), [])
        tasks.update((each.id, each) for each in made.messages if each.kind == "task")
        leaves: dict[str, Leaf] = {}
        for call in (call for message in made.messages for call in message.calls):
            if call.agent and not call.thread_id:
                if call.agent not in leaves:
                    made.children.append(leaves.setdefault(call.agent, Leaf(call.agent, [])))
                leaves[call.agent].calls.append(call)
            elif call.agent and call.thread_id:
                if call.thread_id not in seen:
                    pair = call.agent if is_delegation(call.tool, call.agent) else f"{agent}->{call.agent}"
                    made.children.append(conversation(call.agent, pair, call.thread_id))
                if task := tasks.get(call.id):
                    call.task, call.attached = task.text, task.attached
        return made

    entries = [conversation(agent, agent, thread) for agent, thread in stored.entries.items()]
    entries = [entry for entry in entries if entry.messages or entry.thread_id == stored.thread_id]
    waiting = [Paused(**each) for each in stored.waiting]
    return Record(stored.thread_id, stored.state, entries, waiting, stored.error, stored)


def add_graphs_calls(stored: Messages, calls: list[tuple[str, dict[str, Any]]], until: float) -> None:
    """Put the model calls of a worker's own graph on the last message of the task that they were for."""
    last, task_id = {}, None
    for message in stored:
        task_id = message.id if kind_of(message) == "task" else task_id
        last[task_id] = note_of(message)
    for task_id, made in sorted(calls, key=lambda call: call[1]["start"]):
        if task_id in last and made["end"] <= until:
            last[task_id].setdefault("model_calls", []).append(made)


def read(stored: Messages, prompts: dict[str, str], agent: str, thread_id: str) -> list[Message]:
    """Turn one thread's history into messages for the views, with each call joined to its result."""
    messages: list[Message] = []
    calls: dict[str, Call] = {}
    so_far: list[BaseMessage] = []
    for each in stored:
        so_far.append(each)
        note, text = note_of(each), delivered(each)
        message = Message(note["kind"], str(each.id), text, note["at"], failed=has_failed(each))
        message.written = text_in(each) if text != text_in(each) else None
        message.images, message.edited = images_in(each.content), note.get("edited", {})
        message.filled, message.set_aside = note.get("filled", {}), note.get("set_aside")
        message.chose, message.by_schema = note.get("chose"), "by_schema" in note
        message.reused, message.unmet = "reused" in note, [Unmet(**it) for it in unmet_in(each)]
        message.prepares = "prepares" in note
        for at in note.get("dropped", ()):
            messages[at].dropped_at = len(so_far)
        for at in note.get("changed", ()):
            messages[at].changed_at = len(so_far)
        for made in note.get("model_calls", ()):
            texts = {key: prompts[made[key]] for key in made.keys() & {"system_prompt", "setup"}}
            message.model_calls.append(ModelCall(**made | texts))
        if message.kind == "task":
            message.attached = attached_to(each)
        elif message.kind == "calls":
            message.calls = [with_task(call, so_far) for call in calls_of(each)]
            calls.update((call.id, call) for call in message.calls)
            for call, earlier in zip(message.calls, note.get("sends_back", ()), strict=False):
                call.revises = calls[earlier]
        elif "review" in note:
            fields = dict(note["review"])
            call = calls[fields.pop("call")]
            message.review = Review(str(call.agent), call.thread_id or thread_id, call.id, agent, **fields)
        elif message.kind == "result":
            call = calls[message.id]
            call.result, message.tool = message, call.tool
            message.artifact = json.loads(getattr(each, "artifact", None) or "null")
            if "agent" in note:
                message.report, call.attached = report_in(each), note.get("attached", "")
                call.task = f"{call.task}{call.attached}"
            else:  # a Python tool, or a call that was rejected or found its thread busy
                call.agent = call.thread_id = call.task = None
        messages.append(message)
    return messages


def with_task(call: PlannedCall, so_far: Messages) -> Call:
    """Turn a stored call into one for the views, with the task that its agent gets from it."""
    task = None
    if call.agent:
        task = task_text(call, call.arguments)
        if "references" in note_of(so_far[-1]):
            with suppress(ModelRetry):  # before format 4, one inside a list was neither checked nor filled in
                task = task_text(call, expand_references(call.arguments, so_far))
    return Call(
        call.id, call.tool, call.arguments, call.agent, call.thread_id, task, refused="refused" in call.note
    )
