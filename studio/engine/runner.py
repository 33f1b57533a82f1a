"""One turn, from taking the run's lock to storing how the turn ended."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from studio import events
from studio.config import settings
from studio.config.team import Team
from studio.core.messages import Messages, find_last, note_of, unmet_in
from studio.engine import handoffs, retakes
from studio.engine.answers import parse_answer
from studio.engine.context import Halt, Task, Turn
from studio.engine.decisions import take_decision
from studio.engine.graph import GRAPH
from studio.engine.planning import pair_thread
from studio.engine.request import Request
from studio.engine.tape import users_messages
from studio.engine.threads import run_on_thread
from studio.engine.tracing import has_listeners, trace_only
from studio.errors import RunFailed, StudioError, UsageError, notify
from studio.models.requests import model_for
from studio.storage import jobs, runs
from studio.storage.locks import sole_writer
from studio.storage.pool import connected
from studio.storage.reports import delivered, text_in, without_attached
from studio.storage.runs import RunRow
from studio.storage.saver import Saver


class NotYet(StudioError):
    """A queued message met a run that waits for a decision, and has to wait too."""


class Refused(UsageError):
    """A queued message met a `check_input` that refuses it, so it is dropped."""


@dataclass
class Outcome:
    """How a turn ended, unless it failed: with an answer, or with calls that wait."""

    row: RunRow
    text: str = ""
    final_output: Any = None
    waiting: list[events.Paused] = field(default_factory=list)
    unmet: list[events.Unmet] = field(default_factory=list)
    at: float = field(default_factory=time.time)


async def run_turn(team: Team, request: Request, emit: Callable[[events.Event], None]) -> Outcome:
    """Carry out a request, as the only writer of its run. Settings are read here, and hold for the turn."""
    settings.refresh()
    limits = settings.Limits.read()
    models = {name: model_for(role, limits.timeout) for name, role in team.roles.items()}
    saver: Saver | None = None
    if source := request.retake and await request.retake.load(team):
        request.message, request.recipient_agent = retakes.message_of(users_messages(source), 0, team)
    try:
        async with connected() as connection:
            await request.look_up_key(team, connection)
            row = await request.row_for(team, connection)
            if request.decides and request.call is None:
                # Settled before waiting for the lock, so that it is the call which the person saw.
                request.call = request.call_in(row)
            waiting = events.Waiting(row.entry, row.thread_id, request.message_id)
            async with sole_writer(connection, row.thread_id, lambda: emit(waiting)) as threads:
                if request.thread_id is not None:
                    row = await request.row_for(team, connection)  # another writer may have been first
                if row.given_up and request.message is None and not row.waiting:
                    given_up = await jobs.given_up_message(connection, row.thread_id)
                    request.message_id, request.message, request.recipient_agent, request.context = given_up
                    request.queued = True
                row.team, saver = team.source, Saver(connection, row)
                if request.thread_id is None:
                    saver.expect_new_thread(row.thread_id)
                graph = GRAPH.copy({"checkpointer": saver})
                turn = Turn(
                    team.roles, models, row, saver, graph, limits, emit, request.tokens, team.store, threads
                )
                if request.retake and source:
                    turn.tape = request.retake.begin(source, saver, request.context)
                elif row.retake and request.message is None:
                    turn.tape = await retakes.resumed_tape(saver)
                with closing(saver), trace_only(request.config):
                    turn.traced, turn.is_job = has_listeners(), request.queued
                    return await play_turn(team, turn, request)
    except StudioError as error:
        if error.exit_code == 1:
            add_advice(error, request, saver)
        raise


async def play_turn(team: Team, turn: Turn, request: Request) -> Outcome:
    """One message, unless it is a retake's. Then the source's later messages follow."""
    while True:
        history: Messages = []
        if task := await begin_turn(team, turn, request):
            with suppress(Halt):
                while handed := await handoffs.next_task(task, answered := await run_on_thread(task)):
                    task = handed
                history = answered
        if not (following := turn.tape and retakes.next_message(turn.tape, turn.row, history, team)):
            break
        request = Request(following[0], turn.row.thread_id, following[1])
        turn = replace(turn, model_calls=0, failure=None, waiting=[], busy={})
    if turn.row.given_up:
        await jobs.requeue(turn.saver.connection, turn.row.thread_id, delivered=request.message_id)
    return await end_turn(task, history) if task else Outcome(turn.row)


def add_advice(error: StudioError, request: Request, saver: Saver | None) -> None:
    """What to do next depends on what reached the database. `thread_id` says that `resume` is the way on."""
    if saver and (saver.has_stored or not (request.message or request.decides)):
        error.thread_id = saver.row.thread_id
    elif not request.queued and (request.message or request.decides):
        what = "message" if request.message else "decision"
        advice = f"Your {what} was not stored, so send it again."
        if saver and saver.has_stored is None:
            advice = (
                f"Your {what} may not have been stored. If `studio visualize {saver.row.thread_id}` has it "
                "in the transcript, resume that run. If not, send it again."
            )
        error.args = (f"{error} {advice}",)


async def begin_turn(team: Team, turn: Turn, request: Request) -> Task | None:
    """Mark the run as running, and return the entry's task. None if the queue has delivered it before."""
    row, saver = turn.row, turn.saver
    is_new = request.message is not None and request.message_id != row.turn
    entry = request.entry_in(team, row) if is_new else row.entry
    thread_id = row.entries.get(entry) or pair_thread(row.thread_id, None, entry)
    text, blocks = request.text, request.message if isinstance(request.message, list) else None
    received = []

    if request.queued and request.message_id in (row.turn, row.decided) and row.state in runs.SETTLED:
        return None
    if request.queued and request.decides:
        is_wanted = request.call in [each["call_id"] for each in row.waiting]
        if row.decided == request.message_id:  # it was taken in before, and the run has only to go on
            request = Request(None, row.thread_id)
        elif not is_wanted:
            return None
        else:
            row.decided = request.message_id
    if not is_new:
        if not row.turn:
            raise UsageError(f"Run {row.thread_id} is queued and has not begun. Start `studio worker`.")
        history = await saver.load_history(thread_id)
        given = history[find_last(history, "task")]
        text, received = text_in(without_attached(given)), handoffs.received_with(given)
    elif request.queued and await was_delivered(request.message_id, saver):
        return None
    elif request.queued and row.waiting:
        raise NotYet(f"Run {row.thread_id} waits for a decision.")
    else:
        await check_message(team, turn, request, entry)
        if turn.tape and request.context is None:
            request.context = retakes.context_of(turn.tape, row)
        row.task = None
        row.entries[entry], row.entry, row.turn, row.waiting = thread_id, entry, request.message_id, []
        row.answers, row.context = {}, row.context if request.context is None else request.context
        saver.add_agent(entry)
        if request.context is not None:
            saver.add_context()
        if row.retake and not turn.tape:  # the user has moved on from a retake that had not ended
            row.retake = {}
    if request.decides:
        await take_decision(team, row, request)
    turn.answers = row.answers

    row.state, row.error = "running", None
    if is_new:
        saver.add_run_row()  # a new message and its row are stored together, or not at all
    else:
        await saver.store_run_row()
    in_pairs = (
        any(agent.talks_to or agent.hands_off_to for agent in team.agents.values())
        or thread_id != row.thread_id
    )
    label = f"user->{entry}" if in_pairs else entry
    return Task(
        turn,
        team.roles[entry],
        row.task or row.turn,
        text,
        thread_id,
        label,
        received=received,
        blocks=blocks,
    )


