"""What `Agency.run` returns, and finding stored runs again."""

import asyncio
import json
import math
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.config import project, settings
from studio.errors import UsageError, did_you_mean, notify
from studio.events import Event, Finished, Paused, Review, Unmet
from studio.storage import labels, runs, saved
from studio.storage.event_loop import aiterate, block_on, iterate
from studio.storage.following import follower
from studio.storage.pool import connected
from studio.storage.rebuild import rebuild, record_in_file
from studio.storage.record import Record
from studio.storage.stored_events import POSITION_STEP
from studio.text import storable
from studio.usage import Usage

if TYPE_CHECKING:
    from studio.views.comparison import Comparison

NO_WORKER_SECONDS = 5


@dataclass
class Run:
    """A conversation with a team, as it stood when the call returned. In a notebook it draws itself."""

    thread_id: str
    """The run's id. Give it to `Agency.run` to continue the conversation, or to `resume`."""
    state: str
    """`done`, `incomplete` or `paused`. From `load_run`, also `queued`, `running`, `stopped` or `failed`."""
    text: str = field(default="", repr=False)
    """The answer as text. It is empty if there is no answer."""
    final_output: Any = None
    """The answer as text or as an instance of the entry's `output_type`, or None if there is no answer."""
    waiting: list[Paused] = field(default_factory=list)
    """The calls that wait for a person's approval or answer, if the run is paused."""
    as_of: float = field(default_factory=time.time, repr=False, compare=False)
    """When the call returned, in seconds since the epoch. `record` leaves out what came later."""
    file: Path | None = field(default=None, repr=False)
    """The saved file that the run was read from, if it was read from one."""
    unmet: list[Unmet] = field(default_factory=list)
    """The required calls, sections and passed reviews that the answer lacks, if the run is incomplete."""

    @cached_property
    def record(self) -> Record:
        """Every conversation of the run. It is read from the database on first use."""
        record = load_record(self.thread_id, until=self.as_of)
        record.state, record.waiting, record.error = self.state, self.waiting, None
        return record

    @property
    def usage(self) -> Usage:
        """The calls and tokens of all its agents, including those for earlier messages on this thread."""
        return self.record.usage

    @property
    def reviews(self) -> list[Review]:
        """The verdicts on its agents' reports, oldest first, including those for earlier messages."""
        return self.record.reviews

    def save(self, path: str | Path) -> Path:
        """Write the whole run as one JSON file, which `load_run` and `retake` can read, and return its path.

        The file holds every message, and not the run's `context`.
        """
        stored = replace(self.record.stored, state=self.state, error=self.record.error)
        stored.waiting = [vars(each) for each in self.waiting]
        return saved.write_file(stored, path)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from studio.views.html import run_bundle

        return run_bundle(self.record)


def load_record(thread_id: str | Path, until: float = math.inf) -> Record:
    """Read a run's record from its saved file, or from the database as it was at the time `until`."""
    if saved.is_path(thread_id):
        return record_in_file(thread_id)
    settings.refresh()
    return block_on(rebuild(str(thread_id), until))


def load_run(thread_id: str | Path | None = None, *, key: str | int | None = None) -> Run:
    """Open a stored run by its thread id or its `key`, or a saved run by the path of its file.

    The run may be in any state. No team is needed, so `final_output` is text even with an `output_type`.
    """
    if (thread_id is None) == (key is None):
        raise UsageError("Give a run's thread id, or its key=.")
    if thread_id is None:
        thread_id = block_on(id_for_key(labels.checked_key(key)))
    run = run_of(load_record(thread_id))
    if saved.is_path(thread_id):
        run.file = Path(thread_id).expanduser().absolute()
    return run


async def id_for_key(key: str) -> str:
    """Return the thread id of this project's run with that key, or raise `UnknownThread`."""
    settings.refresh()
    async with connected() as connection:
        thread_id = await runs.with_key(connection, key, project.current())
    if thread_id is None:
        raise runs.no_such_key(key)
    return thread_id


def run_of(record: Record) -> Run:
    """Make a `Run` from its record. It has an answer only if the last message was answered."""
    answer = record.answer if record.state in runs.ANSWERED else None
    run = Run(record.thread_id, record.state, answer or "", answer, record.waiting, unmet=record.unmet)
    run.record = record
    return run


