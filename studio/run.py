"""What `Agency.run` returns, and finding stored runs again."""

import math
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.config import settings
from studio.events import Paused
from studio.storage import runs, saved
from studio.storage.event_loop import block_on
from studio.storage.rebuild import rebuild, record_in_file
from studio.storage.record import Record
from studio.usage import Usage

if TYPE_CHECKING:
    from studio.views.comparison import Comparison


@dataclass
class Run:
    """A run as it stood when the call returned: done, or paused with calls in `waiting`."""

    thread_id: str
    state: str
    text: str = field(default="", repr=False)
    final_output: Any = None  # the text, or an instance of the entry's `output_type`; None unless done
    waiting: list[Paused] = field(default_factory=list)
    as_of: float = field(default_factory=time.time, repr=False, compare=False)
    file: Path | None = field(default=None, repr=False)  # if it was read from one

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


def load_run(thread_id: str | Path) -> Run:
    """A stored run in whatever state, or a saved one. It needs no team, so `final_output` is always text."""
    record = load_record(thread_id)
    answer = record.answer if record.state == "done" else None
    run = Run(record.thread_id, record.state, answer or "", answer, record.waiting)
    run.record, run.file = (
        record,
        Path(thread_id).expanduser().absolute() if saved.is_path(thread_id) else None,
    )
    return run


def compare(before: Run | str | Path, after: Run | str | Path) -> "Comparison":
    """What differs between two runs, such as a source and its retake."""
    from studio.views.comparison import Comparison

    return Comparison(*(run.record if isinstance(run, Run) else load_record(run) for run in (before, after)))


def list_runs(limit: int | None = None) -> list[runs.RunRow]:
    """The stored runs, newest first."""
    settings.refresh()
    return block_on(runs.latest(limit))


def delete_run(thread_id: str) -> None:
    """Remove a run and all its conversations."""
    settings.refresh()
    block_on(runs.delete(runs.as_typed(thread_id)))
