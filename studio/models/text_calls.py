"""Tool calls that a model wrote into its text, and that its server did not recognise."""

import json
import re
from bisect import bisect
from collections.abc import Collection
from typing import Any, NamedTuple

from studio.core.messages import Messages
from studio.models.text_json import is_json, json_values, strictly
from studio.models.thoughts import without_thinking
from studio.text import match

MARKER = r"<tool_calls?>|<function_call>|\[TOOL_CALLS\]|<\|python_tag\|>"
END_MARKER = r"</tool_calls?>|</function_call>"
NAME_KEYS = ("name", "tool", "tool_name", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
# These find calls that are not valid JSON: <function=tide>..., and {"name": "tide", "arguments": {...
FUNCTION_TAG = re.compile(r"(?<!`)<function=([\w.-]+)>?(.*?)(?:</function>|\Z)", re.DOTALL)
PARAMETER_TAG = re.compile(r"<parameter=([\w-]+)>\n?((?:(?!<parameter=).)*?)\n?</parameter>", re.DOTALL)
NAMED = rf"""["']?(?:{"|".join(NAME_KEYS)})["']?\s*:\s*["']([\w.-]+)["']"""
BROKEN = re.compile(rf"""\{{\s*{NAMED}[\s,]*["']?(?:{"|".join(ARGUMENT_KEYS)})\b""")
MARKED = re.compile(
    rf"(?<!`)(?:{MARKER})\s*(?:```\w*\s*)?([{{\[].*?)(?:{END_MARKER}|(?={MARKER})|\Z)", re.DOTALL
)
WRAPPING = re.compile(rf"(?:{MARKER}|{END_MARKER})|```\w*\s*```|```\w*\s*\Z")


class TextCall(NamedTuple):
    name: str
    arguments: str  # JSON text, unless the model's was broken
    meant: bool = True  # False where it may be only a quote or an example


def as_calls(value: Any) -> list[tuple[str, str]]:
    """The name and arguments of each call, if the value is calls and nothing else."""
    if isinstance(value, list):
        calls = [as_calls(item) for item in value]
        return [call for some in calls for call in some] if all(calls) else []
    if not isinstance(value, dict):
        return []
    keys = value.keys() - {"id", "type"}
    if keys in ({"function"}, {"function_call"}, {"tool_call"}, {"tool_calls"}):
        return as_calls(value[keys.pop()])
    name = next((value[key] for key in NAME_KEYS if key in keys), None)
    given = [value[key] for key in ARGUMENT_KEYS if key in keys]
    if not (isinstance(name, str) and given and len(keys) == 2):
        return []
    return [(name, given[0] if isinstance(given[0], str) else json.dumps(given[0]))]


def read_reply(text: str, tools: Collection[str], history: Messages) -> tuple[str, list[TextCall]]:
    """A reply's text without its thinking, and its calls, which are `meant` only if it has nothing else.

    A model may be quoting what it has read, so a tag or a call that is in the `history` is only text.
    """

    given = [each.text for each in history if each.type in ("human", "tool")] if "</think>" in text else []
    text = without_thinking(text, may_quote=any("</think>" in each for each in given))
    rest, calls = calls_in(text, tools)
    if calls and (rest or were_read(calls, tools, history)):
        return text, [call._replace(meant=False) for call in calls]
    return rest, calls


def were_read(calls: list[TextCall], tools: Collection[str], history: Messages) -> bool:
    """Whether a task or a result holds one of these calls, however it is spaced, even in a JSON string."""
    written = [(call.name, strictly(call.arguments)) for call in calls]
    for message in history:
        if message.type in ("human", "tool"):
            for text in {message.text, message.text.replace('\\"', '"').replace("\\n", "\n")}:
                if any((call.name, strictly(call.arguments)) in written for call in calls_in(text, tools)[1]):
                    return True
    return False


def calls_in(text: str, tools: Collection[str]) -> tuple[str, list[TextCall]]:
    """The text without its calls, and the calls. Outside a marker, only a tool on offer makes one."""
    if (bare := re.fullmatch(r"\s*\[?([\w-]+)(\(.*\))\]?\s*", text, re.DOTALL)) and bare[1] in tools:
        return "", [TextCall(bare[1], bare[2].removeprefix("(").removesuffix(")"))]
    if not tools or ("{" not in text and "<" not in text):
        return text, []
    calls: list[TextCall] = []
    rest = text
    # Tags within a JSON answer are data.
    for take in (take_json,) if is_json(text) else (take_function_tags, take_marked, take_json):
        rest = take(rest, tools, calls)
    return (WRAPPING.sub("", rest).strip(), calls) if calls else (text, [])


def take_function_tags(text: str, tools: Collection[str], calls: list[TextCall]) -> str:
    def take(found: re.Match[str]) -> str:
        if not match(found[1], tools):
            return found[0]
        parameters = PARAMETER_TAG.findall(found[2])
        pairs = ", ".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in parameters)
        calls.append(TextCall(found[1], f"{{{pairs}}}" if parameters else found[2]))
        return PARAMETER_TAG.sub("", found[2]) if parameters else ""

    return FUNCTION_TAG.sub(take, text)


def take_marked(text: str, tools: Collection[str], calls: list[TextCall]) -> str:
    """What a marker announces is a call, whichever tool it names and however broken it is."""

    fences, end = [each.start() for each in re.finditer("```", text)], len(text.rstrip(" \n`"))

    def take(found: re.Match[str]) -> str:
        if bisect(fences, found.start()) % 2 and found.end() < end:
            return found[0]  # a code block in the middle of an answer
        spans = list(json_values(found[1]))
        values = [value for _, _, value in spans]
        if len(values) == 1 and isinstance(values[0], dict) and values[0].keys() == {"name"}:
            values[0]["arguments"] = {}
        if whole := as_calls(values):
            calls.extend(TextCall(*call) for call in whole)
            return without(found[1], spans)  # any words that stood inside the marker
        named = re.search(NAMED, found[1])
        calls.append(TextCall(named[1] if named else "", f"<tool_call>{found[1].strip()}"))
        return ""

    return MARKED.sub(take, text)


def without(text: str, spans: list[tuple[int, int, Any]]) -> str:
    starts, ends = [start for start, _, _ in spans], [end for _, end, _ in spans]
    return "".join(text[end:start] for end, start in zip([0, *ends], [*starts, len(text)], strict=True))


def take_json(text: str, tools: Collection[str], calls: list[TextCall]) -> str:
    values, taken = list(json_values(text)), []
    for start, end, value in values:
        if (some := as_calls(value)) and all(match(name, tools) for name, _ in some):
            calls.extend(TextCall(*call) for call in some)
            taken.append((start, end, value))
    if taken:
        return without(text, taken)
    broken = BROKEN.search(text)
    if (
        broken
        and match(broken[1], tools)
        and not any(start <= broken.start() < end for start, end, _ in values)
    ):
        calls.append(TextCall(broken[1], text[broken.start() :]))
        return text[: broken.start()]
    return text
