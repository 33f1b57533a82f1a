"""The explorer's widgets: how they are laid out, and what each shows for a state of the explorer."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from studio.events import Paused
from studio.text import typed_answer
from studio.views.comparison import Comparison
from studio.views.explorer.controls import Field, Sheet, box, button, offer, responsive, widgets
from studio.views.html import colours, part
from studio.views.progress import Activity
from studio.views.tree import Row, rows

if TYPE_CHECKING:
    from studio.views.explorer.controller import Explorer

DOUBLE_CLICK = 1.0  # seconds. The slowest that a system can be set to take for one is 0.9.
TABS = ["Conversation", "Timeline", "Tokens", "Revisions", "Sequence", "Retake"]
ELSEWHERE = "A run that another explorer in this notebook began is still going on. Stop ends it."
NO_RETAKE = '<p class="st-empty">Edit a prompt, save it and press Retake. What has changed shows here.</p>'


def typed(field: Field) -> Any:
    return typed_answer(field.value.strip() or None)


class Panel:
    """Clicks come on the kernel's thread and events on the explorer's, so drawing holds a lock."""

    def __init__(self, explorer: "Explorer") -> None:
        self.explorer, self.lock = explorer, threading.RLock()
        self.runs: dict[str, str] = {}
        self.understudy = False
        self.rows: list[Row] = []
        self.selected: tuple[str, str] | None = None
        self.cards: dict[str, Any] = {}
        self.hits: list[Any] = []
        self.drawn: tuple[Any, ...] = (None, None)
        self.addressed: tuple[Any, ...] = ()
        self.filling = False
        self.settling: threading.Timer | None = None

        self.picker = widgets.Dropdown(tooltip="Stored runs").add_class("st-picker")
        self.picker.observe(lambda change: None if self.filling else explorer.show(change.new), "value")
        self.new = button("New run", lambda: explorer.show(None))
        self.again = button("Refresh", explorer.refresh)
        self.retake = self.deciding_button("Retake", explorer.retake)
        self.retake.tooltip = "Play this run again with today's prompts. Only what has changed is paid for."
        self.message = Field()
        self.message.submit = self.submit
        self.recipient = widgets.Dropdown(tooltip="The agent to address")
        self.go = self.deciding_button("Run", self.submit)
        self.stop = self.deciding_button("Stop", explorer.stop)
        self.resume = self.deciding_button("Resume", explorer.resume)
        self.status, self.notices, self.tree, self.writing = (widgets.HTML() for _ in range(4))
        self.tabs = widgets.ToggleButtons(options=TABS)
        self.raw = widgets.Checkbox(description="Raw text", indent=False)
        for control in (self.picker, self.recipient, self.tabs, self.raw):
            responsive(control)
        for control in (self.tabs, self.raw):
            control.observe(lambda _: self.draw(), "value")
        # The tree is one piece of HTML, redrawn often. Clear buttons lie over its rows, so no click is lost.
        self.overlay, self.approvals, self.pane = box("st-hits"), box("st-approvals"), box("st-pane")
        self.body = box(
            "st-body",
            box("st-tree", self.tree, self.overlay),
            box("st-detail", box("st-tabs", self.tabs, self.raw), self.pane, self.writing),
        )
        self.box = box(
            "st",
            widgets.HTML(part("styles", "explorer.css"), layout={"display": "none"}),
            box("st-bar", widgets.HTML("<b>Explorer</b>"), self.picker, self.again, self.retake, self.new),
            self.approvals,
            box("st-ask", self.message, self.recipient, self.go, self.stop, self.resume),
            box("st-state", self.status, self.notices),
            self.body,
        ).add_class("st-explorer")

    def deciding_button(self, text: str, action: Callable[[], object], style: str = "st-plain") -> Any:
        """A click moves other buttons under the pointer, so for a moment none of these takes a second one."""

        def click() -> None:
            with self.lock:
                if self.settling:
                    self.settling.cancel()
                self.box.add_class("st-settling")
                self.settling = threading.Timer(DOUBLE_CLICK, self.box.remove_class, ["st-settling"])
                self.settling.daemon = True
                self.settling.start()
            action()

        return button(text, click, style).add_class("st-decides")

    def submit(self) -> None:
        """An agent who was handed the user gets the message without being named."""
        agency, chosen = self.explorer.agency, self.recipient.value
        self.explorer.ask(self.message.value, chosen if agency and chosen in agency.entries else None)

    def select(self, key: tuple[str, str]) -> None:
        with self.lock:
            self.selected, self.tabs.value = key, TABS[0]
            self.draw()

    def draw(self) -> None:
        with self.lock:
            tasks: dict[tuple[str, str], Activity] = {}
            for task in sorted(self.explorer.progress.tasks.values(), key=lambda t: t.state == "working"):
                tasks[task.started.agent, task.started.thread_id] = task
            self.draw_recipient()
            self.draw_picker()
            self.draw_controls()
            self.draw_status()
            self.draw_approvals()
            self.draw_tree(tasks)
            self.draw_pane()
            self.draw_writing(tasks)

    def draw_recipient(self) -> None:
        """Unless the user chooses another, feedback goes to the agent who spoke to them last."""
        explorer, record = self.explorer, self.explorer.record
        team = explorer.agency.agents if explorer.agency else {}
        speaker = record.speaker.agent if record.speaker else None
        names = tuple(name for name, agent in team.items() if agent.entry or name == speaker)
        if self.addressed != (record.thread_id, speaker, names):
            self.addressed, self.recipient.options = (record.thread_id, speaker, names), names
            self.recipient.value = speaker if speaker in names else next(iter(names), None)

    def draw_picker(self) -> None:
        explorer, record = self.explorer, self.explorer.record
        if not explorer.busy or explorer.running:  # while a run is being fetched, it keeps what was picked
            runs = {"": f"Stored runs ({len(self.runs)})", **self.runs}
            runs.setdefault(record.thread_id, record.thread_id)
            self.filling = True
            if self.picker.options != (options := tuple((title, key) for key, title in runs.items())):
                self.picker.options = options
            self.picker.value, self.filling = record.thread_id, False

    def draw_controls(self) -> None:
        explorer, record = self.explorer, self.explorer.record
        idle, read_only = not explorer.busy, explorer.read_only
        self.go.description = "Send feedback" if record.thread_id else "Run"
        self.message.placeholder = "Say what to change" if record.thread_id else "Type an idea or a task"
        if waits := record.waiting and idle:
            self.go.description = "Reject all and send"
            self.message.placeholder = "Decide above. A new message rejects every waiting call"
        (self.go.remove_class if waits else self.go.add_class)("st-primary")
        for control in (self.picker, self.again, self.new):
            offer(control, True, idle)
        offer(
            self.retake,
            record.thread_id and "-" not in record.thread_id,
            idle and explorer.agency and not explorer.other_team,
        )
        offer(self.message, True, not read_only)
        offer(self.recipient, len(self.recipient.options) > 1, not read_only)
        offer(self.go, not explorer.running, idle and not read_only)
        offer(self.stop, explorer.stoppable)
        offer(self.resume, idle and record.state in ("stopped", "failed"), not read_only)

    def draw_status(self) -> None:
        explorer, record = self.explorer, self.explorer.record
        understudy = record.understudy if record.model_calls else self.understudy
        state = "running" if explorer.running else record.state
        self.status.value = part("status", record, state, understudy)
        error = explorer.error or (not explorer.busy and record.error)
        elsewhere = ELSEWHERE if explorer.stoppable and not explorer.running else ""
        note = explorer.note or elsewhere or explorer.read_only
        unmet = "" if explorer.running else part("unmet", record.unmet)
        self.notices.value = part("notice", error, "failed") + unmet + part("notice", note, "queued")

    def draw_approvals(self) -> None:
        explorer = self.explorer
        # A card lasts as long as its call waits, and with it a reason that is half typed.
        waiting = explorer.record.waiting
        self.cards = {call.call_id: self.cards.get(call.call_id) or self.card(call) for call in waiting}
        self.approvals.children = tuple(self.cards.values())
        for card in self.cards.values():
            for control in card.children[1:]:
                # A disabled text box drops what is typed, so only the buttons wait for the work to end.
                must_wait = explorer.busy and not isinstance(control, Field)
                control.disabled = must_wait or bool(explorer.read_only)

    def card(self, call: Paused) -> Any:
        resume = partial(self.explorer.resume, call=call.call_id)
        if call.wants_approval:
            changes = Field(placeholder='To change arguments, write them as {"name": "value"}')
            reason = Field(placeholder="If you reject it, tell the agent why")
            reject = self.deciding_button(
                "Reject", lambda: resume(reject=reason.value.strip() or "No reason given.")
            )
            approve = self.deciding_button(
                "Approve", lambda: resume(approve=True, arguments=typed(changes)), "st-primary"
            )
            controls = [changes.add_class("st-changes"), reason, reject, approve]
        else:
            answer = Field(placeholder="Your answer")
            answer.submit = lambda: self.explorer.answer(call.call_id, answer.value)
            controls = [answer, self.deciding_button("Answer", answer.submit, "st-primary")]
        return box("st-notice", widgets.HTML(part("approval", call)), *controls).add_class("st-paused")

    def draw_tree(self, tasks: dict[tuple[str, str], Activity]) -> None:
        self.rows = rows(self.explorer.record)
        if self.selected not in [row.key for row in self.rows]:
            self.selected = self.rows[0].key if self.rows else None
        for place in range(len(self.hits), len(self.rows)):
            self.hits.append(button("", partial(self.clicked, place), "st-hit"))
        for hit, row in zip(self.hits, self.rows, strict=False):
            hit.description = hit.tooltip = row.label
        self.overlay.children = tuple(self.hits[: len(self.rows)])
        self.tree.value = part("branches", self.explorer.record, tasks, self.selected)
        (self.body.remove_class if self.rows else self.body.add_class)("st-idle")

    def clicked(self, place: int) -> None:
        for row in self.rows[place : place + 1]:
            self.select(row.key)

    def draw_writing(self, tasks: dict[tuple[str, str], Activity]) -> None:
        """The words of the selected agent, else of whoever is writing: its row may be out of sight."""
        ranks = [
            (bool(task.tail), bool(task.tail) and key == self.selected, task.depth, key)
            for key, task in tasks.items()
            if task.state == "working"
        ]
        self.writing.value = part("writing", tasks[max(ranks)[-1]] if ranks else None)

    def draw_pane(self) -> None:
        record, tab = self.explorer.record, self.tabs.value
        row = next((row for row in self.rows if row.key == self.selected), None)
        reading = row is not None and tab == TABS[0]
        offer(self.raw, reading)
        subject = (tab, self.selected, self.raw.value)
        if row and subject == self.drawn[0] and record is self.drawn[1]:
            return
        if subject != self.drawn[0]:  # a new widget starts scrolled to its top
            old, self.pane.children = self.pane.children, (Sheet(),)
            for widget in old:
                widget.close()
        self.drawn = (subject, record)
        if row is None:
            html = part("welcome", self.explorer.agency)
        elif reading:
            html = part("conversation", row, colours(record)[row.node.agent], self.raw.value)
            if row.node is record.speaker and len(record.speaker.messages) > 2:  # else it is in sight
                html = part("answer", record, self.raw.value) + html
        elif tab == "Revisions":
            html = part("revisions", record, row.thread_id)
        elif tab == "Retake":
            source = self.explorer.source
            is_its_retake = source and record.stored.source == source.thread_id
            html = part("comparison", Comparison(source, record)) if source and is_its_retake else NO_RETAKE
        else:
            html = part(tab.lower(), record)
        self.pane.children[0].value = html
