"""Finding sections in a text, under headings as models really write them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from studio.core.messages import ModelRetry

MARKED = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
BOLD = re.compile(r" {0,3}(?:\d+[.)] +)?(?:\*\*|__)")
FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})(.*)")
WRAPPED = re.compile(r"```(?:markdown|md)?\r?\n(.*)\n```", re.DOTALL)
UNCHANGED = "(unchanged)"


class Heading(NamedTuple):
    """A line that starts a section."""

    name: str  # as `sections` spells it
    rest: str = ""  # what follows on its line, as in `## Title: Dusk`


class Parts(NamedTuple):
    """A text that has been cut at its headings."""

    intro: str  # what stands before the first section
    sections: dict[str, str]  # the text under each heading


def split(text: str, names: Sequence[str]) -> Parts:
    """Cut a model's text at these headings. Raises `ModelRetry` if one of them stands twice."""
    wrapped = WRAPPED.fullmatch(text.strip())
    if wrapped and "```" not in wrapped[1]:
        text = wrapped[1]
    lines = text.split("\n")
    found = without_sub_headings(headings_in(lines, names), lines, names) or headings_in(
        lines, names, labels=True
    )
    written = [each.name for each in found.values()]
    for name in names:
        if written.count(name) > 1:
            raise ModelRetry(
                f"It has the heading {name} more than once. Keep one, and start any quoted line with >."
            )
    return cut(lines, found)


def split_report(report: str, names: Sequence[str]) -> dict[str, str]:
    """Cut a report that the engine put together. In those, only `## Name` is a heading."""
    lines, exact = report.split("\n"), {f"## {name}": Heading(name) for name in names}
    found = {number: exact[lines[number]] for number in outside_code(lines)[0] if lines[number] in exact}
    return cut(lines, found).sections


def cut(lines: list[str], found: dict[int, Heading]) -> Parts:
    """Cut the lines at the headings that were found. Any other heading stays inside its section."""
    bounds, sections = [*found, len(lines)], {}
    for start, end in zip(found, bounds[1:], strict=True):
        sections[found[start].name] = trimmed([found[start].rest, *lines[start + 1 : end]])
    return Parts(trimmed(lines[: bounds[0]]), sections)


def trimmed(lines: list[str]) -> str:
    """Join the lines into one text, without blank lines around it or a rule below it."""
    text = "\n".join(lines).strip("\r\n").rstrip()
    above, _, last = text.rpartition("\n")
    return above.rstrip() if re.fullmatch(r"---+|\*\*\*+", last.strip()) else text


def headings_in(lines: list[str], names: Sequence[str], *, labels: bool = False) -> dict[int, Heading]:
    """Find the headings, by line number. With `labels`, a bare `Title:` counts too."""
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


def without_sub_headings(
    found: dict[int, Heading], lines: list[str], names: Sequence[str]
) -> dict[int, Heading]:
    """Leave out a bold label in a `#` section that names an earlier section, as notes on the ending may."""
    kept, past = {}, list[str]()
    for number, heading in found.items():
        if MARKED.match(lines[number]):
            kept[number], past = heading, list(names[: names.index(heading.name)])
        elif heading.name not in past:
            kept[number] = heading
    return kept


def plain(label: str) -> str:
    """Reduce a heading to what all its spellings have in common."""
    unnumbered = re.sub(r"^[\s*_]*\d+[.)] ", "", label)
    return " ".join(unnumbered.replace("&", " and ").casefold().split()).strip("*_# ")


def outside_code(lines: list[str]) -> tuple[list[int], str]:
    """Return the numbers of the lines outside code blocks, and the fence of any block left open."""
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
    """Close a code block that was left open, or it would swallow the headings after it."""
    fence = outside_code(text.split("\n"))[1]
    return f"{text}\n{fence}" if fence else text


def needs_quoting(text: str, names: Sequence[str]) -> bool:
    """Say whether this text, put into another, could add one of these headings to it or hide one."""
    lines = text.split("\n")
    unfenced = [line for line in lines if not FENCE.match(line)]
    return bool(headings_in(unfenced, names, labels=True) or outside_code(lines)[1])


def says_unchanged(text: str) -> bool:
    """Say whether a text is only the mark for a section that is kept."""
    return text.strip("*_.` \t\r\n").casefold() == UNCHANGED
