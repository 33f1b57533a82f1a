"""The checkpointer for graphs that are not ours: a worker given as `graph=`, and any graph inside a tool.

It stores what LangGraph's own would, but through the run's `Saver`, and so under the run's lock. These graphs
run on other event loops and threads, so each method first crosses to the loop that owns the connection.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from studio.storage.event_loop import await_on
from studio.storage.saver import Saver, address


class GraphSaver(AsyncPostgresSaver):
    """LangGraph's checkpointer, on the connection of a run."""

    def __init__(self, saver: Saver) -> None:
        super().__init__(saver.connection.raw)
        self._saver = saver
        self.stamp: Any = {}  # goes into the metadata of each checkpoint

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await await_on(self._saver.connection.use(partial(self._saver.library.aget_tuple, config)))

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Any:
        read = partial(self._saver.library.aget_delta_channel_history, config=config, channels=channels)
        return await await_on(self._saver.connection.use(read))

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        put = partial(self._saver.library.aput_writes, config, writes, task_id, task_path)
        await await_on(self._saver.store_writes(put, {channel for channel, _ in writes}))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        put = partial(
            self._saver.library.aput, address(config), checkpoint, metadata | self.stamp, new_versions
        )
        await await_on(self._saver.store([put]))
        return address(config, checkpoint_id=checkpoint["id"])