async def check_message(team: Team, turn: Turn, request: Request, entry: str) -> None:
    """`submit` has checked a queued message too, but the user may have been handed over since."""
    try:
        await request.check_input(team, entry)
    except UsageError as refusal:
        if not request.queued:
            raise
        row = turn.row
        row.state, row.error = "failed", f"{entry} refused a queued message, so send another. {refusal}"
        row.turns_ended += 1
        await turn.saver.store_run_row()
        if row.given_up:
            await jobs.requeue(turn.saver.connection, row.thread_id, delivered=request.message_id)
        raise Refused(row.error) from None


async def was_delivered(message_id: str, saver: Saver) -> bool:
    histories = [await saver.load_history(thread_id) for thread_id in saver.row.entries.values()]
    return any(message.id == message_id for history in histories for message in history)


async def end_turn(task: Task, history: Messages) -> Outcome:
    """Store how the turn ended. `history` is the entry's, and is empty if the turn halted."""
    turn, row, agent = task.turn, task.turn.row, task.role.agent
    if history and (fault := note_of(history[-1]).get("fault")):
        advice = (
            "Send a new message." if agent.graph else "Resume the run for another try, or reword the message."
        )
        turn.failure = RunFailed(f"{agent.name} gave no usable answer. {advice} The fault: {fault}")
    unmet = [events.Unmet(**each) for each in unmet_in(history[-1])] if history else []
    if turn.failure or not history:
        row.state = "failed" if turn.failure else "paused"
    else:
        row.state = "incomplete" if unmet else "done"
    row.waiting, row.answers = [vars(each) for each in turn.waiting], {}
    row.turns_ended += 1
    row.error = str(turn.failure) if turn.failure else None
    if is_over := row.source and row.state in runs.ANSWERED:
        row.retake = {}
    await turn.saver.store_run_row()
    if is_over:
        await runs.forget_source(turn.saver.connection, row.thread_id)
    if turn.failure:
        raise turn.failure
    if not history:
        return Outcome(row, waiting=turn.waiting)
    text = delivered(history)
    try:
        return Outcome(row, text, parse_answer(agent, text), unmet=unmet)
    except ValueError:
        notify(f"This answer is older than {agent.name}'s output_type and does not fit it, so it is text.")
        return Outcome(row, text, text, unmet=unmet)
