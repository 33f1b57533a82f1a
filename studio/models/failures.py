"""What a failed request means: whether another try can help, and what to tell the user."""

from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import httpx2
import openai
from langchain_core import exceptions as lc

from studio.text import first_words, redacted

OVERFLOW = (
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
)
NO_CREDIT = ("insufficient_quota", "credit balance", "billing_hard_limit")
UNREACHABLE = (openai.APIConnectionError, lc.ModelConnectionError, httpx2.TransportError, ConnectionError)


def diagnose(error: Exception, key_name: str, key: str | None) -> tuple[bool, str]:
    """Whether to retry, and the rest of a sentence that begins with the model's name."""
    status = getattr(error, "status_code", None)
    body: Any = getattr(error, "body", None)
    said = body.get("message") if isinstance(body, dict) else body
    detail = first_words(redacted(str(said or error), key), 200).rstrip(".")
    everything = f"{error} {body}".lower()
    if status == 402 or any(mark in everything for mark in NO_CREDIT):
        return False, "has no quota left; add credit to the account, or use another key."
    if isinstance(error, lc.ContextOverflowError) or any(mark in everything for mark in OVERFLOW):
        return (
            False,
            "found the conversation too long; set max_history for this agent, or choose a larger model.",
        )
    if status == 401 or isinstance(error, lc.ModelAuthenticationError):
        return False, f"refused the key (401); check {key_name}."
    if status == 403 or isinstance(error, lc.ModelPermissionDeniedError):
        return False, f"denied access (403: {detail}); check that {key_name} may use this model."
    if status == 404 or isinstance(error, lc.ModelNotFoundError):
        return False, f"was not found (404: {detail}); check the model's name and the base URL."
    if isinstance(error, TimeoutError):
        return True, "timed out; check the server, or raise STUDIO_TIMEOUT."
    if isinstance(error, lc.IncompleteStreamError):
        return True, "ended its stream before the reply was finished; check the server."
    # The time limit is ours alone, so a client's own "time-out" is aiohttp's word for a dropped connection.
    if isinstance(error, UNREACHABLE) or "Connect" in type(error).__name__:
        return True, "could not be reached, or dropped the connection; check the address and the server."
    if (
        status in (408, 409, 429)
        or (isinstance(status, int) and status >= 500)
        or getattr(error, "is_retryable", False)
    ):
        return True, f"is failing or busy ({status or 'error'}: {detail}); try again later."
    if status:
        return False, f"refused the request ({status}: {detail}); check the agent's model and config."
    return (
        False,
        f"gave no usable reply ({detail}); check that this is a chat model's address, often ending in /v1.",
    )


def retry_after(error: Exception) -> float | None:
    """The seconds that the server asked us to wait."""
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(header).timestamp() - time()
    return None
