"""What a failed request means: whether another try can help, and what to tell the user."""

import re
import traceback
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

import httpx2
import openai
from langchain_core import exceptions as lc
from pydantic_core import PydanticSerializationError

from studio.core.messages import Messages
from studio.errors import MORE_FILES, OUT_OF_FILES, cause_of
from studio.text import first_words, redacted

OVERFLOW = (
    "context_length_exceeded",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "input token count",
)
TOO_LONG = (
    "found the conversation too long; send a shorter message, choose a larger model, or set max_history."
)
NO_CREDIT = ("insufficient_quota", "credit balance", "billing_hard_limit")
GARBLED_CALL = "tool_use_failed"  # Groq answers a model's own mistake with a 400
NOT_BUILT = "was not asked, because the request could not be built"
BUILDERS = ("_get_request_payload", "_build_request")  # LangChain's, and that of the providers' SDKs
UNREACHABLE = (openai.APIConnectionError, lc.ModelConnectionError, httpx2.TransportError, ConnectionError)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those beneath it. Each client wraps the errors of the one below."""
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def status_of(error: Exception) -> int | None:
    codes = (vars(each).get(name) for each in causes(error) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and code >= 100), None)


def is_from_provider(error: BaseException) -> bool:
    return isinstance(error, lc.ModelError | openai.APIError)


def own_fault(error: Exception) -> str | None:
    """If an error is not the server's, the rest of a sentence that says where in this process it arose."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    cause = first_words(cause_of(error), 200).rstrip(".")
    if any(frame.f_globals.get("__name__") == "langchain_core.callbacks.manager" for frame in frames):
        return f"was cut short, because a callback raised {cause}; mend the callback."
    if isinstance(error, PydanticSerializationError) or any(
        frame.f_code.co_name in BUILDERS for frame in frames
    ):
        return f"{NOT_BUILT} ({cause}); check the message's files and the agent's config."
    return None


def is_bad_request(error: Exception) -> bool:
    """Whether the same request might be taken without some of its messages."""
    if fault := own_fault(error):
        return fault.startswith(NOT_BUILT)
    no_credit = any(mark in str(error).lower() for mark in NO_CREDIT)
    return status_of(error) in (400, 403, 413, 415, 422) and not no_credit


def complaint_in(error: Exception) -> str:
    """What a server said of a request that it would take in another form. For other errors, nothing."""
    body, status = getattr(error, "body", None), status_of(error)
    blamed = body.get("param") if isinstance(body, dict) else None
    said = " ".join(f"'{blamed or ''}' {error} {body or ''}".split())
    refused = status in (400, 422) or (status == 404 and "No endpoints found" in said)  # OpenRouter's 400
    if not refused or any(mark in said.lower() for mark in (*OVERFLOW, *NO_CREDIT, GARBLED_CALL)):
        return ""
    return re.split(r"""['"]input['"]: [{\[]""", said)[0][:2000]  # a validator may quote the whole request


def diagnose_route(error: Exception, proxy: str | None) -> tuple[bool, str] | None:
    """As `diagnose`, for what can go wrong on the way to a server. `proxy` is the variable in force."""
    status = status_of(error)
    said = " ".join(f"{type(each).__name__} {each}" for each in causes(error))
    variable = proxy or "HTTPS_PROXY"
    if status == 407 or re.search(r"ProxyError.{0,40}\b407\b", said):
        return False, (
            f"is behind a proxy that wants a login (407); put the user and password in {variable}, "
            "before an @ and the proxy's host."
        )
    if status:
        return None
    if "CERTIFICATE_VERIFY_FAILED" in said or "SSLCertVerificationError" in said:
        why = re.search(r"verify failed: ([^(']+)", said)
        return False, (
            f"has a certificate that is not trusted ({why[1].strip() if why else 'unknown issuer'}); "
            "set SSL_CERT_FILE to a PEM file of the authority that signed it."
        )
    if OUT_OF_FILES in said:
        return True, f"was not called: {MORE_FILES}."
    if "socksio" in said:
        return False, "is behind a SOCKS proxy; run pip install socksio, or unset ALL_PROXY."
    if proxy and isinstance(error, UNREACHABLE):
        return True, f"could not be reached through the proxy; check {proxy}, or add the host to NO_PROXY."
    return None


def diagnose(error: Exception, key_name: str, *secrets: str | None) -> tuple[bool, str]:
    """Whether to retry, and the rest of a sentence that begins with the model's name."""
    if fault := own_fault(error):
        return False, redacted(fault, *secrets)
    status = status_of(error)
    body: Any = getattr(error, "body", None)
    said = body[0] if body and isinstance(body, list) else body  # Gemini's errors come in a list
    said = said.get("error", said) if isinstance(said, dict) else said
    said = said.get("message") or said.get("detail") if isinstance(said, dict) else said
    detail = first_words(redacted(str(said or error), *secrets), 200).rstrip(".")
    everything = f"{error} {body}".lower()
    if GARBLED_CALL in everything:
        return True, f"wrote a tool call that its server refused ({detail}); resume, or choose another model."
    if status == 402 or any(mark in everything for mark in NO_CREDIT):
        return False, "has no quota left; add credit to the account, or use another key."
    if isinstance(error, lc.ContextOverflowError) or any(mark in everything for mark in OVERFLOW):
        return False, TOO_LONG
    if status == 401 or isinstance(error, lc.ModelAuthenticationError) or "api key not valid" in everything:
        return False, f"refused the key ({status or 401}); check {key_name}."
    if "does not support tools" in everything or "support tool use" in everything:
        return False, "cannot call tools; choose one that can."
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
    if status in (408, 409, 429) or (status or 0) >= 500 or getattr(error, "is_retryable", False):
        return True, f"is failing or busy ({status or 'error'}: {detail}); try again later."
    if status and status != 200:
        return False, f"refused the request ({status}: {detail}); check the agent's model and config."
    advice = "check that this is a chat model's address, often ending in /v1"
    return False, f"gave no usable reply ({detail}); {advice}."


def retry_after(error: Exception) -> float | None:
    """The seconds that the server asked us to wait."""
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(header).timestamp() - time()
    return None


def was_cut(request: Messages, tokens_read: int) -> bool:
    """Whether a server counted far fewer tokens than it was sent. Ollama cuts input with no other sign."""
    texts = [each.content if isinstance(each.content, str) else str(each.text) for each in request]
    least = 0.9 * sum(map(len, texts)) / 4 - 200
    if not 0 < tokens_read < least:
        return False
    # Hardly any token spans two words or marks, and a count below the system prompt's is no count at all.
    words = [len(re.findall(r"\w+|[^\w\s]+", text)) for text in texts]
    return words[0] / 2 <= tokens_read < 0.9 * sum(words) - 200
