"""The one loop that every agent with a thread runs: think, then act, until there is an answer.

It is the graph of lesson 03, grown up. It is built once, and learns which agent it is running from its
context, a `Task`. Each `Send` starts a copy of `act` with an input of its own, so calls can run in parallel.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.channels.delta import DeltaChannel
from langgraph.graph import END, START, StateGraph
from langgraph.pregel._read import ChannelRead
from langgraph.runtime import Runtime
from langgraph.types import Command, Send

from studio.core.messages import add_new_messages, calls_of, kind_of
from studio.engine.calls import run_call, split_into_lanes
from studio.engine.context import Task
from studio.engine.thinking import next_messages
from studio.engine.threads import state_update

RARELY = 10**9  # steps between stored copies of a field's whole value, which would only take up room


def add_threads(known: dict[str, str], writes: Sequence[dict[str, str]]) -> dict[str, str]:
    return {thread_id: agent for batch in (known, *writes) for thread_id, agent in batch.items()}


class State(TypedDict):
    """One thread. A `DeltaChannel` stores what a step adds, where `add_messages` stores the whole list."""

    messages: Annotated[list[BaseMessage], DeltaChannel(add_new_messages, snapshot_frequency=RARELY)]
    # The threads that this agent's delegations started, and whose each is. Its model may name only these.
    spawned: Annotated[dict[str, str], DeltaChannel(add_threads, snapshot_frequency=RARELY)]


async def think(state: State, runtime: Runtime[Task]) -> Command[Literal["think", "act", "__end__"]]:
    """Ask the model once. LangGraph stores the reply before any call in it is run."""
    new = await next_messages(runtime.context, state["messages"], state["spawned"])
    return Command(update={"messages": new}, goto=route(new[-1]))


def route(last: BaseMessage) -> Any:
    """After thinking: act on calls, stop at an answer, and after a draft that will not do, think again."""
    if kind_of(last) == "calls":
        return [Send("act", lane) for lane in split_into_lanes(calls_of(last))]
    return END if kind_of(last) == "answer" else "think"


async def act(lane: list[str], config: RunnableConfig, runtime: Runtime[Task]) -> dict[str, Any]:
    """Run those calls of the last message whose ids are in `lane`, one after the other."""
    # A node started by `Send` gets only what was sent. Sending it the history would store that again.
    history = ChannelRead.do_read(config, select="messages")
    calls = [call for call in calls_of(history[-1]) if call.id in lane]
    return state_update([await run_call(runtime.context, call, history) for call in calls])


builder = StateGraph(State, context_schema=Task)
builder.add_node(think)
# `input_schema` is what lets `act` read `messages`, though its input is a lane.
builder.add_node(act, input_schema=State)  # type: ignore[call-overload]
builder.add_edge(START, "think")
builder.add_edge("act", "think")
GRAPH = builder.compile(name="agent")
