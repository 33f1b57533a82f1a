"""Making an agent's `Role` from its place in a team: the whole system prompt, and every tool on offer."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, create_model

from studio.agent import Agent, SendMessage, as_tuple, look_up, name_of
from studio.config.functions import Function, load_function
from studio.config.mcp import tools_of_servers
from studio.config.middleware import check_middleware, tools_in
from studio.config.prompts import system_prompt, what_is_attached
from studio.core import roles
from studio.core.messages import ModelRetry
from studio.core.roles import Role, Tool, schema_of
from studio.errors import ConfigError, did_you_mean
from studio.text import first_words, slug


@dataclass(frozen=True, kw_only=True)
class PythonTool(Tool):
    """One of an agent's `tools`, or a tool of an MCP server."""

    function: Function  # what a call runs

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """Also refuse an argument that the tool lacks. LangChain would drop it, and it may be `dry_run`."""
        for problem in unknown_keys(given, self.schema["function"]["parameters"]):
            raise ModelRetry(f"{self.name} was not run. {problem} Call it again.")
        super().validate(given)
        return given  # the tool converts them itself


@dataclass(frozen=True, kw_only=True)
class MessageTool(Tool):
    """`send_message`, for the agents in `talks_to`."""

    recipients: tuple[str, ...]  # whom it can reach


@dataclass(frozen=True, kw_only=True)
class TransferTool(Tool):
    """`transfer_to_<name>`, for an agent in `hands_off_to`."""

    receiver: str  # the agent that it hands the user over to


def make_role(agent: Agent, team: Mapping[str, Agent], shared_instructions: str) -> Role:
    """Make an agent's role. In the role's `agent`, every link is an exact name."""
    if agent.sections and agent.output_type:
        message = "an answer is either sections of text or an output_type. Remove one of the two."
        raise ConfigError(message, agent=agent.name, key="sections")
    check_middleware(agent)
    tools: dict[str, Tool] = {}
    for tool in tools_on_offer(agent, team):
        if tool.name in tools or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
            advice = "needs a name of its own, of at most 64 ASCII letters, digits, _ and -"
            raise ConfigError(f"the tool {tool.name!r} {advice}.", agent=agent.name, key="tools")
        tools[tool.name] = tool

    agents = [*agent.delegates_to, *agent.talks_to]

    def exact(link: Any, key: str) -> str:
        return look_up(
            link, [*agents, *tools], f"{agent.name} has no tool or agent", agent=agent.name, key=key
        )

    groups = [[exact(link, "must_call") for link in as_tuple(group)] for group in agent.must_call if group]
    reviews: dict[str, tuple[Any, ...]] = {}
    for link, criteria in agent.reviews.items():
        problem = f"{agent.name} cannot review an agent that it does not call, such as"
        name = look_up(link, agents, problem, agent=agent.name, key="reviews")
        reviews[name] = reviews.get(name, ()) + criteria
    resolved = agent.but(
        needs_approval=[exact(link, "needs_approval") for link in agent.needs_approval],
        must_call=[group[0] if len(group) == 1 else tuple(group) for group in groups],
        reviews=reviews,
    )
    role = Role(resolved, "", tools)

    def how_to_call(name: str) -> str:
        return tool_for(role, name).name + (f" to {name}" if name in agent.talks_to else "")

    role.prompt = system_prompt(resolved, shared_instructions, [list(map(how_to_call, it)) for it in groups])
    return role


def needs_approval(role: Role, tool: str, agent: str | None) -> bool:
    """Say whether a person must approve a call to this tool, or to the agent that the call reaches."""
    return tool in role.agent.needs_approval or agent in role.agent.needs_approval


def tool_for(role: Role, name: str) -> Tool:
    """Return the tool of this name, or the one that reaches this agent."""
    tools = role.tools.values()
    return next(tool for tool in tools if name in (tool.name, tool.agent, *getattr(tool, "recipients", ())))


