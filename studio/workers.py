"""The queue: `submit` stores a message as a Procrastinate job, and `work` carries such jobs out.

A job only delivers a message. The run's lock and checkpoints make it safe to deliver one twice, so
whenever there is doubt about a job, it goes back in the queue.
"""

import asyncio
import json
import logging
import re
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any

import psycopg

from studio import events
from studio.agency import Agency, Who
from studio.config import settings
from studio.engine.request import Request
from studio.engine.runner import NotYet, run_turn
from studio.errors import ConfigError, DatabaseError, UnknownThread, UsageError, explain
from studio.models.requests import model_for
from studio.storage import locate, runs, schema
from studio.storage.connections import Line
from studio.storage.content import Content
from studio.storage.event_loop import block_on
from studio.text import digest, print_aside, slug

try:
    from procrastinate import App, BaseRetryStrategy, PsycopgConnector, RetryDecision
    from procrastinate.exceptions import ConnectorException
    from procrastinate.schema import SchemaManager
    from procrastinate.worker import Worker
except ModuleNotFoundError:
    raise UsageError(
        'The queue is not installed. In a clone of Supervisor Studio, run: pip install ".[workers]". '
        'Or, with the address of its repository: pip install "supervisor-studio[workers] @ git+URL".'
    ) from None

for logger in ("procrastinate", "psycopg.pool"):  # by default they would print tracebacks and messages' text
    logging.getLogger(logger).addHandler(logging.NullHandler())

MISSED_BEATS = 3  # a worker that has been silent for so many heartbeats is taken for dead
# A message behind a paused run is put off for a day, and brought forward once the run has moved on.
WAKE = """
UPDATE procrastinate_jobs SET scheduled_at = NULL FROM studio_runs
WHERE queue_name = %(queue)s AND status = 'todo' AND scheduled_at > now() + interval '1 hour'
  AND thread_id = lock AND state <> 'paused'"""


def queue_name(agency: Agency) -> str:
    """`STUDIO_QUEUE`, or else a name made from the agents' names, which is the same on every machine."""
    names = digest("\n".join(sorted(agency.agents)))
    name = settings.get("STUDIO_QUEUE") or f"{slug(min(agency.entries))[:30]}-{names}"
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,40}", name):  # it must fit in the name of a Postgres channel
        raise ConfigError("STUDIO_QUEUE is not a name. Use at most 40 letters, digits, '_', '.' and '-'.")
    return name


@asynccontextmanager
async def own_line() -> AsyncIterator[Line]:
    """A connection that no run shares, to a database that has the queue's tables."""
    conninfo = await asyncio.to_thread(lambda: schema.prepare(locate.conninfo()))
    try:
        async with await psycopg.AsyncConnection.connect(conninfo, **schema.OPTIONS) as connection:
            line = Line(connection, conninfo)
            await line.ask("SELECT pg_advisory_lock(hashtext('studio'), 1)")
            if not await runs.has_queue(line):
                await connection.execute(SchemaManager.get_schema())
            await line.ask("SELECT pg_advisory_unlock(hashtext('studio'), 1)")
            yield line
    except (psycopg.Error, ConnectorException) as error:
        raise locate.unreachable(error.__cause__ or error, conninfo) from None


def submit(
    agency: Agency,
    message: Content,
    thread_id: str | None = None,
    recipient_agent: Who = None,
    *,
    context: Any = None,
) -> str:
    """Queue a message for the team's workers, on a new thread or the one given. Returns the thread's id."""
    settings.refresh()
    request, queue = Request(message or "", thread_id, recipient_agent, context), queue_name(agency)
    recipient = request.entry_in(agency) if recipient_agent else None

    async def store() -> str:
        async with own_line() as line, line.connection.transaction():  # a row and its job, or neither
            row = await request.row_for(agency, line)
            if thread_id is None:
                await line.write([row.as_table_row()])
            else:
                # One submit at a time, so that a thread's jobs appear in the order of their ids.
                await line.ask("SELECT FROM studio_runs WHERE thread_id = %s FOR UPDATE", thread_id)
            job = App(connector=PsycopgConnector()).configure_task(
                runs.TASK, queue=queue, lock=row.thread_id, connection=line.connection
            )
            payload = json.dumps(
                [request.message, recipient, request.context]
            )  # as text: jsonb refuses a NUL
            await job.defer_async(thread_id=row.thread_id, message_id=request.message_id, payload=payload)
        return row.thread_id

    return block_on(store())


