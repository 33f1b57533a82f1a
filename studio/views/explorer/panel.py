"""The explorer's widgets: how they are laid out, and what each shows for a state of the explorer."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from studio.events import Paused
from studio.features.retakes.recording import users_messages
from studio.text import first_words, readable
from studio.views.comparison import Comparison
from studio.views.explorer.controls import (
    FoldingHTML,
    TextBox,
    allow_while_busy,
    box,
    button,
    set_state,
    widgets,
)
from studio.views.html import colours, part
from studio.views.progress import Activity
from studio.views.tree import Row, rows

if TYPE_CHECKING:
    from studio.views.explorer.controller import Explorer

DOUBLE_CLICK = 1.0  # seconds; the slowest double click that a system can be set to takes 0.9
TABS = ["Conversation", "Timeline", "Tokens", "Revisions", "Sequence", "Retake"]
RUNNING_ELSEWHERE = "A run that another explorer in this notebook began is still going on. Stop ends it."


class Panel:
    """The widgets of one explorer. `draw` makes them show its current state."""

    def __init__(self, explorer: "Explorer") -> None:
        self.explorer = explorer
        """The explorer whose state is shown, and whose methods the controls call."""
        self.lock = threading.RLock()
        """Held while drawing, because clicks come on the kernel's thread and events on the explorer's."""
        self.runs: dict[str, str] = {}
        """The picker's title for each stored run, by thread id."""
        self.understudy = False
        """Whether the understudy would play an agent of this team."""
        self.rows: list[Row] = []
        """The rows of the tree, one for each conversation."""
        self.selected: tuple[str, str] | None = None
        """The key of the selected row."""
        self.cards: dict[str, Any] = {}
        """The card of each waiting call, by call id."""
        self.row_buttons: list[Any] = []
        """The transparent buttons that lie over the tree's rows."""
        self._pane_shows: tuple[Any, ...] = (None, None)
        self._speaker: tuple[str, str] | None = None
        self._recipient_for: tuple[Any, ...] = ()
        self._filling_picker = False
        self._click_timer: threading.Timer | None = None

        self.picker = widgets.Dropdown(tooltip="Stored runs").add_class("st-picker")
        """The list of stored runs."""
        self.picker.observe(self._open_picked, "value")
        self.new = button("New run", lambda: explorer.show(None))
        """The button that clears the panel."""
        self.refresh = button("Refresh", explorer.refresh)
        """The button that reads the team and the runs again."""
        self.retake = self._guarded_button("Retake", explorer.retake)
        """The button that plays the open run again."""
        self.retake.tooltip = "Play this run again with today's prompts. Only what has changed is paid for."
        self.earlier = widgets.Dropdown(tooltip="Your earlier messages").add_class("st-picker")
        """The list of the messages that the run can be forked after."""
        self.go_back = self._guarded_button(
            "Go back to this message", lambda: explorer.retake(turns=self.earlier.value)
        )
        """The button that forks the run after the chosen message."""
        self.go_back.tooltip = "Start a new run that ends with the answer to this message. This run is kept."
        self.fork = box("st-bar", self.earlier, self.go_back).add_class("st-fork")
        """The row of those two."""
        self.message = TextBox()
        """The box for the user's next message."""
        self.message.submit = self.submit
        self.recipient = widgets.Dropdown(tooltip="The agent to address")
        """The list of agents who can be addressed."""
        self.send = self._guarded_button("Run", self.submit)
        """The button that sends the message."""
        self.stop = self._guarded_button("Stop", explorer.stop)
        """The button that stops a run."""
        self.resume = self._guarded_button("Resume", explorer.resume)
        """The button that continues a stopped or failed run."""
        self.status = widgets.HTML()
        """The line that gives the run's state."""
        self.notices = widgets.HTML()
        """The errors and notes beside the state."""
        self.tree = widgets.HTML()
        """The tree of conversations."""
        self.writing = widgets.HTML()
        """The words that an agent is writing now."""
        self.tabs = widgets.ToggleButtons(options=TABS)
        """The choice of what the pane shows."""
        self.raw = widgets.Checkbox(description="Raw text", indent=False)
        """The switch between rendered Markdown and its source."""
        for control in (self.picker, self.earlier, self.recipient, self.tabs, self.raw):
            allow_while_busy(control)
        for control in (self.tabs, self.raw):
            control.observe(lambda _: self.draw(), "value")
        self.overlay = box("st-hits")
        """The container of the row buttons. The tree is redrawn often, and would lose clicks itself."""
        self.approvals = box("st-approvals")
        """The container of the cards."""
        self.pane = box("st-pane")
        """The container of the chosen tab's content."""
        self.body = box(
            "st-body",
            box("st-tree", self.tree, self.overlay),
            box("st-detail", box("st-tabs", self.tabs, self.raw), self.pane, self.writing),
        )
        """The tree and the pane, side by side."""
        self.box = box(
            "st",
            widgets.HTML(part("styles", "explorer.css"), layout={"display": "none"}),
            box("st-bar", widgets.HTML("<b>Explorer</b>"), self.picker, self.refresh, self.retake, self.new),
            self.fork,
            self.approvals,
            box("st-ask", self.message, self.recipient, self.send, self.stop, self.resume),
            box("st-state", self.status, self.notices),
            self.body,
        ).add_class("st-explorer")
        """The whole panel, as the notebook displays it."""

    def _open_picked(self, change: Any) -> None:
        if not self._filling_picker:
            self.explorer.show(change.new)

    def _guarded_button(self, text: str, action: Callable[[], object], style: str = "st-plain") -> Any:
        """Make a button that ignores a double click, whose first click may move another one under it."""

        def click() -> None:
            with self.lock:
                if self._click_timer:
                    self._click_timer.cancel()
                self.box.add_class("st-settling")
                self._click_timer = threading.Timer(DOUBLE_CLICK, self.box.remove_class, ["st-settling"])
                self._click_timer.daemon = True
                self._click_timer.start()
            action()

        return button(text, click, style).add_class("st-decides")

    def submit(self) -> None:
        """Send the typed message. An agent who was handed the user gets it without being named."""
        agency, chosen = self.explorer.agency, self.recipient.value
        self.explorer.ask(self.message.value, chosen if agency and chosen in agency.entries else None)

    def select(self, key: tuple[str, str]) -> None:
        """Show the conversation of the row with this key."""
        with self.lock:
            self.selected, self.tabs.value = key, TABS[0]
            self.draw()

    def draw(self) -> None:
        """Bring every widget up to date with the explorer's state."""
        with self.lock:
            tasks: dict[tuple[str, str], Activity] = {}
            for task in sorted(self.explorer.progress.tasks.values(), key=lambda t: t.state == "working"):
                tasks[task.started.agent, task.started.thread_id] = task
            self._draw_recipient()
            self._draw_picker()
            self._draw_controls()
            self._draw_fork()
            self._draw_status()
            self._draw_approvals()
            self._draw_tree(tasks)
            self._draw_pane()
            self._draw_writing(tasks)

    def _draw_recipient(self) -> None:
        """List the agents who can be addressed, and choose the one who spoke to the user last."""
        explorer, record = self.explorer, self.explorer.record
        team = explorer.agency.agents if explorer.agency else {}
        speaker = record.speaker.agent if record.speaker else None
        names = tuple(name for name, agent in team.items() if agent.entry or name == speaker)
        if self._recipient_for != (record.thread_id, speaker, names):
            self._recipient_for, self.recipient.options = (record.thread_id, speaker, names), names
            self.recipient.value = speaker if speaker in names else next(iter(names), None)

    def _draw_picker(self) -> None:
        explorer, record = self.explorer, self.explorer.record
        if not explorer.busy or explorer.running:  # while a run is being fetched, it keeps what was picked
            runs = {"": f"Stored runs ({len(self.runs)})", **self.runs}
            runs.setdefault(record.thread_id, record.thread_id)
            self._filling_picker = True
            if self.picker.options != (options := tuple((title, key) for key, title in runs.items())):
                self.picker.options = options
            self.picker.value, self._filling_picker = record.thread_id, False

    def _draw_controls(self) -> None:
        explorer, record = self.explorer, self.explorer.record
        idle, read_only = not explorer.busy, explorer.read_only
        self.send.description = "Send feedback" if record.thread_id else "Run"
        self.message.placeholder = "Say what to change" if record.thread_id else "Type an idea or a task"
        if waits := record.waiting and idle:
            self.send.description = "Reject all and send"
            self.message.placeholder = "Decide above. A new message rejects every waiting call"
        (self.send.remove_class if waits else self.send.add_class)("st-primary")
        for control in (self.picker, self.refresh, self.new):
            set_state(control, True, idle)
        set_state(
            self.retake,
            record.thread_id and "-" not in record.thread_id,
            idle and explorer.agency and not explorer.other_team,
        )
        set_state(self.message, True, not read_only)
        set_state(self.recipient, len(self.recipient.options) > 1, not read_only)
        set_state(self.send, not explorer.running, idle and not read_only)
        set_state(self.stop, explorer.stoppable)
        set_state(self.resume, idle and record.state in ("stopped", "failed"), not read_only)

    def _draw_fork(self) -> None:
        """Offer each of the user's messages but the last, with the latest of them chosen."""
        record = self.explorer.record
        sent = users_messages(record.stored)[:-1] if record.stored and "-" not in record.thread_id else []
        texts = [first_words(readable(message.content)) for _, message in sent]
        options = tuple((f"{number}. {text}", number) for number, text in enumerate(texts, 1))
        if self.earlier.options != options:
            self.earlier.options, self.earlier.value = options, len(options) or None
        self.fork.layout.display = None if options else "none"
        self.go_back.disabled = self.retake.disabled

    def _draw_status(self) -> None:
        explorer, record = self.explorer, self.explorer.record
        understudy = record.understudy if record.model_calls else self.understudy
        state = "running" if explorer.running else record.state
        self.status.value = part("status", record, state, understudy)
        error = explorer.error or (not explorer.busy and record.error)
        elsewhere = RUNNING_ELSEWHERE if explorer.stoppable and not explorer.running else ""
        note = explorer.note or elsewhere or explorer.read_only
        unmet = "" if explorer.running else part("unmet", record.unmet)
        self.notices.value = part("notice", error, "failed") + unmet + part("notice", note, "queued")

    def _draw_approvals(self) -> None:
        explorer = self.explorer
        # A card lasts as long as its call waits, and with it a reason that is half typed.
        waiting = explorer.record.waiting
        self.cards = {call.call_id: self.cards.get(call.call_id) or self._make_card(call) for call in waiting}
        self.approvals.children = tuple(self.cards.values())
        for card in self.cards.values():
            for control in card.children[1:]:
                # A disabled text box drops what is typed, so only the buttons wait for the work to end.
                must_wait = explorer.busy and not isinstance(control, TextBox)
                control.disabled = must_wait or bool(explorer.read_only)

    def _make_card(self, call: Paused) -> Any:
        resume = partial(self.explorer.resume, call=call.call_id)
        if call.wants_approval:
            changes = TextBox(placeholder='To change arguments, write them as {"name": "value"}')
            reason = TextBox(placeholder="To reject it, tell the agent why and press Enter")
            reason.submit = lambda: reason.value.strip() and resume(reject=reason.value.strip())
            reject = self._guarded_button(
                "Reject", lambda: resume(reject=reason.value.strip() or "No reason given.")
            )
            approve = self._guarded_button(
                "Approve", lambda: self.explorer.approve(call.call_id, changes.value), "st-primary"
            )
            controls = [changes.add_class("st-changes"), reason, reject, approve]
        else:
            answer = TextBox(placeholder="Your answer")
            answer.submit = lambda: self.explorer.answer(call.call_id, answer.value)
            controls = [answer, self._guarded_button("Answer", answer.submit, "st-primary")]
        return box("st-notice", widgets.HTML(part("approval", call)), *controls).add_class("st-paused")

    def _draw_tree(self, tasks: dict[tuple[str, str], Activity]) -> None:
        self.rows = rows(self.explorer.record)
        speaker = next((row.key for row in self.rows if row.node is self.explorer.record.speaker), None)
        if speaker != self._speaker or self.selected not in [row.key for row in self.rows]:
            self._speaker = speaker  # the answer is in the conversation of whoever the user spoke to last
            self.selected = speaker or (self.rows[0].key if self.rows else None)
        for place in range(len(self.row_buttons), len(self.rows)):
            self.row_buttons.append(button("", partial(self._select_row, place), "st-hit"))
        for hit, row in zip(self.row_buttons, self.rows, strict=False):
            hit.description = hit.tooltip = row.label
        self.overlay.children = tuple(self.row_buttons[: len(self.rows)])
        self.tree.value = part("branches", self.explorer.record, tasks, self.selected)
        (self.body.remove_class if self.rows else self.body.add_class)("st-idle")

    def _select_row(self, place: int) -> None:
        for row in self.rows[place : place + 1]:
            self.select(row.key)

    def _draw_writing(self, tasks: dict[tuple[str, str], Activity]) -> None:
        """Show the words of the selected agent, or else of any that is writing, whose row may be hidden."""
        ranks = [
            (bool(task.tail), bool(task.tail) and key == self.selected, task.depth, key)
            for key, task in tasks.items()
            if task.state == "working"
        ]
        self.writing.value = part("writing", tasks[max(ranks)[-1]] if ranks else None)

    def _draw_pane(self) -> None:
        record, tab = self.explorer.record, self.tabs.value
        row = next((row for row in self.rows if row.key == self.selected), None)
        reading = row is not None and tab == TABS[0]
        set_state(self.raw, reading)
        (self.body.add_class if tab == "Sequence" else self.body.remove_class)("st-wide")
        subject = (tab, self.selected, self.raw.value)
        if row and subject == self._pane_shows[0] and record is self._pane_shows[1]:
            return
        if subject != self._pane_shows[0]:  # a new widget starts scrolled to its top
            old, self.pane.children = self.pane.children, (FoldingHTML(),)
            for widget in old:
                widget.close()
        self._pane_shows = (subject, record)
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
            html = part("retake", record, Comparison(source, record) if source and is_its_retake else None)
        else:
            html = part(tab.lower(), record)
        self.pane.children[0].value = html
