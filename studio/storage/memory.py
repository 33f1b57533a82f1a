"""The store that tools get by default: LangGraph's own on Postgres, with each project kept apart."""

import asyncio
from collections.abc import Iterable
from functools import cache

from langgraph.store.base import BaseStore, Item, ListNamespacesOp, MatchCondition, Op, Result, SearchOp
from langgraph.store.postgres import PostgresStore

from studio.config import settings
from studio.config.project import Project
from studio.storage import locate, schema


class ProjectStore(BaseStore):
    """Puts a project's id before every namespace. It reaches the database only when it is used."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        settings.refresh()
        label = self.project.keep_id().replace(".", ":")  # a namespace may hold no full stop
        results = postgres_store(locate.conninfo()).batch([within(label, op) for op in ops])
        return list(map(without_label, results))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)


@cache
def postgres_store(conninfo: str) -> PostgresStore:
    """Return the library's store on this database, and make its tables if they are missing."""
    pool = schema.pool(schema.prepare(conninfo))
    with pool.connection() as connection:
        is_made = schema.value(connection, "SELECT to_regclass('store_migrations')")
        done = schema.value(connection, "SELECT count(*) FROM store_migrations") if is_made else 0
        if done < len(PostgresStore.MIGRATIONS):
            with connection.transaction():  # one process at a time, which rules out CONCURRENTLY
                connection.execute("SELECT pg_advisory_xact_lock(hashtext('studio'), 3)")
                new = PostgresStore(connection)
                new.MIGRATIONS = [each.replace(" CONCURRENTLY", "") for each in new.MIGRATIONS]
                new.setup()
    return PostgresStore(pool)


def within(label: str, op: Op) -> Op:
    """Confine an operation to the namespaces that begin with a label."""
    if isinstance(op, SearchOp):
        return op._replace(namespace_prefix=(label, *op.namespace_prefix))
    if not isinstance(op, ListNamespacesOp):
        return op._replace(namespace=(label, *op.namespace))
    conditions = [
        each._replace(path=(label, *each.path)) if each.match_type == "prefix" else each
        for each in (MatchCondition("prefix", ()), *(op.match_conditions or ()))
    ]
    return op._replace(match_conditions=tuple(conditions), max_depth=op.max_depth and op.max_depth + 1)


def without_label(result: Result) -> Result:
    """Take the label off the namespaces in a result: an item, a namespace, or a list of either."""
    if isinstance(result, list):
        return [without_label(each) if isinstance(each, Item) else each[1:] for each in result]  # type: ignore[return-value]
    if result:
        result.namespace = result.namespace[1:]
    return result
