"""Reading one of the engine's threads: its latest checkpoint, and all that earlier steps added to its state.

The library would start from a stored copy of the state, and here that cannot be trusted. In format 1, a graph
inside a tool stored its own checkpoints and values among its caller's. Those checkpoints have `parents`, so
they are passed over, and such a run opens whole.
"""

from collections import defaultdict
from functools import partial

from langgraph.checkpoint.base import CheckpointTuple, PendingWrite
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from studio.storage.connection import Connection
from studio.storage.upgrade import upgrade

LOGS = ("messages", "spawned")  # the state's channels, which are rebuilt by replaying their writes
# `OFFSET 0` has each step's writes looked up by index, even before Postgres has statistics on the table.
EARLIER_WRITES = f"""
SELECT (metadata ->> 'step')::integer AS step, task_id, channel, writes.type, blob
FROM checkpoints steps, LATERAL (
    SELECT * FROM checkpoint_writes
    WHERE (thread_id, checkpoint_ns, checkpoint_id) = (steps.thread_id, '', steps.checkpoint_id)
    OFFSET 0) writes
WHERE steps.thread_id = %s AND steps.checkpoint_ns = '' AND channel IN {LOGS}
  AND metadata -> 'parents' = '{{}}' AND (metadata ->> 'step')::integer BETWEEN %s AND %s
ORDER BY step, task_path COLLATE "C", task_id COLLATE "C", idx"""


class Replay:
    """One thread. A step that has ended never changes, so it is read only once."""

    def __init__(self, connection: Connection, thread_id: str) -> None:
        self.connection, self.thread_id = connection, thread_id
        self.library = AsyncPostgresSaver(connection.raw)
        self.steps: dict[int, list[PendingWrite]] = {}  # the writes of each step, in order
        self.step_of: dict[str, int] = {}  # by the id of each checkpoint that `latest` has returned

    async def latest(self) -> CheckpointTuple | None:
        """Read the latest checkpoint, without any copy of the state that it holds."""
        latest = await self._checkpoint(None)
        if latest and latest.metadata.get("parents"):
            latest = await self._checkpoint(latest.metadata["parents"][""])
        if latest:
            self.step_of[latest.checkpoint["id"]] = latest.metadata["step"]
            for channel in LOGS:
                latest.checkpoint["channel_values"].pop(channel, None)
        return latest

    async def _checkpoint(self, checkpoint_id: str | None) -> CheckpointTuple | None:
        address = {"thread_id": self.thread_id, "checkpoint_id": checkpoint_id}
        return await self.connection.use(partial(self.library.aget_tuple, {"configurable": address}))

    async def writes_before(self, checkpoint_id: str, channel: str) -> list[PendingWrite]:
        """Return all that was added to one channel before a checkpoint."""
        first, last = max(self.steps, default=-2) + 1, self.step_of[checkpoint_id] - 1
        if first <= last:
            new = defaultdict(list)
            for row in await self.connection.query(EARLIER_WRITES, self.thread_id, first, last):
                value = self.library.serde.loads_typed((row["type"], row["blob"]))
                new[row["step"]].append((row["task_id"], row["channel"], value))
            self.steps |= new
            upgrade([message for *_, messages in self._writes("messages", last) for message in messages])
        return self._writes(channel, last)

    def _writes(self, channel: str, last: int) -> list[PendingWrite]:
        return [
            each
            for step, writes in self.steps.items()
            if step <= last
            for each in writes
            if each[1] == channel
        ]
