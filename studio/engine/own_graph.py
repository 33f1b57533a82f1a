"""A worker that is a user's own graph. It does the thinking, where another agent would ask its model.

Its state is on a thread of its own, beside the agent's. The agent's thread gets a copy of the graph's calls
and results, and its answer, so the rest of the package treats it as any other agent.
"""

import asyncio
import time
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot

from studio.engine.context import Halt, Task
from studio.engine.decisions import ask_questions
from studio.engine.model_call import count_call, note_call
from studio.engine.planning import new_call_id
from studio.engine.results import text_result
from studio.engine.returned import in_full
from studio.engine.tracing import trace_only
from studio.errors import RunFailed, log
from studio.models.route import without_notes
from studio.storage.event_loop import noting_threads, on_callers_loop
from studio.storage.graph_saver import GraphSaver
from studio.storage.history import Messages, PlannedCall, calls_of, kind_of, new_note, note_of
from studio.text import first_words, redacted, storable


async def run_own_graph(task: Task, history: Messages) -> tuple[list[BaseMessage], str]:
    """Give the graph the last message, unless it has it already. Returns its steps, and its answer's text."""
    turn, agent, message_id = task.turn, task.role.agent, f"{task.id}/{len(history)}"
    saver = GraphSaver(turn.saver, studio_message=message_id)
    graph = agent.graph.copy({"checkpointer": saver, "store": turn.store or agent.graph.store})
    config: RunnableConfig = {"configurable": {"thread_id": f"{task.thread_id}-graph"}}
    try:
        with trace_only(), noting_threads(turn.left_running):
            state = await graph.aget_state(config)
            update: Any = Command(resume=turn.answers)
            if (state.metadata or {}).get("studio_message") != message_id:
                message = HumanMessage(history[-1].content, id=message_id)
                update = {"messages": [*results_owed(state), *missed(history), message]}
            config["callbacks"] = [Meter(task)]
            work = graph.ainvoke(
                update, config, context=turn.copy_of_context(), durability="sync", version="v2"
            )
            output = await on_callers_loop(work)
        if output.interrupts:
            ask_questions(task, output.interrupts, agent.name, {})
            raise Halt
        said = messages_in(output.value)
        start = next((at + 1 for at, each in enumerate(said) if each.id == message_id), len(said) - 1)
        return steps_in(task, history, said[start:])
    except Halt:
        raise
    except (Exception, SystemExit) as error:
        log(f"{agent.name}'s graph failed.", error)
        cause = first_words(redacted(f"{type(error).__name__}: {error}"), 300)
        turn.failure = turn.failure or RunFailed(
            f"{agent.name} (thread {task.thread_id}) stopped: its graph raised {cause}. "
            "Mend the cause, then resume the run."
        )
        raise Halt from None


def messages_in(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state.get("messages", ()) if isinstance(state, dict) else state.messages)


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


def missed(history: Messages) -> list[BaseMessage]:
    """The earlier messages that the graph has not seen, because a retake reused its replies to them."""
    replies = [at for at, each in enumerate(history) if kind_of(each) in ("draft", "answer")]
    reused = [at for at in replies if "reused" in note_of(history[at])]
    start = max((at + 1 for at in replies if at not in reused), default=0)
    return [without_notes(each) for each in history[start : max(reused, default=-1) + 1]]


def steps_in(task: Task, history: Messages, messages: Messages) -> tuple[list[BaseMessage], str]:
    """A graph's new calls and results, in the form that we store, and its answer's text."""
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
    return steps, storable(str(messages[-1].text)) if messages else ""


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
            self.loop.call_soon_threadsafe(self.note, reply.message, *self.begun.pop(run_id))

    def note(self, reply: AIMessage, start: float, prompt: str, model: str) -> None:
        made = note_call(self.task, reply, start, prompt, model=model or "unknown")
        self.task.turn.saver.add_model_call(self.task.thread_id, self.task.id, made)
