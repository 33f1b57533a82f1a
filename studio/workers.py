"""The queue: `submit` stores a message as a Procrastinate job, and `work` carries such jobs out.

A job only delivers a message. The run's lock and checkpoints make it safe to deliver one twice, so a job goes
back in the queue whenever its outcome is in doubt.
"""

import asyncio
import json
import logging
import re
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import psycopg

from studio.agency import Agency, Recipient
from studio.config import settings
from studio.config.team import IN_PYTHON
from studio.errors import ConfigError, DatabaseError, UsageError, if_slow
from studio.models.requests import model_for
from studio.runner.decisions import take_decision
from studio.runner.delivery import Delivery, check_worker, heartbeat
from studio.runner.request import Request
from studio.runner.versions import WorkersTeam, stamp_of
from studio.storage import jobs, labels, locate, runs, schema
from studio.storage.connection import Connection
from studio.storage.content import Content
from studio.storage.event_loop import await_on, block_on
from studio.storage.pool import open_connection
from studio.text import digest, print_stderr, slug

try:
    from procrastinate import App, BaseRetryStrategy, PsycopgConnector, RetryDecision
    from procrastinate.exceptions import ConnectorException
    from procrastinate.jobs import Job, Status
    from procrastinate.schema import SchemaManager
    from procrastinate.worker import Worker
except ModuleNotFoundError:
    raise UsageError(
        'The queue is not installed. In a clone of Supervisor Studio, run: pip install ".[workers]". '
        'Or, with the address of its repository: pip install "supervisor-studio[workers] @ git+URL".'
    ) from None

for logger in ("procrastinate", "psycopg.pool"):  # by default they would print tracebacks and messages' text
    logging.getLogger(logger).addHandler(logging.NullHandler())

MISSED_HEARTBEATS = 3  # a worker that has been silent for so many heartbeats is taken for dead


def queue_name(agency: Agency) -> str:
    """Return the team's queue: `STUDIO_QUEUE`, or a name made from the project's id and the agents' names."""
    name = settings.get("STUDIO_QUEUE") or default_queue_name(agency, agency.project.keep_id())
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,40}", name):  # it must fit in the name of a Postgres channel
        raise ConfigError("STUDIO_QUEUE is not a name. Use at most 40 letters, digits, '_', '.' and '-'.")
    return name


def default_queue_name(agency: Agency, *project: str) -> str:
    """Make a queue's name from the agents' names. Queues from before there were projects had no `project`."""
    names = digest("\n".join([*project, *sorted(agency.agents)]))
    return f"{slug(min(agency.entries))[:30]}-{names}"


@asynccontextmanager
async def queue_connection() -> AsyncIterator[Connection]:
    """Open a connection that no run shares, and create the queue's tables if they are missing."""
    conninfo = await asyncio.to_thread(locate.conninfo)
    try:
        connection = await open_connection(conninfo)
        async with connection.raw:
            with if_slow(schema.SLOW):
                await connection.query("SELECT pg_advisory_lock(hashtext('studio'), 1)")
                if not await jobs.has_queue(connection):
                    await connection.raw.execute(SchemaManager.get_schema())
                await connection.query("SELECT pg_advisory_unlock(hashtext('studio'), 1)")
                yield connection
    except (psycopg.Error, ConnectorException) as error:
        raise locate.unreachable(error.__cause__ or error, conninfo) from None


def submit(
    agency: Agency,
    message: Content | None = None,
    thread_id: str | None = None,
    recipient_agent: Recipient = None,
    **options: Any,
) -> str:
    """Queue a message for the team's workers, and return the run's thread id without waiting for them.

    With no `thread_id` this starts a run. It takes `context=`, `key=` and `budget=`, as `Agency.run` does.
    In place of a message it takes a decision or an answer, as `Agency.resume` does.
    """
    return block_on(enqueue(agency, Request(message, thread_id, recipient_agent, **options)))


async def asubmit(
    agency: Agency,
    message: Content | None = None,
    thread_id: str | None = None,
    recipient_agent: Recipient = None,
    **options: Any,
) -> str:
    """The async form of `submit`."""
    return await await_on(enqueue(agency, Request(message, thread_id, recipient_agent, **options)))


