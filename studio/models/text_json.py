"""Reads JSON in a model's text, but only where there is one way to read it."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

JSON_START = re.compile(r'\{\s*"|\[\s*\{')
OBJECT_LIKE = re.compile(r"""\{\s*+(?:["']|\w++\s*+:)""")  # it begins an object, valid or not
FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)
MAX_FAILURES = 20  # A text is given up after this many broken values, as each costs a pass over it.
MAX_NESTING = 64


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make an object from its pairs. Left to itself, the parser silently takes the later of two values."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise ValueError(f"It gives {key[:60]!r} two values. Give one.")
        found[key] = value
    return found


DECODER = json.JSONDecoder(strict=False, object_pairs_hook=unique_keys)


def is_json(text: str) -> bool:
    """Say whether the whole text is one JSON value."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def json_values(text: str) -> Iterator[tuple[int, int, Any]]:
    """Yield the start, end and value of each JSON object, or list of objects, in a text."""
    position = failures = 0
    while failures < MAX_FAILURES and (found := JSON_START.search(text, position)):
        try:
            value, position = DECODER.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, found.start() + 1)
            failures += 1
        except (ValueError, RecursionError):
            return
        else:
            yield found.start(), position, value


def extract_json(text: str) -> str:
    """Return the JSON of an answer: all of it, or the one value that stands apart from the words around it.

    Raises `ValueError` if the answer could mean something else. If it holds no JSON, the text is returned
    from its first brace on, so that the caller's parser says what is wrong.
    """
    if not is_json(text):
        spans = [fence.span(1) for fence in FENCED.finditer(text) if is_json(fence[1])]
        spans = spans or [(start, end) for start, end, _ in json_values(text)]
        if not spans:
            return text[max(text.find("{"), 0) :]
        start, end = spans[0]
        before, text, after = text[:start], text[start:end], text[end:]
        if len(spans) > 1 or OBJECT_LIKE.search(before) or OBJECT_LIKE.search(after):
            raise ValueError(
                "It holds more than one JSON value, or a broken one. Give one, and nothing else."
            )
        if may_be_a_quote(before, after):
            raise ValueError("Its JSON stands among other words, so it may be a quote. Give the JSON alone.")
    DECODER.decode(text)  # this refuses a key with two values
    return text


def may_be_a_quote(before: str, after: str) -> bool:
    """Say whether JSON between these two texts stands inside a sentence, or between two sentences."""
    line_before = before.rpartition("\n")[2].strip("`* \t")
    line_after = after.partition("\n")[0].strip("`*. \t\r")
    shares_its_line = line_after or line_before[-1:] not in ("", ":")
    if shares_its_line and not after.startswith("```"):
        return True
    return bool(re.sub("(?i)```(json)?", "", before).strip() and after.strip("`*. \t\r\n"))


def parse_json(text: str | None) -> Any:
    """Parse a call's arguments into a dict, or return the text if it is no object that can be stored."""
    try:
        value = DECODER.decode((text or "").strip() or "null")
    except (ValueError, RecursionError):
        return text
    if value is None:
        return {}
    return value if isinstance(value, dict) and is_storable(value) else text


def is_storable(value: Any, depth: int = 0) -> bool:
    """Say whether a checkpoint can hold a JSON value: its numbers must fit, and it must not be too deep."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth < MAX_NESTING and all(is_storable(item, depth + 1) for item in items)
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, int) or abs(value) < 2**63
