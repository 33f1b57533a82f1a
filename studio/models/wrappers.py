"""The chat models inside what LangChain's `.with_fallbacks()`, `.with_config()` and `.bind()` return.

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
    model: BaseChatModel
    bindings: tuple[RunnableBindingBase, ...] = ()  # the outermost first
    passes_on: tuple[type[BaseException], ...] = (Exception,)  # the failures after which the next is asked

    def rewrapped(self, bound: Runnable) -> Runnable:
        """The model, to which the engine has bound its own arguments, with the user's settings around it."""
        if not self.bindings:
            return bound
        own = bound.kwargs if isinstance(bound, RunnableBinding) else {}
        given: dict[str, Any] = {k: v for each in reversed(self.bindings) for k, v in each.kwargs.items()}
        return RunnableBinding(
            bound=bound.bound if isinstance(bound, RunnableBinding) else bound,
            kwargs={**given, **own},
            config=merge_configs(*(each.config for each in self.bindings)),
            config_factories=[factory for each in self.bindings for factory in each.config_factories],
        )


def unwrap(given: Runnable, agent: Agent, bindings: tuple[RunnableBindingBase, ...] = ()) -> list[Unwrapped]:
    if isinstance(given, BaseChatModel):
        return [Unwrapped(given, bindings)]
    if isinstance(given, RunnableBindingBase):  # `.with_retry()` makes one too; our own retries replace it
        return unwrap(given.bound, agent, (*bindings, given))
    if isinstance(given, DynamicRunnable):
        return unwrap(given.prepare(merge_configs(*(each.config for each in bindings)))[0], agent, bindings)
    if isinstance(given, RunnableWithFallbacks):
        *earlier, last = [each for inner in given.runnables for each in unwrap(inner, agent, bindings)]
        return [*(replace(each, passes_on=given.exceptions_to_handle) for each in earlier), last]
    raise ConfigError(
        f"{agent.name}'s model is a {type(given).__name__}, which is no chat model. "
        "Give the chat model itself: a prompt goes in system_prompt, and a schema in output_type.",
        agent=agent.name,
        key="model",
    )
