"""Finds the chat models inside what LangChain's `.with_fallbacks()`, `.with_config()` and `.bind()` return.

The engine binds tools to the model itself, because `bind_tools` on a wrapper can lose the wrapper's settings.
"""

from dataclasses import dataclass, replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableBinding, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable

from studio.agent import Agent
from studio.errors import ConfigError


@dataclass(frozen=True)
class Unwrapped:
    """Holds a chat model, and the settings of the wrappers that were around it."""

    model: BaseChatModel
    bindings: tuple[RunnableBindingBase, ...] = ()
    """Lists the wrappers that hold settings, with the outermost first."""
    falls_back_on: tuple[type[BaseException], ...] = (Exception,)
    """Lists the failures after which the next model is asked."""

    def rewrapped(self, bound: Runnable) -> Runnable:
        """Put the user's settings back around the model, once the engine has bound its own arguments."""
        if not self.bindings:
            return bound
        own = bound.kwargs if isinstance(bound, RunnableBinding) else {}
        given: dict[str, Any] = {}
        for binding in reversed(self.bindings):
            given |= binding.kwargs
        return RunnableBinding(
            bound=bound.bound if isinstance(bound, RunnableBinding) else bound,
            kwargs={**given, **own},
            config=merge_configs(*(each.config for each in self.bindings)),
            config_factories=[factory for each in self.bindings for factory in each.config_factories],
        )


def unwrap(given: Runnable, agent: Agent, bindings: tuple[RunnableBindingBase, ...] = ()) -> list[Unwrapped]:
    """Return the chat models inside a runnable, in the order in which they are asked."""
    if isinstance(given, BaseChatModel):
        return [Unwrapped(given, bindings)]
    if isinstance(given, RunnableBindingBase):  # `.with_retry()` makes one too; our own retries replace it
        return unwrap(given.bound, agent, (*bindings, given))
    if isinstance(given, DynamicRunnable):
        return unwrap(given.prepare(merge_configs(*(each.config for each in bindings)))[0], agent, bindings)
    if isinstance(given, RunnableWithFallbacks):
        *earlier, last = [each for inner in given.runnables for each in unwrap(inner, agent, bindings)]
        return [*(replace(each, falls_back_on=given.exceptions_to_handle) for each in earlier), last]
    raise ConfigError(
        f"{agent.name}'s model is a {type(given).__name__}, which is no chat model. "
        "Give the chat model itself: a prompt goes in system_prompt, and a schema in output_type.",
        agent=agent.name,
        key="model",
    )
