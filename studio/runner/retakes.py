"""A retake plays a source's user messages again, as a new run. Until it ends, it has a copy of the source."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage

from studio.agent import as_tuple
from studio.config.team import Team
from studio.core.messages import Messages, has_failed, kind_of
from studio.errors import UsageError
from studio.features.retakes.recording import Recording, users_messages
from studio.storage import runs
from studio.storage.content import Content
from studio.storage.rebuild import open_run
from studio.storage.saved import StoredRun
from studio.storage.saver import Saver


@dataclass
class Retake:
    """What `Agency.retake` was asked."""

    source: Any  # a thread id, a path, a `Run`, or a `StoredRun` that is already read
    redo: Sequence[Any] | str = ()  # the agents whose replies are not reused
    offline: bool = False  # whether to stop where a model would have to be asked
    run_tools: bool = False  # whether a tool whose result cannot be reused runs without approval
    turns: int | None = None  # how many of the user's messages to play, if not all

    async def load(self, team: Team) -> StoredRun:
        """Read the source, from the database or from its file."""
        self.redo = [team.exact_name(agent) for agent in as_tuple(self.redo)]
        if self.redo and self.offline:
            raise UsageError("`redo` asks a model again, and `offline` asks none. Give one of the two.")
        source = self.source
        if not isinstance(source, StoredRun):
            source = await open_run(getattr(source, "file", None) or getattr(source, "thread_id", source))
        sent = len(users_messages(source))
        if not sent:
            raise UsageError(f"Run {source.thread_id} has no message yet, so there is nothing to retake.")
        if self.turns is not None and (type(self.turns) is not int or not 1 <= self.turns <= sent):
            raise UsageError(
                f"turns is how many of the user's messages to play. For run {source.thread_id}, "
                f"give a whole number from 1 to {sent}."
            )
        return source

    def begin(self, source: StoredRun, saver: Saver, context: Any) -> Recording:
        """Have a copy of the source stored with the first message, so that the retake outlives it.

        `context` is the one that was given for all messages, if one was.
        """
        saver.row.retake = {"redo": self.redo, "offline": self.offline, "run_tools": self.run_tools}
        saver.row.retake |= {"played": 1, "own_context": context is not None, "contexts": source.contexts}
        saver.row.retake |= {"turns": self.turns}
        saver.row.source = source.thread_id
        saver.add_source(source.as_json())
        return recording_of(source, saver.row)


async def resumed_recording(saver: Saver) -> Recording:
    """Read a retake's own copy of its source."""
    row = saver.row
    text = await runs.source_of(saver.connection, row.thread_id)
    source = await asyncio.to_thread(StoredRun.from_json, text, f"The source of {row.thread_id}")
    return recording_of(source, row)


def recording_of(source: StoredRun, row: runs.RunRow) -> Recording:
    """Index a source with the options that are in its retake's row."""
    options = row.retake
    return Recording(source, row.thread_id, options["redo"], options["offline"], options.get("turns"))


def context_of(recording: Recording, row: runs.RunRow) -> Any:
    """Return the context that came with this message in the source, or None if none did."""
    if row.retake.get("own_context"):
        return None
    return row.retake.get("contexts", {}).get(recording.messages[row.retake["played"] - 1][1].id)


def message_of(
    messages: list[tuple[str, BaseMessage]], number: int, team: Team
) -> tuple[Content, str | None]:
    """Return a user's message and its recipient, which is None if the team no longer has that entry."""
    entry, message = messages[number]
    return message.content, entry if entry in team.entries else None


def next_message(
    recording: Recording, row: runs.RunRow, history: Messages, team: Team
) -> tuple[Content | None, str | None] | None:
    """Return what the user sent next, if the last message has got far enough. A halt has no `history`."""
    played = row.retake["played"]
    is_answered = history and not has_failed(history[-1])
    if history and not is_answered:
        theirs = recording.source.threads.get(recording.source.entries.get(row.entry, ""), [])
        if [kind_of(each) for each in theirs[len(history) : len(history) + 1]] == ["correction"]:
            return None, None  # the source's answer failed here too, and they resumed it
    if played == len(recording.messages) or not (is_answered or recording.was_cut_short(played - 1)):
        return None
    row.retake["played"] += 1  # the row is stored with that message
    return message_of(recording.messages, played, team)
