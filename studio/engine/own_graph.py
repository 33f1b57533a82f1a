"""A worker that is a user's own graph. It does the thinking, where another agent would ask its model.

Its state is on a thread of its own, beside the agent's. The agent's thread gets a copy of the graph's calls
and results, and its answer, so the rest of the package treats it as any other agent.
"""

import asyncio
import time
from itertools import takewhile
from typing import Any, cast
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot
from pydantic_core import to_jsonable_python

from studio.config.functions import typed_context
from studio.core.messages import Messages, PlannedCall, calls_of, kind_of, new_note, note_of
from studio.engine.approval import require_approval
from studio.engine.context import Halt, Task
from studio.engine.decisions import ask_questions
from studio.engine.model_call import count_call, note_call
from studio.engine.planning import new_call_id
from studio.engine.results import text_result
from studio.engine.returned import in_full
from studio.engine.reuse import note_live_tool, why_to_ask
from studio.engine.standing_in import check_graph_in_worker
from studio.engine.tracing import trace_only
from studio.engine.trimming import is_heavy, lightened
from studio.errors import RunFailed, cause_of, log
from studio.models.failures import diagnose, is_bad_request, is_from_provider
from studio.models.repair import repair
from studio.models.route import without_notes
from studio.storage.event_loop import noting_threads, on_callers_loop
from studio.storage.graph_saver import GraphSaver
from studio.text import as_text, digest, first_words, storable

RESPONSE = "structured_response"  # where `create_agent` leaves the answer of its `response_format`


async def approve_graph(task: Task) -> None:
    """A graph's tools are out of our sight, so in a retake it needs the approval that a tool would."""
    if reason := why_to_ask(task):
        run = PlannedCall(digest(task.id) + task.id[:8], task.role.agent.name, {"task": task.text}, "")
        require_approval(task, run, {}, reason)
    await note_live_tool(task)


async def run_own_graph(task: Task, history: Messages) -> tuple[list[BaseMessage], str, str]:
    """Give the graph the last message, unless it has it. Returns its steps, its answer and how that ends."""
    turn, agent, message_id = task.turn, task.role.agent, f"{task.id}/{len(history)}"
    who = f"{agent.name} (thread {task.thread_id})"
    saver = GraphSaver(turn.saver)
    graph = agent.graph.copy({"checkpointer": saver, "store": turn.store or agent.graph.store})
    config: RunnableConfig = {"configurable": {"thread_id": f"{task.thread_id}-graph"}}
    try:
        context = turn.copy_of_context()
        context = context if context is None else typed_context(graph.context_schema, context)
    except RunFailed as failure:
        raise turn.stop(RunFailed(f"{who} was not run. {failure}")) from None
    try:
        with trace_only(), noting_threads(turn.left_running):
            state = await graph.aget_state(config)
            stamp, update = state.metadata or {}, cast(Any, Command(resume=turn.answers))
            if stamp.get("studio_message") != message_id:
                message = HumanMessage(history[-1].content, id=message_id)
                mended = without_heavy_parts(state) if task.thread_id in turn.row.refused else []
                update = {"messages": [*mended, *results_owed(state), *missed(history), message]}
                if state.values.get(RESPONSE) is not None:  # or a node could write the old one back
                    update[RESPONSE] = None
                stamp = {"studio_before": await marks(saver, config, state)}
            # Each checkpoint says which task it is for, and what the state held before that task.
            before = stamp.get("studio_before", {})
            saver.stamp = {"studio_message": message_id, "studio_before": before}
            metered: RunnableConfig = {**config, "callbacks": [Meter(task)]}
            work = graph.ainvoke(update, metered, context=context, durability="sync", version="v2")
            output = await on_callers_loop(work)
            state = await graph.aget_state(config)
            after = await marks(saver, config, state)
        if output.interrupts:
            ask_questions(task, output.interrupts, agent.name, {})
            raise Halt
        if state.next:
            advice = "Have it pause by interrupt(), or resume the run to go past the breakpoint."
            raise turn.stop(RunFailed(f"{who} stopped: its graph reached a breakpoint. {advice}"))
        turn.row.refused = [each for each in turn.row.refused if each != task.thread_id]
        said = messages_in(state.values)
        ours = [at for at, each in enumerate(said) if each.id == message_id]
        if ours:
            said = said[ours[0] + 1 :]
        else:  # the graph has summarised or replaced its messages, and only the last can be its answer
            said = [each for each in said[-1:] if not each.id or each.id != before.get("message")]
        response = state.values.get(RESPONSE) if after["response"] != before.get("response") else None
        return steps_in(task, history, said), *answer_in(said, response, [*history, *said])
    except Halt:
        raise
    except (Exception, SystemExit) as error:
        log(f"{agent.name}'s graph failed.", error)
        if isinstance(error, Exception) and is_bad_request(error):
            turn.row.refused.append(task.thread_id)
        raise turn.stop(RunFailed(f"{who} stopped: its graph raised {explained(error)}")) from None


async def marks(saver: GraphSaver, config: RunnableConfig, state: StateSnapshot) -> dict[str, Any]:
    """What tells one task's answer from the last one's, which stays in the graph's state."""
    stored, said = await saver.aget_tuple(config), messages_in(state.values)
    version = stored.checkpoint["channel_versions"].get(RESPONSE) if stored else None
    return {"message": said[-1].id if said else None, "response": version}


