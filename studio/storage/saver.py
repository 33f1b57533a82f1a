"""LangGraph's Postgres checkpointer, with each step stored in one transaction on the run's own connection.

The tables and the encoding are the library's, so a plain `PostgresSaver` opens these threads.
"""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.types import ERROR, INTERRUPT, RESUME, TASKS, _DeltaSnapshot
from langgraph.constants import START

from studio.core.graph import add_new_messages
from studio.core.messages import Messages, note_of
from studio.errors import RunFailed
from studio.storage import labels
from studio.storage.connection import Connection, TableRow
from studio.storage.replay import LOGS, Steps, StoredThread, load_thread
from studio.storage.runs import CONTEXT, SOURCE, RunRow, new_id
from studio.storage.upgrade import upgrade
from studio.text import digest

MODEL_CALLS = """SELECT checkpoint_id, blob FROM checkpoint_writes
WHERE thread_id = %s AND checkpoint_ns = 'studio' AND channel = 'model_calls'"""


class Saver(AsyncPostgresSaver):
    """The checkpointer of one run. To write, it must be used while the run's lock is held."""

    def __init__(self, connection: Connection, row: RunRow) -> None:
        super().__init__(connection.raw)
        self.connection, self.row = connection, row
        self._loaded: dict[str, StoredThread] = {}  # threads that were read, and not written to since
        self._settled: defaultdict[str, Steps] = defaultdict(dict)  # so that no step is read a second time
        self._written: Counter[str] = Counter()  # for each thread, the writes that have ended
        self._prompts: dict[str, str] = {}  # those added so far, and their digests
        self._extra: list[TableRow] = []  # to store with the next step of any thread
        self._held: defaultdict[str, list[TableRow]] = defaultdict(list)  # to store with a thread's next step
        self._parallel: set[str] = set()  # threads whose current step has several tasks
        self._threads: set[str] = set()  # those that the engine's own graph runs on
        self._clock = 0.0
        self._failure: Exception | None = None
        self.has_stored: bool | None = False  # None until the database has answered the first write

    def add_prompt(self, prompt: str) -> str:
        """Store a system prompt with the next step. Returns the digest by which messages refer to it."""
        if prompt not in self._prompts:
            self._prompts[prompt] = digest(prompt)
            row = {"thread_id": self.row.thread_id, "digest": digest(prompt), "prompt": json.dumps(prompt)}
            self._extra.append(("studio_prompts", row))
        return self._prompts[prompt]

    def add_source(self, text: str) -> None:
        row = {"thread_id": self.row.thread_id, "digest": SOURCE, "prompt": json.dumps(text)}
        self._extra.append(("studio_prompts", row))

    def add_context(self) -> None:
        """Store the context that has come with the user's message: to find the run by, and for a retake."""
        self._extra.append(labels.context_row(self.row.thread_id, self.row.context))
        row = {"thread_id": self.row.thread_id, "digest": CONTEXT + self.row.turn}
        self._extra.append(("studio_prompts", row | {"prompt": json.dumps(self.row.context)}))

    def add_agent(self, agent: str) -> None:
        """Note, with the next step, that only a team which has this agent can continue the run."""
        if agent not in self.row.agents:
            self.row.agents.append(agent)
            self.add_run_row()

    def add_model_call(self, thread_id: str, task_id: str, made: dict[str, Any]) -> None:
        """Store, with the next step, a call that a worker's own graph made. No message of ours holds it."""
        place = {"thread_id": thread_id, "checkpoint_ns": "studio", "checkpoint_id": task_id}
        self._extra += self._write_rows({"configurable": place}, [("model_calls", made)], new_id(), "")

    async def load_model_calls(self, thread_id: str) -> list[tuple[str, dict[str, Any]]]:
        """Those calls, each with the id of its task."""
        rows = await self.connection.ask(MODEL_CALLS, thread_id)
        return [(row["checkpoint_id"], self.serde.loads_typed(("msgpack", row["blob"]))) for row in rows]

    def close(self) -> None:
        """The lock is about to be released. A tool's thread may run on, and must not write without it."""
        self._failure = self._failure or RunFailed("The run has stopped, so this graph cannot go on.")

    def add_run_row(self) -> None:
        """Store the run's row, as it is now, with the next step."""
        self._extra.append(self.row.as_table_row())

    async def store_run_row(self) -> None:
        await self.store([self.row.as_table_row()])

    async def load_history(self, thread_id: str) -> Messages:
        """A thread's messages, with the results of those parallel calls that have finished."""
        latest, writes = await self._load(thread_id)
        writes = [*writes, *(latest and latest.pending_writes or ())]
        return add_new_messages([], [messages for _, channel, messages in writes if channel == "messages"])

    async def _load(self, thread_id: str) -> StoredThread:
        if thread_id in self._loaded:
            return self._loaded[thread_id]
        written = self._written[thread_id]
        thread = await load_thread(self.connection, thread_id, self._settled[thread_id])
        upgrade([each for _, channel, messages in thread[1] if channel == "messages" for each in messages])
        if written == self._written[thread_id]:  # or a parallel branch has just outdated what was read
            self._loaded[thread_id] = thread
        return thread

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        latest, _ = await self._load(thread_id := config["configurable"]["thread_id"])
        self._threads.add(thread_id)
        if latest and has_parallel_tasks(latest.checkpoint):
            self._parallel.add(thread_id)  # the run had stopped among them
        return latest

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Any:
        _, writes = await self._load(config["configurable"]["thread_id"])
        return {channel: {"writes": [each for each in writes if each[1] == channel]} for channel in channels}

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        thread_id, channels = config["configurable"]["thread_id"], {channel for channel, _ in writes}
        if thread_id in self._parallel or channels & {ERROR, INTERRUPT}:
            await self.store_writes(config, writes, task_id, task_path)  # its siblings may take minutes
        else:  # its checkpoint follows at once, and will say what runs next
            self._held[thread_id] += self._write_rows(config, writes, task_id, task_path, only=LOGS)

    async def store_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str
    ) -> None:
        channels = {channel for channel, _ in writes}
        if ERROR in channels:
            return  # a task that raised simply runs again, and an exception's text is not ours to keep
        rows = self._write_rows(config, writes, task_id, task_path)
        if RESUME in channels:  # given the same answer again, LangGraph would use it for the next question
            self.row.answers = {}
            self.add_run_row()
        await self.store(rows)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread_id, values = config["configurable"]["thread_id"], checkpoint["channel_values"]
        # The input is stored as writes, and an empty value need not be stored at all.
        needed = {
            channel: it for channel, it in new_versions.items() if values.get(channel) and channel != START
        }
        self._held[thread_id] += self.checkpoint_rows(config, checkpoint, metadata, needed)
        self._parallel.discard(thread_id)
        if has_parallel_tasks(checkpoint):
            self._parallel.add(thread_id)
        if metadata["source"] != "input":  # an input is stored with the step that takes it in
            await self.store(self._held.pop(thread_id))
        return {"configurable": {**place_of(config), "checkpoint_id": checkpoint["id"]}}

    def _write_rows(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str,
        only: Sequence[str] = (),
    ) -> list[TableRow]:
        """A row for each write, or for those to the channels in `only`."""
        key = {**place_of(config), "task_id": task_id, "task_path": task_path}
        key["checkpoint_id"] = config["configurable"]["checkpoint_id"]
        rows, is_ours = [], not key["checkpoint_ns"] and key["thread_id"] in self._threads
        for index, (channel, value) in enumerate(writes):
            if only and channel not in only:
                continue
            row = {
                **key,
                "idx": WRITES_IDX_MAP.get(channel, index),
                "channel": channel,
                **({"messages": value} if is_ours and channel == "messages" else self._encode(value)),
            }
            rows.append(("checkpoint_writes", row))
        return rows

    def checkpoint_rows(
        self, config: RunnableConfig, checkpoint: Checkpoint, metadata: Mapping, versions: ChannelVersions
    ) -> list[TableRow]:
        """A checkpoint, and the values of those channels that are in `versions`."""
        key, rows, inline = place_of(config), [], {}
        for channel, value in checkpoint["channel_values"].items():
            if value is None or isinstance(value, _DeltaSnapshot):
                inline[channel] = None if value is None else True  # the library's marks
            if value is not None and channel in versions:
                blob = {"channel": channel, "version": versions[channel], **self._encode(value)}
                rows.append(("checkpoint_blobs", {**key, **blob}))
        ids = {
            "checkpoint_id": checkpoint["id"],
            "parent_checkpoint_id": config["configurable"].get("checkpoint_id"),
        }
        step = {"checkpoint": {**checkpoint, "channel_values": inline}, "metadata": metadata}
        return [*rows, ("checkpoints", {**key, **ids, **step})]

    async def store(self, rows: list[TableRow]) -> None:
        if self._failure:  # a later step must not be stored over a gap
            raise self._failure
        rows, self._extra = [*self._extra, *rows], []
        for _, row in rows:
            if (messages := row.pop("messages", None)) is not None:
                for message in messages:  # `watch` needs the order of storing, across threads
                    self._clock = max(time.time(), self._clock + 1e-6)
                    note_of(message).setdefault("stored", self._clock)
                row.update(self._encode(messages))
        self.has_stored = self.has_stored or None
        try:
            await self.connection.write(rows)
        except Exception as error:
            self._failure = error
            if self.connection.usable:  # so the server itself has refused
                self.has_stored = bool(self.has_stored)
            raise
        finally:
            for thread_id in {row["thread_id"] for table, row in rows if table.startswith("checkpoint")}:
                self._loaded.pop(thread_id, None)
                self._written[thread_id] += 1
        self.has_stored = True

    def _encode(self, value: Any) -> dict[str, Any]:
        kind, blob = self.serde.dumps_typed(value)
        return {"type": kind, "blob": blob}

    def get_next_version(self, current: str | None, channel: None) -> str:
        # The library's 49 characters tell forks apart. A thread with one writer has none.
        return f"{int(current or 0) + 1:08}"


def place_of(config: RunnableConfig) -> dict[str, str]:
    given = config["configurable"]
    return {"thread_id": given["thread_id"], "checkpoint_ns": given.get("checkpoint_ns", "")}


def has_parallel_tasks(checkpoint: Checkpoint) -> bool:
    return len(checkpoint["channel_values"].get(TASKS, ())) > 1
