"""What `Agency.run` returns, and finding stored runs again."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from studio.config import settings
from studio.events import Paused
from studio.storage import runs
from studio.storage.event_loop import block_on
from studio.storage.rebuild import rebuild
from studio.storage.record import Record
from studio.usage import Usage


@dataclass
class Run:
    """A run as it stood when the call returned: done, or paused with calls in `waiting`."""

    thread_id: str
    state: str
    text: str = field(default="", repr=False)
    final_output: Any = None  # the text, or an instance of the entry's `output_type`; None unless done
    waiting: list[Paused] = field(default_factory=list)
    as_of: float = field(default_factory=time.time, repr=False, compare=False)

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

    def _repr_mimebundle_(self, **_: Any) -> Any:
        from studio.views.html import run_bundle

        return run_bundle(self.record)


def load_record(thread_id: str, until: float = math.inf) -> Record:
    settings.refresh()
    return block_on(rebuild(runs.as_typed(thread_id), until))


def load_run(thread_id: str) -> Run:
    """A stored run, in whatever state. It needs no team, so `final_output` is always text."""
    record = load_record(thread_id)
    answer = record.answer if record.state == "done" else None
    run = Run(record.thread_id, record.state, answer or "", answer, record.waiting)
    run.record = record
    return run


def list_runs(limit: int | None = None) -> list[runs.RunRow]:
    """The stored runs, newest first."""
    settings.refresh()
    return block_on(runs.latest(limit))


def delete_run(thread_id: str) -> None:
    """Remove a run and all its conversations."""
    settings.refresh()
    block_on(runs.delete(runs.as_typed(thread_id)))
