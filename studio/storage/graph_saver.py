"""The checkpointer for graphs that are not ours: a worker given as `graph=`, and any graph inside a tool.

It stores what LangGraph's own would, but through the run's `Saver`, and so under the run's lock. These graphs
run on other event loops and threads, so each method first crosses to the loop that owns the connection.
"""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from studio.storage.event_loop import await_on
from studio.storage.saver import Saver, place_of


class GraphSaver(AsyncPostgresSaver):
    def __init__(self, saver: Saver) -> None:
        super().__init__(saver.conn)
        self._saver = saver
        self.stamp: dict[str, Any] = {}  # goes into the metadata of each checkpoint

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await await_on(self._saver.connection.limited(super().aget_tuple(config)))

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Any:
        reading = super().aget_delta_channel_history(config=config, channels=channels)
        return await await_on(self._saver.connection.limited(reading))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await await_on(self._saver.store_writes(config, writes, task_id, task_path))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        rows = self._saver.checkpoint_rows(config, checkpoint, {**metadata, **self.stamp}, new_versions)
        await await_on(self._saver.store(rows))
        return {"configurable": {**place_of(config), "checkpoint_id": checkpoint["id"]}}
