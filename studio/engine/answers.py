"""Whether a model's final answer may be passed on, and what to tell the model if not."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from langchain_core.messages import HumanMessage
from pydantic import ValidationError

from studio.agent import Agent
from studio.engine.context import Halt, Task
from studio.engine.contracts import sections
from studio.errors import Mistake, RunFailed, list_problems
from studio.models.repair import json_in
from studio.storage.history import Messages, find_last, has_failed, kind_of, new_note
from studio.storage.reports import expand_references
from studio.text import first_words, redacted, storable

REPAIRS = 2  # how often one answer goes back to its model
CUT_OFF = "The answer was cut off at the model's output limit."
EMPTY, REFUSED = "The answer was empty.", "The model refused:"


def parse_answer(agent: Agent, text: str) -> Any:
    """An instance of the agent's `output_type`, or the text itself if it has none."""
    return agent.output_type.model_validate_json(json_in(text)) if agent.output_type else text


async def judge(
    task: Task, history: Messages, text: str, ending: str, *, excused: bool
) -> tuple[str, dict[str, Any]]:
    """Whether this is an answer or a draft to be repaired, and what to store with it.

    An agent is `excused` from the sections that nobody has written when a call that it owed has failed.
    """
    if ending == "refusal":
        return "answer", {"fault": f"{REFUSED} {text}"}
    fault = {"length": CUT_OFF, "empty": EMPTY}.get(ending)
    try:
        if not fault:
            return "answer", await accept(task, history, text, excused)
    except ValidationError as error:
        fault = f"The answer does not fit the schema. {list_problems(error)}"
    except RunFailed as failure:  # the reply is paid for, so it is stored before the run stops
        task.turn.failure = task.turn.failure or failure
        return "draft", {"fault": "The answer could not be checked."}
    except Exception as error:  # a broken contract, a bad reference, or a user's own validator
        fault = storable(redacted(f"The answer cannot be used. {error}"))
    since = history[find_last(history, "task", "answer") :]
    repairs = sum(kind_of(message) == "draft" and has_failed(message) for message in since)
    return "draft" if repairs < REPAIRS else "answer", {"fault": fault}


async def accept(task: Task, history: Messages, text: str, excused: bool) -> dict[str, Any]:
    """What to store with an answer that keeps its agent's contract. Raises for one that does not."""
    agent, stored = task.role.agent, {}
    if agent.references:
        text = expand_references(text, history, in_json=bool(agent.output_type))
    if agent.sections:
        held = sections.on_thread(history, agent.sections, task.turn.roles)
        whole, filled, missing = sections.assemble(text, agent.sections, held)
        if missing and not excused:
            raise Mistake(f"It lacks these sections: {', '.join(f'## {name}' for name in missing)}.")
        text, stored = whole, {"delivered": whole != text and whole, "filled": filled, "missing": missing}
    answer = parse_answer(agent, text)
    if agent.check_output:
        await run_check(agent.check_output, answer, f"{agent.name}'s check_output")
    return stored


async def run_check(function: Callable[[Any], Any], answer: Any, name: str) -> None:
    """A `ValueError` is the model's to mend. Any other exception is a fault in the function itself."""
    try:
        verdict = await asyncio.to_thread(function, answer)
        if (await verdict if inspect.isawaitable(verdict) else verdict) is False:
            raise ValueError("It did not pass its check.")
    except ValidationError as error:  # from a Pydantic model of the check's own, not from `output_type`
        raise Mistake(list_problems(error)) from None
    except ValueError:
        raise
    except (Exception, SystemExit) as error:
        cause = first_words(redacted(f"{type(error).__name__}: {error}"), 200)
        raise RunFailed(
            f"{name} raised {cause}. Only a ValueError refuses a text, so mend the function."
        ) from None


async def refusal_of(agent: Agent, text: str) -> str | None:
    """Why the agent's `check_input` refuses a task or a user's message, if it does."""
    try:
        if agent.check_input:
            await run_check(agent.check_input, text, f"{agent.name}'s check_input")
    except (ValueError, Mistake) as error:
        return storable(redacted(str(error))) or "It did not pass its check."
    return None


async def check_task(task: Task, recipient: str, text: str) -> None:
    try:
        if refusal := await refusal_of(task.turn.roles[recipient].agent, text):
            raise Mistake(f"{recipient} refused this task: {refusal}")
    except RunFailed as failure:
        task.turn.failure = task.turn.failure or failure
        raise Halt from None


def correction(fault: str, position: int) -> HumanMessage:
    text = f"{fault} Give your whole answer again{', and keep it shorter' if fault == CUT_OFF else ''}."
    return HumanMessage(text, id=str(position), response_metadata=new_note("correction"))