def answer_in(said: Messages, response: Any, read: Messages) -> tuple[str, str]:
    """A graph's answer, from its structured response or its new messages, and how that answer ends."""
    if response is not None:
        return storable(as_text(to_jsonable_python(response, fallback=str))), "stop"
    last = said[-1] if said else None
    if isinstance(last, ToolMessage):  # from a tool with `return_direct`
        results = list(takewhile(lambda each: isinstance(each, ToolMessage), reversed(said)))[::-1]
        text = storable("\n\n".join(str(each.text) for each in results))
        return text, "tool error" if any(
            getattr(each, "status", "") == "error" for each in results
        ) else "stop"
    if not isinstance(last, AIMessage) or last.tool_calls or last.invalid_tool_calls:
        return "", "silent"
    reply, ending, _ = repair(last, read, may_call=False)
    return str(reply.text), ending


def explained(error: BaseException) -> str:
    """The cause and what to do. A provider's failure gets the words that it gets for any other agent."""
    if isinstance(error, Exception) and is_from_provider(error):
        return f"{type(error).__name__}, as its model {diagnose(error, 'its key')[1]}"
    return f"{first_words(cause_of(error), 300)}. Mend the cause, then resume the run."


def messages_in(values: dict[str, Any]) -> list[BaseMessage]:
    said = values.get("messages") or []
    return convert_to_messages(said if isinstance(said, list) else [said])


def results_owed(state: StateSnapshot) -> list[BaseMessage]:
    """If an earlier task left calls open, a result for each call of that reply. A provider demands it."""
    messages = messages_in(state.values) if state.next else []
    calls = next((each.tool_calls for each in reversed(messages) if isinstance(each, AIMessage)), [])
    results = {each.tool_call_id: each for each in messages if isinstance(each, ToolMessage)}
    if all(call["id"] in results for call in calls):
        return []
    text = "Error: A new message came before this call had a result. It may or may not have run."
    unknown = {call["id"]: ToolMessage(text, tool_call_id=call["id"], status="error") for call in calls}
    return [results.get(str(call_id), result) for call_id, result in unknown.items()]


def without_heavy_parts(state: StateSnapshot) -> list[BaseMessage]:
    """Copies of the messages that a provider may have refused. `add_messages` replaces each by its id."""
    given = [each for each in messages_in(state.values) if each.type in ("human", "tool") and is_heavy(each)]
    return [each.model_copy(update={"content": lightened(each)}) for each in given]


def missed(history: Messages) -> list[BaseMessage]:
    """The earlier messages that the graph has not seen, because a retake reused its replies to them."""
    replies = [at for at, each in enumerate(history) if kind_of(each) in ("draft", "answer")]
    reused = [at for at in replies if "reused" in note_of(history[at])]
    start = max((at + 1 for at in replies if at not in reused), default=0)
    return [without_notes(each) for each in history[start : max(reused, default=-1) + 1]]


def steps_in(task: Task, history: Messages, messages: Messages) -> list[BaseMessage]:
    """A graph's new calls and results, in the form that we store."""
    steps: list[BaseMessage] = []
    open_calls: dict[str, PlannedCall] = {}
    for each in messages:
        if isinstance(each, AIMessage) and each.tool_calls:
            so_far = [*history, *steps]
            plan = [{"id": new_call_id(task.thread_id, so_far, at)} for at in range(len(each.tool_calls))]
            copy = AIMessage(
                storable(str(each.text)), tool_calls=storable(each.tool_calls), id=str(len(so_far))
            )
            copy.response_metadata = new_note("calls", plan=plan)
            steps.append(copy)
            open_calls |= {call.tool_call_id: call for call in calls_of(copy)}
        elif isinstance(each, ToolMessage) and (call := open_calls.pop(each.tool_call_id, None)):
            steps.append(text_result(call, in_full(each.content), each.status))
    return steps


class Meter(BaseCallbackHandler):
    """Counts the graph's model calls, against the turn's budget and for the run's usage."""

    raise_error = run_inline = True

    def __init__(self, task: Task) -> None:
        self.task, self.loop = task, asyncio.get_running_loop()
        self.begun: dict[UUID, tuple[float, str, str]] = {}

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **keys: Any
    ) -> None:
        count_call(self.task.turn)
        prompt = "\n\n".join(str(each.text) for each in messages[0] if each.type == "system")
        self.begun[run_id] = (
            time.time(),
            storable(prompt),
            (keys.get("metadata") or {}).get("ls_model_name", ""),
        )

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        if run_id in self.begun:  # a node may run on any thread, and the turn belongs to one
            reply: Any = response.generations[0][0]
            if self.task.turn.is_job and reply.message.response_metadata.get("model_name") == "understudy":
                check_graph_in_worker(self.task)
            self.loop.call_soon_threadsafe(self.note, reply.message, *self.begun.pop(run_id))

    def note(self, reply: AIMessage, start: float, prompt: str, model: str) -> None:
        made = note_call(self.task, reply, start, prompt, model=model or "unknown")
        self.task.turn.saver.add_model_call(self.task.thread_id, self.task.id, made)
