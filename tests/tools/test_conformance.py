"""Tools written in the ways that LangChain allows, each run under `create_agent` and under `studio`.

What is compared is the text that reaches the model over the wire.
"""

import asyncio
import enum
import operator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Annotated, Literal

import pytest
from langchain.agents import create_agent
from langchain.tools import InjectedState, InjectedStore, ToolRuntime, tool
from langchain_core.callbacks import CallbackManagerForToolRun
from langchain_core.documents import Document
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
    create_retriever_tool,
)
from langgraph.config import get_store, get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import get_runtime
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command
from pydantic import BaseModel, Field, field_validator
from typing_extensions import TypedDict

from studio import Agency, Agent, ConfigError, ScriptedModel
from studio.agent import name_of

SAME, REFUSED = [], []


def same(**arguments):
    return lambda given: SAME.append(pytest.param(given, arguments, id=name_of(given))) or given


def refused(reason):
    return lambda given: REFUSED.append(pytest.param(given, reason, id=name_of(given))) or given


@dataclass
class Customer:
    name: str


class Berth(BaseModel):
    """Where a boat lies."""

    quay: str = Field(description="The quay's letter.")
    number: int = 1

    @field_validator("quay")
    @classmethod
    def capital(cls, quay):
        return quay.upper()


class Rig(enum.Enum):
    sloop = "sloop"
    ketch = "ketch"


class Crew(TypedDict):
    names: list[str]


@same(port="Brest")
def plain_function(port: str) -> str:
    """Tide."""
    return f"High water in {port}"


@same(port="Brest")
async def async_function(port: str) -> str:
    """Tide."""
    await asyncio.sleep(0)
    return port


@same(a="2", b=3)
@tool
def decorated(a: int, b: int = 1) -> int:
    """Multiply."""
    return a * b


@same()
@tool
def no_arguments() -> None:
    """Nothing."""


@same(port="Brest")
@tool("renamed", description="Tide.")
async def async_and_renamed(port: str) -> dict:
    return {"port": port, "heights": [1.5, None], "é": True}


@same(port="Brest")
@tool(parse_docstring=True)
def parsed_docstring(port: str, days: Annotated[int, Field(ge=1)] = 2) -> list[int]:
    """Tides.

    Args:
        port: Where.
        days: For how long.
    """
    return list(range(days))


@same(quay="b")
@tool(args_schema=Berth)
def pydantic_schema(quay: str, number: int) -> str:
    """Moor."""
    return f"{quay}{number}"


