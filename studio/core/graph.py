"""The one loop that every agent with a thread runs: think, then act, until there is an answer.

It is the graph of lesson 03. It is built once, and learns which agent it is running from its context, a
`Task`. When `act` calls an agent that remembers, this same graph runs again, on that agent's thread.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send

from studio import events
from studio.agent import Agent
from studio.core.hooks import Feature, ToolRequest, chain
from studio.core.messages import (
    Messages,
    ModelRetry,
    PlannedCall,
    calls_of,
    delivered,
    error_result,
    find_last,
    has_failed,
    kind_of,
    note_of,
    report_result,
    text_in,
)
from studio.core.roles import Role, delegation_tool
from studio.core.tasks import Task, Turn
from studio.core.thinking import next_messages
from studio.core.threads import run_task, state_update
from studio.errors import RunFailed

RARELY = 10**9  # steps between stored copies of a field's whole value, which would only take up room


def add_new_messages(history: list[BaseMessage], updates: Sequence[Messages]) -> list[BaseMessage]:
    """Append the messages of some updates. A message whose id is already there is not added twice."""
    return list({message.id: message for batch in (history, *updates) for message in batch}.values())


def add_threads(known: dict[str, str], updates: Sequence[dict[str, str]]) -> dict[str, str]:
    """Merge some updates into the threads that are known."""
    return {thread_id: agent for batch in (known, *updates) for thread_id, agent in batch.items()}


class State(TypedDict):
    """One thread.

    Lesson 03's reducer has LangGraph store the whole list at each step. A `DeltaChannel` stores only what a
    step adds. To read the thread, LangGraph gives the reducer all of those updates at once.
    """

    messages: Annotated[list[BaseMessage], DeltaChannel(add_new_messages, snapshot_frequency=RARELY)]
    # The threads that this agent's delegations started, and whose each is. Its model may name only these.
    spawned: Annotated[dict[str, str], DeltaChannel(add_threads, snapshot_frequency=RARELY)]


async def think(state: State, runtime: Runtime[Task]) -> Command[Literal["think", "act", "__end__"]]:
    """Ask the model once. LangGraph stores the reply before any call in it is run."""
    task = runtime.context
    task.history, task.spawned = state["messages"], state["spawned"]
    new = await next_messages(task)
    return Command(update={"messages": new}, goto=route(new[-1]))


def route(last: BaseMessage) -> Any:
    """After thinking: act on calls, stop at an answer, and otherwise think again."""
    if kind_of(last) == "calls":
        # Each `Send` starts a copy of `act` with an input of its own, and the copies run at the same time.
        return [Send("act", lane) for lane in split_into_lanes(calls_of(last))]
    return END if kind_of(last) == "answer" else "think"


def split_into_lanes(calls: list[PlannedCall]) -> list[list[str]]:
    """Group the calls' ids. Calls to one thread share a lane, so that they arrive in the order written."""
    lanes: dict[str, list[str]] = {}
    for call in calls:
        lanes.setdefault(call.thread_id or call.id, []).append(call.id)
    return list(lanes.values())


async def act(lane: list[str], runtime: Runtime[Task]) -> dict[str, Any]:
    """Run those calls of the last reply whose ids are in `lane`, one after the other."""
    task = runtime.context
    # The history is from `think`, or after a crash from `run_on_thread`. Then it may end in the results of
    # lanes that had finished. Those are cut off, so that a call sees the same with a crash as without.
    task.history = task.history[: find_last(task.history, "calls") + 1]
    calls = [call for call in calls_of(task.history[-1]) if call.id in lane]
    return state_update([await run_call(task, call) for call in calls])


async def run_call(task: Task, call: PlannedCall) -> ToolMessage:
    """Return a call's result. A call that is wrong does not stop the run: its result is an error."""
    shown = {} if call.note.get("refused") else call.arguments  # see `ModelRetry`
    task.emit(events.ToolCall, call.id, call.tool, shown)
    try:
        if call.error:
            raise ModelRetry(call.error)
        # The team may have been edited since the call was planned.
        tool = task.role.tool(call.tool)
        if call.agent and call.agent not in task.turn.roles:
            raise ModelRetry(f"{call.agent} is no longer in the team, so it gave no report.")
        request = ToolRequest(task, cast(AIMessage, task.history[-1]), call, tool, call.arguments)
        result = await chain(task.turn.features, "awrap_tool_call", call_agent)(request)
    except ModelRetry as problem:
        result = error_result(call, problem)
    task.emit(events.ToolResult, call.id, call.tool, text_in(result), has_failed(result))
    return result


async def call_agent(request: ToolRequest) -> ToolMessage:
    """Run a call to `call_<name>_agent`."""
    arguments = request.tool.validate(request.arguments)
    return await delegate(request.task, request.call, arguments["task"])


async def delegate(caller: Task, call: PlannedCall, text: str) -> ToolMessage:
    """Give the called agent its task, on the thread that was planned, and wait for its report."""
    role = caller.turn.roles[str(call.agent)]
    thread_id = call.thread_id or caller.thread_id
    task = Task(caller.turn, role, call.id, text, thread_id, role.agent.name, parent=caller, call=call)
    history = await run_task(task)
    return report_result(call, history[-1])


builder = StateGraph(State, context_schema=Task)
builder.add_node(think)
builder.add_node(act)  # type: ignore[call-overload]
builder.add_edge(START, "think")
builder.add_edge("act", "think")
GRAPH = builder.compile(name="agent")


async def run(
    agents: Mapping[str, Agent],
    message: str,
    *,
    thread_id: str,
    message_id: str,
    model: BaseChatModel,
    checkpointer: BaseCheckpointSaver[Any],
    features: Sequence[type[Feature]] = (),
) -> str:
    """Send a message to the first of these agents, on the core alone, and return its answer.

    `agents` is by name, and so are their `delegates_to`. Choose a new `message_id` for each message, and keep
    it: to go on after a crash, call this again with the same ids. `Agency.run` keeps them for you, works on
    Postgres, and has every feature on.
    """
    # An agent that calls others runs the loop, and the loop needs a thread.
    agents = {name: agent.but(memory=True) if agent.delegates_to else agent for name, agent in agents.items()}
    roles, models = {}, {}
    for name, agent in agents.items():
        tools = [delegation_tool(agents[called]) for called in agent.delegates_to]
        roles[name] = Role(agent, agent.system_prompt, {tool.name: tool for tool in tools})
        models[name] = model.bind_tools(roles[name].schemas) if tools else model
    graph = builder.compile(checkpointer)
    turn = Turn(id=message_id, roles=roles, models=models, graph=graph)
    turn.features = [feature(turn) for feature in features]

    entry = next(iter(roles))
    history = await run_task(Task(turn, roles[entry], turn.id, message, thread_id, entry))
    if has_failed(history[-1]):
        raise RunFailed(f"{entry} gave no usable answer. {note_of(history[-1])['fault']}")
    return delivered(history[-1])
