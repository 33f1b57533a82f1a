"""Finds the tool calls that a model wrote into its text, and that its server did not recognise.

A call is a JSON object with a `name` and its `arguments` or `parameters`, or a `<function=NAME>` tag.
"""

import json
import re
from collections.abc import Collection
from typing import Any

from studio.core.messages import Messages
from studio.models.text_json import is_json, json_values, parse_json
from studio.models.thoughts import without_thinking
from studio.text import match

Call = tuple[str, Any]  # a tool's name, and its arguments: a dict, or the model's text if that is broken

MARKER = r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>"
OPENS_WITH_MARKER = re.compile(rf"\s*(?:{MARKER})\s*[{{\[]")
WRAPPING = re.compile(rf"{MARKER}|</tool_call>|```(?:json)?")
FUNCTION_TAG = re.compile(r"(?<!`)<function=([\w.-]+)>(.*?)(?:</function>|\Z)", re.DOTALL)
PARAMETER_TAG = re.compile(r"<parameter=([\w-]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.DOTALL)
CALL_START = re.compile(
    r"""\{\s*["']?name["']?\s*:\s*["']([\w.-]+)["'][\s,]*["']?(?:arguments|parameters)\b"""
)
BEFORE_CALL = re.compile(rf'(?={MARKER}|<function=|\{{\s*"name")')


def read_reply(text: str, tools: Collection[str], history: Messages) -> tuple[str, list[Call]]:
    """Return a reply's text without its thinking, and the calls that are written in it.

    The text is empty if the reply is nothing but calls of the model's own. Calls that come with a text must
    not be run: the model may be giving an example, or quoting what it has read in the `history`.
    """
    given = (message.text for message in history if message.type in ("human", "tool"))
    may_quote = "</think>" in text and any("</think>" in each for each in given)
    text = without_thinking(text, may_quote=may_quote)
    calls, other_words = calls_in(text, tools)
    if calls and not other_words and not are_quoted(calls, tools, history):
        return "", calls
    return text, calls


def are_quoted(calls: list[Call], tools: Collection[str], history: Messages) -> bool:
    """Say whether a task or a result holds one of these calls, however it is spaced."""
    for message in history:
        if message.type in ("human", "tool"):
            unescaped = message.text.replace('\\"', '"').replace("\\n", "\n")  # it may be in a JSON string
            # Cut before each call, so that broken or enclosing JSON around it cannot hide it.
            for text in {message.text, unescaped, *BEFORE_CALL.split(unescaped)}:
                if any(call in calls for call in calls_in(text, tools)[0]):
                    return True
    return False


def calls_in(text: str, tools: Collection[str]) -> tuple[list[Call], str]:
    """Return the calls in a text, and the words that stand beside them."""
    if not tools:
        return [], text
    if not is_json(text):  # a tag within a JSON answer is data
        text = FUNCTION_TAG.sub(tag_as_json, text)
    is_marked = OPENS_WITH_MARKER.match(text)  # then it is a call, even to a tool that is not on offer
    calls: list[Call] = []
    words = []  # all the text that is no call
    not_json = []  # the part of that which is no other JSON value either
    position = 0
    for start, end, value in json_values(text):
        not_json.append(text[position:start])
        found = as_calls(value)
        if found and (is_marked or all(match(name, tools) for name, _ in found)):
            calls += found
        else:
            words.append(text[start:end])
        position = end
    not_json.append(text[position:])
    if calls:
        return calls, WRAPPING.sub("", "".join(words + not_json)).strip()
    broken = CALL_START.search("".join(not_json))
    if broken and match(broken[1], tools):
        return [(broken[1], text)], text
    return [("", text)] if is_marked else [], text


def as_calls(value: Any) -> list[Call]:
    """Return the calls that a JSON value stands for, or none if any part of it is something else."""
    calls = []
    for item in value if isinstance(value, list) else [value]:
        keys = item.keys() - {"id", "type"} if isinstance(item, dict) else None
        if keys not in ({"name", "arguments"}, {"name", "parameters"}):
            return []
        arguments = item.get("arguments", item.get("parameters"))
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        calls.append((str(item["name"]), parse_json(written)))
    return calls


def tag_as_json(tag: re.Match[str]) -> str:
    """Write a `<function=NAME>` tag as a JSON call. It holds either JSON or `<parameter=NAME>` tags."""
    name, body = tag.groups()
    parameters = PARAMETER_TAG.findall(body)
    if not parameters:
        return f'{{"name": "{name}", "arguments": {body.strip() or "{}"}}}'
    # The pairs are joined by hand, so that a parameter that is given twice is noticed.
    pairs = ", ".join(f'"{key}": {json.dumps(value)}' for key, value in parameters)
    return f'{{"name": "{name}", "arguments": {{{pairs}}}}}' + PARAMETER_TAG.sub("", body)
