"""One turn, from taking the run's lock to storing how the turn ended."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langgraph.store.base import BaseStore

from studio import events
from studio.config import settings
from studio.config.team import Team
from studio.core.graph import GRAPH
from studio.core.messages import Messages, delivered, find_last, note_of, text_in, unmet_in
from studio.core.tasks import Halt, Task
from studio.core.threads import run_task
from studio.errors import RunFailed, StudioError, UsageError, notify
from studio.features import FEATURES
from studio.features.budgets import OverBudget, budget_of, set_budget, why_no_more
from studio.features.checks import parse_answer
from studio.features.messaging import pair_thread
from studio.features.retakes.recording import users_messages
from studio.features.shared.turn import StoredTurn
from studio.features.tracing import trace_only
from studio.models.requests import Model, model_for
from studio.runner import retakes
from studio.runner.decisions import take_decision
from studio.runner.request import Request
from studio.storage import jobs, runs
from studio.storage.locks import run_lock
from studio.storage.memory import ProjectStore
from studio.storage.pool import connected
from studio.storage.reports import without_attached
from studio.storage.runs import RunRow
from studio.storage.saver import Saver


class NotYet(StudioError):
    """A queued message met a run that waits for a decision, and has to wait too."""


class Refused(UsageError):
    """A queued message met a `check_input` that refuses it, so it is dropped."""


@dataclass
class Outcome:
    """How a turn ended, unless it failed: with an answer, or with calls that wait."""

    row: RunRow  # the run's row, as it was stored at the end
    text: str = ""  # the answer
    final_output: Any = None  # the answer as its agent's `output_type`, or else the text
    waiting: list[events.Paused] = field(default_factory=list)  # the calls that need a decision
    unmet: list[events.Unmet] = field(default_factory=list)  # what the answer lacks
    at: float = field(default_factory=time.time)  # when the turn ended


async def run_turn(team: Team, request: Request, emit: Callable[[events.Event], None]) -> Outcome:
    """Carry out a request, as the only writer of its run. Settings are read here, and hold for the turn."""
    limits, models = await read_settings(team)
    saver: Saver | None = None
    source = request.retake and await request.retake.load(team)
    if source:
        request.message, request.recipient_agent = retakes.message_of(users_messages(source), 0, team)
    try:
        async with connected() as connection:
            await request.look_up_key(team, connection)
            row = await request.row_for(team, connection)
            if request.decides and request.call is None:
                # Settled before waiting for the lock, so that it is the call which the person saw.
                request.call = request.call_in(row)
            waiting = events.Waiting(row.entry, row.thread_id, request.message_id)
            async with run_lock(connection, row.thread_id, lambda: emit(waiting)) as threads:
                if request.thread_id is not None:
                    row = await request.row_for(team, connection)  # another writer may have been first
                if row.given_up and request.message is None and not row.waiting:
                    *given_up, budget = await jobs.given_up_message(connection, row.thread_id)
                    request.budget = request.budget or budget
                    request.message_id, request.message, request.recipient_agent, request.context = given_up
                    request.queued = True
                row.team, saver, recording = team.source, Saver(connection, row), None
                if request.retake and source:
                    recording = request.retake.begin(source, saver, request.context)
                elif row.retake and request.message is None:
                    recording = await retakes.resumed_recording(saver)
                new_turn = partial(
                    StoredTurn,
                    id=row.turn,
                    roles=team.roles,
                    models=models,
                    graph=GRAPH.copy({"checkpointer": saver}),
                    emit=emit,
                    row=row,
                    saver=saver,
                    limits=limits,
                    streaming=request.tokens,
                    store=store_of(team),
                    max_concurrency=request.max_concurrency,
                    left_running=threads,
                    recording=recording,
                    is_job=request.queued,
                    shared_budget=request.shared_budget,
                )
                with closing(saver), trace_only(request.config):
                    return await play_turns(team, new_turn, request)
    except StudioError as error:
        if error.exit_code == 1:
            add_advice(error, request, saver)
        raise


async def read_settings(team: Team) -> tuple[settings.Limits, dict[str, Model]]:
    """Read the settings, on a thread as that waits for the disk. Returns the limits and the models."""
    await asyncio.to_thread(settings.refresh)
    limits = settings.Limits.read()
    return limits, {name: model_for(role, limits.timeout) for name, role in team.roles.items()}


def store_of(team: Team) -> BaseStore:
    """Return the store that the user gave the team, or else its project's in Postgres."""
    return ProjectStore(team.project) if team.given_store is None else team.given_store


async def play_turns(team: Team, new_turn: Callable[[], StoredTurn], request: Request) -> Outcome:
    """Answer the request's message. In a retake, the source's later messages follow, a turn for each."""
    while True:
        turn = new_turn()
        row, task = turn.row, await begin_turn(team, turn, request)
        history: Messages = []
        if task:
            with suppress(Halt):
                history = await run_task(task)
        following = turn.recording and retakes.next_message(turn.recording, row, history, team)
        if not following:
            break
        request = Request(following[0], row.thread_id, following[1], budget=budget_of(row))
    if row.given_up:
        await jobs.requeue(turn.saver.connection, row.thread_id, delivered=request.message_id)
    return await end_turn(turn, history) if task else Outcome(row)


