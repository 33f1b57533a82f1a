"""The table of runs: one row for each root thread, holding what belongs to no single conversation."""

import json
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from studio.config.project import Project
from studio.errors import UnknownThread, UsageError, notify
from studio.storage import jobs, labels
from studio.storage.connection import Connection, TableRow
from studio.storage.locks import run_lock
from studio.storage.pool import connected
from studio.text import first_words

FORMAT = 4  # of this row, and of the notes on messages (see docs/architecture.md)
# The table studio_prompts also holds rows that are not prompts, with one of these in place of a digest.
SOURCE = "source"  # the copy that a retake keeps of its source
CONTEXT = "context "  # a context, with the id of the message that gave it added to this prefix
VERDICT = "verdict "  # an evaluation's verdict on the answer, with a digest of the question added
IN_PROJECTS = """(details ^@ ANY (%s) OR NOT details ^@ '{"project": "')"""
PROMPTS = "FROM studio_prompts WHERE thread_id = %s AND digest"
ROOT_ID = re.compile("[0-9a-f]{16}")

# A run that says it is running, and whose lock nobody holds, was killed or interrupted.
SELECT = """
WITH its_jobs AS NOT MATERIALIZED ({})
SELECT * FROM (
SELECT thread_id, format, updated, details, jobs, given_up, decisions, queue,
CASE WHEN state = 'running' AND thread_id NOT IN (
    SELECT lpad(to_hex(classid::bigint), 8, '0') || lpad(to_hex(objid::bigint), 8, '0') FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND granted
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
) THEN 'stopped' ELSE state END AS state FROM studio_runs LEFT JOIN its_jobs ON lock = thread_id) runs"""
STATES = ("queued", "running", "paused", "stopped", "failed", "incomplete", "done")
ANSWERED = ("incomplete", "done")  # the user's last message has its answer
SETTLED = (*ANSWERED, "paused")  # only a person can move it on
# A run's threads all begin with its id, so they stand side by side in an index, whatever the collation.
DELETE = """
WITH RECURSIVE run AS (SELECT %s::text AS id),
onward AS (
    SELECT id FROM run UNION ALL
    SELECT (SELECT min(thread_id) FROM checkpoints WHERE thread_id > onward.id)
    FROM onward, run WHERE starts_with(onward.id, run.id)),
threads AS (
    SELECT array_agg(onward.id) AS ids FROM onward, run WHERE left(onward.id, 17) IN (run.id, run.id || '-')),
blobs AS (DELETE FROM checkpoint_blobs WHERE thread_id = ANY ((TABLE threads)::text[])),
writes AS (DELETE FROM checkpoint_writes WHERE thread_id = ANY ((TABLE threads)::text[])),
steps AS (DELETE FROM checkpoints WHERE thread_id = ANY ((TABLE threads)::text[])),
prompts AS (DELETE FROM studio_prompts WHERE thread_id = (TABLE run))
DELETE FROM studio_runs WHERE thread_id = (TABLE run)"""