def tools_on_offer(agent: Agent, team: Mapping[str, Agent]) -> list[Tool]:
    """Make an agent's tools, in the order in which its model is told of them."""
    own = [python_tool(given, agent) for given in (*agent.tools, *tools_in(agent))]
    links: list[Tool] = [delegation_tool(team[name]) for name in agent.delegates_to]
    for kind in dict.fromkeys(map(agent.message_class, agent.talks_to)):
        recipients = [team[name] for name in agent.talks_to if agent.message_class(name) is kind]
        links.append(message_tool(kind, recipients))
    links += [transfer_tool(team[name]) for name in agent.hands_off_to]
    served = tools_of_servers(agent, taken=[tool.name for tool in (*own, *links)])
    return [*own, *(python_tool(given, agent) for given in served), *links]


def delegation_tool(agent: Agent) -> Tool:
    """Make the core's tool. If the agent has `receives`, tell its caller what the task need not repeat."""
    tool = roles.delegation_tool(agent)
    if agent.receives:
        function = tool.schema["function"]
        function["description"] = function["description"].removesuffix(f"\n{roles.Ask.__doc__}")
        function["parameters"]["properties"]["task"]["description"] = what_is_attached(agent)
    return tool


def transfer_tool(agent: Agent) -> TransferTool:
    """Make the tool that hands the user over to this agent."""
    about = f"Hands the user over to {agent.name}, who answers in your place. {agent.description}"
    schema = schema_of(f"transfer_to_{slug(agent.name)}", about, create_model("Transfer"))
    return TransferTool(schema, None, receiver=agent.name)


def message_tool(kind: type[SendMessage], recipients: list[Agent]) -> MessageTool:
    """Make the tool that sends this kind of message to any of these agents."""
    arguments: type[BaseModel] = kind
    if extra := getattr(kind, "ExtraParams", None):  # Agency Swarm's other way of adding fields
        arguments = create_model(kind.__name__, __base__=(kind, extra), __doc__=kind.__doc__)
    listing = [
        " ".join(f"- {agent.name}: {agent.description} {what_is_attached(agent)}".split()).rstrip(":")
        for agent in recipients
    ]
    about = "\n".join([arguments.__doc__ or SendMessage.__doc__ or "", "Recipients:", *listing])
    schema, names = schema_of(kind.tool_name, about, arguments), tuple(each.name for each in recipients)
    schema["function"]["parameters"]["properties"]["recipient_agent"]["enum"] = list(names)
    return MessageTool(schema, arguments, recipients=names)


def python_tool(given: Any, owner: Agent) -> PythonTool:
    """Make a tool of a function or a LangChain tool. Raises `ConfigError` if it cannot be one."""
    try:
        function = load_function(given)
        return PythonTool(function.schema, function.arguments, function=function)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ConfigError(
            f"{first_words(name_of(given))!r} cannot be a tool ({cause}). Give a LangChain tool, "
            "or a named function whose arguments have JSON types.",
            agent=owner.name,
            key="tools",
        ) from None


def unknown_keys(value: Any, schema: Any) -> Iterator[str]:
    """Yield a sentence for each key, at any depth, that a JSON schema does not know."""
    options = schema.get("anyOf") or schema.get("oneOf") or [schema] if isinstance(schema, dict) else []
    if isinstance(value, list):
        for item in value:
            yield from unknown_keys(item, {"anyOf": [it["items"] for it in options if "items" in it]})
    objects = [it for it in options if isinstance(it, dict) and it.get("type", "object") == "object"]
    is_closed = objects and all("properties" in it and not it.get("additionalProperties") for it in objects)
    if isinstance(value, dict) and is_closed:
        known = {key: part for it in objects for key, part in it["properties"].items()}
        for key, item in value.items():
            if key not in known:
                yield f"It has no argument {first_words(key)!r}. {did_you_mean(key[:100], known)}"
            elif len(objects) == 1:
                yield from unknown_keys(item, known[key])
