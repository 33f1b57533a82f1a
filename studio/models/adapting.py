"""A chat model that learns from a server's refusals: what a 400 names is left out, and the call made again.

What is learned holds for every model object with the same address and name, until the process ends.
"""

import json
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.utils.function_calling import convert_to_json_schema

from studio.errors import notify
from studio.models.failures import complaint_in

if TYPE_CHECKING:
    ChatModel = BaseChatModel
else:
    ChatModel = object  # so that the class it is mixed into keeps its own fields

LEARNED: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
ADDRESS_FIELDS = ("base_url", "anthropic_api_url", "groq_api_base")
OPTIONAL_FIELDS = {
    *("temperature", "top_p", "top_k", "seed", "stop", "n", "presence_penalty", "frequency_penalty"),
    *("logprobs", "top_logprobs", "logit_bias", "service_tier", "store", "prompt_cache_options"),
    *("reasoning_effort", "reasoning", "thinking", "verbosity"),
}
ESSENTIAL = {"tools", "functions", "stream", "max_tokens", "max_completion_tokens", "extra_body"}
EVERYDAY_WORDS = {"n", "stop", "store", "user", "text", "metadata", "reasoning", "thinking"}
# Other words that servers have for a parameter. They count only if the complaint names none outright.
OTHER_WORDS = {
    "response_format": r"json_schema|text\.format|structured output",
    "stream_options": r"include_usage",
    "reasoning_effort": r"\b(reasoning|thinking)\b(?!.*(passed back|signature))",
}


def model_name_of(model: BaseChatModel) -> str:
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


def named_in(complaint: str, parameters: Collection[str]) -> str | None:
    """The first of these parameters that a complaint names."""
    positions = {}
    for name in parameters:
        spelled = re.escape(name).replace("_", "[_. ]?")
        pattern = rf"""(?<=['"`.]){name}(?=['"`])""" if name in EVERYDAY_WORDS else rf"\b{spelled}\b"
        if found := re.search(pattern, complaint, re.IGNORECASE):
            positions[name] = found.start()
    if positions:
        return min(positions, key=positions.__getitem__)
    hinted = (name for name, words in OTHER_WORDS.items() if re.search(words, complaint, re.IGNORECASE))
    return next((name for name in hinted if name in parameters), None)


class Adapting(ChatModel):
    """Mixed into a provider's class, above its four ways of making a request."""

    __slots__ = ()

    @property
    def learned(self) -> set[str]:
        address = next(filter(None, map(vars(self).get, ADDRESS_FIELDS)), type(self).__name__)
        return LEARNED[str(address), model_name_of(self)]

    def _optional(self, messages: list[BaseMessage], keys: Mapping[str, Any]) -> set[str]:
        """The parameters of a request that it can do without."""
        own = vars(self)
        bags = (keys, keys.get("extra_body"), own.get("model_kwargs"), own.get("extra_body"))
        given = {name for bag in bags for name, value in (bag or {}).items() if value is not None}
        return (given | {name for name in OPTIONAL_FIELDS if own.get(name) is not None}) - ESSENTIAL

    def _lesson(self, complaint: str, optional: set[str], known: Collection[str]) -> tuple[str, str] | None:
        """What to remember of a complaint, and how to tell the user."""
        name = named_in(complaint, optional.difference(known))
        return (name, f"refused {name}, so requests go without it") if name else None

    def _without(self, refused: Collection[str]) -> "Adapting":
        own = vars(self)
        changes: dict[str, Any] = {name: None for name in refused if name in OPTIONAL_FIELDS and name in own}
        changes |= {bag: kept(own[bag], refused) for bag in ("model_kwargs", "extra_body") if own.get(bag)}
        if "stream_options" in refused:
            changes["stream_usage"] = False
        return self.model_copy(update=changes)

    @contextmanager
    def _attempt(self, messages: list[BaseMessage], keys: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
        """The provider's own methods, and their arguments. An error that teaches something is swallowed."""
        known = frozenset(self.learned)  # a copy, as another call may learn while this one is under way
        model = self._without(known) if known else self
        if "response_format" in known and (schema := keys.get("response_format")):
            messages = [*messages, asking_for(schema)]
        try:
            yield super(Adapting, model), messages, kept(keys, known) if known else keys
        except Exception as error:
            # The name of a model such as "qwen-thinking" must not be taken for that of a parameter.
            complaint = re.sub(rf"\b{re.escape(model_name_of(self))}\b", "it", complaint_in(error))
            if not (lesson := self._lesson(complaint, self._optional(messages, keys), known)):
                raise
            if lesson[0] not in self.learned:
                self.learned.add(lesson[0])
                notify(f"The model {model_name_of(self)} {lesson[1]}.")

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                return provider._generate(request, stop=stop, run_manager=run_manager, **sent)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                return await provider._agenerate(request, stop=stop, run_manager=run_manager, **sent)

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> Iterator[ChatGenerationChunk]:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                yield from provider._stream(request, stop=stop, run_manager=run_manager, **sent)
                return

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                async for chunk in provider._astream(request, stop=stop, run_manager=run_manager, **sent):
                    yield chunk
                return


def kept(parameters: Mapping[str, Any], refused: Collection[str]) -> dict[str, Any]:
    return {
        name: kept(value, refused) if name == "extra_body" and value else value
        for name, value in parameters.items()
        if name not in refused
    }


def asking_for(schema: Any) -> HumanMessage:
    """A refused `response_format`, put into words."""
    shape = schema if isinstance(schema, dict) else convert_to_json_schema(schema)
    return HumanMessage(f"Answer with JSON and nothing else, in this format: {json.dumps(shape)}")
