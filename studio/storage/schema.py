"""Making a database ready, and the plain checkpointer for graphs built by hand."""

import atexit
import time
from contextlib import suppress
from functools import cache
from typing import Any

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.errors import InsufficientPrivilege, ReadOnlySqlTransaction
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

from studio.config import settings
from studio.errors import ConfigError, if_slow
from studio.storage import locate

TABLES = """
CREATE TABLE IF NOT EXISTS studio_prompts (
    thread_id text,
    digest    text,
    prompt    text NOT NULL,  -- as a JSON string, which can hold a NUL
    PRIMARY KEY (thread_id, digest)
);
CREATE TABLE IF NOT EXISTS studio_runs (
    thread_id text PRIMARY KEY,
    format    integer NOT NULL,
    state     text NOT NULL,
    updated   timestamptz NOT NULL,
    details   text NOT NULL
)"""
LABELS = """
CREATE TABLE IF NOT EXISTS studio_labels (thread_id text PRIMARY KEY, key text UNIQUE, context jsonb);
CREATE INDEX IF NOT EXISTS studio_labels_context ON studio_labels USING gin (context jsonb_path_ops)
    WITH (fastupdate = off);
CREATE INDEX IF NOT EXISTS studio_runs_updated ON studio_runs (updated)"""
HAS_TABLES = """
SELECT to_regclass('checkpoint_migrations') IS NOT NULL
    AND to_regclass('studio_prompts') IS NOT NULL AND to_regclass('studio_runs') IS NOT NULL"""
# Without these, a server that has vanished is noticed only after hours.
KEEPALIVES = {
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25000,
}
OPTIONS: dict[str, Any] = {"autocommit": True, "row_factory": dict_row}
SLOW = (
    "Still waiting for the database. On first use its tables are made, and another session's long "
    "transaction can hold that up. The view pg_stat_activity shows which."
)


def with_keepalives(conninfo: str) -> str:
    """Add TCP keepalives to a connection string, unless it sets its own."""
    return make_conninfo(**{**KEEPALIVES, **conninfo_to_dict(conninfo)})  # type: ignore[arg-type]


def prepare(conninfo: str) -> str:
    """Create the tables if they are missing, and return the connection string to use."""
    conninfo = with_keepalives(conninfo)
    try:
        with if_slow(SLOW), psycopg.connect(conninfo, prepare_threshold=None, **OPTIONS) as connection:
            refuse_transaction_pooling(connection, conninfo)
            if not is_ready(connection):
                # This polls, since waiting inside Postgres would deadlock with CREATE INDEX CONCURRENTLY.
                while not value(connection, "SELECT pg_try_advisory_lock(hashtext('studio'), 0)"):
                    time.sleep(0.05)
                saver = PostgresSaver(connection)
                if not value(connection, "SELECT to_regclass('checkpoints')"):
                    # Nobody uses tables that are new, and CONCURRENTLY would wait for every open snapshot.
                    saver.MIGRATIONS = [each.replace(" CONCURRENTLY", "") for each in saver.MIGRATIONS]
                saver.setup()
                connection.execute(TABLES)
            if not value(connection, "SELECT to_regclass('studio_labels')"):
                # Only keys and contexts need this table, so a role that may not create it can still work.
                with suppress(InsufficientPrivilege, ReadOnlySqlTransaction):
                    connection.execute(f"SELECT pg_advisory_xact_lock(hashtext('studio'), 2); {LABELS}")
    except psycopg.Error as error:
        raise locate.unreachable(error, conninfo) from None
    return conninfo


def value(connection: psycopg.Connection[Any], query: str) -> Any:
    """Run a query, and return the one value that it gives."""
    return next(iter(connection.execute(query).fetchall()[0].values()))


def is_ready(connection: psycopg.Connection[Any]) -> bool:
    """Whether the tables are up to date. If so, nothing is created, and no right to create is needed."""
    if not value(connection, HAS_TABLES):
        return False
    return value(connection, "SELECT count(*) FROM checkpoint_migrations") >= len(PostgresSaver.MIGRATIONS)


def refuse_transaction_pooling(connection: psycopg.Connection[Any], conninfo: str) -> None:
    """Raise if a pooler moves the connection between sessions, since a run's lock lives in one session."""
    ask = "SELECT pg_backend_pid()"
    session = value(connection, ask)
    if session == connection.info.backend_pid:
        return  # no pooler in between
    with psycopg.connect(conninfo, prepare_threshold=None, **OPTIONS) as other:
        with other.transaction():
            is_shared = value(other, ask) == session or value(connection, ask) != session
        # The pool now has two idle sessions. One that hands them out in turn gives us the other.
        if not is_shared and all(value(connection, ask) == session for _ in range(3)):
            return
    raise ConfigError(
        "The database is behind a pooler in transaction mode, such as PgBouncer, which cannot hold the lock "
        "that gives a run one writer. Connect to Postgres directly, or set pool_mode = session."
    )


@cache
def pool(conninfo: str) -> ConnectionPool[psycopg.Connection[DictRow]]:
    """Return the pool for `checkpointer`, which checks each connection before it lends it."""

    def check(connection: psycopg.Connection[DictRow]) -> None:
        try:
            connection.execute("")
        except psycopg.OperationalError:
            locate.conninfo()  # starts the private cluster again if it was stopped
            made.check()  # the other idle connections have died too
            raise

    made: Any = ConnectionPool(conninfo, min_size=0, max_size=4, kwargs=OPTIONS, check=check, open=True)
    atexit.register(made.close)
    return made


def checkpointer() -> PostgresSaver:
    """Return a synchronous `PostgresSaver` on studio's database, for a graph that you build by hand.

    Its tables are ready, and its pool replaces connections that die.
    """
    settings.refresh()
    return PostgresSaver(pool(prepare(locate.conninfo())))