def new_id() -> str:
    """Return a random id of 16 hex digits, for a run or a message."""
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Decision:
    """What a person said about a call that needed approval."""

    approved: bool
    """Whether the call may run."""
    reason: str = ""
    """Why it was rejected."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """The arguments that the person changed."""


@dataclass
class RunRow:
    """What is stored of a run apart from its conversations. `list_runs` returns these."""

    thread_id: str
    """The run's id."""
    state: str
    """`queued`, `running`, `paused`, `stopped`, `failed`, `incomplete` or `done`."""
    title: str
    """The first words of the first message."""
    team: str
    """Where the team's files were. No code is ever loaded from this, since a row is only data."""
    entries: dict[str, str]
    """The thread of each entry that was addressed. The first entry's thread has the run's own id."""
    entry: str = ""
    """The entry that was addressed last."""
    turn: str = ""
    """The id of the user's last message."""
    agents: list[str] = field(default_factory=list)
    """The names of all the agents that have taken part."""
    waiting: list[dict[str, Any]] = field(default_factory=list)
    """The calls that wait for a person, each as the fields of an `events.Paused`."""
    decisions: dict[str, Decision] = field(default_factory=dict)
    """What a person decided, by the id of the call."""
    answers: dict[str, Any] = field(default_factory=dict)
    """What a person answered, by the id of the interrupt. An answer is kept until it is delivered."""
    context: Any = field(default=None, repr=False)
    """The JSON data for the tools."""
    source: str | None = None
    """The id of the run that this is a retake of, if it is one."""
    retake: dict[str, Any] = field(default_factory=dict)
    """The options and the progress of a retake, until it ends."""
    project: str | None = None
    """The id of its project, or None if it was stored before there were projects."""
    refused: list[str] = field(default_factory=list)
    """The threads of `graph=` agents whose provider refused a request."""
    key: str | None = None
    """The application's own id for the run."""
    holder: str | None = None
    """The agent that the user was last handed over to."""
    task: str | None = None
    """The id of the receiver's task, if there was a hand-off in this turn."""
    decided: str | None = None
    """The id of the last queued decision that was applied, so that it is not applied twice."""
    budget: dict[str, Any] | None = None
    """The budget of the user's last message, if it has one."""
    spent: list[list[Any]] = field(default_factory=list, repr=False)
    """While there is a budget, the agent, the model and the tokens of each call that counts against it."""
    turns_ended: int = 0
    """How many times a turn has ended or paused."""
    error: str | None = None
    """Why the run failed, if it did."""
    updated: datetime = field(default_factory=datetime.now)
    """When the row was last written."""
    queue: str | None = field(default=None, compare=False)
    """The queue that holds its next job, if it has one."""
    given_up: bool = False
    """Whether that job was given up before its message was stored."""

    def belongs_to(self, projects: Collection[Project]) -> bool:
        """Whether the run is in one of these projects.

        A run from before there were projects is in the project that holds its team's files. If those are
        gone, it is in every project.
        """
        ids = [project.id for project in projects]
        if self.project:
            return self.project in ids
        team = Path(self.team.partition(".py:")[0])
        if not (team.is_absolute() and (team.exists() or team.with_suffix(".py").exists())):
            return True
        return Project.of(self.team).id in ids

    def as_table_row(self) -> TableRow:
        """Return the row as it is stored, with most fields in one JSON text."""
        details = {"project": self.project} | vars(self)  # it comes first, so that SQL can filter by it
        for key in ("updated", "queue", "given_up"):
            del details[key]
        details["rests"] = details.pop("turns_ended")  # its name in the stored format
        details["decisions"] = {call: vars(decision) for call, decision in self.decisions.items()}
        columns = {"thread_id": details.pop("thread_id"), "state": details.pop("state"), "format": FORMAT}
        return "studio_runs", {**columns, "details": json.dumps(details)}  # text, since jsonb refuses a NUL


def read_row(row: dict[str, Any]) -> RunRow:
    """Make a `RunRow` from a row that `select` gave. Its state takes the run's queued jobs into account."""
    if row["format"] > FORMAT:
        title = "(stored by a newer studio)"
        return RunRow(row["thread_id"], row["state"], title, "", {}, updated=row["updated"])
    details = json.loads(row["details"])
    details["turns_ended"] = details.pop("rests", 0)
    decisions = details["decisions"]
    for call, said in decisions.items():
        # Before format 3, a decision was the reason for a rejection, or null for an approval.
        decisions[call] = Decision(**said) if isinstance(said, dict) else Decision(said is None, said or "")
    run = RunRow(row["thread_id"], row["state"], updated=row["updated"], **details)
    run.queue = row["queue"]
    run.given_up = bool(row["given_up"])
    queued = set(row["jobs"] or ())
    cut_short = run.state == "stopped" and queued & {run.turn, run.decided}
    due = set(row["decisions"] or ()) if run.waiting else queued  # messages wait behind a pause
    next_in_line = run.state != "running" and due - {run.turn, run.decided}
    if run.given_up and run.state != "running" and not run.waiting:
        run.state = "failed"
    elif cut_short or next_in_line:
        run.state = "queued"  # a worker will go on with it
    return run


async def select(connection: Connection, which: str, *values: object) -> list[dict[str, Any]]:
    """Return the rows of runs, joined with their jobs. `which` is the SQL from `WHERE` on."""
    its_jobs = jobs.BY_RUN if await jobs.has_queue(connection) else jobs.NONE
    return await connection.query(f"{SELECT.format(its_jobs)} {which}", *values)


def unknown(thread_id: object) -> UnknownThread:
    """Return the error for an id that no run has."""
    shown = first_words(str(thread_id), 80)
    return UnknownThread(f"No run has the id '{shown}'. `studio threads` lists them.")


async def find(connection: Connection, thread_id: str, *, child_too: bool = False) -> RunRow:
    """Return a run's row. Writers must give the run's own id, and readers may allow a child thread's."""
    root, _, child = str(thread_id).partition("-")
    rows = await select(connection, "WHERE thread_id = %s", root) if ROOT_ID.fullmatch(root) else []
    if not rows or (root != thread_id and not child):
        raise unknown(thread_id)
    if child and not child_too:
        raise UnknownThread(f"Only a run's own id will do here: use {root}. `studio threads` lists them.")
    if rows[0]["format"] > FORMAT:
        raise UsageError(f"Run {root} was stored by a newer studio. Upgrade supervisor-studio to open it.")
    return read_row(rows[0])


