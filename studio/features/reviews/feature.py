"""Taking a reviewer's next step for it, while a report is under review. ../shared/rounds.py has the notes."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.tool import ToolCall, tool_call

from studio import events
from studio.agent import name_of
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, PlanHandler, ToolRequest
from studio.core.messages import (
    Messages,
    ModelRetry,
    PlannedCall,
    calls_of,
    find_last,
    is_delegation,
    new_note,
    note_of,
    unmet_in,
)
from studio.core.tasks import Task
from studio.errors import RunFailed
from studio.features.checks import parse_answer, run_check
from studio.features.receives import received_with
from studio.features.reviews import judge
from studio.features.shared.attachments import as_quote, joined
from studio.features.shared.rounds import (
    Round,
    has_report,
    is_review_step,
    objection_in,
    reviewed_results,
    rounds_in,
)
from studio.features.shared.turn import StoredFeature
from studio.storage.reports import expand_references, report_in, task_text
from studio.text import first_words

MAX_REASON = 4000  # characters. A function may give a whole test log.


class Reviews(StoredFeature):
    """Judges each report of the agents in `reviews`, and has it revised up to `max_revisions` times."""

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Note that a report is to be reviewed, and any objection that stands against the thread's last one.

        Should the user move on before the review, or the worker only remark, nothing then looks accepted.
        """
        call, task = await handler(request), request.task
        if call.agent not in task.role.agent.reviews:
            return call
        rounds = (each for review in rounds_in(task.history) for each in review)
        verdicts = [it.verdict for it in rounds if it.verdict and it.call.thread_id == call.thread_id]
        objection = objection_in(verdicts[-1]) if verdicts and call.thread_id else ""
        return replace(call, note=call.note | {"reviewed": True, "objection": objection})

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Judge the next report, or send back those that missed. Only then does the agent go on."""
        task = request.task
        if not (task.role.agent.reviews or any(map(is_review_step, task.history))):
            return await handler(request)
        start = find_last(task.history, "task")
        in_hand = [it for it in rounds_in(task.history, task.role.agent.reviews) if it[0].at > start]
        for review in in_hand:
            if has_report(review[-1]) and not review[-1].verdict:
                return await self.judge(request, handler, review)
        missed = [review for review in in_hand if review[-1].verdict and review[-1].verdict["sent_back"]]
        if missed:
            return send_back(task, missed)
        return await handler(request.override(messages=without_reviews(request.messages, task.history)))

    async def judge(self, request: ModelRequest, handler: ModelHandler, review: list[Round]) -> ModelResponse:
        """Give the verdict on a review's last report: by the functions, and if they pass, by the model."""
        task, first, last = request.task, review[0], review[-1]
        criteria = task.role.agent.reviews.get(first.call.agent, ())
        sentences = [each for each in criteria if isinstance(each, str)]
        then = replace(task, history=task.history[: first.at + 1])
        given = task_text(first.call, arguments_of(task, first))
        given += joined(received_with(self.turn, then, first.call))
        report = report_in(last.result) if last.result else ""

        offered = {"task": given, "previous": report_before(task.history, first)}
        for function in criteria:
            if callable(function):
                reason = await self.refusal(function, str(first.call.agent), report, offered)
                if reason:
                    return verdict(ModelResponse(AIMessage(reason)), task, review, reason, name_of(function))
        if not sentences:
            return verdict(ModelResponse(AIMessage("Accepted.")), task, review, "", "functions")

        revised = last is not first or bool(first.call.arguments.get("thread_id"))
        asking = request.override(
            system_prompt=judge.prompt_for(sentences),
            messages=[judge.question(given, report, revised=revised)],
            model_settings={"schema": judge.SCHEMA, "aside": True, "hold_back": True},
        )
        response = await handler(asking)
        model = response.note["model_calls"][0]["model"] if response.note["model_calls"] else "middleware"
        return verdict(response, task, review, judge.reason_in(response, sentences), model)

    async def refusal(self, function: Any, worker: str, report: str, offered: dict[str, str]) -> str:
        """Say why a function refuses a report, if it does. A fault in the function stops the turn."""
        try:
            value = parse_answer(self.turn.roles[worker].agent, report)
            name = f"The criterion {name_of(function)} for {worker}"
            await run_check(function, value, name, **offered, context=self.turn.row.context)
        except (ModelRetry, ValueError) as refusal:
            return str(refusal)
        except RunFailed as failure:
            raise self.turn.stop(failure) from None
        return ""


