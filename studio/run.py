"""What `Agency.run` returns, and finding stored runs again."""

import asyncio
import json
import math
import re
import time
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.config import project, settings
from studio.errors import UsageError, did_you_mean
from studio.events import Event, Finished, Paused, Unmet
from studio.storage import labels, runs, saved
from studio.storage.event_loop import aiterate, block_on, iterate
from studio.storage.following import follower
from studio.storage.pool import connected
from studio.storage.rebuild import rebuild, record_in_file
from studio.storage.record import Record
from studio.storage.stored_events import STEP
from studio.text import storable
from studio.usage import Usage

if TYPE_CHECKING:
    from studio.views.comparison import Comparison


@dataclass
class Run:
    """A run as it stood when the call returned: done, incomplete, or paused with calls in `waiting`."""

    thread_id: str
    state: str
    text: str = field(default="", repr=False)
    final_output: Any = (
        None  # the text, or an instance of the entry's `output_type`; None if there is no answer
    )
    waiting: list[Paused] = field(default_factory=list)
    as_of: float = field(default_factory=time.time, repr=False, compare=False)
    file: Path | None = field(default=None, repr=False)  # if it was read from one
    unmet: list[Unmet] = field(default_factory=list)  # what the answer lacks, if the run is incomplete

    @cached_property
    def record(self) -> Record:
        """Every conversation of the run, read from the database when first asked for."""
        record = load_record(self.thread_id, until=self.as_of)
        record.state, record.waiting, record.error = self.state, self.waiting, None
        return record

    @property
    def usage(self) -> Usage:
        """All model calls on this thread and below it, those for earlier messages included."""
        return self.record.usage

    def save(self, path: str | Path) -> Path:
        """Write the whole run as one JSON file, which `load_run` and `retake` take. It has no `context`."""
        stored = replace(self.record.stored, state=self.state, error=self.record.error)
        stored.waiting = [vars(each) for each in self.waiting]
        return saved.write_file(stored, path)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from studio.views.html import run_bundle

        return run_bundle(self.record)


def load_record(thread_id: str | Path, until: float = math.inf) -> Record:
    if saved.is_path(thread_id):
        return record_in_file(thread_id)
    settings.refresh()
    return block_on(rebuild(runs.as_typed(thread_id), until))


def load_run(thread_id: str | Path | None = None, *, key: str | int | None = None) -> Run:
    """A stored run in whatever state, or a saved one. It needs no team, so `final_output` is always text."""
    if (thread_id is None) == (key is None):
        raise UsageError("Give a run's thread id, or its key=.")
    run = run_of(load_record(thread_id if thread_id is not None else block_on(id_for(key))))
    run.file = Path(thread_id).expanduser().absolute() if thread_id and saved.is_path(thread_id) else None
    return run


async def id_for(key: object) -> str:
    settings.refresh()
    async with connected() as connection:
        found = await runs.with_key(connection, checked := labels.checked_key(key), project.current())
    if found is None:
        raise runs.no_such_key(checked)
    return found


def run_of(record: Record) -> Run:
    answer = record.answer if record.state in runs.ANSWERED else None
    run = Run(record.thread_id, record.state, answer or "", answer, record.waiting, unmet=record.unmet)
    run.record = record
    return run


def watch(thread_id: str, after: int | str | None = None) -> Generator[Event, None, None]:
    """The events of a run that any process works on: what is stored, then each new step, until it rests.

    `after` is the `position` of the last event that you have. Closing the iterator does not stop the run.
    """
    return iterate(partial(send_events, runs.as_typed(thread_id), position_in(after)))


def awatch(thread_id: str, after: int | str | None = None) -> AsyncGenerator[Event, None]:
    return aiterate(partial(send_events, runs.as_typed(thread_id), position_in(after)))


def position_in(after: object) -> int:
    if not re.fullmatch("[0-9]{1,18}", text := str(after or 0)):
        raise UsageError("`after` is the position of an event from `watch`. Leave it out to get them all.")
    return int(text)


async def send_events(thread_id: str, after: int, emit: Callable[[Event], None]) -> None:
    settings.refresh()
    async with connected() as connection:
        await runs.find(connection, thread_id)
    async with aclosing(follower(asyncio.get_running_loop()).follow(thread_id)) as looks:
        async for seen in looks:
            assert seen.row and seen.record
            new = seen.stored[after // STEP :]
            if seen.at_rest:
                last = Finished(seen.row.entry, thread_id, seen.row.turn, run_of(seen.record))
                first = len(seen.stored) * STEP + min(seen.row.turns_ended, 998) * 1000 + 1
                ending = enumerate([*seen.record.waiting[:998], last], first)
                new += [replace(event, position=position) for position, event in ending if position > after]
            for event in new:
                emit(event)
                after = event.position
            if seen.at_rest:
                return


def compare(before: Run | str | Path, after: Run | str | Path) -> "Comparison":
    """What differs between two runs, such as a source and its retake."""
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
    """This project's runs, newest first. `before` is of their last change, and `context` a part of theirs."""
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
    """Remove a run and all its conversations."""
    settings.refresh()
    block_on(runs.delete(runs.as_typed(thread_id)))
