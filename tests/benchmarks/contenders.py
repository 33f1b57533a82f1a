"""Five ways to make the film. Each gives `send(thread_id or None)`, which makes one and returns its thread.

The peers are set up as their docs advise, and then as cheaply as still survives a crash: `durability="sync"`,
workers as subgraphs, leaves as bare model calls, one shared HTTP client, and one saver for each film over
a shared pool, since a shared saver would make the films queue.
"""

import os
import uuid
from functools import reduce
from typing import Annotated

from tests.benchmarks.film import TASK, TEAM, prompt

ENTRY = "executive_producer"


async def studio():
    from studio import Agency, Agent

    agency = Agency(agents=[Agent(name, prompt(name), delegates_to=TEAM[name]) for name in TEAM])

    async def send(thread_id):
        return (await agency.arun(TASK, thread_id)).thread_id

    return send


def chat_model():
    from langchain_openai import ChatOpenAI
    from openai import DefaultAioHttpClient

    http = DefaultAioHttpClient(timeout=None)  # the faster transport, which studio uses too
    return ChatOpenAI(model="gpt-5.4-mini", api_key="none", use_responses_api=False, http_async_client=http)


def as_tool(name, answer):
    from langchain_core.tools import StructuredTool

    async def call(task: str) -> str:
        return await answer(task)

    return StructuredTool.from_function(coroutine=call, name=f"call_{name}_agent", description=f"Ask {name}.")


def leaf(model, name):
    async def answer(task):
        return (await model.ainvoke([("system", prompt(name)), ("user", task)])).content

    return as_tool(name, answer)


async def bare():
    """The floor: the same calls through `ChatOpenAI`, with nothing stored."""
    from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

    model = chat_model()
    bound = {
        name: model.bind_tools([leaf(model, each) for each in TEAM[name]]) if TEAM[name] else model
        for name in TEAM
    }

    async def answer(name, task):
        messages = [SystemMessage(prompt(name)), HumanMessage(task)]
        while (reply := await bound[name].ainvoke(messages)).tool_calls:
            (call,) = reply.tool_calls
            report = await answer(
                call["name"].removeprefix("call_").removesuffix("_agent"), call["args"]["task"]
            )
            messages += [reply, ToolMessage(report, tool_call_id=call["id"])]
        return reply.content

    return lambda _: answer(ENTRY, TASK)


async def checkpointed(graph):
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from psycopg.rows import dict_row
    from psycopg_pool import AsyncConnectionPool

    options = {"autocommit": True, "row_factory": dict_row, "prepare_threshold": 0}
    pool = AsyncConnectionPool(
        os.environ["STUDIO_DATABASE_URL"], min_size=10, kwargs=options, open=False, timeout=600
    )
    await pool.open(wait=True)
    await AsyncPostgresSaver(pool).setup()

    async def send(thread_id):
        config = {"configurable": {"thread_id": thread_id or uuid.uuid4().hex[:16]}}
        own = graph.copy({"checkpointer": AsyncPostgresSaver(pool)})
        await own.ainvoke({"messages": [("user", TASK)]}, config, durability="sync")
        return config["configurable"]["thread_id"]

    return send


def workers(model, **options):
    from langchain.agents import create_agent

    return {
        name: create_agent(
            model, [leaf(model, each) for each in TEAM[name]], system_prompt=prompt(name), **options
        )
        for name in TEAM[ENTRY]
    }


async def create_agent(**options):
    from langchain.agents import create_agent

    def delegate(name, worker):
        async def answer(task):
            return (await worker.ainvoke({"messages": [("user", task)]})).get("messages")[-1].content

        return as_tool(name, answer)

    model = chat_model()
    tools = [delegate(name, worker) for name, worker in workers(model, **options).items()]
    return await checkpointed(create_agent(model, tools, system_prompt=prompt(ENTRY), **options))


async def create_agent_delta():
    """`create_agent` at its smallest: its messages are in a `DeltaChannel`, as studio's are."""
    from langchain.agents import AgentState
    from langgraph.channels.delta import DeltaChannel
    from langgraph.graph.message import add_messages

    def add_all(messages, updates):
        return reduce(add_messages, updates, messages or [])

    class State(AgentState):
        messages: Annotated[list, DeltaChannel(add_all, snapshot_frequency=10**9)]

    return await create_agent(state_schema=State)


async def deepagents():
    from deepagents import create_deep_agent

    model = chat_model()
    subagents = [
        {"name": name, "description": name, "runnable": graph} for name, graph in workers(model).items()
    ]
    return await checkpointed(create_deep_agent(model, system_prompt=prompt(ENTRY), subagents=subagents))
