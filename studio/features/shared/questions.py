"""The questions that a tool or a worker's graph asks a person, by LangGraph's `interrupt()`."""

from collections.abc import Sequence
from typing import Any

from langgraph.types import Interrupt
from pydantic_core import to_jsonable_python

from studio import events
from studio.core.tasks import Task
from studio.features.shared.turn import StoredTurn
from studio.text import storable


def ask_questions(
    turn: StoredTurn, task: Task, interrupts: Sequence[Interrupt], tool: str, arguments: dict[str, Any]
) -> None:
    """Make each `interrupt()` an entry of `run.waiting`."""
    for each in interrupts:
        question = storable(to_jsonable_python("" if each.value is None else each.value, fallback=str))
        match events.actions_in(question):
            case [action]:
                about = action["name"], action["args"]
            case [_, *_] as actions:
                numbered = {f"{number}. {it['name']}": it["args"] for number, it in enumerate(actions, 1)}
                about = ", ".join(action["name"] for action in actions), numbered
            case _:
                about = tool, arguments
        turn.waiting.append(task.emit(events.Paused, each.id, *about, question))
