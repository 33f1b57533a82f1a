"""Which of LangChain's middleware can work here. It is slow to import, so only an agent with some does."""

import re
from dataclasses import is_dataclass
from functools import cache
from types import NoneType
from typing import Any, cast

from langgraph.channels import BaseChannel
from langgraph.graph import StateGraph

from studio.agent import Agent
from studio.config.fingerprint import fingerprint
from studio.config.functions import marks_in
from studio.errors import ConfigError
from studio.text import digest

HOOKS = ("before_agent", "before_model", "wrap_model_call", "wrap_tool_call", "after_model", "after_agent")
JSON_TYPES = (str, int, float, NoneType, list, dict)
AS_GRAPH = "Give it to create_agent, and that agent as graph="


def check_middleware(agent: Agent) -> None:
    """Raise `ConfigError` for middleware that cannot do here what it does under `create_agent`."""
    for each in agent.middleware:
        if problem := problem_with(each):
            name = getattr(each, "__name__", type(each).__name__)
            raise ConfigError(f"the middleware {name} {problem}.", agent=agent.name, key="middleware")


def problem_with(given: Any) -> str:
    """Say why this cannot be an agent's middleware, and what to do, if it cannot."""
    from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware

    if not isinstance(given, AgentMiddleware):
        return "is no instance of LangChain's AgentMiddleware. Call its class, or decorate its function"
    if isinstance(given, HumanInTheLoopMiddleware):
        return "would pause before a paid reply is stored. Use needs_approval in its place"
    channels = channels_of(cast(Any, given.state_schema))
    if channels and getattr(given, "tools", None):
        return f"has tools and a state of its own, and a tool cannot change that state here. {AS_GRAPH}"
    for key, channel in channels.items():
        kinds = [it for it in marks_in(channel.ValueType) if isinstance(it, type) and it not in (Any, object)]
        if not all(issubclass(it, (*JSON_TYPES, BaseChannel)) for it in kinds):
            return f"keeps {key!r} in its state, which is not JSON data. {AS_GRAPH}"
    before = [hook_of(given, name) for name in ("before_agent", "before_model")]
    if any("tools" in getattr(hook, "__can_jump_to__", ()) for hook in before):
        return f"can jump to tools that no reply has called. {AS_GRAPH}"
    return ""


@cache
def channels_of(state_schema: Any) -> dict[str, BaseChannel]:
    """Return the fields that a middleware adds to the state, each as LangGraph would keep it."""
    channels = StateGraph(state_schema).channels
    return {
        key: it for key, it in channels.items() if key not in ("messages", "jump_to", "structured_response")
    }


def hook_of(middleware: Any, name: str) -> Any:
    """Return the middleware's own hook of this name, the async form if it has both, or None."""
    from langchain.agents.middleware import AgentMiddleware

    own = (
        it for it in (f"a{name}", name) if getattr(type(middleware), it) is not getattr(AgentMiddleware, it)
    )
    return next((getattr(middleware, each) for each in own), None)


def tools_in(agent: Agent) -> list[Any]:
    """Return the tools that an agent's middleware brings."""
    return [tool for each in agent.middleware for tool in getattr(each, "tools", ())]


def retries_by_itself(agent: Agent) -> bool:
    """Say whether the agent's middleware takes the place of the engine's own retries."""
    names = {kind.__name__ for each in agent.middleware for kind in type(each).__mro__}
    return bool(names & {"ModelRetryMiddleware", "ModelFallbackMiddleware"})


def version_of(middleware: Any) -> str:
    """Digest a middleware's code and settings, so that a retake and a worker notice an edit."""
    hooks = [hook for name in HOOKS if (hook := hook_of(middleware, name))]
    cells = [cell for hook in hooks for cell in getattr(hook, "__closure__", None) or ()]
    functions = [cell.cell_contents for cell in cells]  # a decorator keeps the user's function there
    settings = {key: value for key, value in vars(middleware).items() if not key.startswith("_")}
    return digest(str([type(middleware).__name__, fingerprint(*hooks, *functions), described(settings)]))


def version_of_wrappers(agent: Agent) -> str | None:
    """Digest those of an agent's middleware that can change a call's result, if it has any."""
    return " ".join(version_of(each) for each in agent.middleware if hook_of(each, "wrap_tool_call")) or None


def described(value: Any) -> Any:
    """Return a setting in a form that is the same in every process, and holds no key."""
    if isinstance(value, dict):
        return {key: described(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(described, value))
    if isinstance(value, JSON_TYPES):
        return value
    if is_dataclass(value):
        return re.sub(r" at 0x\w+", "", repr(value))
    return getattr(value, "model_name", None) or getattr(value, "__name__", type(value).__name__)