async def deliver(agency: Agency, thread_id: str, message_id: str, payload: str) -> None:
    """Carry out one job. Returning ends the job, and raising keeps it."""
    began = False

    def watch(event: events.Event) -> None:
        nonlocal began
        if isinstance(event, events.Started) and not began:
            began = True
            print_aside(f"{thread_id}  running")

    message, *options = json.loads(payload)  # a job from before format 3 has no context
    request = Request(message, thread_id, *options)
    request.message_id, request.queued = message_id, True
    try:
        print_aside(f"{thread_id}  {(await run_turn(agency, request, watch)).row.state}")
    except UnknownThread:
        print_aside(f"{thread_id}  was deleted")
    except Exception as error:
        if not began or isinstance(error, DatabaseError):
            print_aside(f"{thread_id}  stays queued: {explain(error)}")
            raise
        print_aside(f"{thread_id}  failed: {explain(error)}")  # the message is stored, so `resume` can go on


class KeepTheJob(BaseRetryStrategy):
    """When to try again. A job that raised is never given up."""

    def get_retry_decision(self, *, exception: BaseException, job: Any) -> RetryDecision:
        if isinstance(exception, NotYet):
            return RetryDecision(retry_in={"days": 1})
        passing = isinstance(exception, asyncio.CancelledError | DatabaseError)
        return RetryDecision(retry_in={"seconds": 1 if passing else 30})


async def shift(agency: Agency, queue: str, conninfo: str, concurrency: int, heartbeat: float) -> None:
    """Work until cancelled, or until the database fails."""
    app = App(connector=PsycopgConnector(conninfo=conninfo, min_size=1, max_size=2, timeout=5))
    jobs, lost = app.job_manager, list[BaseException]()

    def check(task: asyncio.Task[Any]) -> None:
        # A job whose end was not recorded would stay with this worker for ever, so the shift has to end.
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error.__cause__, psycopg.errors.RaiseException):  # the job was gone
            lost.append(error)

    @app.task(name=runs.TASK, retry=KeepTheJob())
    async def job(**arguments: str) -> None:
        if task := asyncio.current_task():
            task.add_done_callback(check)
        await deliver(agency, **arguments)

    worker = Worker(
        app,
        [queue],
        concurrency=concurrency,
        delete_jobs="successful",
        fetch_job_polling_interval=min(heartbeat, 1),
        shutdown_graceful_timeout=0,
        install_signal_handlers=False,
        update_heartbeat_interval=3600,  # its own heartbeat can die unnoticed, so the loop below beats
        stalled_worker_timeout=3600,  # it forgets silent workers of every queue, whatever their heartbeat
    )
    async with app.open_async():
        working = asyncio.create_task(worker.run())
        try:
            while not (await asyncio.wait([working], timeout=heartbeat))[0]:
                if lost:
                    raise lost[0]
                if worker.worker_id:
                    await jobs.update_heartbeat(worker.worker_id)
                silence = MISSED_BEATS * heartbeat
                for stalled in await jobs.get_stalled_jobs(queue=queue, seconds_since_heartbeat=silence):
                    with suppress(ConnectorException):  # another worker was first
                        await jobs.retry_job(stalled)
                await app.connector.execute_query_async(WAKE, queue=queue)
            working.result()
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)


async def serve(agency: Agency, concurrency: int) -> None:
    settings.refresh()
    queue, heartbeat = queue_name(agency), settings.number("STUDIO_HEARTBEAT", 5, least=0.1)
    for role in agency.roles.values():
        model_for(role, settings.Limits.read().timeout)  # a worker whose models cannot be set up takes no job
    started = False
    while True:
        try:
            async with own_line() as line:
                started = True
            print_aside(f"Working on the queue {queue}, up to {concurrency} runs at once.")
            await shift(agency, queue, line.conninfo, concurrency, heartbeat)
        except (DatabaseError, ConnectorException, psycopg.Error) as error:
            if not started:
                raise
            cause = error if isinstance(error, DatabaseError) else "The database failed."
            print_aside(f"{cause} No job is lost; trying again.")
        await asyncio.sleep(heartbeat)


class Terminated(BaseException):
    """The process was sent SIGTERM."""


def work(agency: Agency, concurrency: int = 8) -> None:
    """Work through the team's queue until Ctrl-C or SIGTERM. Runs in progress go back in the queue."""
    if not isinstance(concurrency, int) or concurrency < 1:
        raise UsageError(f"concurrency is {concurrency!r}. Give a whole number of at least 1.")

    def terminate(*_: Any) -> None:
        raise Terminated

    with ExitStack() as restore, suppress(Terminated):
        if threading.current_thread() is threading.main_thread():
            restore.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, terminate))
        block_on(serve(agency, concurrency))
