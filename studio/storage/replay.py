"""Reading one of the engine's threads: its latest checkpoint, and all that earlier steps added to its state.

The library would start from a stored copy of the state, and here that cannot be trusted. In format 1, a graph
inside a tool stored its own checkpoints and values among its caller's. Those checkpoints have `parents`, so
they are passed over, and such a run opens whole.
"""

from langgraph.checkpoint.base import CheckpointTuple, PendingWrite
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from studio.storage.line import Line

StoredThread = tuple[CheckpointTuple | None, list[PendingWrite]]
LOGS = ("messages", "spawned")  # the state's channels, which are rebuilt by replaying their writes
EARLIER_WRITES = f"""
SELECT task_id, channel, writes.type, blob
FROM checkpoint_writes writes JOIN checkpoints USING (thread_id, checkpoint_ns, checkpoint_id)
WHERE thread_id = %s AND checkpoint_ns = '' AND channel IN {LOGS}
  AND metadata -> 'parents' = '{{}}' AND (metadata ->> 'step')::integer < %s
ORDER BY (metadata ->> 'step')::integer, task_path COLLATE "C", task_id COLLATE "C", idx"""


async def load_thread(line: Line, thread_id: str) -> StoredThread:
    library, place = AsyncPostgresSaver(line.connection), {"thread_id": thread_id}
    latest = await line.limited(library.aget_tuple({"configurable": place}))
    if latest and (parents := latest.metadata.get("parents")):
        place["checkpoint_id"] = parents[""]
        latest = await line.limited(library.aget_tuple({"configurable": place}))
    if latest is None:
        return None, []
    for channel in LOGS:
        latest.checkpoint["channel_values"].pop(channel, None)
    rows = await line.ask(EARLIER_WRITES, thread_id, latest.metadata["step"])
    decode = library.serde.loads_typed
    return latest, [(row["task_id"], row["channel"], decode((row["type"], row["blob"]))) for row in rows]
