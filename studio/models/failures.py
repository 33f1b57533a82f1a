"""Says what a failed request means: whether another try can help, and what to tell the user."""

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
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from studio.core.messages import Messages
from studio.errors import MORE_FILES, OUT_OF_FILES, cause_of
from studio.text import first_words, redacted

# Servers give these failures no status of their own, so they are known by their words.
OVERFLOW = r"(?i:context[_ ](length|size|window)|prompt is too long|input token count)"
NO_CREDIT = r"(?i:insufficient_quota|credit balance|billing_hard_limit)"
BUSY = r"\b(overloaded|rate_limit|api|server)_error\b"  # inside a stream, whose status is 200
GARBLED_CALL = "tool_use_failed"  # Groq answers a model's own mistake with a 400

TOO_LONG = (
    "found the conversation too long; send a shorter message, choose a larger model, or set max_history."
)
NOT_BUILT = "was not asked, because the request could not be built"
# Private: no class of error marks a request that could not be built, so it is known by where it was raised.
BUILDERS = ("_get_request_payload", "_build_request")  # LangChain's, and that of the providers' SDKs
UNREACHABLE = (openai.APIConnectionError, lc.ModelConnectionError, httpx2.TransportError, ConnectionError)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and those beneath it. Each client wraps the errors of the one below."""
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def status_of(error: Exception) -> int | None:
    """Return the HTTP status behind an error, if it has one."""
    codes = (vars(cause).get(name) for cause in causes(error) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and code >= 100), None)


def is_from_provider(error: BaseException) -> bool:
    """Say whether a model's client raised this error."""
    return isinstance(error, lc.ModelError | openai.APIError)


def local_fault(error: Exception) -> str:
    """If an error arose in this process and not on the server, return the words that say where."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    cause = first_words(cause_of(error), 200).rstrip(".")
    if any(frame.f_globals.get("__name__") == "langchain_core.callbacks.manager" for frame in frames):
        return f"was cut short, because a callback raised {cause}; mend the callback."
    if any(frame.f_code.co_name in BUILDERS for frame in frames):
        return f"{NOT_BUILT} ({cause}); check the message's files and the agent's config."
    return ""


def is_bad_request(error: Exception) -> bool:
    """Say whether the same request might be accepted without some of its messages."""
    if fault := local_fault(error):
        return fault.startswith(NOT_BUILT)
    return status_of(error) in (400, 403, 413, 415, 422) and not re.search(NO_CREDIT, str(error))


def complaint_in(error: Exception) -> str:
    """Return what a server said of a request that it would accept in another form, or else nothing."""
    body = getattr(error, "body", None)
    blamed = body.get("param") if isinstance(body, dict) else None
    said = " ".join(f"'{blamed or ''}' {error} {body or ''}".split())
    is_refusal = status_of(error) in (400, 422) or "No endpoints found" in said  # OpenRouter's is a 404
    if not is_refusal or re.search(f"{OVERFLOW}|{NO_CREDIT}|{GARBLED_CALL}", said):
        return ""
    return re.split(r"""['"]input['"]: [{\[]""", said)[0][:2000]  # a validator may quote the whole request


def secrets_of(model: BaseChatModel) -> list[str]:
    """Return a model's keys and headers, which a server may quote in an error."""
    fields = vars(model)
    keys = [value.get_secret_value() for value in fields.values() if isinstance(value, SecretStr)]
    return [*keys, *(fields.get("default_headers") or {}).values()]


def message_in(body: Any) -> Any:
    """Return the message in the body of an error. Servers nest it in different ways."""
    if body and isinstance(body, list):
        return message_in(body[0])
    if isinstance(body, dict):
        return message_in(body.get("message") or body.get("error")) or body.get("detail")
    return body


def diagnose(error: Exception, key_name: str, *secrets: str | None) -> tuple[bool, str]:
    """Return whether to retry, and the rest of a sentence that begins with the model's name."""
    if fault := local_fault(error):
        return False, redacted(fault, *secrets)
    status = status_of(error)
    body = getattr(error, "body", None)
    detail = first_words(redacted(str(message_in(body) or error), *secrets), 200).rstrip(".")
    said = f"{body} {[f'{type(cause).__name__}: {cause}' for cause in causes(error)]}"
    if status == 407 or re.search(r"ProxyError.{0,40}\b407\b", said):
        return (
            False,
            "is behind a proxy that wants a login (407); write user:password@ before the proxy's host.",
        )
    if re.search("CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError", said):
        advice = "set SSL_CERT_FILE to a PEM file of the authority that signed it"
        return False, f"has a certificate that is not trusted; {advice}."
    if OUT_OF_FILES in said and not status:
        return True, f"was not called: {MORE_FILES}."
    if GARBLED_CALL in said:
        return True, f"wrote a tool call that its server refused ({detail}); resume, or choose another model."
    if status == 402 or re.search(NO_CREDIT, said):
        return False, "has no quota left; add credit to the account, or use another key."
    if isinstance(error, lc.ContextOverflowError) or re.search(OVERFLOW, said):
        return False, TOO_LONG
    if status == 401 or isinstance(error, lc.ModelAuthenticationError) or "API key not valid" in said:
        return False, f"refused the key ({status or 401}); check {key_name}."
    if re.search("does not support tools|support tool use", said):
        return False, "cannot call tools; choose one that can."
    if status == 403:
        return False, f"denied access (403: {detail}); check that {key_name} may use this model."
    if status == 404:
        return False, f"was not found (404: {detail}); check the model's name and the base URL."
    if isinstance(error, TimeoutError):
        return True, "timed out; check the server, or raise STUDIO_TIMEOUT."
    if isinstance(error, lc.IncompleteStreamError):
        return True, "ended its stream before the reply was finished; check the server and its address."
    # The time limit is ours alone, so a client's own "time-out" is aiohttp's word for a dropped connection.
    if isinstance(error, UNREACHABLE) or "Connect" in type(error).__name__:
        return (
            True,
            "could not be reached, or dropped the connection; check the address, the server and any proxy.",
        )
    is_busy = (
        re.search(BUSY, str(body)) if status in (None, 200) else status in (408, 409, 429) or status >= 500
    )
    if is_busy or getattr(error, "is_retryable", False):
        when = f"later, in {wait:.0f} seconds" if (wait := retry_after(error)) and wait >= 1 else "later"
        return True, f"is failing or busy ({status or 'error'}: {detail}); try again {when}."
    if status and status != 200:
        return False, f"refused the request ({status}: {detail}); check the agent's model and config."
    advice = "check that this is a chat model's address, often ending in /v1"
    return False, f"gave no usable reply ({detail}); {advice}."


def retry_after(error: Exception) -> float | None:
    """Return the seconds that the server asked us to wait, in a header or in the error's body."""
    header = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(header).timestamp() - time()
    said = f"{getattr(error, 'body', '')} {error}"
    found = re.search(r"""retryDelay['"]: ?['"](\d+\.?\d*)s""", said)  # Google's `RetryInfo`
    return float(found[1]) if found else None


def was_cut(request: Messages, tokens_read: int) -> bool:
    """Say whether a server read far fewer tokens than it was sent. Ollama cuts input with no other sign."""
    texts = [message.text for message in request]
    by_length = sum(map(len, texts)) / 4
    if not 0 < tokens_read < 0.9 * by_length - 200:
        return False
    # Hardly any token spans two words or marks, and a count below the system prompt's is no count at all.
    words = [len(re.findall(r"\w+|[^\w\s]+", text)) for text in texts]
    return words[0] / 2 <= tokens_read < 0.9 * sum(words) - 200
