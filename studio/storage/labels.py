"""Finding runs by the application's own key, or by their context. Only runs that have one get a row here."""

import json
from typing import Any

from studio.errors import UsageError
from studio.storage.connection import Connection, TableRow
from studio.text import storable

MAX_KEY = 200  # characters
CLAIM = """INSERT INTO studio_labels (thread_id, key) VALUES (%s, %s)
ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING thread_id"""
WITH_KEY = "thread_id = ANY (ARRAY(SELECT thread_id FROM studio_labels WHERE key = ANY (%s)))"
WITH_CONTEXT = "thread_id = ANY (ARRAY(SELECT thread_id FROM studio_labels WHERE context @> %s::jsonb))"


def checked_key(key: object) -> str:
    """Return a key as text, or raise a `UsageError` if it cannot be one."""
    text = str(key) if isinstance(key, str | int) and not isinstance(key, bool) else ""
    if not text.strip() or len(text) > MAX_KEY or "\0" in text or storable(text) != text:
        raise UsageError(f"A key is text of 1 to {MAX_KEY} characters, such as a ticket's number.")
    return text


def in_project(project: str, key: str) -> str:
    """Return a key as it is stored, after its project's id. Keys from before projects have no prefix."""
    return f"{project}\x1f{key}"


async def claim(connection: Connection, project: str, key: str, new_id: str) -> str:
    """Return the id of the run with this key, which is `new_id` if the key is new.

    The first caller decides the id, so callers that race all get the same. The run may not be stored yet.
    """
    return (await connection.query(CLAIM, new_id, in_project(project, key)))[0]["thread_id"]


async def release(connection: Connection, project: str, key: str) -> None:
    """Free a key that was claimed for something other than a run."""
    await connection.query("DELETE FROM studio_labels WHERE key = %s", in_project(project, key))


def as_jsonb(context: Any) -> str:
    """Return a context as JSON for a jsonb column. That refuses a NUL, so the symbol ␀ stands for it."""
    return json.dumps(context).replace("\\\\", "\\u005c").replace("\\u0000", "\\u2400")


def context_row(thread_id: str, context: Any) -> TableRow:
    """Return the row that lets `list_runs` find a run by its context."""
    return "studio_labels", {"thread_id": thread_id, "context": as_jsonb(context)}


async def delete(connection: Connection, thread_id: str) -> None:
    """Remove a run's key and context. The table is missing if this role could not create it."""
    if await connection.query("SELECT 1 WHERE to_regclass('studio_labels') IS NOT NULL"):
        await connection.query("DELETE FROM studio_labels WHERE thread_id = %s", thread_id)