async def add(connection: Connection, row: RunRow) -> bool:
    """Store a new run's row and return True, unless a caller with the same key has stored it first."""
    _, columns = row.as_table_row()
    insert = "INSERT INTO studio_runs VALUES (%s, %s, %s, now(), %s) ON CONFLICT DO NOTHING RETURNING 1"
    return bool(await connection.query(insert, row.thread_id, FORMAT, row.state, columns["details"]))


async def prompts(connection: Connection, root: str) -> dict[str, str]:
    """Return the system prompts that a run has used, by digest."""
    rows = await connection.query(
        f"SELECT digest, prompt {PROMPTS} <> '{SOURCE}' AND NOT digest ^@ ANY (%s)", root, [CONTEXT, VERDICT]
    )
    return {row["digest"]: json.loads(row["prompt"]) for row in rows}


async def kept_with(connection: Connection, root: str, prefix: str) -> dict[str, Any]:
    """Return a run's contexts or its verdicts, each by the rest of its name."""
    rows = await connection.query(f"SELECT digest, prompt {PROMPTS} ^@ %s", root, prefix)
    return {row["digest"].removeprefix(prefix): json.loads(row["prompt"]) for row in rows}


async def keep_with(connection: Connection, root: str, name: str, value: Any) -> None:
    """Store JSON data that is to last as long as a run does."""
    insert = "INSERT INTO studio_prompts VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"
    await connection.query(insert, root, name, json.dumps(value))


async def with_key(connection: Connection, key: str, projects: Collection[Project]) -> str | None:
    """Return the id of the run that has this key in these projects, if there is one."""
    stored_as = [key, *(labels.in_project(project.id, key) for project in projects)]
    rows = map(read_row, await select(connection, f"WHERE {labels.WITH_KEY}", stored_as))
    found = [row.thread_id for row in rows if row.belongs_to(projects)]
    if len(found) > 1:
        raise UsageError(f"Several projects have the key '{first_words(key)}'. Set STUDIO_CONFIG to a team.")
    return found[0] if found else None


def no_such_key(key: str) -> UnknownThread:
    """Return the error for a key that no run has."""
    return UnknownThread(f"No run of this project has the key '{first_words(key)}'.")


async def source_of(connection: Connection, root: str) -> str:
    """Return the copy that a retake keeps of its source, as the JSON of a saved run."""
    return json.loads((await connection.query(f"SELECT prompt {PROMPTS} = '{SOURCE}'", root))[0]["prompt"])


async def forget_source(connection: Connection, root: str) -> None:
    """Remove a retake's copy of its source, which it needs only until it ends."""
    await connection.query(f"DELETE {PROMPTS} = '{SOURCE}'", root)


async def latest(
    limit: int | None, state: str | None, before: datetime | None, context: Any, projects: Collection[Project]
) -> list[RunRow]:
    """Return the newest runs of these projects, or of all if none is given."""
    # A job can change a run's state, which `read_row` works out. So runs with jobs are read in any case.
    filters = {
        "(state = %s OR jobs IS NOT NULL)": state,
        "updated < %s": before,
        IN_PROJECTS: [f'{{"project": "{project.id}"' for project in projects] or None,
        labels.WITH_CONTEXT: None if context is None else labels.as_jsonb(context),
    }
    given = {condition: value for condition, value in filters.items() if value is not None}
    spare = "(SELECT count(*) FROM its_jobs)" if state else "0"
    which = f"WHERE {' AND '.join(given) or 'true'} ORDER BY updated DESC LIMIT %s::bigint + {spare}"
    wanted = limit
    async with connected() as connection:
        # SQL cannot tell which project an old run belongs to, so read more rows until enough are ours.
        while True:
            rows = list(map(read_row, await select(connection, which, *given.values(), wanted)))
            ours = [row for row in rows if state in (None, row.state)]
            if projects:
                ours = [row for row in ours if row.belongs_to(projects)]
            if not (limit and wanted) or len(ours) >= limit or len(rows) < wanted:
                return ours[:limit]
            wanted *= 4


async def delete(thread_id: str) -> None:
    """Remove a run, its conversations and its queued messages, once its writer, if it has one, is done."""
    async with connected() as connection:
        await find(connection, thread_id)
        has_queue = await jobs.has_queue(connection)
        if has_queue:  # these go first, or workers would start on them while this waits for the lock
            await jobs.delete(connection, thread_id, only_waiting=True)
        async with run_lock(
            connection, thread_id, lambda: notify(f"Run {thread_id} is at work. Waiting for it.")
        ):
            await connection.query(DELETE, thread_id)
            await labels.delete(connection, thread_id)
            if has_queue:
                await jobs.delete(connection, thread_id)
