"""Reading one of the engine's threads: its latest checkpoint, and all that earlier steps added to its state.

The library would start from a stored copy of the state, and here that cannot be trusted. In format 1, a graph
inside a tool stored its own checkpoints and values among its caller's. Those checkpoints have `parents`, so
they are passed over, and such a run opens whole.
"""

from collections import defaultdict

from langgraph.checkpoint.base import CheckpointTuple, PendingWrite
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from studio.storage.connection import Connection

StoredThread = tuple[CheckpointTuple | None, list[PendingWrite]]
Steps = dict[int, list[PendingWrite]]  # the writes of each step that has ended, which never change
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


async def load_thread(connection: Connection, thread_id: str, known: Steps) -> StoredThread:
    """`known` has the steps that were read before, and gets the others."""
    library, place = AsyncPostgresSaver(connection.raw), {"thread_id": thread_id}
    latest = await connection.limited(library.aget_tuple({"configurable": place}))
    if latest and (parents := latest.metadata.get("parents")):
        place["checkpoint_id"] = parents[""]
        latest = await connection.limited(library.aget_tuple({"configurable": place}))
    if latest is None:
        return None, []
    for channel in LOGS:
        latest.checkpoint["channel_values"].pop(channel, None)
    last, new = latest.metadata["step"] - 1, defaultdict(list)
    for row in await connection.ask(EARLIER_WRITES, thread_id, max(known, default=-2) + 1, last):
        value = library.serde.loads_typed((row["type"], row["blob"]))
        new[row["step"]].append((row["task_id"], row["channel"], value))
    known.update(new)
    return latest, [write for step, writes in known.items() if step <= last for write in writes]
