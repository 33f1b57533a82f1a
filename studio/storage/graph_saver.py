"""The checkpointer for graphs that are not ours: a worker given as `graph=`, and any graph inside a tool.

It stores what LangGraph's own would, but through the run's `Saver`, and so under the run's lock. These graphs
run on other event loops and threads, so each method first crosses to the loop that owns the connection.
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.messages import RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from studio.storage.connection import PIPE
from studio.storage.event_loop import await_on
from studio.storage.saver import Saver, address


@dataclass
class Blob:
    """A value to store as bytes. The library puts a bare one in jsonb, which refuses NUL and NaN."""

    value: str | float


class BlobSerializer(JsonPlusSerializer):
    """Stores a `Blob` as its value, so that any checkpointer reads that back."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return super().dumps_typed(obj.value if isinstance(obj, Blob) else obj)


class GraphSaver(AsyncPostgresSaver):
    """LangGraph's checkpointer, on the connection of a run."""

    def __init__(self, saver: Saver) -> None:
        super().__init__(saver.connection.raw, PIPE, serde=BlobSerializer())
        self._saver = saver
        self.stamp: Any = {}  # goes into the metadata of each checkpoint
        self.has_removed = False  # whether a node has removed messages from the state, as a summary does

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await await_on(self._saver.connection.use(partial(super().aget_tuple, config)))

    async def alist(self, config: RunnableConfig | None, **keys: Any) -> AsyncIterator[CheckpointTuple]:
        listing = super().alist(config, **keys)

        async def read() -> list[CheckpointTuple]:
            return [each async for each in listing]

        for each in await await_on(self._saver.connection.use(read)):
            yield each

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Any:
        read = partial(super().aget_delta_channel_history, config=config, channels=channels)
        return await await_on(self._saver.connection.use(read))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        added = dict(writes).get("messages")
        self.has_removed |= isinstance(added, list) and any(isinstance(it, RemoveMessage) for it in added)
        put = partial(super().aput_writes, config, writes, task_id, task_path)
        await await_on(self._saver.store_writes(put, {channel for channel, _ in writes}))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        checkpoint = checkpoint.copy()
        checkpoint["channel_values"] = {
            name: Blob(value) if isinstance(value, str | float) else value
            for name, value in checkpoint["channel_values"].items()
        }
        stamp = self.stamp | ({"studio_removed": True} if self.has_removed else {})
        put = partial(super().aput, address(config), checkpoint, metadata | stamp, new_versions)
        await await_on(self._saver.store([put]))
        return address(config, checkpoint_id=checkpoint["id"])
