"""One agent, as data. It does nothing by itself: an `Agency` runs it."""

from collections.abc import Callable, Collection
from contextvars import ContextVar
from functools import partial
from inspect import cleandoc
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from langchain_core.runnables import Runnable
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    field_validator,
)

from studio.errors import ConfigError, did_you_mean
from studio.text import match, plain_name, printable, slug, storable

DEFAULT_MODEL = "openai:gpt-5.4-mini"
GRAPH_PROMPT = "This agent is a graph, which has prompts of its own."
# An agent that is a graph may have these keys. The others would have no effect on it.
GRAPH_KEYS = {
    "name", "description", "graph", "entry", "memory", "folder", "send_message",
    "receives", "sections", "output_type", "check_input", "check_output",
}  # fmt: skip


def not_blank(text: str) -> str:
    """Refuse a text that holds only white space."""
    if not text.strip():
        raise ValueError("Must not be empty")
    return text


Text = Annotated[str, AfterValidator(not_blank)]  # not a `pattern`, which llama.cpp refuses in a schema


class SendMessage(BaseModel):
    """Send a message to another agent and wait for its answer. It remembers your earlier messages."""

    # The docstring above and the descriptions below are sent to models, so a change to them changes requests.
    # Subclass this to add fields: each is offered to the sender's model and delivered with the message.
    model_config = ConfigDict(extra="forbid")
    tool_name: ClassVar[str] = "send_message"
    """The name under which the sender's model is offered the tool."""
    recipient_agent: str
    """The name of the agent that gets the message."""
    message: Text = Field(description="What you need. The recipient sees nothing else of yours.")
    """The text that the recipient gets as its task."""
    additional_instructions: str | None = Field(None, description="How to go about it, for this message.")
    """Advice that is delivered with this one message."""


class Handoff:
    """Marks a flow as a hand-off, in which the first agent passes the user on to the second.

    Write it as the flow's last part: `communication_flows=[(reception, billing, Handoff)]`.
    """


class Flow(tuple["Agent", "Agent"]):
    """The pair that `sender > recipient` gives."""

    earlier: tuple["Flow", ...] = ()
    """The pairs that came before this one in a chain such as `a > b > c`."""

    def __bool__(self) -> bool:
        # Python reads `a > b > c` as `(a > b) and (b > c)`: it tests the first pair, and then drops it.
        # The pair is noted here, so that `Agent.__gt__` can attach it to the next one.
        CHAIN.set((*self.earlier, self))
        return True


CHAIN: ContextVar[tuple[Flow, ...]] = ContextVar("chain", default=())


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Return the items of a list, and treat a single value as a list of one."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, list | tuple | set) else (value,)


def name_of(link: Any) -> str:
    """Return the name of an agent, a tool or a function. A name is returned as it is."""
    if isinstance(link, partial) and not hasattr(link, "__name__"):
        link = link.func
    return str(getattr(link, "name", None) or getattr(link, "__name__", link))


def look_up(link: Any, choices: Collection[str], complaint: str, **where: str | None) -> str:
    """Return the one of `choices` that an agent, a tool or a name stands for, or raise a `ConfigError`."""
    name = name_of(link)
    found = match(name, choices)
    if not found:
        raise ConfigError(f"{complaint} {name!r}. {did_you_mean(name, choices)}", **where)
    return found


Links = Annotated[tuple[Any, ...], BeforeValidator(as_tuple)]  # of agents, tools or their names
Criterion = Text | Callable[..., Any]
ModelSpec = Text | InstanceOf[Runnable]  # a name, or a LangChain chat model, which may be wrapped


