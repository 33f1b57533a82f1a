"""`graph`: a worker that is a user's own graph. It runs where another agent would ask its model.

Its state is on a thread of its own, beside the agent's. The agent's thread gets a copy of the graph's calls
and results, and its answer, so the rest of the package treats it as any other agent.
"""

from functools import partial
from itertools import takewhile
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot
from pydantic_core import to_jsonable_python

from studio import events
from studio.config.functions import typed_context
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, TaskHandler
from studio.core.messages import Messages, PlannedCall, calls_of, kind_of, new_note, note_of, text_result
from studio.core.tasks import Halt, Task
from studio.core.thinking import new_call_id
from studio.errors import RunFailed, cause_of, log
from studio.features.history.refused import is_heavy, lightened
from studio.features.python_tools.returned import in_full
from studio.features.shared.metering import Meter
from studio.features.shared.questions import ask_questions
from studio.features.shared.responses import given_answer
from studio.features.shared.turn import StoredFeature
from studio.features.tracing import trace_only
from studio.models.failures import diagnose, is_bad_request, is_from_provider
from studio.models.repair import repair
from studio.models.route import without_notes
from studio.storage.event_loop import noting_threads, on_callers_loop
from studio.storage.graph_saver import GraphSaver
from studio.storage.memory import ProjectStore
from studio.text import as_text, first_words, storable

RESPONSE = "structured_response"  # where `create_agent` leaves the answer of its `response_format`


class GraphWorkers(StoredFeature):
    """Runs the graph of an agent that has `graph=`, in place of a model."""

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """A graph may act on the world each time that it runs, so it is never asked for a repair."""
        if task.role.agent.graph:
            task.max_repairs = 0
        return await handler(task)

    async def aprepare_task(self, task: Task, messages: list[BaseMessage]) -> None:
        """Note on the task that a graph does it, for those who read the run without its team."""
        if task.role.agent.graph:
            note_of(messages[-1])["graph"] = True

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Run the graph. Whatever it raises stops the turn, as a provider's failure does."""
        task, turn, agent = request.task, self.turn, request.task.role.agent
        if not agent.graph:
            return await handler(request)
        who = f"{agent.name} (thread {task.thread_id})"
        try:
            context = turn.copy_of_context()
            context = context if context is None else typed_context(agent.graph.context_schema, context)
        except RunFailed as failure:
            raise turn.stop(RunFailed(f"{who} was not run. {failure}")) from None
        try:
            with trace_only(), noting_threads(turn.left_running):
                return await self.run(task, context, who)
        except Halt:
            raise
        except (Exception, SystemExit) as error:
            log(f"{agent.name}'s graph failed.", error)
            if isinstance(error, Exception) and is_bad_request(error):
                turn.row.refused.append(task.thread_id)
            raise turn.stop(RunFailed(f"{who} stopped: its graph raised {explained(error)}")) from None

    async def run(self, task: Task, context: Any, who: str) -> ModelResponse:
        """Give the graph the last message, unless it already has it, and run it to its end."""
        turn, agent, message_id = self.turn, task.role.agent, f"{task.id}/{len(task.history)}"
        saver = GraphSaver(turn.saver)
        keeps_own = agent.graph.store is not None and isinstance(turn.store, ProjectStore)
        graph = agent.graph.copy(
            {"checkpointer": saver, "store": agent.graph.store if keeps_own else turn.store}
        )
        config: RunnableConfig = {"configurable": {"thread_id": f"{task.thread_id}-graph"}}

        # Each checkpoint says which task it is for, and what the state held before that task.
        state = await graph.aget_state(config)
        stamp, update = state.metadata or {}, cast(Any, Command(resume=turn.user_answers))
        before = stamp.get("studio_before", {})
        saver.has_removed = stamp.get("studio_message") == message_id and bool(stamp.get("studio_removed"))
        if stamp.get("studio_message") != message_id:
            update, before = self.input_for(task, state, message_id), await marks(saver, config, state)
        saver.stamp = {"studio_message": message_id, "studio_before": before}

        meter = Meter(turn, task, partial(turn.saver.add_model_call, task.thread_id, task.id))
        metered: Any = {**config, "callbacks": [meter], "max_concurrency": turn.max_concurrency and 1}
        options = {"context": context, "durability": "sync", "stream_mode": "custom", "subgraphs": True}

        async def work() -> None:
            async for part in graph.astream(update, metered, **options, version="v2"):
                meter.loop.call_soon_threadsafe(task.emit, events.Progress, part["data"])

        await on_callers_loop(work())
        state = await graph.aget_state(config)
        if state.interrupts:
            ask_questions(turn, task, state.interrupts, agent.name, {})
            raise Halt
        if state.next:
            advice = "Have it pause by interrupt(), or resume the run to go past the breakpoint."
            raise turn.stop(RunFailed(f"{who} stopped: its graph reached a breakpoint. {advice}"))
        turn.row.refused = [each for each in turn.row.refused if each != task.thread_id]

        said = said_after(message_id, state, before)
        is_new = (await marks(saver, config, state))["response"] != before.get("response")
        text, ending = answer_in(said, state.values.get(RESPONSE) if is_new else None, [*task.history, *said])
        if saver.has_removed or message_id not in [each.id for each in messages_in(state.values)]:
            said = await all_said(graph, config, message_id) or said
        return given_answer(text, ending, steps=steps_in(task, said))

    def input_for(self, task: Task, state: StateSnapshot, message_id: str) -> dict[str, Any]:
        """Make the input that gives the graph a new task, after whatever its earlier ones left to mend."""
        mended = without_heavy_parts(state) if task.thread_id in self.turn.row.refused else []
        message = HumanMessage(task.history[-1].content, id=message_id)
        update: dict[str, Any] = {"messages": [*mended, *results_owed(state), *missed(task.history), message]}
        if state.values.get(RESPONSE) is not None:  # or a node could write the old one back
            update[RESPONSE] = None
        return update


