"""What studio itself reads and writes in Procrastinate's tables. A job has its run's id as its lock."""

import json
from typing import Any

from studio.storage.connection import Connection
from studio.usage import Budget

TASK = "studio.deliver"
OURS = f"task_name = '{TASK}' AND lock = %s"
# A job that was given up before its message was stored is the only copy, so it stays, put off for a century.
GIVEN_UP = "scheduled_at > now() + interval '50 years'"
BY_RUN = f"""
SELECT lock, array_agg(args ->> 'message_id') AS jobs, bool_or({GIVEN_UP}) AS given_up,
    coalesce(array_agg(args ->> 'message_id') FILTER (WHERE priority > 0), '{{}}') AS decisions,
    (array_agg(queue_name::text ORDER BY id))[1] AS queue
FROM procrastinate_jobs WHERE task_name = '{TASK}' AND status IN ('todo', 'doing') GROUP BY lock"""
NONE = "SELECT NULL AS lock, NULL AS jobs, NULL AS given_up, NULL AS decisions, NULL AS queue WHERE false"
# A message behind a paused run is put off for a day, and brought forward once the run has moved on.
WAKE = """
UPDATE procrastinate_jobs SET scheduled_at = NULL FROM studio_runs
WHERE queue_name = %(queue)s AND status = 'todo' AND thread_id = lock AND state <> 'paused'
  AND scheduled_at BETWEEN now() + interval '1 hour' AND now() + interval '2 days'"""
# A failed try is stored as an event of its job, dated by the run's last stored step. Tries with the same date
# made no progress, and only they count. The job's own `attempts` cannot serve, as it also counts waits.
COUNT_FAILURE = """
WITH try AS (SELECT id, to_timestamp(%s) AS step FROM procrastinate_jobs WHERE id = %s),
added AS (INSERT INTO procrastinate_events (job_id, type, at) SELECT id, 'failed', step FROM try)
SELECT count(*) + 1 AS tries FROM procrastinate_events, try
WHERE job_id = try.id AND type = 'failed' AND at = step"""
# Several workers see a dead one's job at once. The one that gets a row back deals with it.
CLAIM = """
UPDATE procrastinate_jobs SET worker_id = %(worker)s
WHERE id = %(job)s AND status = 'doing' AND worker_id IS NOT DISTINCT FROM %(silent)s RETURNING id"""
# The time is kept in studio_prompts, so that a role that may not create tables can still upgrade.
FIRST_SEEN = """
INSERT INTO studio_prompts VALUES (%s, %s, extract(epoch FROM clock_timestamp())::text)
ON CONFLICT (thread_id, digest) DO UPDATE SET prompt = studio_prompts.prompt RETURNING prompt"""


def read_payload(payload: str) -> list[Any]:
    """Return a job's message, recipient, context, decision and budget. An older job has fewer of them."""
    *others, budget = [*json.loads(payload), None, None, None][:5]
    return [*others, budget and Budget.from_data(budget)]


async def has_queue(connection: Connection) -> bool:
    """Whether the queue's tables exist. They are made on the queue's first use."""
    return bool(await connection.query("SELECT 1 WHERE to_regclass('procrastinate_jobs') IS NOT NULL"))


async def count_failure(connection: Connection, job_id: int, last_step: float) -> int:
    """Record a failed try of a job, and return how many have failed since the run's last stored step."""
    return (await connection.query(COUNT_FAILURE, last_step, job_id))[0]["tries"]


async def given_up_message(connection: Connection, root: str) -> list[Any]:
    """Return the id, content, recipient, context and budget of a run's message that was given up."""
    [row] = await connection.query(f"SELECT args FROM procrastinate_jobs WHERE {OURS} AND {GIVEN_UP}", root)
    message, recipient, context, _, budget = read_payload(row["args"]["payload"])
    return [row["args"]["message_id"], message, recipient, context, budget]


async def requeue(connection: Connection, root: str, delivered: str = "") -> None:
    """Let a job that was given up be tried again, unless its message is the one just `delivered`."""
    await connection.query(
        f"DELETE FROM procrastinate_jobs WHERE {OURS} AND args ->> 'message_id' = %s", root, delivered
    )
    await connection.query(
        f"UPDATE procrastinate_jobs SET scheduled_at = NULL WHERE {OURS} AND {GIVEN_UP}", root
    )


async def move(connection: Connection, root: str, queue: str) -> None:
    """Move all of a run's jobs to another queue."""
    await connection.query(f"UPDATE procrastinate_jobs SET queue_name = %s WHERE {OURS}", queue, root)


async def restamp(connection: Connection, root: str, team: dict[str, Any]) -> None:
    """Mark a run's jobs as meant for this version of its team."""
    stamp = json.dumps({"team": team})
    await connection.query(
        f"UPDATE procrastinate_jobs SET args = args || %s::jsonb WHERE {OURS}", stamp, root
    )


async def first_seen(connection: Connection, queue: str, version: str) -> float:
    """Return when a queue first saw this version of a team, by the database's clock.

    If the version is new, the present time is recorded for it.
    """
    return float((await connection.query(FIRST_SEEN, f"queue {queue}", version))[0]["prompt"])


async def delete(connection: Connection, root: str, *, only_waiting: bool = False) -> None:
    """Remove a run's jobs, or with `only_waiting` those that no worker has taken."""
    which = "AND status = 'todo'" if only_waiting else ""
    await connection.query(f"DELETE FROM procrastinate_jobs WHERE {OURS} {which}", root)
