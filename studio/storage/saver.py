"""LangGraph's Postgres checkpointer, on the connection that holds the run's lock.

The library does the writing, so a plain `PostgresSaver` opens these threads. This class puts a step's writes,
its checkpoint and any rows of our own into one transaction, so that a crash leaves all of them or none.
"""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.serde.types import ERROR, INTERRUPT, RESUME, TASKS
from langgraph.constants import START

from studio.core.graph import add_new_messages
from studio.core.messages import Messages, note_of
from studio.errors import RunFailed
from studio.storage import labels
from studio.storage.connection import PIPE, Connection, Write
from studio.storage.replay import LOGS, Replay
from studio.storage.runs import CONTEXT, SOURCE, RunRow, new_id
from studio.storage.upgrade import upgrade
from studio.text import digest

MODEL_CALLS = """SELECT checkpoint_id, blob FROM checkpoint_writes
WHERE thread_id = %s AND checkpoint_ns = 'studio' AND channel = 'model_calls'"""


class Saver(BaseCheckpointSaver[str]):
    """The checkpointer of one run. To write, it must be used while the run's lock is held."""

    def __init__(self, connection: Connection, row: RunRow) -> None:
        super().__init__()
        self.connection, self.row = connection, row
        self.library = AsyncPostgresSaver(connection.raw, PIPE)
        self.has_stored: bool | None = False  # None until the database has answered the first write
        self._replays: dict[str, Replay] = {}  # by thread id
        self._prompts: dict[str, str] = {}  # those added so far, and their digests
        self._extra: list[Write] = []  # to store with the next step of any thread
        self._held: defaultdict[str, list[Write]] = defaultdict(list)  # to store with a thread's next step
        self._parallel: set[str] = set()  # threads whose current step has several tasks
        self._clock = 0.0
        self._failure: Exception | None = None

    # What is stored with the next step

    def add_prompt(self, prompt: str) -> str:
        """Store a system prompt. Returns the digest by which messages refer to it."""
        if prompt not in self._prompts:
            self._prompts[prompt] = digest(prompt)
            self._add_text(digest(prompt), prompt)
        return self._prompts[prompt]

    def add_source(self, text: str) -> None:
        """Store a retake's copy of its source."""
        self._add_text(SOURCE, text)

    def add_context(self) -> None:
        """Store the context that has come with the user's message: to find the run by, and for a retake."""
        self._extra.append(labels.context_row(self.row.thread_id, self.row.context))
        self._add_text(CONTEXT + self.row.turn, self.row.context)

    def _add_text(self, name: str, value: Any) -> None:
        row = {"thread_id": self.row.thread_id, "digest": name, "prompt": json.dumps(value)}
        self._extra.append(("studio_prompts", row))

    def add_agent(self, agent: str) -> None:
        """Note that only a team which has this agent can continue the run."""
        if agent not in self.row.agents:
            self.row.agents.append(agent)
            self.add_run_row()

    def add_model_call(self, thread_id: str, task_id: str, made: dict[str, Any]) -> None:
        """Store a call that a worker's own graph made. No message of ours holds it."""
        config = address({}, thread_id=thread_id, checkpoint_ns="studio", checkpoint_id=task_id)
        self._extra.append(partial(self.library.aput_writes, config, [("model_calls", made)], new_id()))

    def add_run_row(self) -> None:
        """Store the run's row, as it is now."""
        self._extra.append(self.row.as_table_row())

    # Reading

    async def load_history(self, thread_id: str) -> Messages:
        """Read a thread's messages, with the results of those parallel calls that have finished."""
        latest = await self._replay(thread_id).latest()
        if latest is None:
            return []
        writes = await self._replay(thread_id).writes_before(latest.checkpoint["id"], "messages")
        writes += [each for each in latest.pending_writes or () if each[1] == "messages"]
        history = add_new_messages([], [messages for *_, messages in writes])
        upgrade(history)
        return history

    async def load_model_calls(self, thread_id: str) -> list[tuple[str, dict[str, Any]]]:
        """Read the calls that a worker's own graph made, each with the id of its task."""
        rows = await self.connection.query(MODEL_CALLS, thread_id)
        return [(row["checkpoint_id"], self.serde.loads_typed(("msgpack", row["blob"]))) for row in rows]

    def _replay(self, thread_id: str) -> Replay:
        if thread_id not in self._replays:
            self._replays[thread_id] = Replay(self.connection, thread_id)
        return self._replays[thread_id]

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread_id = config["configurable"]["thread_id"]
        latest = await self._replay(thread_id).latest()
        if latest and has_parallel_tasks(latest.checkpoint):
            self._parallel.add(thread_id)  # the run had stopped among them
        return latest

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Any:
        replay = self._replay(config["configurable"]["thread_id"])
        checkpoint_id = config["configurable"]["checkpoint_id"]
        return {name: {"writes": await replay.writes_before(checkpoint_id, name)} for name in channels}

    # Writing

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        thread_id, channels = config["configurable"]["thread_id"], {channel for channel, _ in writes}
        put = partial(self._put_writes, config, task_id, task_path)
        if thread_id in self._parallel or channels & {ERROR, INTERRUPT}:
            await self.store_writes(partial(put, writes), channels)  # its siblings may take minutes
        else:  # its checkpoint follows at once, and will say what runs next
            self._held[thread_id].append(partial(put, [each for each in writes if each[0] in LOGS]))

    async def _put_writes(
        self, config: RunnableConfig, task_id: str, task_path: str, writes: Sequence[tuple[str, Any]]
    ) -> None:
        for message in dict(writes).get("messages", ()):  # `watch` needs the order of storing, across threads
            self._clock = max(time.time(), self._clock + 1e-6)
            note_of(message).setdefault("stored", self._clock)
        await self.library.aput_writes(config, writes, task_id, task_path)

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
            name: version for name, version in new_versions.items() if values.get(name) and name != START
        }
        self._held[thread_id].append(
            partial(self.library.aput, address(config), checkpoint, metadata, needed)
        )
        self._parallel.discard(thread_id)
        if has_parallel_tasks(checkpoint):
            self._parallel.add(thread_id)
        if metadata["source"] != "input":  # an input is stored with the step that takes it in
            await self.store(self._held.pop(thread_id))
        return address(config, checkpoint_id=checkpoint["id"])

    async def store_writes(self, put: Write, channels: set[str]) -> None:
        """Store at once what a task wrote to these channels."""
        if ERROR in channels:
            return  # a task that raised simply runs again, and an exception's text is not ours to keep
        if RESUME in channels:  # given the same answer again, LangGraph would use it for the next question
            self.row.answers = {}
            self.add_run_row()
        await self.store([put])

    async def store_run_row(self) -> None:
        """Store the run's row at once."""
        await self.store([self.row.as_table_row()])

    async def store(self, writes: list[Write]) -> None:
        """Store these in one transaction, with all that was added for the next step."""
        if self._failure:  # a later step must not be stored over a gap
            raise self._failure
        writes, self._extra = [*self._extra, *writes], []
        self.has_stored = self.has_stored or None
        try:
            await self.connection.write(writes)
        except Exception as error:
            self._failure = error
            if self.connection.usable:  # so the server itself has refused
                self.has_stored = bool(self.has_stored)
            raise
        self.has_stored = True

    def close(self) -> None:
        """Refuse further writes. The lock is about to be released, and a tool's thread may run on."""
        self._failure = self._failure or RunFailed("The run has stopped, so this graph cannot go on.")

    def get_next_version(self, current: str | None, channel: None) -> str:
        # Stored threads have these. The library's sort below them, and a new message would be ignored.
        return f"{int(current or 0) + 1:08}"


def address(config: RunnableConfig, **changes: str) -> RunnableConfig:
    """Keep of a config only where its checkpoint is. The library would also store the user's metadata."""
    given = config.get("configurable", {})
    kept = {key: given[key] for key in ("thread_id", "checkpoint_ns", "checkpoint_id") if key in given}
    return {"configurable": {"checkpoint_ns": ""} | kept | changes}


def has_parallel_tasks(checkpoint: Checkpoint) -> bool:
    """Say whether the step after a checkpoint runs several lanes."""
    return len(checkpoint["channel_values"].get(TASKS, ())) > 1
