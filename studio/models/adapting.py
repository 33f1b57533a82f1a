"""A chat model that learns from a server's refusals.

When a server refuses a parameter, the request is sent again without it. What is learned holds for every
model with the same address and name, until the process ends.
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
from langchain_core.utils.pydantic import is_basemodel_subclass

from studio.errors import notify
from studio.models.failures import complaint_in
from studio.models.text_json import extract_json

if TYPE_CHECKING:
    ChatModel = BaseChatModel
else:
    ChatModel = object  # so that the class it is mixed into keeps its own fields

LEARNED: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by a server's address and model
ADDRESS_FIELDS = ("base_url", "api_base", "openai_api_base", "azure_endpoint", "anthropic_api_url")
OPTIONAL_FIELDS = {
    *("temperature", "top_p", "top_k", "seed", "stop", "n", "presence_penalty", "frequency_penalty"),
    *("logprobs", "top_logprobs", "logit_bias", "service_tier", "store", "prompt_cache_options"),
    *("reasoning_effort", "reasoning", "thinking", "verbosity"),
}
ESSENTIAL = {"tools", "functions", "stream", "max_tokens", "max_completion_tokens", "extra_body"}
# These parameters are also ordinary words, so a complaint names one only if it puts it in quotes.
EVERYDAY_WORDS = {"n", "stop", "store", "user", "text", "metadata", "reasoning", "thinking"}
# Servers have other words for these parameters. They count only if the complaint names none outright.
SYNONYMS = {
    "response_format": r"json_schema|text\.format|structured output",
    "stream_options": r"include_usage",
    "reasoning_effort": r"\b(reasoning|thinking)\b(?!.*(passed back|signature))",
}
ROLE_ORDER = r"(?i)role \W*user\W* after role|roles must alternate"  # Mistral, and some chat templates
TAKES_TURNS = "roles that take turns"


def model_name_of(model: BaseChatModel) -> str:
    """Return a model's name, which providers keep under different attributes."""
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


