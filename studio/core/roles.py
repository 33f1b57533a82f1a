"""An agent as its model sees it: a system prompt, and the tools on offer. Other agents are such tools."""

from dataclasses import dataclass
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from studio.agent import Agent, Text
from studio.core.messages import ModelRetry
from studio.errors import list_problems

NO_THREAD = {"", "none", "null", "nil", "undefined", "n/a", "new"}  # how models spell a missing id


# The arguments of a call to an agent. The caller's model is sent these docstrings and descriptions.
class Ask(BaseModel):
    """It remembers nothing, so put all that it needs in the task."""

    model_config = ConfigDict(extra="forbid")
    task: Text = Field(description="The whole task. The agent sees nothing else of yours.")


class Delegate(Ask):
    """Its report starts with a thread id. To have that report revised, call again with the id."""

    thread_id: str | None = Field(None, description="Continues that conversation. Leave out to start one.")

    @field_validator("thread_id", mode="before")
    @classmethod
    def _missing_id_is_none(cls, given: Any) -> Any:
        return None if str(given).strip().casefold() in NO_THREAD else given


@dataclass(frozen=True)
class Tool:
    """Something that a model can call. The core runs only tools that stand for an agent."""

    schema: dict[str, Any]  # what the model is told about it, in OpenAI's form
    arguments: type[BaseModel] | None  # what a call's arguments must fit
    agent: str | None = None  # the agent that it delegates to

    @property
    def name(self) -> str:
        """The name by which the model calls it."""
        return self.schema["function"]["name"]

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments with their defaults filled in. Raises `ModelRetry` if they do not fit."""
        if self.arguments is None:
            return given
        try:
            return self.arguments.model_validate(given).model_dump(mode="json")
        except ValidationError as error:
            raise ModelRetry(f"{self.name} was not run. {list_problems(error)} Call it again.") from None
        except Exception as error:  # from a validator that a user wrote
            raise ModelRetry(f"{self.name} was not run. {error}") from None


@dataclass(eq=False)
class Role:
    """An agent in its team. It is made once, so every request starts alike and a provider can cache that."""

    agent: Agent  # the keys of its YAML file
    prompt: str  # the whole system prompt
    tools: dict[str, Tool]  # by name

    @property
    def schemas(self) -> list[dict[str, Any]]:
        """The tools, as a chat model's `bind_tools` takes them."""
        return [tool.schema for tool in self.tools.values()]

    def tool(self, name: str) -> Tool:
        """Return the tool of this name. Raises `ModelRetry` if the model has made the name up."""
        if name not in self.tools:
            raise ModelRetry(f"There is no tool {name!r}. Your tools: {', '.join(self.tools) or 'none'}.")
        return self.tools[name]


def delegation_tool(agent: Agent) -> Tool:
    """Make the tool `call_<name>_agent`. Only an agent that remembers has a thread to come back to."""
    arguments = Delegate if agent.memory else Ask
    about = agent.description.strip() or f"Gives a task to {agent.name}."
    return Tool(schema_of(agent.tool_name, f"{about}\n{arguments.__doc__}", arguments), arguments, agent.name)


def schema_of(name: str, description: str, arguments: type[BaseModel]) -> dict[str, Any]:
    """Describe a tool to a model."""
    schema = convert_to_openai_tool(arguments)
    schema["function"].update(name=name, description=description.strip())
    return schema
