"""Text from people and models, made fit to store, to print and to use as a name."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Collection
from typing import Any

SURROGATE = re.compile("[\ud800-\udfff]")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
SECRET_NAME = re.compile(r"(KEY|PASSWORD|SECRET|TOKEN)$", re.IGNORECASE)
SECRET_SHAPE = re.compile(r"\bsk-[\w*-]{4,}|(?<=://)[^/\s]+(?=@)")


def storable(value: Any) -> Any:
    """Replace lone surrogates, which UTF-8 cannot carry, anywhere in a JSON-like value."""
    if isinstance(value, str):
        if value.isascii() or not SURROGATE.search(value):
            return value
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return value


def printable(text: str) -> str:
    r"""Spell out control characters, so that an escape shows as `\x1b` and does nothing."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def first_words(text: str, width: int = 60) -> str:
    """The start of a text, on one printable line."""
    line = printable(" ".join(text[: width * 20].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def digest(text: str) -> str:
    """Eight hex digits that depend on the text alone."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def slug(name: str) -> str:
    """A name in the letters that tool names and thread ids allow: `Rédacteur` gives `Redacteur`."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", letters).strip("_")
    if plain and len(plain) <= 50 and all(c.isascii() for c in letters if c.isalnum()):
        return plain
    return f"{plain[:40]}_{digest(name)}".lstrip("_")


def match(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant: in any letter case, as in a tool's name, or with `_agent` added."""
    if name in names:
        return name
    by_plain = {slug(known.casefold()): known for known in names}
    plain = slug(name.strip().casefold())
    return by_plain.get(plain) or by_plain.get(plain.removesuffix("_agent"))


def redacted(text: str, *secrets: str | None) -> str:
    """Hide every key and password that is known here. Providers and tools quote them in their errors."""
    named = [value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name)]
    for secret in sorted({*named, *filter(None, secrets)}, key=len, reverse=True):
        if len(secret) >= 6:  # hiding a shorter one would garble ordinary words
            text = text.replace(secret, "[hidden]")
    return SECRET_SHAPE.sub("[hidden]", text)
