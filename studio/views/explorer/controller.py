"""The explorer: run a team, watch it work, read what each agent saw, and step in, all in one widget."""

import asyncio
import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from studio import events
from studio.agency import Agency, Redo
from studio.errors import StudioError, UnknownThread, UsageError, did_you_mean
from studio.models.client import has_understudy
from studio.run import awatch, list_runs, load_record
from studio.runner.retakes import Retake
from studio.storage.event_loop import CALLERS_LOOP, WAIT_SECONDS, spare_loop
from studio.storage.record import Record
from studio.storage.saved import is_path
from studio.text import first_words, typed_answer
from studio.views.captions import OTHER_WRITER
from studio.views.explorer.panel import Panel
from studio.views.html import run_bundle
from studio.views.progress import Activities
from studio.views.tree import rows

NO_RUN = Record("", "", [])
REDRAW_INTERVAL = 0.12  # the least time between two redraws, in seconds
# Running a cell again takes its panel away and leaves its run going, so each panel knows of the others.
EXPLORERS: "WeakSet[Explorer]" = WeakSet()


class Explorer:
    """A panel for one team, by default the project's. `thread_id` opens a stored or saved run.

    Each method does what a control does, and returns at once. `wait` blocks until the work is over.
    """

    def __init__(self, agency: Agency | None = None, thread_id: str | Path | None = None) -> None:
        if not isinstance(agency, Agency | None):
            raise UsageError("Give an Agency, as in Explorer(Agency.load(DIR)), or Explorer(thread_id=ID).")
        self.agency = agency
        """The team, or None while the project's cannot be loaded."""
        self.record = NO_RUN if thread_id is None else load_record(thread_id)
        """The open run. Its `thread_id` is empty if none is open."""
        self.file = thread_id if thread_id and is_path(thread_id) else None
        """The file that the open run was read from, if it is a saved one."""
        self.source: Record | None = None
        """The run that the open one is a retake of, if it can be read."""
        self.progress = Activities()
        """What each agent is doing while a run goes on."""
        self.error = ""
        """The first error of the last action, if it had one."""
        self.note = ""
        """A remark that shows until the action ends, such as what it waits for."""
        self.busy = False
        """Whether an action is in progress. The explorer takes one at a time."""
        self.running = False
        """Whether that action runs the team, and so can be stopped."""
        self._worker: threading.Thread | None = None
        self._stopping = threading.Event()
        self.panel = Panel(self)
        """The widgets."""
        EXPLORERS.add(self)
        self._attempt(self._load_team)
        self._work(lambda: None)

    def ask(self, message: str, recipient_agent: str | None = None, **options: Any) -> None:
        """Start a run, or send feedback on the one that is open. It takes the options of `Agency.run`."""
        self._start(lambda: self._run(message, recipient_agent=recipient_agent, **options))

    def resume(self, **options: Any) -> None:
        """Go on with a stopped run, or decide a waiting call. It takes the options of `Agency.resume`."""
        self._start(lambda: self._run(None, **options))

    def approve(self, call_id: str, typed: str = "") -> None:
        """Let a waiting call run, with any changed arguments that were typed as JSON."""

        def send() -> None:
            try:
                arguments = json.loads(typed) if typed.strip() else None
            except (ValueError, RecursionError) as error:
                raise UsageError(
                    f"The changed arguments are not JSON ({error}), so the call still waits. "
                    'Write them as {"name": "value"}, with double quotes.'
                ) from None
            self._run(None, call=call_id, approve=True, arguments=arguments)

        self._start(send)

    def answer(self, call_id: str, typed: str) -> None:
        """Answer a waiting question. That cannot be taken back, so an empty answer is refused."""

        def send() -> None:
            if not typed.strip():
                raise UsageError("The answer is empty. Type one, and the call goes on.")
            self._run(None, call=call_id, answer=typed_answer(typed))

        self._start(send)

    def retake(self, redo: Redo = (), offline: bool = False, turns: int | None = None) -> None:
        """Play the open run again with the team as it now is, or with `turns` only its first messages."""

        def play() -> None:
            before, retake = (
                self.record,
                Retake(self.file or self.record.thread_id, redo, offline, turns=turns),
            )
            self._load_team()  # first, so that a mistake in a prompt leaves the run open
            if self.other_team:
                raise UsageError(f"{self.other_team} Open it with its own team to retake it.")
            try:
                self.record, self.source = NO_RUN, before
                self._run(None, retake=retake)
            finally:
                self.record = self.record if self.record.thread_id else before
            if self.record is not before:
                self.file, self.panel.tabs.value = None, "Conversation" if turns else "Retake"

        self._start(play)

    def stop(self) -> None:
        """Stop the run, or if there is none here, one that another explorer began. What is stored is kept."""
        for explorer in self.stoppable or [self]:
            explorer._stopping.set()

    @property
    def stoppable(self) -> list["Explorer"]:
        """The explorers whose runs Stop would end."""
        running = [each for each in list(EXPLORERS) if each.running]
        same_run = [each for each in running if each.record.thread_id == self.record.thread_id]
        return [self] if self.running else same_run or running

    def show(self, thread_id: str | Path | None) -> None:
        """Open a stored or saved run, or with None clear the panel for a new one."""

        def load() -> None:
            self.record = load_record(thread_id) if thread_id else NO_RUN
            self.file = thread_id if thread_id and is_path(thread_id) else None

        self._start(load)

    def select(self, agent: str) -> None:
        """Show an agent's first conversation."""
        first = {row.node.agent: row for row in reversed(rows(self.record))}
        if agent not in first:
            raise UsageError(f"No agent {agent!r} has worked in this run. {did_you_mean(agent, first)}")
        self.panel.select(first[agent].key)

    def wait(self, timeout: float | None = None) -> bool:
        """Block until the panel is idle or the time is up, and say whether it is idle.

        Interrupting the wait stops the run.
        """
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        try:
            while self._worker and self._worker.is_alive() and (left := end - time.monotonic()) > 0:
                self._worker.join(min(left, WAIT_SECONDS))
        except KeyboardInterrupt:
            self._stopping.set()
            raise
        return not self.busy

    @property
    def read_only(self) -> str:
        """Why the open run cannot be continued from here, if it cannot."""
        if self.agency is None:
            return "Read-only until the team loads. Mend it, then press Refresh."
        if self.other_team:
            return f"Read-only. {self.other_team}"
        if self.file:
            return "Read-only: this run is in a file. Press Retake to make it a run of your own."
        if "-" in self.record.thread_id:
            return "Read-only: this is one part of a run. Open the whole run to continue it."
        return ""

    @property
    def other_team(self) -> str:
        """Why the open run is not this team's, if it is not."""
        if self.agency is None or not self.record.entries or "-" in self.record.thread_id:
            return ""
        if not any(entry.agent in self.agency.agents for entry in self.record.entries):
            return f"This run belongs to another team. This one has no {self.record.entries[0].agent!r}."
        if self.record.stored.project not in (None, self.agency.project.id):
            return "This run belongs to another project."
        return ""

    def refresh(self) -> None:
        """Read the team, the list of runs and the open run again."""
        self._start(self._read_again)

    def _read_again(self) -> None:
        self._attempt(self._load_team)
        self._reload(self.file or self.record.thread_id)

    def _load_team(self) -> None:
        # Read again each time, so that an edit to a YAML file shows in the next run.
        if load := self.agency.load_again if self.agency else Agency.load:
            self.agency = load()
        assert self.agency
        self.panel.understudy = has_understudy(self.agency)

    def _reload(self, thread_id: str | Path) -> None:
        if thread_id:
            self.record = load_record(thread_id)

    def _load_source(self) -> None:
        wanted = self.record.stored and self.record.stored.source
        if wanted and not (self.source and self.source.thread_id == wanted):
            with suppress(UnknownThread):  # it was a file, or has been deleted
                self.source = load_record(wanted)

    def _start(self, job: Callable[[], object]) -> None:
        with self.panel.lock:
            if self.busy:
                self.note = "Still working. Wait for it, or press Stop."
            else:
                self.busy, self.error = True, ""
                self._stopping.clear()
                self._worker = threading.Thread(target=self._work, args=[job], daemon=True)
                self._worker.start()
            self.panel.draw()

    def _work(self, job: Callable[[], object]) -> None:
        self._attempt(job)
        self._attempt(self._list_runs)
        self._attempt(self._load_source)
        with self.panel.lock:
            self.progress, self.note = Activities(), ""
            self.busy = self.running = False
        for explorer in list(EXPLORERS):
            explorer.panel.draw()
        if self.record.state in ("queued", "running") and not self.file and "-" not in self.record.thread_id:
            threading.Thread(target=asyncio.run, args=[self._watch(self._worker)], daemon=True).start()

    async def _watch(self, opener: threading.Thread | None) -> None:
        """Keep up with a run that another process works on, until it ends, pauses or the user acts."""
        thread_id, stale = self.record.thread_id, asyncio.Event()

        async def consume() -> None:
            async for _ in awatch(thread_id):
                stale.set()

        consumer = asyncio.create_task(consume())
        while self._worker is opener and (stale.is_set() or not consumer.done()):
            await asyncio.sleep(2 * REDRAW_INTERVAL)
            if stale.is_set() or consumer.done():
                stale.clear()
                with self.panel.lock:
                    if self._worker is opener:
                        self._attempt(consumer.result if consumer.done() else lambda: None)
                        self._attempt(lambda: self._reload(thread_id))
                        self._attempt(self._list_runs)  # whose titles give the run's state too
                        self.panel.draw()

    def _attempt(self, job: Callable[[], object]) -> None:
        """Do a job and keep its error for the panel, because a widget's thread has nowhere to print it."""
        try:
            job()
        except Exception as error:
            cause = str(error) if isinstance(error, StudioError) else f"{type(error).__name__}: {error}"
            self.error = self.error or cause

    def _list_runs(self) -> None:
        self.panel.runs = {
            run.thread_id: f"{first_words(run.title, 48)} · {run.state} · {run.thread_id}"
            for run in list_runs()
        }

    def _run(self, message: str | None, **how: Any) -> None:
        self._load_team()
        self.running = True
        CALLERS_LOOP.set(spare_loop())  # this loop ends with the message, and a tool's sessions must not
        asyncio.run(self._follow(message, how))

    async def _follow(self, message: str | None, how: dict[str, Any]) -> None:
        """Run the team and redraw as it works. Tokens come from events, and all else from stored state."""
        thread_id, stale = self.record.thread_id, False

        async def consume() -> None:
            nonlocal thread_id, stale
            assert self.agency
            async for event in self.agency.astream(message, thread_id or None, **how):
                if isinstance(event, events.Started) and not self.progress.tasks:
                    thread_id = thread_id or event.thread_id
                    if self.note == OTHER_WRITER:
                        self.note = ""
                    self.panel.message.clear(message)  # only now, so that a refusal loses nothing
                elif isinstance(event, events.Waiting):
                    self.note = OTHER_WRITER
                stale = stale or not isinstance(event, events.Tokens)
                with self.panel.lock:
                    self.progress.feed(event)

        consumer, interval, behind = asyncio.create_task(consume()), REDRAW_INTERVAL, False
        while not consumer.done():
            await asyncio.wait([consumer], timeout=interval)
            if self._stopping.is_set() and not consumer.cancelling():
                consumer.cancel()
            began = time.monotonic()
            if stale or behind:  # an event may come just before its checkpoint, so look once more
                stale, behind = False, stale
                self._attempt(lambda: self._reload(thread_id))
            self.panel.draw()
            # A large run takes long to draw, so it is drawn less often.
            interval = max(REDRAW_INTERVAL, 3 * (time.monotonic() - began))
        if not consumer.cancelled():
            self._attempt(consumer.result)
        self._reload(thread_id)

    def __repr__(self) -> str:
        return "Explorer (a live panel: run this cell in JupyterLab to use it)"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """The widget, and for a reader with no kernel the open run's display."""
        static = run_bundle(self.record) if self.record.entries and not self.busy else {}
        return {**static, **self.panel.box._repr_mimebundle_(), "text/plain": repr(self)}
