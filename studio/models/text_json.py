"""JSON in a model's text. It is read only where there is one way to read it."""

import json
import re
from collections.abc import Iterator
from typing import Any

JSON_START = re.compile(r'\{\s*"|\[\s*\{')
OBJECT_LIKE = re.compile(r"""\{\s*+(?:["']|\w++\s*+:)""")  # it begins an object, valid or not
MOST_BROKEN = 20  # values, after which a text is given up. Each error takes a pass over all before it.
FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object from its pairs. Left to itself, the parser takes the later of two values without a word."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise ValueError(f"It gives {key[:60]!r} two values. Give one.")
    return found


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def json_values(text: str) -> Iterator[tuple[int, int, Any]]:
    """The start, end and value of each JSON object, or list of objects, in a text."""
    decoder, at = json.JSONDecoder(strict=False, object_pairs_hook=unique_keys), 0
    failures = 0
    while failures < MOST_BROKEN and (found := JSON_START.search(text, at)):
        try:
            value, at = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            at, failures = max(error.pos, found.start() + 1), failures + 1
        except (ValueError, RecursionError):
            return
        else:
            yield found.start(), at, value


def json_in(text: str) -> str:
    """The JSON of an answer: all of it, or the one value that stands apart from the words around it.

    Raises `ValueError` if it could mean something else. With no JSON, a parser will say what is wrong.
    """
    if is_json(text):
        found = text
    else:
        spans = [each.span(1) for each in FENCED.finditer(text) if is_json(each[1])]
        spans = spans or [(start, end) for start, end, _ in json_values(text)]
        if not spans:
            return text[max(text.find("{"), 0) :]
        start, end = spans[0]
        before, found, after = text[:start], text[start:end], text[end:]
        if len(spans) > 1 or OBJECT_LIKE.search(before) or OBJECT_LIKE.search(after):
            raise ValueError(
                "It holds more than one JSON value, or a broken one. Give one, and nothing else."
            )
        lead, tail = before.rpartition("\n")[2].strip("`* \t"), after.partition("\n")[0]
        in_a_sentence = not after.startswith("```") and (lead[-1:] not in ("", ":") or tail.strip("`*. \t\r"))
        if in_a_sentence or (re.sub("(?i)```(json)?", "", before).strip() and after.strip("`*. \t\r\n")):
            raise ValueError("Its JSON stands among other words, so it may be a quote. Give the JSON alone.")
    json.loads(found, strict=False, object_pairs_hook=unique_keys)
    return found


def strictly(text: str | None) -> Any:
    """A call's arguments as a dict. If they are no JSON object that can be stored, they stay as text."""

    def storable_number(digits: str) -> Any:
        if not abs(number := json.loads(digits)) < (2**63 if isinstance(number, int) else float("inf")):
            raise ValueError(digits)
        return number

    try:
        numbers: Any = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), storable_number)
        value = json.loads(
            (text or "").strip() or "null", strict=False, object_pairs_hook=unique_keys, **numbers
        )
        too_deep = depth(value) > 64
    except (ValueError, RecursionError):
        return text
    return {} if value is None else value if isinstance(value, dict) and not too_deep else text


def depth(value: Any) -> int:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if items is None else 1 + max(map(depth, items), default=0)
