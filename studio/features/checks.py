"""`check_input`, `check_output` and `output_type`: a user's own checks on tasks and answers."""

import asyncio
import inspect
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from langchain_core.messages import ToolMessage
from pydantic import BaseModel, ValidationError

from studio.agent import Agent
from studio.config.roles import TransferTool
from studio.core.hooks import (
    Answer,
    ModelHandler,
    ModelRequest,
    ModelResponse,
    PlanHandler,
    TaskHandler,
    ToolHandler,
    ToolRequest,
)
from studio.core.messages import Messages, ModelRetry, PlannedCall
from studio.core.tasks import Halt, Task
from studio.errors import RunFailed, cause_of, list_problems
from studio.features.shared.attachments import joined
from studio.features.shared.responses import sending_back
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.models.text_json import extract_json
from studio.storage.reports import task_text
from studio.text import first_words, redacted, storable

NOT_PASSED = "It did not pass its check."


class InputChecks(StoredFeature):
    """Keeps from an agent any task that its `check_input` refuses. The runner checks the user's message."""

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Check a task as soon as it is written, which keeps a refused one out of every event."""
        call = await handler(request)
        if call.agent and self.turn.roles[call.agent].agent.check_input:
            text = task_text(call, request.tool.validate(request.arguments))
            # If the check itself is at fault, the reply is still stored, as it is paid for. Its call halts.
            with suppress(Halt):
                await self.check(call.agent, text)
        return call

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Check the user's message before it is handed over to another agent."""
        if isinstance(request.tool, TransferTool):
            await self.check(request.tool.receiver, request.task.text)
        return await handler(request)

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """Check a task as it is delivered: a person may have changed it, and reports may be attached."""
        if task.parent:
            await self.check(task.role.agent.name, task.text)
            await self.check(task.role.agent.name, task.text + joined(self.turn.received[task.id]))
        return await handler(task)

    async def check(self, recipient: str, text: str) -> None:
        """Raise `ModelRetry`, for the caller's model, if the recipient refuses this text."""
        if refusal := await refusal_in_turn(self.turn, recipient, text):
            raise ModelRetry(f"{recipient} refused this task: {refusal}", refused=True)


class OutputChecks(StoredFeature):
    """Sends back an answer that does not fit its agent's `output_type` or pass its `check_output`."""

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """Let an answer go back as often as its agent's `max_revisions` says."""
        task.max_repairs = task.role.agent.max_revisions
        return await handler(task)

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Keep text that the check may yet refuse from being streamed."""
        if request.task.role.agent.check_output:
            request = request.with_settings(hold_back=True)
        return await handler(request)

    async def acheck_answer(self, answer: Answer) -> None:
        """Check the answer as its reader would get it."""
        task, agent = answer.task, answer.task.role.agent
        try:
            with sending_back():
                value = parse_answer(agent, answer.text)
                if agent.check_output:
                    name, given = f"{agent.name}'s check_output", joined(self.turn.received.get(task.id, []))
                    await run_check(
                        agent.check_output, value, name, task=task.text + given, context=self.turn.row.context
                    )
        except RunFailed as failure:
            halt = self.turn.stop(failure)
            if agent.graph:  # its answer is in its own state, where a resumed run finds it
                raise halt from None
            answer.is_last_try = False  # the reply is paid for, so it is stored, as a draft
            raise ModelRetry("The answer could not be checked.") from None


def parse_answer(agent: Agent, text: str) -> Any:
    """Return an instance of the agent's `output_type`, or the text itself if it has none."""
    return agent.output_type.model_validate_json(extract_json(text)) if agent.output_type else text


def asked_for(function: Callable[..., Any], **offered: Any) -> dict[str, Any]:
    """Return copies of those values that a function names as parameters, after its first."""
    try:
        names = list(inspect.signature(function).parameters)[1:]
    except ValueError:  # a built-in, such as `int`
        return {}
    return {name: deepcopy(value) for name, value in offered.items() if name in names}


async def run_check(function: Callable[..., Any], value: Any, name: str, **offered: Any) -> None:
    """Raise `ModelRetry` if the function refuses the value, and `RunFailed` if it is itself at fault."""
    try:
        verdict = await asyncio.to_thread(function, value, **asked_for(function, **offered))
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


async def refusal_of(agent: Agent, text: str, context: Any) -> str | None:
    """Say why the agent's `check_input` refuses a text, if it does."""
    try:
        if agent.check_input:
            await run_check(
                agent.check_input, text, f"{agent.name}'s check_input", task=text, context=context
            )
    except ModelRetry as refusal:
        return str(refusal)
    return None


async def refusal_in_turn(turn: StoredTurn, recipient: str, text: str) -> str | None:
    """Ask the same once in a turn for each text. A fault in the check halts the turn."""
    agent = turn.roles[recipient].agent
    if agent.check_input and (recipient, text) not in turn.refusals:
        try:
            turn.refusals[recipient, text] = await refusal_of(agent, text, turn.row.context)
        except RunFailed as failure:
            raise turn.stop(failure) from None
    return turn.refusals.get((recipient, text))