@same(port="Brest")
@tool(args_schema={"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]})
def json_schema(port: str) -> str:
    """Tide."""
    return port


@same(berth={"quay": "c", "number": 4}, crew={"names": ["Ada"]}, more=[{"quay": "d"}])
@tool
def nested(berth: Berth, crew: Crew, more: list[Berth] | None = None) -> str:
    """Moor."""
    return f"{berth!r} {crew} {more}"


@same(rig="ketch", side="port", day="2030-01-02", loads={"fish": 2})
@tool
def rich_types(rig: Rig, side: Literal["port", "starboard"], day: date, loads: dict[str, int]) -> str:
    """Sail."""
    return f"{rig!r} {side} {day!r} {loads}"


@same()
@tool
def runtime_context(runtime: ToolRuntime[Customer]) -> str:
    """Who."""
    return runtime.context.name


@same()
@tool
async def runtime_state(runtime: ToolRuntime) -> str:
    """What was said."""
    return f"{[message.type for message in runtime.state['messages']]} {runtime.state['messages'][0].text}"


@same()
@tool
def runtime_store(runtime: ToolRuntime) -> dict:
    """Recall."""
    return runtime.store.get(("boats",), "Tern").value


@same()
@tool
def runtime_writer(runtime: ToolRuntime) -> str:
    """Report progress."""
    runtime.stream_writer("half way")
    get_stream_writer()("done")
    return runtime.tools[0].name


@same(quay="a")
@tool(args_schema=Berth)
def runtime_beside_a_schema(quay: str, number: int, runtime: ToolRuntime) -> str:
    """Moor."""
    return f"{quay} {bool(runtime.tool_call_id)}"


@same()
@tool
def ambient_runtime() -> str:
    """Recall."""
    return f"{get_store().get(('boats',), 'Tern').value} {get_runtime().context is not None}"


@same()
@tool
def injected_state(
    state: Annotated[dict, InjectedState], said: Annotated[list, InjectedState("messages")]
) -> str:
    """Count."""
    return f"{len(state['messages'])} {len(said)}"


@same()
@tool
def optional_state(mood: Annotated[str, InjectedState("mood")] = "calm") -> str:
    """Mood."""
    return mood


@same()
@tool
def injected_store(store: Annotated[BaseStore, InjectedStore()]) -> int:
    """Count."""
    return len(store.search(("boats",)))


@same(text="noted")
@tool
def own_message(text: str, call_id: Annotated[str, InjectedToolCallId]) -> ToolMessage:
    """Note."""
    return ToolMessage(text, tool_call_id=call_id)


@same()
@tool
def command_with_a_result(runtime: ToolRuntime) -> Command:
    """Note."""
    return Command(update={"messages": [ToolMessage("noted", tool_call_id=runtime.tool_call_id)]})


@same()
@tool
def hidden_argument(customer: Annotated[str, InjectedToolArg] = "ann") -> str:
    """Who."""
    return customer


@same()
@tool
def runnable_config(config: RunnableConfig) -> str:
    """Who."""
    return config["metadata"]["desk"]


@same()
@tool(response_format="content_and_artifact")
def with_artifact() -> tuple[str, list[int]]:
    """Sample."""
    return "Three soundings.", [4, 5, 6]


@same()
@tool
def text_blocks() -> list[dict]:
    """Read."""
    return [{"type": "text", "text": "Fog."}]


def aground(port: str) -> str:
    """Fail."""
    raise ToolException(f"No tide in {port}.")


class Subclass(BaseTool):
    name: str = "subclass"
    description: str = "Moor."
    args_schema: type[BaseModel] = Berth
    harbour: str = "Brest"

    def _run(self, quay: str, number: int, run_manager: CallbackManagerForToolRun | None = None) -> str:
        return f"{self.harbour} {quay}{number} {run_manager is not None}"


class AsyncSubclass(BaseTool):
    name: str = "async_subclass"
    description: str = "Echo."

    def _run(self, text: str) -> str:
        return "sync"

    async def _arun(self, text: str) -> str:
        return f"async {text}"


class Harbour:
    name = None

    def method(self, boat: str) -> str:
        """Dues."""
        return f"{boat} owes nothing"


class Sum(TypedDict):
    parts: Annotated[list[int], operator.add]


adder = StateGraph(Sum).add_node("add", lambda state: {"parts": [sum(state["parts"])]})
adder = adder.add_edge(START, "add").compile()
chat = StateGraph(MessagesState).add_node("say", lambda _: {"messages": [("ai", "Aye.")]})
chat = chat.add_edge(START, "say").compile()


@same(parts=[1, 2])
@tool
def sync_graph(parts: list[int]) -> dict:
    """Add, twice."""
    return adder.invoke(adder.invoke({"parts": parts}))


@same()
@tool
async def async_graph() -> int:
    """Chat."""
    return len((await chat.ainvoke({"messages": [("user", "Ready?")]}))["messages"])


@same()
@tool
def sub_agent(config: RunnableConfig) -> str:
    """Ask."""
    helper = create_agent(ScriptedModel(["Low water."]))
    return helper.invoke({"messages": [("user", "Tide?")]}, config)["messages"][-1].text


def shout(crew: Crew) -> str:
    return " ".join(crew["names"]).upper()


build = StructuredTool.from_function
same(port="Brest")(build(plain_function, coroutine=async_function, name="sync_and_async"))
same(port="Bern")(build(aground, name="handled", handle_tool_error=True))
same(port="Bern")(build(aground, name="handled_by_text", handle_tool_error="Try a seaport."))
same(port="Bern")(build(aground, name="handled_by_function", handle_tool_error=lambda error: f"({error})"))
same(port=[])(build(aground, name="handled_validation", handle_validation_error="Name a port."))
same(quay="e")(Subclass(harbour="Cork"))
same(text="hi")(AsyncSubclass())
same(boat="Tern")(Harbour().method)
same(**{"__arg1": "abc"})(Tool("single_text", str.upper, "Shout."))
same(names=["Ada"])(RunnableLambda(shout).as_tool(name="runnable", description="Shout."))
retriever = RunnableLambda(lambda query: [Document(f"All about {query}"), Document("And more")])
same(query="fog")(create_retriever_tool(retriever, "retriever", "Search."))


@refused("nothing here can fill in 'customer'")
@tool
def required_hidden_argument(customer: Annotated[str, InjectedToolArg]) -> str:
    """Who."""
    return customer


@refused("nothing here can fill in 'mood'")
@tool
def own_state(mood: Annotated[str, InjectedState("mood")]) -> str:
    """Mood."""
    return mood


@refused("keeps the parameter name 'config'")
def deploy(config: str = "production") -> str:
    return config


refused("keeps the parameter name 'config'")(tool("decorated_deploy", description="Deploy.")(deploy))
refused("keeps the parameter name 'config'")(partial(deploy))
refused("it is a class")(Subclass)
refused("it is a class")(Berth)
refused("cannot be a tool")({"type": "web_search"})


def result_under(run, given, arguments):
    model = ScriptedModel([ScriptedModel.call(name_of(given), **arguments), "Done."])
    store = InMemoryStore()
    store.put(("boats",), "Tern", {"length": 9})
    asyncio.run(run(model, given, store, {"metadata": {"desk": "north"}}))
    content = model.requests[1]["messages"][-1]["content"]
    text = content if isinstance(content, str) else "".join(block["text"] for block in content)
    return model.requests[0]["tools"], text


def langchain(model, given, store, config):
    agent = create_agent(model, [given], store=store, context_schema=Customer)
    return agent.ainvoke({"messages": [("user", "Go")]}, config, context={"name": "Ann"})


def studio(model, given, store, config):
    agency = Agency(Agent("solo", "Work.", model=model, tools=[given]), store=store)
    return agency.arun("Go", config=config, context={"name": "Ann"})


@pytest.mark.parametrize(("given", "arguments"), SAME)
def test_the_model_is_offered_the_same_tool_and_reads_the_same_result(given, arguments):
    assert result_under(studio, given, arguments) == result_under(langchain, given, arguments)


@pytest.mark.parametrize(("given", "reason"), REFUSED)
def test_what_cannot_work_is_refused_when_the_team_is_built(given, reason):
    with pytest.raises(ConfigError, match=reason):
        Agency(Agent("solo", "Work.", tools=[given]))
