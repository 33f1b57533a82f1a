"""`ChatOpenAI` and the other providers' classes, with what they need to work on any server."""

from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from openai.types.chat import ChatCompletion, ParsedChatCompletion

from studio.models.adapting import Adapting
from studio.models.dialect import Dialect, straighten


class CompatibleChatOpenAI(Dialect, ChatOpenAI):
    """`ChatOpenAI`, for the many servers that are only nearly OpenAI."""

    def _create_chat_result(self, response: Any, generation_info: dict | None = None) -> ChatResult:
        """Read tool calls on which `ChatOpenAI` would raise, so that `repair` can send them back."""
        if isinstance(response, ParsedChatCompletion):  # the SDK has validated it against a schema
            return super()._create_chat_result(response, generation_info)
        whole: Any = response.to_dict(warnings=False) if isinstance(response, ChatCompletion) else response
        try:
            calls = whole["choices"][0]["message"].get("tool_calls") or ()
        except (LookupError, TypeError, AttributeError):
            raise ValueError(f"not a chat completion: {whole}") from None
        for call in calls:
            straighten(call, whole=True)
        return super()._create_chat_result(whole, generation_info)


def adapted(model: BaseChatModel) -> BaseChatModel:
    """A copy of a provider's model that adapts to its server. A class of the user's own is left alone."""
    kind = type(model)
    package = kind.__module__.partition(".")[0]
    from_provider = package.startswith("langchain_") and package != "langchain_core"
    streams = kind._stream is not BaseChatModel._stream
    if isinstance(model, Adapting) or not (isinstance(model, BaseChatOpenAI) or (from_provider and streams)):
        return model
    copy = model.model_copy()
    object.__setattr__(copy, "__class__", adapting_class(kind))
    return copy


@cache
def adapting_class(kind: type[BaseChatModel]) -> type:
    mixin = Dialect if issubclass(kind, BaseChatOpenAI) else Adapting
    return type(kind.__name__, (mixin, kind), {"__module__": kind.__module__})
