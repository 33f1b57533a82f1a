"""`check_input` and `check_output`: running a user's check, and keeping what it refuses from its agent."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError

from studio.agent import Agent
from studio.engine.context import Task, Turn
from studio.errors import ModelRetry, RunFailed, cause_of, list_problems
from studio.text import first_words, redacted, storable

NOT_PASSED = "It did not pass its check."


async def run_check(function: Callable[[Any], Any], value: Any, name: str) -> None:
    """Raises `ModelRetry` if the function refuses the value, and `RunFailed` if it is itself at fault."""
    try:
        verdict = await asyncio.to_thread(function, value)
        if inspect.isawaitable(verdict):
            verdict = await verdict
    except ValidationError as error:  # from a Pydantic model of the check's own, not from `output_type`
        raise ModelRetry(list_problems(error)) from None
    except ValueError as error:
        raise ModelRetry(storable(redacted(str(error))) or NOT_PASSED) from None
    except (Exception, SystemExit) as error:
        cause = first_words(cause_of(error), 200)
        advice = "Only a ValueError refuses a text, so mend the function."
        raise RunFailed(f"{name} raised {cause}. {advice}") from None
    if getattr(verdict, "shape", None) == ():  # NumPy's True and False are not Python's
        verdict = verdict.item()
    # A validator gives back what it was given, or the Pydantic model that it has made of that.
    if verdict is None or verdict is True or verdict is value or isinstance(verdict, BaseModel):
        return
    if isinstance(verdict, int | float | str | list | tuple | dict) and not verdict:
        raise ModelRetry(NOT_PASSED)
    raise RunFailed(  # such as a match or a reason, which could as well stand for no
        f"{name} returned a {type(verdict).__name__}, which is neither a yes nor a no. "
        "Have it return None or True to pass a text, and return False or raise ValueError to refuse it."
    )


async def refusal_of(agent: Agent, text: str) -> str | None:
    """Why the agent's `check_input` refuses a text, if it does."""
    try:
        if agent.check_input:
            await run_check(agent.check_input, text, f"{agent.name}'s check_input")
    except ModelRetry as mistake:
        return str(mistake)
    return None


async def refusal_in_turn(turn: Turn, recipient: str, text: str) -> str | None:
    """The same, asked once in a turn for each text. A fault in the check halts the turn."""
    agent = turn.roles[recipient].agent
    if agent.check_input and (recipient, text) not in turn.refusals:
        try:
            turn.refusals[recipient, text] = await refusal_of(agent, text)
        except RunFailed as failure:
            raise turn.stop(failure) from None
    return turn.refusals.get((recipient, text))


async def check_task(task: Task, recipient: str, text: str) -> None:
    """Raises `ModelRetry`, for the model that is working on `task`, if the recipient refuses this text."""
    if refusal := await refusal_in_turn(task.turn, recipient, text):
        raise ModelRetry(f"{recipient} refused this task: {refusal}")
