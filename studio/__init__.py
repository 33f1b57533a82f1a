"""Durable teams of LangGraph agents.

Describe each agent as an `Agent`, put them in an `Agency`, and call its `run`. Each name is imported on first
use, so `import studio` starts nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from studio import events
    from studio.agency import Agency
    from studio.agent import Agent, Handoff, SendMessage
    from studio.cli.shortcuts import run_main_agent, status, visualize_subagents
    from studio.errors import ConfigError, DatabaseError, RunFailed, StudioError, UnknownThread, UsageError
    from studio.evaluation.results import Evaluation, load_evaluation
    from studio.evaluation.running import evaluate
    from studio.models.client import chat_model
    from studio.models.scripted import ScriptedModel
    from studio.run import Run, awatch, compare, delete_run, list_runs, load_run, watch
    from studio.storage.schema import checkpointer
    from studio.usage import Budget, Price, Usage
    from studio.views.explorer import Explorer as Explorer

NAMES_BY_MODULE = {
    "agency": ["Agency"],
    "agent": ["Agent", "Handoff", "SendMessage"],
    "errors": ["ConfigError", "DatabaseError", "RunFailed", "StudioError", "UnknownThread", "UsageError"],
    "evaluation.results": ["Evaluation", "load_evaluation"],
    "evaluation.running": ["evaluate"],
    "models.scripted": ["ScriptedModel"],
    "run": ["Run", "awatch", "compare", "delete_run", "list_runs", "load_run", "watch"],
    "models.client": ["chat_model"],
    "cli.shortcuts": ["run_main_agent", "status", "visualize_subagents"],
    "storage.schema": ["checkpointer"],
    "usage": ["Budget", "Price", "Usage"],
    "views.explorer": ["Explorer"],  # needs the `lab` extra, so `import *` leaves it out
}
# fmt: off
__all__ = [
    "Agency", "Agent", "Budget", "ConfigError", "DatabaseError", "Evaluation", "Handoff", "Price", "Run",
    "RunFailed", "ScriptedModel", "SendMessage", "StudioError", "UnknownThread", "Usage", "UsageError",
    "awatch", "chat_model", "checkpointer", "compare", "delete_run", "evaluate", "events", "list_runs",
    "load_evaluation", "load_run", "run_main_agent", "status", "visualize_subagents", "watch",
]
# fmt: on


def __getattr__(name: str) -> Any:
    if name == "events":
        return import_module("studio.events")
    for module, names in NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"studio.{module}"), name)
    raise AttributeError(f"module 'studio' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "Explorer"]