def add_advice(error: StudioError, request: Request, saver: Saver | None) -> None:
    """Say what to do next, which depends on what was stored. An error with a `thread_id` can be resumed."""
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


async def begin_turn(team: Team, turn: StoredTurn, request: Request) -> Task | None:
    """Mark the run as running, and return the entry's task. Returns None for a job that is already done."""
    row, saver = turn.row, turn.saver
    is_new = request.message is not None and request.message_id != row.turn
    entry = request.entry_in(team, row) if is_new else row.entry
    thread_id = row.entries.get(entry) or pair_thread(row.thread_id, None, entry)
    text, blocks = request.text, request.message if isinstance(request.message, list) else None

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
        text = text_in(without_attached(history[find_last(history, "task")]))
    elif request.queued and await was_delivered(request.message_id, saver):
        return None
    elif request.queued and row.waiting:
        raise NotYet(f"Run {row.thread_id} waits for a decision.")
    else:
        if turn.recording and request.context is None:
            request.context = retakes.context_of(turn.recording, row)
        await check_message(team, turn, request, entry)
        take_message(turn, request, entry, thread_id)
    if request.decides:
        await take_decision(team, row, request)
    if request.budget and (is_new or not request.queued or request.decides):  # a job may come twice
        await set_budget(turn, request.budget, is_new=is_new)

    row.state, row.error = "running", None
    if is_new:
        saver.add_run_row()  # a new message and its row are stored together, or not at all
    else:
        await saver.store_run_row()
    turn.id, turn.user_answers = row.turn, row.answers
    turn.features = [feature(turn) for feature in FEATURES]

    has_pairs = any(agent.talks_to or agent.hands_off_to for agent in team.agents.values())
    label = f"user->{entry}" if has_pairs or thread_id != row.thread_id else entry
    return Task(turn, team.roles[entry], row.task or row.turn, text, thread_id, label, blocks=blocks)


def take_message(turn: StoredTurn, request: Request, entry: str, thread_id: str) -> None:
    """Set the run's row for a new message. Whatever the last turn left waiting is dropped."""
    row = turn.row
    row.entries[entry], row.entry, row.turn, row.task = thread_id, entry, request.message_id, None
    row.waiting, row.answers, row.budget, row.spent = [], {}, None, []
    turn.saver.add_agent(entry)
    if request.context is not None:
        row.context = request.context
        turn.saver.add_context()
    if not turn.recording:  # the user may have moved on from a retake that had not ended
        row.retake = {}


async def check_message(team: Team, turn: StoredTurn, request: Request, entry: str) -> None:
    """Run the entry's `check_input`. `submit` has too, but the user may have been handed over since."""
    try:
        await request.check_input(team, entry, turn.row)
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
    """Say whether a message of the user's is already in one of the run's threads."""
    histories = [await saver.load_history(thread_id) for thread_id in saver.row.entries.values()]
    return any(message.id == message_id for history in histories for message in history)


async def end_turn(turn: StoredTurn, history: Messages) -> Outcome:
    """Store how the turn ended. `history` is the entry's, and is empty if the turn halted."""
    row, agent = turn.row, turn.roles[turn.row.entry].agent
    if history and (fault := note_of(history[-1]).get("fault")):
        advice = "Resume the run for another try, or reword the message."
        if agent.graph or not agent.max_revisions:
            advice = "Send a new message."
        turn.failure = RunFailed(f"{agent.name} gave no usable answer. {advice} The fault: {fault}")
    if isinstance(turn.failure, OverBudget):  # it is said again, now that the calls in flight are counted
        turn.failure = RunFailed(why_no_more(turn) or str(turn.failure))
    unmet = [events.Unmet(**each) for each in unmet_in(history[-1])] if history else []
    if turn.failure or not history:
        row.state = "failed" if turn.failure else "paused"
    else:
        row.state = "incomplete" if unmet else "done"
    row.waiting, row.answers = [vars(each) for each in turn.waiting], {}
    row.turns_ended += 1
    row.error = str(turn.failure) if turn.failure else None
    if row.state in runs.ANSWERED:
        row.spent = []
    if is_over := row.source and row.state in runs.ANSWERED:
        row.retake = {}
    await turn.saver.store_run_row()
    if is_over:
        await runs.forget_source(turn.saver.connection, row.thread_id)
    if turn.failure:
        raise turn.failure
    if not history:
        return Outcome(row, waiting=turn.waiting)
    text = delivered(history[-1])
    try:
        return Outcome(row, text, parse_answer(agent, text), unmet=unmet)
    except ValueError:
        notify(f"This answer is older than {agent.name}'s output_type and does not fit it, so it is text.")
        return Outcome(row, text, text, unmet=unmet)
