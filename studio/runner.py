"""One `run` or `resume`, from taking the run's lock to storing how it ended."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from studio import answers, events, references, settings
from studio.delegation import pair_thread
from studio.errors import ConfigError, RunFailed, StudioError, UsageError, did_you_mean
from studio.graph import GRAPH, converse, stored
from studio.history import last, note
from studio.models.requests import model_for
from studio.reading import MAX_BYTES
from studio.roles import Role
from studio.run import Run
from studio.storage import runs
from studio.storage.connections import Line, connected, sole_writer
from studio.storage.saver import Saver
from studio.text import first_words, match, storable
from studio.turn import Halt, Task, Turn


class NotYet(StudioError):
    """A queued message met a run that waits for a decision, and has to wait too."""


@dataclass
class Request:
    """What the user asks for: a new message or, without one, that the run go on."""

    message: str | None
    thread_id: str | None = None
    recipient: object = None
    approve: bool = False
    reject: str | None = None
    call: str | None = None
    tokens: bool = False
    message_id: str = field(default_factory=runs.new_id)
    queued: bool = False  # it may be delivered twice, and must not overrule a waiting call

    def __post_init__(self) -> None:
        if self.approve and self.reject is not None:
            raise UsageError("Approve the call or reject it, not both.")
        if self.call and not self.decides:
            raise UsageError("Say what to do with the call: approve it, or reject it with a reason.")
        if self.message is None:
            if self.thread_id is None:
                raise UsageError("Give a message to send, or the thread id of a run to resume.")
            return
        if not isinstance(self.message, str) or not self.message.strip():
            raise UsageError("The message is empty, or is not text. Say what the team should do.")
        if self.decides:
            raise UsageError("A decision cannot come with a new message. Resume the run to decide.")
        self.message = storable(self.message)
        if len(self.message.encode()) > MAX_BYTES:
            raise UsageError(
                "The message is over the limit of 1 MB. Shorten it, or give an agent a tool to read it."
            )

    @property
    def decides(self) -> bool:
        return self.approve or self.reject is not None


def entry_for(roles: Mapping[str, Role], recipient: object, default: str | None = None) -> str:
    entries = [name for name, role in roles.items() if role.agent.entry]
    name = str(getattr(recipient, "name", recipient) or default or entries[0])
    if found := match(name, entries):
        return found
    raise UsageError(
        f"{name!r} is not an entry, so the user cannot address it. {did_you_mean(name, entries)}"
    )


def new_row(roles: Mapping[str, Role], source: str, request: Request) -> runs.RunRow:
    root, entry = runs.new_id(), entry_for(roles, request.recipient)
    return runs.RunRow(
        root, "queued", first_words(request.message or ""), source, {entry: root}, entry, agents=[entry]
    )


async def existing_row(line: Line, roles: Mapping[str, Role], thread_id: str) -> runs.RunRow:
    row = await runs.find(line, thread_id)
    if missing := [name for name in row.agents if name not in roles]:
        raise ConfigError(
            f"Run {row.thread_id} needs {', '.join(missing)}, which this team lacks. "
            f"Its team was {row.team}; continue it with that one (--config)."
        )
    return row


def call_to_decide(row: runs.RunRow, call: str | None) -> str:
    ids = [waiting["call_id"] for waiting in row.waiting]
    if call in ids or (call is None and len(ids) == 1):
        return call or ids[0]
    if not ids:
        raise UsageError(f"No call is waiting in run {row.thread_id}. Resume it without a decision.")
    listing = ", ".join(f"{each['call_id']} ({each['agent']}: {each['tool']})" for each in row.waiting)
    raise UsageError(f"Say which of the waiting calls you mean (--call): {listing}.")


async def play(
    roles: Mapping[str, Role],
    source: str,
    request: Request,
    emit: Callable[[events.Event], None] = lambda _: None,
) -> Run:
    """Carry out a request as the run's only writer."""
    settings.refresh()
    limits = settings.Limits.read()
    models = {name: model_for(role, limits.timeout) for name, role in roles.items()}
    began: str | None = None
    try:
        async with connected() as line:
            if request.thread_id is None:
                row = new_row(roles, source, request)
            else:
                row = await existing_row(line, roles, request.thread_id)
            if request.decides and request.call is None:
                # Settled before waiting for the lock, so that it is the call which the person saw.
                request.call = call_to_decide(row, None)
            waiting = events.Waiting(row.entry, row.thread_id, request.message_id)
            async with sole_writer(line, row.thread_id, lambda: emit(waiting)):
                saver = Saver(line)
                if request.thread_id is None:
                    saver.new.add(row.thread_id)
                else:
                    row = await existing_row(line, roles, row.thread_id)  # another writer may have been first
                began, row.team = row.thread_id, source
                graph = GRAPH.copy({"checkpointer": saver})
                run = await work(
                    Turn(roles, models, row, saver, graph, limits, emit, request.tokens), request
                )
    except StudioError as error:
        error.thread_id = began if error.exit_code == 1 else None
        raise
    emit(events.Finished(row.entry, row.thread_id, row.turn, run))
    return run


async def work(turn: Turn, request: Request) -> Run:
    row, roles, saver = turn.row, turn.roles, turn.saver
    is_new = request.message is not None and request.message_id != row.turn
    entry = entry_for(roles, request.recipient, next(iter(row.entries))) if is_new else row.entry
    thread_id = row.entries.get(entry) or pair_thread(row.thread_id, None, entry)
    in_pairs = any(role.agent.talks_to for role in roles.values()) or thread_id != row.thread_id
    task_id, label = request.message_id if is_new else row.turn, f"user->{entry}" if in_pairs else entry
    task = Task(turn, roles[entry], task_id, request.message or "", thread_id, label)

    if not is_new:
        if not row.turn:
            raise UsageError(f"Run {row.thread_id} is queued and has not begun. Start `studio worker`.")
        history = await stored(task, thread_id)
        task.text = str(history[last(history, "task")].content)
    elif request.queued and any(message.id == task.id for message in await stored(task, thread_id)):
        return Run(row.thread_id, row.state)  # delivered before, and the run has moved on since
    elif request.queued and row.waiting:
        raise NotYet(f"Run {row.thread_id} waits for a decision.")
    else:
        row.entries[entry], row.entry, row.turn, row.waiting = thread_id, entry, task.id, []
        turn.enlist(entry)
    if request.decides:
        call = call_to_decide(row, request.call)
        row.decisions[call] = None if request.approve else storable(request.reject) or "none given."
        row.waiting = [each for each in row.waiting if each["call_id"] != call]

    row.state, row.error = "running", None
    saver.extra.append(row.stored())  # a new message and its row are stored together
    if not is_new:
        await saver.store()
    try:
        history = await converse(task)
    except Halt:
        history = []
    if history and (fault := note(history[-1]).get("fault")):
        turn.failure = RunFailed(
            f"{entry} gave no usable answer, so resume it or reword the message: {fault}"
        )

    row.state = "failed" if turn.failure else "done" if history else "paused"
    row.waiting = [vars(each) for each in turn.waiting]
    row.error = str(turn.failure) if turn.failure else None
    await saver.store([row.stored()])
    if turn.failure:
        raise turn.failure
    if not history:
        return Run(row.thread_id, row.state, waiting=turn.waiting)
    text, output_type = references.delivered(history), roles[entry].agent.output_type
    return Run(row.thread_id, row.state, text, answers.parse(output_type, text) if output_type else text)
