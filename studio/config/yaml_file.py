"""Reads one YAML file into keys and values, and remembers the line that each is on."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from studio.config.text_file import line_at, read_text, shown
from studio.errors import ConfigError
from studio.text import MAX_BYTES, match

TAG = "tag:yaml.org,2002:"
PLAIN_TAGS = re.compile(TAG + "(str|int|float|bool|null|timestamp|value|seq|map|merge)")
SYNTAX_ADVICE = "Indent with spaces, and put text with ': ' or brackets in quotes or in a block under '|'."
INDENT_ADVICE = "the text under '|' starts here. Indent this line, and no line of it less than this one."


def folded(key: str) -> str:
    """Return what `SYSTEM_PROMPT`, `system-prompt` and `systemPrompt` have in common."""
    return re.sub(r"[\s_-]", "", key).casefold()


class YamlFile:
    """Holds a mapping whose keys are spelt as in `known`. Values stay text, so `name: no` is not False."""

    def __init__(self, path: Path, known: Iterable[str], holds: str = "agent") -> None:
        self.path = path
        self._holds = holds  # what one such file describes, for error messages
        self._spelling = {folded(key): key for key in known}
        self._room = 2 * MAX_BYTES  # what is left of the size that aliases may expand it to
        self._nodes: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        self._first_key = "system_prompt" if holds == "agent" else "inputs"
        try:
            root = self._parse(read_text(path))
            self._check(root, depth=0)
        except RecursionError:
            raise self._error(1, "this is nested too deeply, or an alias holds itself. Flatten it.") from None
        if not isinstance(root, yaml.MappingNode):
            raise self._error(
                line_of(root), f"write one {holds} as 'key: value' lines, such as '{self._first_key}: ...'."
            )
        for (_, above), (key, _) in pairwise(root.value):
            is_empty_block = (
                isinstance(above, yaml.ScalarNode) and above.style in ("|", ">") and not above.value
            )
            if is_empty_block and folded(key.value) not in self._spelling:  # such as a prompt's `Role:`
                raise self._error(line_of(key), INDENT_ADVICE)
        for key, value in self._pairs(root):
            self._nodes[self._spelling.get(folded(key.value), str(key.value))] = key, value

    def values(self, typed: str) -> dict[str, Any]:
        """Return every key that has a value. Under the key `typed`, numbers and booleans get their types."""
        return {
            key: self._build(node, typed=key == typed)
            for key, (_, node) in self._nodes.items()
            if not is_empty(node) or folded(key) not in self._spelling
        }

    def place(self, key: str | None, message: str = "") -> str:
        """Return the `file:line` of a key, or of the item in its list that `message` quotes first."""
        if key is None or key not in self._nodes:
            return f"{shown(self.path)}:1"
        node, value = self._nodes[key]
        quoted = re.search(r"'(.+?)'", message)
        if quoted and isinstance(value, yaml.SequenceNode):
            node = next((item for item in value.value if match(str(item.value), [quoted[1]])), node)
        return f"{shown(self.path)}:{line_of(node)}"

    def _error(self, line: int, message: str) -> ConfigError:
        return ConfigError(f"{shown(self.path)}:{line}: {message}")

    def _parse(self, text: str) -> yaml.Node:
        """Parse the one document. PyYAML's errors quote the file, which may hold a key, so reword them."""
        try:
            documents = [node for node in yaml.compose_all(text, yaml.SafeLoader) if not is_empty(node)]
        except yaml.reader.ReaderError as error:
            line = line_at(text, error.position)
            raise self._error(line, f"remove the control character U+{error.character:04X}.") from None
        except yaml.MarkedYAMLError as error:
            # An open quote, a bracket or a missing colon is noticed only later, so name where it began.
            began = re.search("while scanning a|while parsing a flow", str(error.context))
            mark = error.context_mark if began else error.problem_mark
            line = mark.line + 1 if mark else 1
            if "character" not in str(error.problem) and (start := block_that_ends_at(text, line)):
                raise self._error(start, INDENT_ADVICE) from None
            raise self._error(line, f"this is not valid YAML ({error.problem}). {SYNTAX_ADVICE}") from None
        if not documents:
            raise self._error(1, f"the file is empty. Write its {self._first_key} in it, or delete it.")
        if len(documents) > 1:
            raise self._error(
                line_of(documents[1]), f"a second document. Give each {self._holds} a file of its own."
            )
        return documents[0]

    def _check(self, node: yaml.Node, depth: int) -> None:
        """Refuse tags, duplicate keys, and aliases that would expand to more than any file may hold."""
        self._room -= 20 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self._room < 0:
            raise self._error(line_of(node), "with its aliases expanded, this is too large. Use fewer.")
        if not PLAIN_TAGS.fullmatch(node.tag):
            raise self._error(line_of(node), "YAML takes a leading '!' for a tag. Put the text in quotes.")
        if isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._check(item, depth + 1)
        elif isinstance(node, yaml.MappingNode):
            seen: dict[str, int] = {}
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise self._error(
                        line_of(key), "YAML takes braces for a mapping. Put the text in quotes."
                    )
                same = folded(key.value) if depth < 2 else key.value
                if same in seen:
                    message = f"duplicate key {key.value!r}: it is also on line {seen[same]}. Keep one."
                    raise self._error(line_of(key), message)
                seen[same] = line_of(key)
                self._check(value, depth + 1)

    def _pairs(self, node: yaml.MappingNode) -> list[tuple[yaml.Node, yaml.Node]]:
        try:
            yaml.constructor.SafeConstructor().flatten_mapping(node)
        except yaml.YAMLError:
            raise self._error(line_of(node), "'<<' can only merge a mapping.") from None
        return node.value

    def _build(self, node: yaml.Node, typed: bool) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, typed) for item in node.value if not is_empty(item)]
        if isinstance(node, yaml.MappingNode):
            return {key.value: self._build(value, typed) for key, value in self._pairs(node)}
        return scalar(node) if typed else node.value


def block_that_ends_at(text: str, line: int) -> int | None:
    """Return the first line of a block of text, if that block ends just above this line."""
    lines = [*text.split("\n"), ""]
    with suppress(yaml.YAMLError, IndexError):
        for token in yaml.scan("\n".join(lines[: line - 1]) + "\n"):
            if (
                isinstance(token, yaml.ScalarToken)
                and token.style in ("|", ">")
                and token.end_mark.line >= line - 1
            ):
                is_part_of_it = lines[line - 1].startswith(" ") or not token.value
                return token.start_mark.line + 2 if is_part_of_it else None
    return None


def scalar(node: Any) -> Any:
    """Return a number, a boolean or None where the text plainly is one. Dates, `007` and `1:30` stay text."""
    if node.style:
        return node.value
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,30}(_[0-9]{3})*)", node.value):
        return int(node.value)
    if re.fullmatch(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", node.value):
        return float(node.value)
    if node.tag == TAG + "bool":
        return node.value.lower() in ("true", "yes", "on")
    return None if is_empty(node) else node.value


def is_empty(node: yaml.Node) -> bool:
    """Say whether a node is null or an empty text."""
    return node.tag == TAG + "null" or node.value == ""


def line_of(node: yaml.Node) -> int:
    """Return the number of the line on which a node begins."""
    return node.start_mark.line + 1