async def enqueue(agency: Agency, request: Request) -> str:
    """Check a request, then store its job and, for a new run, the run's row."""
    settings.refresh()
    queue = queue_name(agency)
    recipient = request.entry_in(agency) if request.recipient_agent else None
    if request.config or not (request.message or request.decides):
        raise UsageError("The message is empty, or comes with a config, which cannot be queued.")
    async with queue_connection() as connection:
        await request.look_up_key(agency, connection)
        row = await request.row_for(agency, connection)
        decision = None
        if request.decides:
            request.call = request.call_in(row)
            await take_decision(agency, row, request)  # only to refuse one that does not fit
            decision = {
                name: getattr(request, name) for name in ("approve", "reject", "answer", "call", "arguments")
            }
        else:
            await request.check_input(agency, request.entry_in(agency, row), row)
        stamp = stamp_of(agency)
        await jobs.first_seen(connection, queue, stamp["version"])
        async with connection.raw.transaction():  # a row and its job, or neither
            is_new = not row.turn and await runs.add(connection, row)
            if is_new and row.context is not None:
                await connection.insert(*labels.context_row(row.thread_id, row.context))
            # One submit at a time, so that a thread's jobs appear in the order of their ids.
            await connection.query("SELECT FROM studio_runs WHERE thread_id = %s FOR UPDATE", row.thread_id)
            await jobs.requeue(connection, row.thread_id)
            await jobs.restamp(connection, row.thread_id, stamp)
            if not settings.get("STUDIO_QUEUE"):  # the team may have changed, and its queue's name with it
                await jobs.move(connection, row.thread_id, queue)
            # A decision goes ahead of the messages that wait for it.
            job = App(connector=PsycopgConnector()).configure_task(
                jobs.TASK,
                queue=queue,
                lock=row.thread_id,
                priority=int(request.decides),
                connection=connection.raw,
            )
            # The payload is JSON inside a string, because jsonb refuses a NUL.
            budget = request.budget and request.budget.as_data()
            payload = json.dumps([request.message, recipient, request.context, decision, budget])
            await job.defer_async(
                thread_id=row.thread_id, message_id=request.message_id, payload=payload, team=stamp
            )
    return row.thread_id


class RetryLater(Exception):
    """Raised by a job that is to be tried again. Its argument is the delay in seconds."""


class AlwaysRetry(BaseRetryStrategy):
    """Puts every job that raised back in the queue, because only a `Delivery` may give one up."""

    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision:
        """Retry after the delay that the job asked for, or else within a second."""
        seconds: Any = exception.args[0] if isinstance(exception, RetryLater) else min(heartbeat(), 1)
        return RetryDecision(retry_in={"seconds": seconds})


def was_already_handled(error: BaseException) -> bool:
    """Whether the queue refused to end or retry a job because another worker had already done so."""
    return isinstance(error.__cause__, psycopg.errors.RaiseException)


def delivery_of(job: Job) -> Delivery:
    """Return what a Procrastinate job has to deliver."""
    arguments: Any = job.task_kwargs
    return Delivery(job.id or 0, job.attempts, **arguments)


async def check_other_queues(connection: Connection, agency: Agency, queue: str) -> None:
    """Look for this team's jobs on other queues.

    Jobs from before there were projects are moved to this queue. Jobs that were sent before the team's agents
    changed are only reported, since today's team may be unable to finish them.
    """
    left: dict[str, list[str]] = {}
    for row in map(runs.read_row, await runs.select(connection, "WHERE queue <> %s", queue)):
        if not row.belongs_to([agency.project]):
            continue
        if row.queue == default_queue_name(agency) and not settings.get("STUDIO_QUEUE"):
            await jobs.move(connection, row.thread_id, queue)
        elif row.team == agency.source != IN_PYTHON or set(row.agents) & set(agency.agents):
            left.setdefault(str(row.queue), []).append(row.thread_id)
    for other, ids in left.items():
        print_stderr(
            f"Left on the queue {other}, perhaps from before this team's agents changed: {', '.join(ids)}. "
            f"To finish them, start a worker with STUDIO_QUEUE={other}."
        )


async def requeue_stalled_jobs(app: App, queue: str, worker_id: int) -> None:
    """Put the jobs of dead workers back in the queue, and give up a job that keeps killing its worker."""
    silence = MISSED_HEARTBEATS * heartbeat()
    for job in await app.job_manager.get_stalled_jobs(queue=queue, seconds_since_heartbeat=silence):
        claim = {"worker": worker_id, "job": job.id, "silent": job.worker_id}
        if await app.connector.execute_query_all_async(jobs.CLAIM, **claim):
            seconds = await delivery_of(job).after_failure(None)
            try:
                if seconds is None:
                    await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
                else:
                    await app.job_manager.retry_job(job, datetime.now(UTC) + timedelta(seconds=seconds))
            except ConnectorException as error:
                if not was_already_handled(error):
                    raise


