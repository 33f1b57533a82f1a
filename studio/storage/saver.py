"""LangGraph's Postgres checkpointer, with each step stored in one transaction on the run's own connection.

The tables, the encoding and all reading are the library's, so a plain `PostgresSaver` opens these threads.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.types import ERROR, TASKS, _DeltaSnapshot
from langgraph.constants import START

from studio.storage.connections import Line, Row

LOGS = ("messages", "spawned")  # the state's channels, which are rebuilt by replaying their writes


class Saver(AsyncPostgresSaver):
    """The checkpointer of one run, while it holds the run's lock."""

    def __init__(self, line: Line) -> None:
        super().__init__(line.connection)
        self.line = line
        self.new: set[str] = set()  # threads known to have no checkpoint yet, which saves asking
        self.extra: list[Row] = []  # rows to store with the next step of any thread
        self.held: defaultdict[str, list[Row]] = defaultdict(list)  # rows to store with a thread's next step
        self.parallel: set[str] = set()  # threads whose current step has several tasks
        self.failure: Exception | None = None

    async def store(self, rows: Sequence[Row] = ()) -> None:
        if self.failure:  # a later step must not be stored over a gap
            raise self.failure
        rows, self.extra = [*self.extra, *rows], []
        try:
            await self.line.write(rows)
        except Exception as error:
            self.failure = error
            raise

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return None if config["configurable"]["thread_id"] in self.new else await super().aget_tuple(config)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        if any(channel == ERROR for channel, _ in writes):
            return  # a task that raised simply runs again, and an exception's text is not ours to keep
        thread_id = config["configurable"]["thread_id"]
        key = {"thread_id": thread_id, "checkpoint_ns": "", "task_id": task_id, "task_path": task_path}
        key["checkpoint_id"] = config["configurable"]["checkpoint_id"]
        alone = thread_id not in self.parallel
        rows = [
            ("checkpoint_writes", {**key, "idx": index, "channel": channel, **self._encode(value)})
            for index, (channel, value) in enumerate(writes)
            if channel in LOGS or not alone  # the rest only says what runs next, as the checkpoint will
        ]
        if alone:
            self.held[thread_id] += rows  # its checkpoint follows at once
        else:
            await self.store(rows)  # its siblings may take minutes

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread_id = config["configurable"]["thread_id"]
        key = {"thread_id": thread_id, "checkpoint_ns": ""}
        rows, inline = self.held[thread_id], {}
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
        self.parallel.discard(thread_id)
        if len(checkpoint["channel_values"].get(TASKS, ())) > 1:
            self.parallel.add(thread_id)
        if metadata["source"] != "input":  # an input is stored with the step that takes it in
            self.new.discard(thread_id)
            await self.store(self.held.pop(thread_id))
        return {"configurable": key}

    def _encode(self, value: Any) -> dict[str, str]:
        kind, blob = self.serde.dumps_typed(value)
        return {"type": kind, "blob": f"\\x{blob.hex()}"}

    def get_next_version(self, current: str | None, channel: None) -> str:
        # The library's 49 characters tell forks apart. A thread with one writer has none.
        return f"{int(current or 0) + 1:08}"