def verdict(response: ModelResponse, task: Task, review: list[Round], reason: str, by: str) -> ModelResponse:
    """Have a response stored as the verdict on a review's last report. With no reason, that is accepted."""
    last, agent = review[-1], task.role.agent
    call = last.call
    if len(reason) > MAX_REASON:  # a log says at its end what has failed
        reason = f"{first_words(reason, 200)}\n{reason[-MAX_REASON:]}"
    # A worker cannot mend an unreadable verdict, nor what it has already failed at or been refused.
    can_be_mended = reason != judge.UNREADABLE and not (last.result and unmet_in(last.result))
    sent_back = bool(reason) and can_be_mended and len(review) <= agent.max_revisions
    fields: dict[str, Any] = {"met": not reason, "reason": reason, "sent_back": sent_back, "by": by}
    task.turn.emit(
        events.Review(str(call.agent), call.thread_id or task.thread_id, call.id, agent.name, **fields)
    )
    note = response.note | {"review": {"call": call.id, **fields}}
    return ModelResponse(response.message, note, kind="draft")


def report_before(history: Messages, first: Round) -> str:
    """Return the last report on the thread that a call continues, or nothing if it starts one."""
    rounds = (each for review in rounds_in(history[: first.at]) for each in review if has_report(each))
    theirs = [each for each in rounds if each.call.thread_id == first.call.thread_id and each.call.thread_id]
    last = max(theirs, key=lambda each: each.at, default=None)
    return report_in(last.result) if last and last.result else ""


def arguments_of(task: Task, first: Round) -> dict[str, Any]:
    """Return the arguments with which a call was delivered."""
    arguments, so_far = first.call.arguments, task.history[: first.at + 1]
    if "references" in note_of(so_far[-1]):
        arguments = expand_references(arguments, so_far)
    return arguments | (note_of(first.result).get("edited", {}) if first.result else {})


def send_back(task: Task, missed: list[list[Round]]) -> ModelResponse:
    """Make a reply that calls each of these workers again. It is planned and guarded like any other."""
    note = {"sends_back": [review[-1].call.id for review in missed]}
    calls = [revision(task, review) for review in missed]
    return ModelResponse(AIMessage("", tool_calls=calls, response_metadata=new_note("calls", **note)), note)


def revision(task: Task, review: list[Round]) -> ToolCall:
    """Make the call that asks for one report again, on its own thread if it has one."""
    call, last, arguments = review[0].call, review[-1], arguments_of(task, review[0])
    assert last.result and last.verdict
    # An agent with sections may keep those that need no change, and is told so.
    how = "" if task.turn.roles[str(call.agent)].agent.sections else ", and give your whole report again"
    text = f"Your report is sent back. {last.verdict['reason']}\nMend that{how}."
    if not is_delegation(call.tool, call.agent):
        arguments = arguments | {"message": text}
    elif call.thread_id:
        arguments = {"task": text, "thread_id": call.thread_id}
    else:  # a stateless agent has forgotten both its task and its report
        arguments = {"task": f"{arguments['task']}\n\nYou wrote:{as_quote(report_in(last.result))}{text}"}
    return tool_call(name=call.tool, args=arguments, id=f"revise_{last.call.id}")


def without_reviews(messages: Messages, history: Messages) -> list[BaseMessage]:
    """Leave out the steps of reviews, and answer each reviewed call with its last report."""
    hidden = {message.id for message in history if is_review_step(message)}
    hidden |= {
        call.id for message in history if "sends_back" in note_of(message) for call in calls_of(message)
    }
    results = reviewed_results(history)
    return [results.get(message.id, message) for message in messages if message.id not in hidden]