def watch(thread_id: str, after: int | str | None = None) -> Generator[Event, None, None]:
    """Yield the events of a run that any process works on: first those that are stored, then each new one.

    The last is `Finished`, once the run is neither queued nor running. To go on where you left off, give the
    `position` of the last event that you have as `after`. Closing the iterator does not stop the run.
    """
    return iterate(partial(send_events, thread_id, checked_position(after)))


def awatch(thread_id: str, after: int | str | None = None) -> AsyncGenerator[Event, None]:
    """The async form of `watch`."""
    return aiterate(partial(send_events, thread_id, checked_position(after)))


def checked_position(after: object) -> int:
    """Return `after` as a number. It may be text, such as a browser's `Last-Event-ID` header."""
    text = str(after or 0)
    if not re.fullmatch("[0-9]{1,18}", text):
        raise UsageError("`after` is the position of an event from `watch`. Leave it out to get them all.")
    return int(text)


async def send_events(thread_id: str, after: int, emit: Callable[[Event], None]) -> None:
    """Emit each event of a run that comes after the position `after`, until the run is idle."""
    settings.refresh()
    async with connected() as connection:
        await runs.find(connection, thread_id)  # raises if there is no such run
    async with aclosing(follower(asyncio.get_running_loop()).follow(thread_id)) as polls:
        async for run in noticing_no_worker(polls, thread_id):
            for event in run.events[after // POSITION_STEP :]:
                emit(event)
                after = event.position
            if run.is_idle:
                assert run.row and run.record
                finished = Finished(run.row.entry, thread_id, run.row.turn, run_of(run.record))
                # These events are not stored, so they take positions in the gap after the last stored one.
                # Each ending gets a thousand of them, since a run can end again with no new step.
                start = len(run.events) * POSITION_STEP + min(run.row.turns_ended, 998) * 1000 + 1
                for position, event in enumerate([*run.record.waiting[:998], finished], start):
                    if position > after:
                        emit(replace(event, position=position))
                return


async def noticing_no_worker(polls: AsyncIterator[Any], thread_id: str) -> AsyncIterator[Any]:
    """Pass the polls on, and say so if the run stays queued, as it then may for ever."""
    run = await anext(polls)
    notice = f"Run {thread_id} is queued, and no worker has taken it yet. Is `studio worker` running?"
    timer = asyncio.get_running_loop().call_later(NO_WORKER_SECONDS, notify, notice)
    try:
        while run.row.state == "queued":
            yield run
            run = await anext(polls)
    finally:
        timer.cancel()
    yield run
    async for run in polls:
        yield run


def compare(before: Run | str | Path, after: Run | str | Path) -> "Comparison":
    """Compare two runs agent by agent, such as a source and its retake.

    Each is a `Run`, a thread id or a saved file. The result prints as a table, and in a notebook it also
    shows how the prompts and reports differ.
    """
    from studio.views.comparison import Comparison

    return Comparison(*(run.record if isinstance(run, Run) else load_record(run) for run in (before, after)))


def list_runs(
    limit: int | None = None,
    *,
    state: str | None = None,
    before: date | str | None = None,
    context: Any = None,
    all_projects: bool = False,
) -> list[runs.RunRow]:
    """Return a `RunRow` for each of this project's runs, newest first, and at most `limit` of them.

    `state` keeps the runs in that state, `before` those last changed before that date or time, and `context`
    those whose context contains that data. `all_projects` lists every run in the database.
    """
    if state is not None and state not in runs.STATES:
        raise UsageError(f"{state!r} is no state of a run. {did_you_mean(str(state), runs.STATES)}")
    try:
        moment = None if before is None else datetime.fromisoformat(str(before).strip()).astimezone()
        json.dumps(context, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"`before` is a date such as 2026-01-31, and `context` is JSON data ({error})."
        ) from None
    settings.refresh()
    projects = set() if all_projects else {*project.current(), *project.LOADED}
    return block_on(runs.latest(limit, state, moment, storable(context), projects))


def delete_run(thread_id: str) -> None:
    """Remove a run, all its conversations and its queued messages. A turn in progress finishes first."""
    settings.refresh()
    block_on(runs.delete(thread_id))
