"""Text from people and models, made fit to store, to print and to use as a name."""

import errno
import hashlib
import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache
from typing import IO, Any

MAX_BYTES = 1_000_000  # of a message, a tool's result, and a file that a person writes
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
SECRET_NAME = re.compile(r"(KEY|PASSWORD|SECRET|TOKEN)$", re.IGNORECASE)
SECRET_SHAPE = re.compile(r"\bsk-[\w*-]{4,}|(?<=://)[^/\s]+(?=@)")


def storable(value: Any) -> Any:
    """Replace lone surrogates, which UTF-8 cannot carry, anywhere in a JSON-like value."""
    if isinstance(value, str):
        if value.isascii():
            return value
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return value


def size(text: str) -> int:
    """Return a text's length in bytes, which is what every limit counts."""
    return len(text.encode(errors="replace"))


def as_text(value: Any, default: Callable[[Any], Any] = str) -> str:
    """Return text as it is, and anything else as JSON, or as its `str` if JSON cannot hold it."""
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=default)
    except (TypeError, ValueError):
        return str(value)


def readable(content: str | list[Any], remark: str = "") -> str:
    """Return a message's content as text, in which a line such as `[image/png]` stands for a file."""
    if isinstance(content, str):
        return content
    lines = []
    for block in content:
        about = " ".join(str(block[key]) for key in ("mime_type", "filename", "url") if block.get(key))
        lines.append(block["text"] if block["type"] == "text" else f"[{about or block['type']}{remark}]")
    return "\n".join(lines)


def typed_answer(text: str | None) -> Any:
    """Read an answer that a person typed. `true`, `false`, a list or an object is JSON. The rest is text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text or "")
        if isinstance(value, bool | list | dict):
            return value
    return text


def printable(text: str) -> str:
    r"""Spell out control characters, so that an escape shows as `\x1b` and does nothing."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def print_line(text: str, stream: IO[str] | None = None) -> None:
    """Print plain text at once. If the pipe's reader has gone, as `head` does, the program goes on."""
    stream = stream or sys.stdout
    try:
        print(printable(text), file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is how Windows says it
            raise
        silence(stream)


def print_stderr(text: str) -> None:
    """Print on standard error, where progress, notices and errors go so that results stand alone."""
    print_line(text, sys.stderr)


def silence(stream: IO[str]) -> None:
    """Send all further output of a stream nowhere, so that a closed pipe raises no more errors."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def first_words(text: str, width: int = 60) -> str:
    """Return the start of a text as one printable line of at most `width` characters."""
    line = printable(" ".join(text[: width * 20].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def digest(text: str) -> str:
    """Return eight hex digits that depend on the text alone."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """Spell a name in the letters that tool names and thread ids allow: `Rédacteur` gives `Redacteur`.

    A name that is too long, or that would lose letters, gets a digest so that it stays unique.
    """
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", letters).strip("_")
    if plain and len(plain) <= 50 and all(c.isascii() for c in letters if c.isalnum()):
        return plain
    return f"{plain[:40]}_{digest(name)}".lstrip("_")


def plain_name(name: str) -> str:
    """Drop a trailing `_agent` from an agent's name, because the name of its tool adds one."""
    return re.sub(r"(?<=.)(_agent)+$", "", name.strip(), flags=re.IGNORECASE)


def name_key(name: str) -> str:
    """Return a form of a name that is the same whatever its letter case, accents or spaces."""
    return slug(unicodedata.normalize("NFC", name.strip()).casefold())


def match(name: str, names: Collection[str]) -> str | None:
    """Find `name` in `names`, ignoring letter case, accents, spaces and a trailing `_agent`.

    Returns None if none of them fits, or if several do.
    """
    if name in names:
        return name
    if len(name) > 1000:  # no name is this long, and normalising it would be slow
        return None
    for key in (name_key(name), name_key(plain_name(name)), plain_name(name_key(name))):
        found = {known for known in names if name_key(known) == key}
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def redacted(text: str, *secrets: str | None) -> str:
    """Hide `secrets` and the environment's keys and passwords, since errors often quote them."""
    named = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)]
    for secret in sorted({*named, *filter(None, secrets)}, key=len, reverse=True):
        if len(secret) >= 6:  # hiding a shorter one would garble ordinary words
            text = text.replace(secret, "[hidden]")
    return SECRET_SHAPE.sub("[hidden]", text)
