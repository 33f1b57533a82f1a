"""Finding sections in a text, under headings as models really write them."""

import re
from collections.abc import Sequence
from textwrap import indent
from typing import NamedTuple

from studio.errors import ModelRetry

MARKED = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
BOLD = re.compile(r" {0,3}(?:\d+[.)] +)?(?:\*\*|__)")
FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})(.*)")
WRAPPED = re.compile(r"```(?:markdown|md)?\r?\n(.*)\n```", re.DOTALL)
UNCHANGED = "(unchanged)"


class Heading(NamedTuple):
    name: str
    rest: str = ""  # what follows on its line, as in `## Title: Dusk`


class Parts(NamedTuple):
    intro: str  # what stands before the first section
    sections: dict[str, str]


def split(text: str, names: Sequence[str]) -> Parts:
    """Cut a model's text at these headings. Raises `ModelRetry` if one of them stands twice."""
    wrapped = WRAPPED.fullmatch(text.strip())
    if wrapped and "```" not in wrapped[1]:
        text = wrapped[1]
    lines = text.split("\n")
    found = headings_in(lines, names) or headings_in(lines, names, labels=True)
    written = [each.name for each in found.values()]
    for name in names:
        if written.count(name) > 1:
            raise ModelRetry(
                f"It has the heading {name} more than once. Keep one, and start any quoted line with >."
            )
    return cut(lines, found)


def split_report(report: str, names: Sequence[str]) -> dict[str, str]:
    """The sections of a report that the engine put together. In those, only `## Name` is a heading."""
    lines, exact = report.split("\n"), {f"## {name}": Heading(name) for name in names}
    found = {number: exact[lines[number]] for number in outside_code(lines)[0] if lines[number] in exact}
    return cut(lines, found).sections


def cut(lines: list[str], found: dict[int, Heading]) -> Parts:
    """A section runs to the next heading that was found, so it keeps any other headings below it."""
    bounds, sections = [*found, len(lines)], {}
    for start, end in zip(found, bounds[1:], strict=True):
        sections[found[start].name] = trimmed([found[start].rest, *lines[start + 1 : end]])
    return Parts(trimmed(lines[: bounds[0]]), sections)


def trimmed(lines: list[str]) -> str:
    """The lines as one text, without blank lines around it or a rule below it."""
    text = "\n".join(lines).strip("\r\n").rstrip()
    above, _, last = text.rpartition("\n")
    return above.rstrip() if re.fullmatch(r"---+|\*\*\*+", last.strip()) else text


def headings_in(lines: list[str], names: Sequence[str], *, labels: bool = False) -> dict[int, Heading]:
    """The headings by line number. With `labels`, a bare `Title:` counts too."""
    by_spelling, found = {plain(name): name for name in names}, {}
    for number in outside_code(lines)[0]:
        marked = MARKED.match(lines[number])
        line = marked[1] if marked else lines[number]
        label, colon, rest = line.partition(":")
        if not (marked or BOLD.match(line) or (colon and labels)):
            continue
        if label.count("**") % 2:  # `**Cast:** X` and `**Title: X**`
            rest = rest.replace("**", "", 1)
        if not colon and plain(label).endswith(UNCHANGED):  # `## Cast (unchanged)`
            label, rest = plain(label).removesuffix(UNCHANGED), UNCHANGED
        if name := by_spelling.get(plain(label)):
            found[number] = Heading(name, rest.strip())
    return found


def plain(label: str) -> str:
    """What the spellings of one heading have in common."""
    unnumbered = re.sub(r"^[\s*_]*\d+[.)] ", "", label)
    return " ".join(unnumbered.replace("&", " and ").casefold().split()).strip("*_# ")


def outside_code(lines: list[str]) -> tuple[list[int], str]:
    """The numbers of the lines that are in no code block, and the fence of a block that is left open."""
    outside, fence = [], ""
    for number, line in enumerate(lines):
        found = FENCE.match(line)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
        elif not fence:
            outside.append(number)
    return outside, fence


def closed(text: str) -> str:
    """The text with its last code block closed, or that would swallow the headings after it."""
    fence = outside_code(text.split("\n"))[1]
    return f"{text}\n{fence}" if fence else text


def needs_quoting(text: str, names: Sequence[str]) -> bool:
    """Whether this text, put into another, could add one of these headings to it or hide one."""
    lines = text.split("\n")
    unfenced = [line for line in lines if not FENCE.match(line)]
    return bool(headings_in(unfenced, names, labels=True) or outside_code(lines)[1])


def as_quote(text: str) -> str:
    """A block quote, in which no line is a heading of the text around it."""
    return "\n" + indent(text.strip("\n"), "> ", lambda _: True) + "\n\n"


def says_unchanged(text: str) -> bool:
    return text.strip("*_.` \t\r\n").casefold() == UNCHANGED
