"""One model call, and what its reply is: calls to run, a draft that will not do, or the answer."""

from collections.abc import Mapping
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage

from studio import events
from studio.core.messages import (
    Messages,
    has_failed,
    kind_of,
    latest_results,
    new_note,
    note_of,
    succeeded,
    unmet_in,
)
from studio.engine import answers
from studio.engine.admission import plan_calls
from studio.engine.context import Task
from studio.engine.contracts import by_schema
from studio.engine.contracts.must_call import Duty
from studio.engine.handoffs import parting_answer
from studio.engine.model_call import ask_model, form_for
from studio.engine.own_graph import approve_graph, run_own_graph, steps_in
from studio.engine.reuse import stored_reply
from studio.errors import ModelRetry, RunFailed, notify
from studio.models.repair import repair
from studio.storage.reports import delivered, text_in
from studio.text import match


async def next_messages(task: Task, history: Messages, spawned: Mapping[str, str]) -> list[BaseMessage]:
    """Ask the model. Returns its reply, followed by a correction if the reply is a faulty answer."""
    turn, role, agent = task.turn, task.role, task.role.agent
    server = turn.models[agent.name].server
    task.announce()
    if parting := parting_answer(history):
        return [parting]
    duty = Duty(role, history, may_delegate=task.depth < turn.limits.max_depth, is_entry=not task.parent)
    if not duty.due and not agent.graph and (result := direct_result(history)):
        return await given_answer(task, history, text_in(result), "stop", duty, {})
    reused = stored_reply(task, history)
    if agent.graph and reused:
        steps = steps_in(task, history, reused.replies)
        return steps + await given_answer(
            task, [*history, *steps], reused.text, reused.ending, duty, reused.about
        )
    if agent.graph:
        try:
            await approve_graph(task)
        except ModelRetry as rejection:
            note = new_note("answer", fault=str(rejection))
            return [AIMessage("(no answer)", id=str(len(history)), response_metadata=note)]
        steps, text, ending = await run_own_graph(task, history)
        return steps + await given_answer(task, [*history, *steps], text, ending, duty, {})
    form = form_for(task, history, duty, spawned)
    if reused:
        reply, ending, broken = cast(AIMessage, reused.replies[0]), reused.ending, reused.broken
        about, form.held_back = reused.about, True
        if task.stateless and (has_failed(reply) or unmet_in(reply)):  # of its tries, only the end was stored
            note_of(reply).update(about)
            return [reply]
    else:
        raw, about = await ask_model(task, history, form)
        reply, ending, broken = repair(raw, history, may_call=not task.stateless, tools=role.tools)
    if form.schema and duty.due and not reply.tool_calls and ending == "stop":
        reply = by_schema.as_call(reply, duty, spawned, f"due_{len(history)}")
    fields: dict[str, Any]
    if reply.tool_calls:
        plans = await plan_calls(task, reply, broken, duty, history, spawned)
        fields = {"plan": plans, "by_schema": bool(form.schema), "server": form.schema and server}
        kind = "calls"
    elif duty.due and ending != "refusal":
        kind, fields = "draft", {"set_aside": duty.due, "server": server}
    elif form.schema and (chosen := by_schema.choice_in(reply)):
        kind, fields = "draft", {"chose": match(chosen, duty.optional) or by_schema.NOBODY}
    else:
        recorded = reused.report if reused else None
        kind, fields = await answers.judge(task, history, str(reply.text), ending, duty, recorded)

    reply.id = str(len(history))  # providers repeat their ids, and a position is never repeated
    reply.response_metadata |= new_note(
        kind,
        **fields,
        **about,
        references=agent.references and ("json" if agent.output_type else "text"),
    )
    turn.learn_about_servers([reply])
    if why := duty.hopeless(reply):  # the next step stops the run, once this reply is stored
        turn.stop(RunFailed(f"{agent.name} (thread {task.thread_id}) {why}"))
    if kind == "draft" and "fault" in fields:
        return [reply, answers.correction(note_of(reply)["fault"], len(history) + 1)]
    if succeeded(reply, "answer"):
        if form.held_back and turn.streaming:
            task.emit(events.Tokens, delivered([*history, reply]))
        mention_if_alone(task, history)
    return [reply]


def direct_result(history: Messages) -> BaseMessage | None:
    """The result of the last reply's only call, if its tool has `return_direct` and succeeded."""
    results = latest_results(history)
    is_direct = len(results) == 1 and "direct" in note_of(results[0]) and not has_failed(results[0])
    return results[0] if is_direct else None


async def given_answer(
    task: Task, history: Messages, text: str, ending: str, duty: Duty, about: dict[str, Any]
) -> list[BaseMessage]:
    """An answer that a graph or a tool gave. It must keep the agent's contracts, as a model's must."""
    if ending == "stop" and not text.strip():
        ending = "empty"
    kind, fields = await answers.judge(task, history, text, ending, duty)
    reply = AIMessage(
        text or "(no answer)", id=str(len(history)), response_metadata=new_note(kind, **fields, **about)
    )
    if kind == "draft":
        return [reply, answers.correction(fields["fault"], len(history) + 1)]
    if task.turn.streaming and not has_failed(reply):
        task.emit(events.Tokens, delivered([*history, reply]))
    return [reply]


def mention_if_alone(task: Task, history: Messages) -> None:
    """A team whose entry does all the work looks like a success, and is seldom what its builder meant."""
    agent = task.role.agent
    colleagues = [*agent.delegates_to, *agent.talks_to]
    if task.parent or agent.must_call or not colleagues:
        return
    if not any(kind_of(message) in ("calls", "answer") for message in history):
        notify(
            f"{agent.name} answered without calling anyone. If it should always call its team first, "
            f"give it `must_call: [{', '.join(colleagues)}]`."
        )