def said_after(message_id: str, state: StateSnapshot, before: dict[str, Any]) -> Messages:
    """Return the messages that the graph has added since it was given this one."""
    said = messages_in(state.values)
    ids = [each.id for each in said]
    if message_id in ids:
        return said[ids.index(message_id) + 1 :]
    # The graph has summarised or replaced its messages, and only the last can be its answer.
    return [each for each in said[-1:] if not each.id or each.id != before.get("message")]


async def all_said(graph: Any, config: RunnableConfig, message_id: str) -> Messages:
    """Read from its checkpoints all that a graph has added for a task, though it has since removed some."""
    states = [each async for each in graph.aget_state_history(config, filter={"studio_message": message_id})]
    said: dict[str | None, BaseMessage] = {}
    for state in reversed(states):
        for message in messages_in(state.values):
            said.setdefault(message.id, message)
    ids = list(said)
    return list(said.values())[ids.index(message_id) + 1 :] if message_id in said and None not in said else []


async def marks(saver: GraphSaver, config: RunnableConfig, state: StateSnapshot) -> dict[str, Any]:
    """Return what tells this task's answer from the last one's, which stays in the graph's state."""
    stored, said = await saver.aget_tuple(config), messages_in(state.values)
    version = stored.checkpoint["channel_versions"].get(RESPONSE) if stored else None
    return {"message": said[-1].id if said else None, "response": version}


def answer_in(said: Messages, response: Any, read: Messages) -> tuple[str, str]:
    """Return a graph's answer and how it ends, from its structured response or its new messages."""
    if response is not None:
        return storable(as_text(to_jsonable_python(response, fallback=str))), "stop"
    last = said[-1] if said else None
    if isinstance(last, ToolMessage):  # from a tool with `return_direct`
        results = list(takewhile(lambda each: isinstance(each, ToolMessage), reversed(said)))[::-1]
        text = storable("\n\n".join(str(each.text) for each in results))
        has_error = any(getattr(each, "status", "") == "error" for each in results)
        return text, "tool error" if has_error else "stop"
    if not isinstance(last, AIMessage) or last.tool_calls or last.invalid_tool_calls:
        return "", "silent"
    reply, ending, _ = repair(last, read, may_call=False)
    return str(reply.text), ending


def explained(error: BaseException) -> str:
    """Say what went wrong and what to do. A provider's failure is worded as for any other agent."""
    if isinstance(error, Exception) and is_from_provider(error):
        return f"{type(error).__name__}, as its model {diagnose(error, 'its key')[1]}"
    return f"{first_words(cause_of(error), 300)}. Mend the cause, then resume the run."


def messages_in(values: dict[str, Any]) -> list[BaseMessage]:
    """Return a graph's messages as message objects, however its state holds them."""
    said = values.get("messages") or []
    return convert_to_messages(said if isinstance(said, list) else [said])


def results_owed(state: StateSnapshot) -> list[BaseMessage]:
    """If an earlier task left calls open, return a result for each, as providers demand."""
    messages = messages_in(state.values) if state.next else []
    calls = next((each.tool_calls for each in reversed(messages) if isinstance(each, AIMessage)), [])
    results = {each.tool_call_id: each for each in messages if isinstance(each, ToolMessage)}
    if all(call["id"] in results for call in calls):
        return []
    text = "Error: A new message came before this call had a result. It may or may not have run."
    unknown = {call["id"]: ToolMessage(text, tool_call_id=call["id"], status="error") for call in calls}
    return [results.get(str(call_id), result) for call_id, result in unknown.items()]


def without_heavy_parts(state: StateSnapshot) -> list[BaseMessage]:
    """Make light copies of the messages that a provider may have refused, to replace them by id."""
    given = [each for each in messages_in(state.values) if each.type in ("human", "tool") and is_heavy(each)]
    return [each.model_copy(update={"content": lightened(each)}) for each in given]


def missed(history: Messages) -> list[BaseMessage]:
    """Return the earlier messages that the graph has not seen, because a retake reused its replies."""
    replies = [at for at, each in enumerate(history) if kind_of(each) in ("draft", "answer")]
    reused = [at for at in replies if "reused" in note_of(history[at])]
    start = max((at + 1 for at in replies if at not in reused), default=0)
    return [without_notes(each) for each in history[start : max(reused, default=-1) + 1]]


def steps_in(task: Task, messages: Messages) -> list[BaseMessage]:
    """Copy a graph's new calls and results, in the form that we store."""
    steps: list[BaseMessage] = []
    open_calls: dict[str, PlannedCall] = {}
    for each in messages:
        if isinstance(each, AIMessage) and each.tool_calls:
            so_far = [*task.history, *steps]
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
