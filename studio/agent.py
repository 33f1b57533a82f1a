"""One agent, as data. It does nothing by itself: an `Agency` runs it."""

from collections.abc import Callable, Collection
from contextvars import ContextVar
from functools import partial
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
GRAPH_KEYS = {"name", "description", "graph", "entry", "memory", "folder", "send_message"}
GRAPH_KEYS |= {"receives", "sections", "output_type", "check_input", "check_output"}


def not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("Must not be empty")
    return text


Text = Annotated[str, AfterValidator(not_blank)]  # not a `pattern`, which llama.cpp refuses in a schema


class SendMessage(BaseModel):
    """Send a message to another agent and wait for its answer. It remembers your earlier messages."""

    # Subclass this to add fields: each is offered to the sender's model and delivered with the message.
    model_config = ConfigDict(extra="forbid")
    tool_name: ClassVar[str] = "send_message"
    recipient_agent: str
    message: Text = Field(description="What you need. The recipient sees nothing else of yours.")
    additional_instructions: str | None = Field(None, description="How to go about it, for this message.")


class Handoff:
    """As the last part of a flow, it lets the first agent hand the user over to the second."""


class Flow(tuple["Agent", "Agent"]):
    """What `sender > recipient` gives. In a chain such as `a > b > c`, the last has the `earlier` ones."""

    earlier: tuple["Flow", ...] = ()

    def __bool__(self) -> bool:
        CHAIN.set((*self.earlier, self))  # Python asks this of `a > b`, drops it, and goes on to `b > c`
        return True


CHAIN: ContextVar[tuple[Flow, ...]] = ContextVar("chain", default=())


def as_tuple(value: Any) -> tuple[Any, ...]:
    """A list of one may be written bare."""
    return () if value is None else tuple(value) if isinstance(value, list | tuple | set) else (value,)


def name_of(link: Any) -> str:
    """The name of an agent, a tool or a function, or the name itself."""
    link = link.func if isinstance(link, partial) and not hasattr(link, "__name__") else link
    return str(getattr(link, "name", None) or getattr(link, "__name__", link))


def look_up(link: Any, choices: Collection[str], complaint: str, **where: str | None) -> str:
    """The one of `choices` that an agent, a tool or a name stands for."""
    if found := match(name := name_of(link), choices):
        return found
    raise ConfigError(f"{complaint} {name!r}. {did_you_mean(name, choices)}", **where)


Links = Annotated[tuple[Any, ...], BeforeValidator(as_tuple)]  # of agents, tools or their names
ModelSpec = Text | InstanceOf[Runnable]  # a name, or a LangChain chat model, which may be wrapped


class Agent(BaseModel):
    """A prompt, a model, and whom it may call. The arguments are the keys of an agent's YAML file."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True)

    name: str = Field(pattern=r"\S")
    system_prompt: str = Field(pattern=r"\S", repr=False)
    description: str = ""
    model: ModelSpec | Annotated[tuple[ModelSpec, ...], Field(min_length=1)] = Field(
        DEFAULT_MODEL, repr=False
    )
    temperature: float | None = Field(None, ge=0, le=2)
    base_url: str | None = Field(None, pattern=r"^https?://\S+$", repr=False)
    api_key_env: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", repr=False)
    config: dict[str, Any] = Field({}, repr=False)
    delegates_to: Links = Field((), repr=False)
    talks_to: Links = Field((), repr=False)
    hands_off_to: Links = Field((), repr=False)
    entry: bool = Field(False, repr=False)
    memory: bool = Field(False, repr=False)
    max_history: int | None = Field(None, ge=0, repr=False)
    tools: Links = Field((), repr=False)
    output_type: type[BaseModel] | None = Field(None, repr=False)
    needs_approval: Links = Field((), repr=False)
    references: bool = Field(False, repr=False)
    send_message: type[SendMessage] | dict[str, type[SendMessage]] | None = Field(None, repr=False)
    must_call: Links = Field((), repr=False)
    receives: Links = Field((), repr=False)
    sections: Annotated[tuple[str, ...], BeforeValidator(as_tuple)] = Field((), repr=False)
    check_input: Callable[[str], Any] | None = Field(None, repr=False)
    check_output: Callable[[Any], Any] | None = Field(None, repr=False)
    tool_timeout: float | None = Field(None, gt=0, allow_inf_nan=False, repr=False)
    mcp_servers: dict[str, Any] = Field({}, repr=False)
    graph: Any = Field(None, repr=False)
    folder: Path | None = Field(None, repr=False)  # where its YAML file is; not a YAML key

    def __init__(self, name: str | None = None, instructions: str | None = None, **keys: Any) -> None:
        if instructions is not None and keys.setdefault("system_prompt", instructions) != instructions:
            raise ConfigError("give system_prompt or instructions, not both.", agent=name, key="instructions")
        keys = {key: value for key, value in keys.items() if value is not None}
        unused: dict[str, Any] = {"system_prompt": GRAPH_PROMPT} if "graph" in keys else {}
        try:
            super().__init__(name=name, **unused | keys)
        except ValidationError as error:
            raise config_error(error, name) from None
        for key, value in self if unused else ():
            if key not in GRAPH_KEYS and value != unused.get(key, type(self).model_fields[key].default):
                message = f"{name} is a graph, so {key} would have no effect. Set that up inside the graph."
                raise ConfigError(message, agent=name, key=key)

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

    @field_validator("name", "system_prompt", "description", mode="before")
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
        """Its model, then those that take a call when the one before has failed. A graph has its own."""
        return () if self.graph else as_tuple(self.model)

    @property
    def tool_name(self) -> str:
        """The tool through which other agents delegate to this one."""
        return f"call_{slug(self.name)}_agent"

    def message_class(self, recipient: str) -> type[SendMessage]:
        given = self.send_message.get(recipient) if isinstance(self.send_message, dict) else self.send_message
        return given or SendMessage

    def but(self, **changes: Any) -> Self:
        """A copy with some keys changed: `writer.but(temperature=0.9)`."""
        kept = {key: value for key, value in self if key != "system_prompt" or "instructions" not in changes}
        return type(self)(**{**kept, **changes})

    def __gt__(self, recipient: "Agent") -> Flow:
        flow, chain = Flow((self, recipient)), CHAIN.get()
        CHAIN.set(())
        if chain and any(agent is self or agent is recipient for agent in chain[-1]):
            flow.earlier = chain
        return flow

    def __hash__(self) -> int:
        return hash(self.name)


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
    "graph": "give a LangGraph graph whose state has `messages`, and whose parts pause only by interrupt()",
    "mcp_servers": "give each server's name, and under it a `command` and its `args`, or a `url`",
    "output_type": "give a Pydantic model",
    "send_message": "give a subclass of studio.SendMessage",
}


def unknown_key(key: str) -> str:
    if key.lower() in ("role", "goal", "backstory"):  # CrewAI's
        return f"unknown key {key!r}. An agent's role, goal and backstory all go in system_prompt."
    return f"unknown key {key!r}. {did_you_mean(key, KEYS)}"


def config_error(error: ValidationError, name: str | None) -> ConfigError:
    """Pydantic's report as one sentence. It never quotes the value, which could be a key."""
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        message = unknown_key(key)
    else:
        state = "missing" if problem["type"] == "missing" else "not valid"
        message = f"{key} is {state}: {HINTS.get(key) or problem['msg'].lower()}."
    return ConfigError(message, agent=name, key=key)
