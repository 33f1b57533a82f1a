"""An agent as its model sees it: the full system prompt, and the tools on offer.

Both are made once, so the start of every request is the same to the byte and a provider's cache can hit.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ConfigDict, Field, create_model

from studio.agent import Agent, SendMessage, Text, look_up, name_of
from studio.config.fingerprint import fingerprint, nodes_of
from studio.config.functions import Function, load_function
from studio.config.mcp import tools_of_servers
from studio.config.prompts import system_prompt, what_is_attached
from studio.errors import ConfigError
from studio.text import first_words, slug


class Ask(BaseModel):
    """It remembers nothing, so put all that it needs in the task."""

    model_config = ConfigDict(extra="forbid")
    task: Text = Field(description="The whole task. The agent sees nothing else of yours.")


class Delegate(Ask):
    """Its report starts with a thread id. To have that report revised, call again with the id."""

    thread_id: str | None = Field(None, description="Continues that conversation. Leave out to start one.")


@dataclass(frozen=True)
class Tool:
    """One tool on offer: a Python function, a delegation to one agent, or `send_message` to several."""

    schema: dict[str, Any]
    arguments: type[BaseModel] | None
    function: Function | None = None
    agent: str | None = None
    recipients: tuple[str, ...] = ()
    hands_to: str | None = None  # the agent that it hands the user over to
    attaches: bool = False  # it delegates to an agent that has `receives`

    @property
    def name(self) -> str:
        return self.schema["function"]["name"]


class Role:
    """What follows for one agent from its place in a team."""

    def __init__(
        self, agent: Agent, team: Mapping[str, Agent], shared_instructions: str, has_store: bool = False
    ) -> None:
        self.agent = agent
        self.tools: dict[str, Tool] = {}
        offered = [function_tool(each, agent, has_store) for each in (*agent.tools, *tools_of_servers(agent))]
        offered += [delegation_tool(team[name]) for name in agent.delegates_to]
        for kind in dict.fromkeys(map(agent.message_class, agent.talks_to)):
            offered.append(
                message_tool(kind, [team[it] for it in agent.talks_to if agent.message_class(it) is kind])
            )
        offered += [transfer_tool(team[name]) for name in agent.hands_off_to]
        for tool in offered:
            if tool.name in self.tools or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
                advice = "needs a name of its own, of at most 64 ASCII letters, digits, _ and -"
                raise ConfigError(f"the tool {tool.name!r} {advice}.", agent=agent.name, key="tools")
            self.tools[tool.name] = tool
        self.code = [tool.function.version for tool in offered if tool.function]  # as it is when it is loaded
        self.code.append(fingerprint(agent.check_input, agent.check_output, *nodes_of(agent.graph)))
        self.schemas = [tool.schema for tool in offered]
        self.needs_approval = {self._callee(each, "needs_approval") for each in agent.needs_approval}
        self.must_call = tuple(self._callee(each, "must_call") for each in agent.must_call)
        self.about = {name: purpose(team.get(name) or self.tools[name]) for name in self.must_call}
        # A stateless agent has forgotten its report, and could only start again.
        self.may_return_to = [name for name in self.about if name not in team or team[name].memory]
        if agent.sections and agent.output_type:
            message = "an answer is either sections of text or an output_type. Remove one of the two."
            raise ConfigError(message, agent=agent.name, key="sections")

        owed = [
            self.tool_for(name).name + (f" to {name}" * (name in agent.talks_to)) for name in self.must_call
        ]
        self.prompt = system_prompt(agent, shared_instructions, owed)

    def guards(self, tool: str, agent: str | None) -> bool:
        return tool in self.needs_approval or agent in self.needs_approval

    def tool_for(self, name: str) -> Tool:
        """The tool of this name, or the one that reaches this agent."""
        return next(tool for tool in self.tools.values() if name in (tool.name, tool.agent, *tool.recipients))

    def _callee(self, link: Any, key: str) -> str:
        name, choices = self.agent.name, [*self.agent.delegates_to, *self.agent.talks_to, *self.tools]
        return look_up(link, choices, f"{name} has no tool or agent", agent=name, key=key)


def purpose(callee: Agent | Tool) -> str:
    """What an agent or a tool is for, where its tool is not on offer to say so."""
    if isinstance(callee, Tool):
        return callee.schema["function"].get("description", "")
    return callee.description + (f" Writes {', '.join(callee.sections)}." if callee.sections else "")


def schema_of(name: str, description: str, arguments: type[BaseModel]) -> dict[str, Any]:
    schema = convert_to_openai_tool(arguments)
    schema["function"].update(name=name, description=description.strip())
    return schema


def delegation_tool(agent: Agent) -> Tool:
    arguments = Delegate if agent.memory else Ask
    about = agent.description.strip() or f"Gives a task to {agent.name}."
    if agent.memory or not agent.receives:
        about += f"\n{arguments.__doc__}"
    schema = schema_of(agent.tool_name, about, arguments)
    if agent.receives:
        task = schema["function"]["parameters"]["properties"]["task"]
        task["description"] = what_is_attached(agent)
    return Tool(schema, arguments, agent=agent.name, attaches=bool(agent.receives))


def transfer_tool(agent: Agent) -> Tool:
    about = f"Hands the user over to {agent.name}, who answers in your place. {agent.description}"
    return Tool(
        schema_of(f"transfer_to_{slug(agent.name)}", about, create_model("Transfer")),
        None,
        hands_to=agent.name,
    )


def message_tool(kind: type[SendMessage], recipients: list[Agent]) -> Tool:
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
    return Tool(schema, arguments, recipients=names)


def function_tool(given: Any, owner: Agent, has_store: bool) -> Tool:
    try:
        function = load_function(given, has_store=has_store)
        return Tool(function.schema, function.arguments, function=function)
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ConfigError(
            f"{first_words(name_of(given))!r} cannot be a tool ({cause}). Give a LangChain tool, "
            "or a named function whose arguments have JSON types.",
            agent=owner.name,
            key="tools",
        ) from None
