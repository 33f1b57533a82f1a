"""From the way in which a reply ended to the response that the core gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from pydantic import ValidationError

from studio.core.hooks import ModelResponse
from studio.core.messages import CUT_OFF, EMPTY, ModelRetry, note_of
from studio.errors import RunFailed, list_problems
from studio.text import redacted, storable

NO_ANSWER = "(no answer)"  # providers refuse a history with an empty message
REFUSED = "The model refused:"
# Why there is no answer to check, for each ending other than "stop" and "refusal".
FAULTS = {
    "length": CUT_OFF,
    "empty": EMPTY,
    "silent": (
        "Its graph ended with no answer, and was not run again. "
        "It must add an AI message to `messages`, or set `structured_response`."
    ),
    "tool error": "Its graph ended on the error of a tool, and was not run again.",
}


def response_for(reply: AIMessage, ending: str, **fields: Any) -> ModelResponse:
    """Make the response for a reply that ended in this way. A model that refuses is not asked again."""
    response = ModelResponse(reply, fault=FAULTS.get(ending), **fields)
    if ending == "refusal" and not reply.tool_calls:
        response.kind = "answer"
        response.note["fault"] = f"{REFUSED} {reply.text}"
    return response


def given_answer(text: str, ending: str = "stop", **fields: Any) -> ModelResponse:
    """Make the response for an answer that a graph or a tool gave. It is checked as a model's would be."""
    if ending == "stop" and not text.strip():
        ending = "empty"
    return response_for(AIMessage(text or NO_ANSWER), ending, **fields)


def is_preparation(message: BaseMessage) -> bool:
    """Say whether a draft only prepares the next request, as a summary does. It is no real reply."""
    return "prepares" in note_of(message)


def ending_of(fault: str) -> str:
    """Work out from a stored reply's fault, if it has one, how that reply ended."""
    if fault.startswith(REFUSED):
        return "refusal"
    return next((ending for ending, words in FAULTS.items() if words == fault), "stop")


@contextmanager
def sending_back() -> Iterator[None]:
    """Send the answer back to its model if the block raises, with the error as the reason."""
    try:
        yield
    except RunFailed:
        raise
    except ValidationError as error:
        raise ModelRetry(f"The answer does not fit the schema. {list_problems(error)}") from None
    except Exception as error:  # a broken contract, a bad reference, or a user's own validator
        raise ModelRetry(storable(redacted(f"The answer cannot be used. {error}"))) from None