async def run_worker(workers_team: WorkersTeam, conninfo: str, concurrency: int) -> None:
    """Run a Procrastinate worker on the team's queue until it is cancelled or the database fails."""
    app = App(connector=PsycopgConnector(conninfo=conninfo, min_size=1, max_size=2, timeout=5))
    queue = workers_team.queue
    errors: list[BaseException] = []

    def note_error(task: asyncio.Task[Any]) -> None:
        # A job whose end was not recorded would stay claimed for ever, so the worker must restart.
        error = None if task.cancelled() else task.exception()
        if error and not was_already_handled(error):
            errors.append(error)

    @app.task(name=jobs.TASK, retry=AlwaysRetry(), pass_context=True)
    async def job(context: Any, **_: str) -> None:
        task = asyncio.current_task()
        if task:
            task.add_done_callback(note_error)
        seconds = await workers_team.deliver(delivery_of(context.job))
        if seconds is not None:
            raise RetryLater(seconds)

    worker = Worker(
        app,
        [queue],
        concurrency=concurrency,
        delete_jobs="successful",
        fetch_job_polling_interval=min(heartbeat(), 1),
        shutdown_graceful_timeout=0,
        install_signal_handlers=False,
        # Procrastinate's own heartbeat can die unnoticed, so the loop below sends ours.
        update_heartbeat_interval=3600,
        # Past this time it removes silent workers of every queue, even those with a slower heartbeat.
        stalled_worker_timeout=3600,
    )
    async with app.open_async():
        working = asyncio.create_task(worker.run())
        try:
            while True:
                await asyncio.wait([working], timeout=heartbeat())
                if working.done():
                    return working.result()
                if errors:
                    raise errors[0]
                with if_slow("The database does not answer. This worker is waiting for it.", 10):
                    worker_id = worker.worker_id
                    if worker_id:
                        await app.job_manager.update_heartbeat(worker_id)
                        await requeue_stalled_jobs(app, queue, worker_id)
                    await app.connector.execute_query_async(jobs.WAKE, queue=queue)
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)


async def serve(agency: Agency, concurrency: int) -> None:
    """Check the team, then keep a worker running. When the database fails, wait and connect again."""
    settings.refresh()
    queue, beat = queue_name(agency), heartbeat()
    for role in agency.roles.values():
        model_for(role, settings.Limits.read().timeout)  # a worker whose models cannot be set up takes no job
    check_worker(agency)
    workers_team = WorkersTeam(agency, queue)
    started = False  # until the first connection, a failure is more likely a wrong setting than an outage
    pause = beat
    while True:
        try:
            async with queue_connection() as connection:
                started, pause = True, beat
                await jobs.first_seen(connection, queue, workers_team.stamp["version"])
                await check_other_queues(connection, agency, queue)
            print_stderr(f"Working on the queue {queue}, up to {concurrency} runs at once.")
            await run_worker(workers_team, schema.with_keepalives(connection.conninfo), concurrency)
        except (DatabaseError, ConnectorException, psycopg.Error) as error:
            if not started:
                raise
            cause = error if isinstance(error, DatabaseError) else "The database failed."
            print_stderr(f"{cause} No job is lost; trying again.")
        await asyncio.sleep(pause)
        pause = min(2 * pause, 6 * beat)


class Terminated(BaseException):
    """The process was sent SIGTERM."""


def work(agency: Agency, concurrency: int = 8) -> None:
    """Work through the team's queue, on up to `concurrency` runs at once, until Ctrl-C or SIGTERM.

    The runs that are then in progress go back in the queue.
    """
    if not isinstance(concurrency, int) or concurrency < 1:
        raise UsageError(f"concurrency is {concurrency!r}. Give a whole number of at least 1.")

    def terminate(*_: Any) -> None:
        raise Terminated

    with ExitStack() as restore, suppress(Terminated):
        if threading.current_thread() is threading.main_thread():
            previous_handler = signal.signal(signal.SIGTERM, terminate)
            restore.callback(signal.signal, signal.SIGTERM, previous_handler)
        block_on(serve(agency, concurrency))
