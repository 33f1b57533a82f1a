"""Checking a model's references before they are filled in. storage/reports.py does the filling."""

from typing import Any

from studio.config.roles import Role
from studio.core.messages import Messages
from studio.engine.contracts import sources
from studio.errors import ModelRetry
from studio.storage.reports import references_in
from studio.text import match


def check_references(value: Any, role: Role, history: Messages) -> None:
    """Raises `ModelRetry` for a reference that would bring in an outdated report, or only one of several."""
    workers = (*role.agent.delegates_to, *role.agent.talks_to)
    for name in {found[1].strip() for found in references_in(value) if found[1] is not None}:
        for worker in workers:
            by_name = match(name, workers) == worker
            last: list[sources.Attempt] = []
            for batch in sources.batches(history, worker):
                meant = [each for each in batch if by_name or each.call.thread_id == name]
                last = [each for each in meant if each.result is not None] or last
            if len(last) > 1:
                raise ModelRetry(
                    f"Your last reports from {name} came together, so a reference cannot say which is meant. "
                    "Use the thread id of each in place of the name, or write the text out."
                )
            if last and last[0].failed:
                raise ModelRetry(f"Your last call to {name} failed, so there is no report to refer to.")
