"""What must be true of any stored run."""

import os
import re

import psycopg

import studio
from studio.views.tree import tree


def sql(query, *values, url=None):
    with psycopg.connect(url or os.environ["STUDIO_DATABASE_URL"], autocommit=True) as connection:
        cursor = connection.execute(query, values or None)
        return cursor.fetchall() if cursor.description else []


def alter_database(change):
    """Change a setting of the test's database, for the sessions that start from now on."""
    with psycopg.connect(os.environ["STUDIO_DATABASE_URL"], autocommit=True) as connection:
        connection.execute("SET default_transaction_read_only = off")
        connection.execute(f"ALTER DATABASE {connection.info.dbname} {change}")


def whole(thread_id):
    """The run's record, once it is known to hold every stored thread exactly once: no orphan, no twin."""
    record = studio.load_run(thread_id).record
    rows = sql("SELECT DISTINCT thread_id FROM checkpoints WHERE thread_id LIKE %s", f"{thread_id}%")
    in_tree = [each.thread_id for each in record.conversations if each.messages]
    assert sorted(in_tree) == sorted(row[0] for row in rows)
    return record


def shape(record):
    """The tree, with its counts of messages and calls, and without its ids."""
    return re.sub(r"[0-9a-f]{8,}", "ID", tree(record))


def turns(conversation):
    """Each task with its answer, or with None if it got none."""
    found = {}
    for message in conversation.messages:
        if message.kind == "task":
            task = message.text
            assert task not in found, f"{task!r} was delivered twice"
            found[task] = None
        elif message.kind == "answer":
            found[task] = message.text
    return found