class Agent(BaseModel):
    """One member of a team: a prompt, a model, and the agents and tools that it may call.

    An agent is only data, and an `Agency` runs it. The arguments are the keys of an agent's YAML file, and
    `instructions` is another name for `system_prompt`:

        writer = Agent("writer", "Write a short story.")
        editor = Agent("editor", "Have a story written, then polish it.", delegates_to=[writer])
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", arbitrary_types_allowed=True, use_attribute_docstrings=True
    )

    name: str = Field(pattern=r"\S")
    """What other agents, the views and errors call it. A trailing `_agent` is dropped."""
    system_prompt: str = Field(pattern=r"\S")
    """The instructions that its model gets with every request. Only a `graph` needs none."""
    description: str = ""
    """What its callers' models are told about it, so that they know when to call it."""
    model: ModelSpec | Annotated[tuple[ModelSpec, ...], Field(min_length=1)] = DEFAULT_MODEL
    """A name such as `openai:NAME`, or a LangChain chat model. In a list, the later ones are fallbacks."""
    temperature: float | None = Field(None, ge=0, le=2)
    """How much the model's replies vary, from 0 to 2. By default the model decides."""
    base_url: str | None = Field(None, pattern=r"^https?://\S+$")
    """The address of this agent's own model server, which is never sent `OPENAI_API_KEY`."""
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of the environment variable that holds this agent's key."""
    config: dict[str, Any] = {}
    """Further arguments for the model, such as `max_tokens`."""
    delegates_to: Links = ()
    """The agents that it may give tasks to. It gets a tool `call_<name>_agent` for each."""
    talks_to: Links = ()
    """The agents that it may write to with `send_message`. Each pair keeps one conversation."""
    hands_off_to: Links = ()
    """The agents that it may pass the user on to. It gets a tool `transfer_to_<name>` for each."""
    entry: bool = False
    """Whether the user may address it. By default, the entry is the one agent that nobody calls."""
    memory: bool = False
    """Whether it keeps a conversation. Entries, recipients, and agents with links or tools always do."""
    max_history: int | None = Field(None, ge=0)
    """The most tokens of past turns that its model is sent, besides the first message. All stay stored."""
    tools: Links = ()
    """The Python functions, sync or async, and the LangChain tools that it may call."""
    output_type: type[BaseModel] | None = None
    """A Pydantic model that its answer must fit. By default the answer is plain text."""
    needs_approval: Links = ()
    """The tools and agents that it may call only after a person agrees. The run pauses until then."""
    references: bool = False
    """Whether it may write `{{report:NAME}}` or `{{task}}` in place of copying that text."""
    send_message: type[SendMessage] | dict[str, type[SendMessage]] | None = None
    """A subclass of `SendMessage` that adds fields to its messages, or one for each recipient's name."""
    must_call: Links = ()
    """The agents and tools that it has to call, in this order. Those in an inner list may run at once."""
    receives: Links = ()
    """The agents and tools whose results are attached to its tasks. `task` is its caller's own task."""
    sections: Annotated[tuple[str, ...], BeforeValidator(as_tuple)] = ()
    """The headings of its report. A section that it leaves out is filled in from a worker's report."""
    check_input: Callable[..., Any] | None = None
    """A function that gets each text meant for this agent, and refuses one by raising `ValueError`."""
    check_output: Callable[..., Any] | None = None
    """A function that gets each answer, and sends one back to the model by raising `ValueError`."""
    reviews: dict[Any, Annotated[tuple[Criterion, ...], BeforeValidator(as_tuple), Field(min_length=1)]] = {}
    """For each agent whose reports it judges, the criteria: sentences for its model, or functions."""
    max_revisions: int = Field(2, ge=0)
    """How often it sends a report back after a review, and how often its own answer is sent back to it."""
    tool_timeout: float | None = Field(None, gt=0, allow_inf_nan=False)
    """How many seconds a Python or MCP tool may take before the model gets an error result."""
    mcp_servers: dict[str, Any] = {}
    """The MCP servers whose tools it is offered, by name, each with a `command` and `args` or a `url`."""
    middleware: Links = ()
    """LangChain's `AgentMiddleware`, which changes what its model sees. The stored history stays whole."""
    graph: Any = None
    """A LangGraph graph over `messages` that does its work, in place of a prompt, a model and tools."""
    folder: Path | None = None
    """The folder of its YAML file. `Agency.load` sets this, and it is not a YAML key."""

    def __init__(self, name: str | None = None, instructions: str | None = None, **keys: Any) -> None:
        if instructions is not None and keys.setdefault("system_prompt", instructions) != instructions:
            raise ConfigError("give system_prompt or instructions, not both.", agent=name, key="instructions")
        keys = {key: value for key, value in keys.items() if value is not None}
        if "graph" in keys:
            keys.setdefault("system_prompt", GRAPH_PROMPT)
        try:
            super().__init__(name=name, **keys)
        except ValidationError as error:
            raise config_error(error, name) from None
        if "graph" in keys:
            self._refuse_keys_without_effect()

    def _refuse_keys_without_effect(self) -> None:
        """Refuse a prompt, a model or tools beside a graph, since the graph has its own."""
        for key, value in self:
            default = GRAPH_PROMPT if key == "system_prompt" else type(self).model_fields[key].default
            if key not in GRAPH_KEYS and value != default:
                raise ConfigError(
                    f"{self.name} is a graph, so {key} would have no effect. Set that up inside the graph.",
                    agent=self.name,
                    key=key,
                )

    @field_validator("graph")
    @classmethod
    def _graph_is_over_messages(cls, given: Any) -> Any:
        graph = given.compile() if hasattr(given, "compile") else given
        if "messages" not in getattr(graph, "channels", ()):
            raise ValueError("not a graph over messages")
        for part in (graph, *(inner for _, inner in graph.get_subgraphs(recurse=True))):
            if getattr(part, "interrupt_before_nodes", None) or getattr(part, "interrupt_after_nodes", None):
                raise ValueError("it has breakpoints")
        return graph

    @field_validator("name", "system_prompt", "description", "reviews", mode="before")
    @classmethod
    def _text_can_be_stored(cls, value: Any) -> Any:
        return storable(value)

    @field_validator("name")
    @classmethod
    def _name_is_one_line(cls, name: str) -> str:
        if printable(name) != name or len(name.strip().splitlines()) != 1:
            raise ValueError("write it on one line, with no control characters")
        return plain_name(name)

    @field_validator("sections")
    @classmethod
    def _sections_are_headings(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(storable(name).strip("#*: \t") for name in given)
        one_line = all(len(name.splitlines()) == 1 and ":" not in name for name in names)
        if not one_line or len({name.casefold() for name in names}) < len(names):
            raise ValueError("not a list of different headings")
        return names

    @field_validator("output_type", mode="before")
    @classmethod
    def _str_is_plain_text(cls, value: Any) -> Any:
        return None if value is str else value

    @property
    def models(self) -> tuple[Any, ...]:
        """Its model, followed by the fallbacks. This is empty for a graph, which has its own models."""
        return () if self.graph else as_tuple(self.model)

    @property
    def tool_name(self) -> str:
        """The name of the tool through which other agents delegate to this one."""
        return f"call_{slug(self.name)}_agent"

    def message_class(self, recipient: str) -> type[SendMessage]:
        """Return the `SendMessage` class that this agent uses to write to `recipient`."""
        given = self.send_message.get(recipient) if isinstance(self.send_message, dict) else self.send_message
        return given or SendMessage

    def but(self, **changes: Any) -> Self:
        """Return a copy with some keys changed, as in `writer.but(temperature=0.9)`."""
        kept = dict(self)
        if "instructions" in changes:
            del kept["system_prompt"]
        return type(self)(**kept | changes)

    def __gt__(self, recipient: "Agent") -> Flow:
        """Make `sender > recipient` a flow, as in Agency Swarm."""
        flow, chain = Flow((self, recipient)), CHAIN.get()
        CHAIN.set(())
        if chain and any(agent is self or agent is recipient for agent in chain[-1]):
            flow.earlier = chain
        return flow

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr_args__(self) -> Any:
        """Show only these fields, because a prompt is long and `config` may hold a key."""
        return [(key, value) for key, value in self if key in ("name", "description", "temperature")]


# `Agent?` and `help(Agent)` show only the class's docstring, so the fields' docstrings are added to it.
Agent.__doc__ = cleandoc(Agent.__doc__ or "") + "\n\nArgs:"
for key, field in Agent.model_fields.items():
    Agent.__doc__ += f"\n    {key}: {field.description}"

KEYS = [*(key for key in Agent.model_fields if key != "folder"), "instructions"]
HINTS = {
    "name": "write a name on one line",
    "system_prompt": "write the agent's instructions as text",
    "model": f"write a name such as {DEFAULT_MODEL} or a list of them, or give a LangChain chat model",
    "base_url": "write an address such as http://localhost:11434/v1",
    "api_key_env": "write the name of the variable that holds the key, not the key",
    "sections": "list each heading once, with no colon in it, as in [Summary, Next steps]",
    "check_input": "give a function of the task's text, in YAML as checks.py:NAME",
    "check_output": "give a function of the answer, in YAML as checks.py:NAME",
    "reviews": (
        "give each agent's name, and under it a list of sentences or checks.py:NAME. "
        "Put a sentence in quotes if it has a colon"
    ),
    "graph": "give a LangGraph graph whose state has `messages`, and whose parts pause only by interrupt()",
    "mcp_servers": "give each server's name, and under it a `command` and its `args`, or a `url`",
    "output_type": "give a Pydantic model",
    "send_message": "give a subclass of studio.SendMessage",
}


def unknown_key(key: str) -> str:
    """Return the error message for a key that agents do not have."""
    return f"unknown key {key!r}. {did_you_mean(key, KEYS)}"


def config_error(error: ValidationError, name: str | None) -> ConfigError:
    """Turn Pydantic's report into one sentence. It never quotes the value, which could be an API key."""
    # An unknown key is reported first, because a misspelt key also makes the right one missing.
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        message = unknown_key(key)
    else:
        state = "missing" if problem["type"] == "missing" else "not valid"
        message = f"{key} is {state}: {HINTS.get(key) or problem['msg'].lower()}."
    return ConfigError(message, agent=name, key=key)
