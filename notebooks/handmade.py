"""What lessons 01 to 04 build by hand, for later lessons to import. A test keeps it equal to their cells.

It is naive on purpose: it trusts every id, takes no lock and lets every error through. Lessons 07 and 08
break it. For real work, use `studio`.
"""

import re
import secrets
from typing import Annotated, TypedDict

from IPython.display import Markdown
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph, add_messages

import studio

# Lesson 01: a single agent


def brief(text, width=100):
    """A text on one line. A long one loses its middle."""
    line, half = " ".join(str(text).split()), width // 2
    if len(line) <= width:
        return line
    return f"{line[:half].rpartition(' ')[0]} … {line[-half:].partition(' ')[2]}"


def section(report, heading):
    """The text under one heading of a report, or None."""
    found = re.search(rf"^#+ {heading} *\n(.*?)(?=^#|\Z)", report, re.MULTILINE | re.DOTALL)
    return found and found[1].strip()


def ask(agent, task):
    """One model call: the agent's prompt, then the task."""
    messages = [SystemMessage(agent.system_prompt), HumanMessage(task)]
    return studio.chat_model(agent).invoke(messages).text


# Lesson 02: leaves as tools


def leaf_tool(agent):
    """A stateless agent, as a tool that another model can call."""

    @tool(agent.tool_name, description=agent.description or agent.name)
    def call(task: str):
        return ask(agent, task)

    return call


def show(messages):
    """A conversation in brief: who said what, and who called what."""
    for message in messages:
        if message.text:
            print(f"{message.type:>6}: {brief(message.text)}")
        for call in getattr(message, "tool_calls", []):
            print(f"{message.type:>6}: → {call['name']}")
            for name, value in call["args"].items():
                print(f"{'':10}{name} = {brief(value, 86)}")


# Lesson 03: a worker is a graph


def make_think(agent, tools):
    """The node that asks the agent's model what to do next."""
    model = studio.chat_model(agent).bind_tools(tools) if tools else studio.chat_model(agent)

    def think(state):
        return {"messages": [model.invoke([SystemMessage(agent.system_prompt), *state["messages"]])]}

    return think


def make_act(tools):
    """The node that runs each tool call in the last message."""
    by_name = {each.name: each for each in tools}

    def act(state):
        calls = state["messages"][-1].tool_calls
        return {"messages": [by_name[call["name"]].invoke(call) for call in calls]}

    return act


def route(state):
    """After thinking: act if the model called a tool, else stop."""
    return "act" if state["messages"][-1].tool_calls else END


def build_graph(schema, think, act, checkpointer=None):
    """The loop: think, act, think again, until there is an answer."""
    graph = StateGraph(schema)
    graph.add_node("think", think)
    graph.add_node("act", act)
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", route, ["act", END])
    graph.add_edge("act", "think")
    return graph.compile(checkpointer=checkpointer)


def draw(graph):
    """A graph's nodes and edges, as a Mermaid diagram."""
    edges = [f"{e.source} {'-.->' if e.conditional else '-->'} {e.target}" for e in graph.get_graph().edges]
    ends = [f"{START}([START])", f"{END}([END])"]
    return Markdown("\n".join(["```mermaid", "flowchart LR", *ends, *edges, "```"]))


class State(TypedDict):
    messages: Annotated[list, add_messages]


def build_worker(agent, tools, checkpointer=None):
    """An agent that can use tools, as a graph."""
    return build_graph(State, make_think(agent, tools), make_act(tools), checkpointer)


# Lesson 04: the supervisor


def new_id():
    """A random name for a new thread."""
    return secrets.token_hex(8)


def on(thread_id):
    """The config that tells a graph which thread to work on."""
    return {"configurable": {"thread_id": thread_id}}


def send(graph, task, thread_id):
    """Add a task to a thread, run the graph, and return its report."""
    return graph.invoke({"messages": [HumanMessage(task)]}, on(thread_id))["messages"][-1].text


def history(graph, thread_id):
    """The messages saved on a thread."""
    return graph.get_state(on(thread_id)).values.get("messages", [])


def worker_tool(agent, graph):
    """A worker as a tool. Each result names its thread, so that the caller can come back to it."""
    note = "Leave thread_id out to start a conversation. To revise a report, pass the id that came with it."

    @tool(agent.tool_name, description=f"{agent.description} {note}")
    def call(task: str, config: RunnableConfig, thread_id: str | None = None):
        parent = config["configurable"]["thread_id"]
        thread_id = thread_id or f"{parent}-{agent.name}-{secrets.token_hex(4)}"
        return f"Thread id: {thread_id}\nContent: {send(graph, task, thread_id)}"

    return call


def hire(agents, name, checkpointer):
    """The graph of one agent, with everyone below it as tools."""
    tools = []
    for child in agents[name].delegates_to:
        if agents[child].memory:
            tools.append(worker_tool(agents[child], hire(agents, child, checkpointer)))
        else:
            tools.append(leaf_tool(agents[child]))
    return build_worker(agents[name], tools, checkpointer)
