"""From stored state to a `Record`. It needs no team, no engine and no lock, so it works on any run."""

import json
import math
from typing import Any

from langchain_core.messages import BaseMessage

from studio.events import Paused
from studio.storage import runs
from studio.storage.connections import connected
from studio.storage.content import images_in
from studio.storage.history import (
    Messages,
    PlannedCall,
    calls_of,
    has_failed,
    kind_of,
    note_of,
    sends_message,
)
from studio.storage.record import Call, Conversation, Leaf, Message, Record
from studio.storage.reports import attached_to, delivered, expand_references, report_in, text_in
from studio.storage.saver import Saver
from studio.usage import ModelCall


async def rebuild(thread_id: str, until: float = math.inf) -> Record:
    """A run, or the part of it below a child's id, leaving out what was written after `until`."""
    async with connected() as line:
        row = await runs.find(line, thread_id, child_too=True)
        saver = Saver(line, row)
        seen: set[str] = set()
        prompts: dict[str, str] = {}
        delivered: dict[str, Message] = {}

        async def conversation(agent: str, label: str, thread: str) -> Conversation:
            seen.add(thread)
            stored = [each for each in await saver.load_history(thread) if note_of(each)["at"] <= until]
            if any("graph" in note_of(each) for each in stored):
                add_graphs_calls(stored, await saver.load_model_calls(thread), until)
            used = {made["system_prompt"] for each in stored for made in note_of(each).get("model_calls", ())}
            if not used <= prompts.keys():  # read after the messages, since the run may be going on
                prompts.update(await runs.prompts(line, row.thread_id))
            label = note_of(stored[0])["label"] if stored else label
            made = Conversation(agent, label, thread, read(stored, prompts), [])
            delivered.update((each.id, each) for each in made.messages if each.kind == "task")
            leaves: dict[str, Leaf] = {}
            for call in (call for message in made.messages for call in message.calls):
                if call.agent and not call.thread_id:
                    if call.agent not in leaves:
                        made.children.append(leaves.setdefault(call.agent, Leaf(call.agent, [])))
                    leaves[call.agent].calls.append(call)
                elif call.agent and call.thread_id:
                    if call.thread_id not in seen:
                        pair = (
                            f"{agent}->{call.agent}" if sends_message(call.tool, call.agent) else call.agent
                        )
                        made.children.append(await conversation(call.agent, pair, call.thread_id))
                    if task := delivered.get(call.id):
                        call.task, call.attached = task.text, task.attached
            return made

        entries = [await conversation(agent, agent, thread) for agent, thread in row.entries.items()]
    entries = [entry for entry in entries if entry.messages or entry.thread_id == row.thread_id]
    record = Record(thread_id, row.state, entries, [Paused(**each) for each in row.waiting], row.error)
    if thread_id != row.thread_id:
        record.entries = [each for each in record.conversations if each.thread_id == thread_id]
        if not record.entries:
            raise runs.unknown(thread_id)
    return record


def add_graphs_calls(stored: Messages, calls: list[tuple[str, dict[str, Any]]], until: float) -> None:
    """Put the model calls of a worker's own graph on the last message of the task that they were for."""
    last, task_id = {}, None
    for message in stored:
        task_id = message.id if kind_of(message) == "task" else task_id
        last[task_id] = note_of(message)
    for task_id, made in sorted(calls, key=lambda call: call[1]["start"]):
        if task_id in last and made["end"] <= until:
            last[task_id].setdefault("model_calls", []).append(made)


def read(stored: Messages, prompts: dict[str, str]) -> list[Message]:
    """One conversation's messages, with each call joined to its result."""
    messages: list[Message] = []
    calls: dict[str, Call] = {}
    so_far: list[BaseMessage] = []
    for each in stored:
        so_far.append(each)
        note, text = note_of(each), delivered(so_far)
        message = Message(note["kind"], str(each.id), text, note["at"], failed=has_failed(each))
        message.written = text_in(each) if text != text_in(each) else None
        message.images, message.edited = images_in(each.content), note.get("edited", {})
        message.filled, message.set_aside = note.get("filled", {}), note.get("set_aside")
        message.chose, message.by_schema = note.get("chose"), "by_schema" in note
        for made in note.get("model_calls", ()):
            message.model_calls.append(ModelCall(**{**made, "system_prompt": prompts[made["system_prompt"]]}))
        if message.kind == "task":
            message.attached = attached_to(each)
        elif message.kind == "calls":
            message.calls = [with_task(call, so_far) for call in calls_of(each)]
            calls.update((call.id, call) for call in message.calls)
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
    """A stored call, with the task that its agent gets from it."""
    task = None
    if call.agent:
        expand = "references" in note_of(so_far[-1])
        task = call.task_text(expand_references(call.arguments, so_far) if expand else call.arguments)
    return Call(call.id, call.tool, call.arguments, call.agent, call.thread_id, task)
