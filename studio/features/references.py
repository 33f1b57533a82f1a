"""`references`: a model writes `{{report:NAME}}` or `{{task}}`, and the reader gets the full text.

The filling in is done by ../storage/reports.py, because a stored run is read without the engine.
"""

from typing import Any

from langchain_core.messages import ToolMessage

from studio.config.roles import PythonTool
from studio.core.hooks import (
    Answer,
    ModelHandler,
    ModelRequest,
    ModelResponse,
    PlanHandler,
    ToolHandler,
    ToolRequest,
)
from studio.core.messages import ModelRetry, PlannedCall
from studio.core.tasks import Task
from studio.features.shared import sources
from studio.features.shared.responses import sending_back
from studio.features.shared.rounds import is_review_step
from studio.features.shared.stale import stale_reports
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.storage.reports import expand_answer, expand_references, references_in
from studio.text import match


class References(StoredFeature):
    """Fills in the references in a model's calls and answers. Its history keeps the short form."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Note on the reply that it may hold references, and what kind of text they stand in."""
        response, agent = await handler(request), request.task.role.agent
        if agent.references and not is_review_step(response.message):
            response.note["references"] = "json" if agent.output_type else "text"
        return response

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Have the call planned with the arguments that it will deliver."""
        return await handler(expanded(request, self.turn))

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Have the call run with those arguments."""
        return await handler(expanded(request, self.turn))

    async def acheck_answer(self, answer: Answer) -> None:
        """Fill in an answer that a model wrote."""
        task = answer.task
        if "references" in answer.note and task.id not in self.turn.replayed:
            with sending_back():
                check_references(answer.text, task, self.turn)
                if not task.role.agent.sections:  # sections are filled in one by one, after they are cut
                    answer.text = expand_answer(answer.text, task.history, answer.note["references"])


def expanded(request: ToolRequest, turn: StoredTurn) -> ToolRequest:
    """Fill in the references in a call's arguments."""
    task = request.task
    if not task.role.agent.references or is_review_step(request.reply):  # a reason or a report stays text
        return request
    try:
        if isinstance(request.tool, PythonTool) and any(references_in(request.arguments)):
            raise ModelRetry("A reference works only in a task for an agent. Give this tool the text itself.")
        check_references(request.arguments, task, turn)
        return request.override(arguments=expand_references(request.arguments, task.history))
    except ModelRetry as problem:
        raise ModelRetry(f"{request.call.tool} was not run. {problem}") from None


def check_references(value: Any, task: Task, turn: StoredTurn) -> None:
    """Raise `ModelRetry` for a reference that would bring in an outdated report, or only one of several."""
    workers = (*task.role.agent.delegates_to, *task.role.agent.talks_to)
    for name in {found[1].strip() for found in references_in(value) if found[1] is not None}:
        for worker in workers:
            by_name = match(name, workers) == worker
            last: list[sources.Attempt] = []
            for batch in sources.batches(task.history, worker):
                meant = [each for each in batch if by_name or each.call.thread_id == name]
                last = [each for each in meant if each.result is not None] or last
            if len(last) > 1:
                raise ModelRetry(
                    f"Your last reports from {name} came together, so a reference cannot say which is meant. "
                    "Use the thread id of each in place of the name, or write the text out."
                )
            if last and last[0].failed:
                raise ModelRetry(f"Your last call to {name} failed, so there is no report to refer to.")
            if last and (stale := stale_reports(turn, task.history).get(last[0].call.id)):
                raise ModelRetry(f"You cannot refer to the report from {name}. {stale}")