class Adapting(ChatModel):
    """Repeats a request without the parameter that the server refused. It is mixed into a provider's class.

    The four methods at the end are the ones that LangChain asks a chat model to implement. They are the only
    place that `invoke`, `stream` and their async forms all pass through.
    """

    __slots__ = ()

    @property
    def learned(self) -> set[str]:
        """Return what is known about this model on its server, such as the parameters that it refuses."""
        address = [vars(self).get(field) for field in ADDRESS_FIELDS]
        return LEARNED[str(address), model_name_of(self)]

    def _optional_parameters(self, messages: list[BaseMessage], keys: Mapping[str, Any]) -> set[str]:
        """Return the parameters of a request that it can do without."""
        fields = vars(self)
        groups = (keys, keys.get("extra_body"), fields.get("model_kwargs"), fields.get("extra_body"))
        given = {name for group in groups if group for name in group if group[name] is not None}
        given |= {name for name in OPTIONAL_FIELDS if fields.get(name) is not None}
        return given - ESSENTIAL

    def _adjustment(self, complaint: str, optional: set[str]) -> tuple[str | None, str]:
        """Return what to remember of a complaint, if anything, and the words that tell the user."""
        if re.search(ROLE_ORDER, complaint):
            return (
                TAKES_TURNS,
                "takes a user's message only after a reply, so others are joined to the one before",
            )
        name = parameter_named_in(complaint, optional)
        return name, f"refused {name}, so requests go without it"

    @contextmanager
    def _attempt(self, messages: list[BaseMessage], keys: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
        """Yield the provider's own methods and their arguments. Swallow an error that teaches something."""
        known = set(self.learned)  # a copy, as another call may learn while this one is under way
        model: Any = without_parameters(self, known) if known else self
        if "response_format" in known and keys.get("response_format"):
            messages = [*messages, format_as_message(keys["response_format"])]
        if TAKES_TURNS in known:
            messages = taking_turns(messages)
        try:
            yield super(Adapting, model), messages, without_keys(keys, known)
        except Exception as error:
            name = model_name_of(self)
            # The name of a model such as "qwen-thinking" must not be taken for that of a parameter.
            complaint = re.sub(rf"\b{re.escape(name)}\b", "it", complaint_in(error))
            lesson, words = self._adjustment(complaint, self._optional_parameters(messages, keys) - known)
            if not lesson or lesson in known:
                raise
            if lesson not in self.learned:
                self.learned.add(lesson)
                notify(f"The model {name} {words}.")

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                return with_parsed(provider._generate(request, stop, run_manager, **sent), keys)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                return with_parsed(await provider._agenerate(request, stop, run_manager, **sent), keys)

    def _stream(self, messages: list[BaseMessage], *args: Any, **keys: Any) -> Iterator[ChatGenerationChunk]:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                yield from provider._stream(request, *args, **sent)
                return

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **keys: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        while True:
            with self._attempt(messages, keys) as (provider, request, sent):
                async for chunk in provider._astream(request, *args, **sent):
                    yield chunk
                return


def parameter_named_in(complaint: str, parameters: Collection[str]) -> str | None:
    """Return the first of these parameters that a complaint names."""
    positions = {}
    for name in parameters:
        spelled = re.escape(name).replace("_", "[_. ]?")
        pattern = rf"""(?<=['"`.]){name}(?=['"`])""" if name in EVERYDAY_WORDS else rf"\b{spelled}\b"
        if found := re.search(pattern, complaint, re.IGNORECASE):
            positions[name] = found.start()
    if positions:
        return min(positions, key=positions.__getitem__)
    for name, words in SYNONYMS.items():
        if name in parameters and re.search(words, complaint, re.IGNORECASE):
            return name
    return None


def without_parameters(model: BaseChatModel, names: set[str]) -> BaseChatModel:
    """Return a copy of a model that does not send these parameters."""
    fields = vars(model)
    changes: dict[str, Any] = dict.fromkeys(names & OPTIONAL_FIELDS & fields.keys())
    for group in ("model_kwargs", "extra_body"):
        if fields.get(group):
            changes[group] = without_keys(fields[group], names)
    if "stream_options" in names:
        changes["stream_usage"] = False
    return model.model_copy(update=changes)


def without_keys(parameters: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    """Return a request's parameters without these, also within its `extra_body`."""
    kept = {name: value for name, value in parameters.items() if name not in names}
    if kept.get("extra_body"):
        kept["extra_body"] = without_keys(kept["extra_body"], names)
    return kept


def taking_turns(messages: list[BaseMessage]) -> list[BaseMessage]:
    """Join each user's message that follows a user's or a tool's to that one."""
    joined: list[BaseMessage] = []
    for message in messages:
        if message.type == "human" and joined and joined[-1].type in ("human", "tool"):
            parts = [it.content for it in (joined[-1], message)]
            blocks = [*joined[-1].content_blocks, *message.content_blocks]
            content = "\n\n".join(map(str, parts)) if all(isinstance(it, str) for it in parts) else blocks
            joined[-1] = joined[-1].model_copy(update={"content": content})
        else:
            joined.append(message)
    return joined


def format_as_message(schema: Any) -> HumanMessage:
    """Put a `response_format` that the server refused into words."""
    shape = schema if isinstance(schema, dict) else convert_to_json_schema(schema)
    return HumanMessage(f"Answer with JSON and nothing else, in this format: {json.dumps(shape)}")


def with_parsed(result: ChatResult, keys: dict[str, Any]) -> ChatResult:
    """Parse the answer for `with_structured_output`. The SDK does not once `response_format` is dropped."""
    schema: Any = keys.get("response_format")
    reply: Any = result.generations[0].message
    is_parsed = reply.additional_kwargs.get("parsed")
    if is_basemodel_subclass(schema) and reply.text and not (is_parsed or reply.tool_calls):
        reply.additional_kwargs["parsed"] = schema.model_validate_json(extract_json(reply.text))
    return result
