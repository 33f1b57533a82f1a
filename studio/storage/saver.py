"""LangGraph's Postgres checkpointer, with each step stored in one transaction on the run's own connection.

The tables, the encoding and all reading are the library's, so a plain `PostgresSaver` opens these threads.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.types import ERROR, TASKS, _DeltaSnapshot
from langgraph.constants import START

from studio.storage.connections import Line, TableRow
from studio.storage.history import Messages, add_new_messages
from studio.storage.runs import RunRow
from studio.text import digest

LOGS = ("messages", "spawned")  # the state's channels, which are rebuilt by replaying their writes


class Saver(AsyncPostgresSaver):
    """The checkpointer of one run. To write, it must be used while the run's lock is held."""

    def __init__(self, line: Line, row: RunRow) -> None:
        super().__init__(line.connection)
        self._line, self._row = line, row
        self._new: set[str] = set()  # threads known to have no checkpoint yet
        self._prompts: dict[str, str] = {}  # those added so far, and their digests
        self._extra: list[TableRow] = []  # to store with the next step of any thread
        self._held: defaultdict[str, list[TableRow]] = defaultdict(list)  # to store with a thread's next step
        self._parallel: set[str] = set()  # threads whose current step has several tasks
        self._failure: Exception | None = None

    def expect_new_thread(self, thread_id: str) -> None:
        """Say that a thread does not exist yet, which saves looking for it in the database."""
        self._new.add(thread_id)

    def add_prompt(self, prompt: str) -> str:
        """Store a system prompt with the next step. Returns the digest by which messages refer to it."""
        if prompt not in self._prompts:
            self._prompts[prompt] = digest(prompt)
            row = {"thread_id": self._row.thread_id, "digest": digest(prompt), "prompt": json.dumps(prompt)}
            self._extra.append(("studio_prompts", row))
        return self._prompts[prompt]

    def add_agent(self, agent: str) -> None:
        """Note, with the next step, that only a team which has this agent can continue the run."""
        if agent not in self._row.agents:
            self._row.agents.append(agent)
            self.add_run_row()

    def add_run_row(self) -> None:
        """Store the run's row, as it is now, with the next step."""
        self._extra.append(self._row.as_table_row())

    async def store_run_row(self) -> None:
        await self._store([self._row.as_table_row()])

    async def load_history(self, thread_id: str) -> Messages:
        """A thread's messages, with the results of those parallel calls that have finished."""
        if (latest := await self.aget_tuple({"configurable": {"thread_id": thread_id}})) is None:
            return []
        writes, snapshot = latest.pending_writes or [], latest.checkpoint["channel_values"].get("messages")
        if snapshot is None:
            past = await self.aget_delta_channel_history(config=latest.config, channels=["messages"])
            writes, snapshot = past["messages"]["writes"] + writes, past["messages"].get("seed")
        added = [messages for _, channel, messages in writes if channel == "messages"]
        return add_new_messages(snapshot.value if snapshot else [], added)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if (thread_id := config["configurable"]["thread_id"]) in self._new:
            return None
        found = await super().aget_tuple(config)
        if found and has_parallel_tasks(found.checkpoint):
            self._parallel.add(thread_id)  # the run had stopped among them
        return found

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if any(channel == ERROR for channel, _ in writes):
            return  # a task that raised simply runs again, and an exception's text is not ours to keep
        thread_id = config["configurable"]["thread_id"]
        key = {"thread_id": thread_id, "checkpoint_ns": "", "task_id": task_id, "task_path": task_path}
        key["checkpoint_id"] = config["configurable"]["checkpoint_id"]
        alone = thread_id not in self._parallel
        rows = [
            ("checkpoint_writes", {**key, "idx": index, "channel": channel, **self._encode(value)})
            for index, (channel, value) in enumerate(writes)
            if channel in LOGS or not alone  # the rest only says what runs next, as the checkpoint will
        ]
        if alone:
            self._held[thread_id] += rows  # its checkpoint follows at once
        else:
            await self._store(rows)  # its siblings may take minutes

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread_id = config["configurable"]["thread_id"]
        key = {"thread_id": thread_id, "checkpoint_ns": ""}
        rows, inline = self._held[thread_id], {}
        for channel, value in checkpoint["channel_values"].items():
            if value is None or isinstance(value, _DeltaSnapshot):
                inline[channel] = None if value is None else True  # the library's marks
            if value and channel in new_versions and channel != START:  # the input is stored as writes
                blob = {"channel": channel, "version": new_versions[channel], **self._encode(value)}
                rows.append(("checkpoint_blobs", {**key, **blob}))
        key["checkpoint_id"] = checkpoint["id"]
        step = {"checkpoint": {**checkpoint, "channel_values": inline}, "metadata": metadata}
        parent = config["configurable"].get("checkpoint_id")
        rows.append(("checkpoints", {**key, "parent_checkpoint_id": parent, **step}))
        self._parallel.discard(thread_id)
        if has_parallel_tasks(checkpoint):
            self._parallel.add(thread_id)
        if metadata["source"] != "input":  # an input is stored with the step that takes it in
            self._new.discard(thread_id)
            await self._store(self._held.pop(thread_id))
        return {"configurable": key}

    async def _store(self, rows: list[TableRow]) -> None:
        if self._failure:  # a later step must not be stored over a gap
            raise self._failure
        rows, self._extra = [*self._extra, *rows], []
        try:
            await self._line.write(rows)
        except Exception as error:
            self._failure = error
            raise

    def _encode(self, value: Any) -> dict[str, str]:
        kind, blob = self.serde.dumps_typed(value)
        return {"type": kind, "blob": f"\\x{blob.hex()}"}

    def get_next_version(self, current: str | None, channel: None) -> str:
        # The library's 49 characters tell forks apart. A thread with one writer has none.
        return f"{int(current or 0) + 1:08}"


def has_parallel_tasks(checkpoint: Checkpoint) -> bool:
    return len(checkpoint["channel_values"].get(TASKS, ())) > 1
