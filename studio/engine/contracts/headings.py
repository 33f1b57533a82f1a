"""Finding sections in a text, under headings as models really write them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

MARKED = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
BOLD = re.compile(r" {0,3}(?:\d+[.)] +)?(?:\*\*|__)")
FENCE = re.compile(r" {0,3}(```|~~~)")
WRAPPED = re.compile(r"\s*```(?:markdown|md)?\n(.*)\n```\s*", re.DOTALL)
LEFT_OUT = re.compile(r"[\s.…]*|[\W_]*(unchanged|no changes?|(same )?as (above|before))[\W_]*", re.IGNORECASE)


@dataclass
class Part:
    """A stretch of a text: one of the sections that were looked for, or what stands between them."""

    name: str | None
    lines: list[str]

    @property
    def body(self) -> str:
        return re.sub(r"\n[ \t]*(---+|\*\*\*+)\Z", "", "\n".join(self.lines).strip("\r\n").rstrip()).rstrip()


def heading(line: str, names: Sequence[str], *, labels: bool) -> tuple[str, str] | None:
    """The section that a line begins, and the rest of the line: `## Title: X` gives `("Title", "X")`.

    With `labels`, a bare `Title:` counts too.
    """
    marked = MARKED.match(line)
    label, colon, rest = (marked[2] if marked else line).partition(":")
    if not marked and not BOLD.match(line) and not (colon and labels):
        return None
    if label.count("**") % 2:  # `**Cast:** X` and `**Title: X**`
        rest = rest.replace("**", "", 1)
    name = next((name for name in names if plain(name) == plain(label)), None)
    return (name, rest.strip()) if name else None


def plain(label: str) -> str:
    """What the spellings of one heading have in common."""
    unnumbered = re.sub(r"^[\s*_]*\d+[.)] ", "", label)
    return " ".join(unnumbered.replace("&", " and ").casefold().split()).strip("*_# ")


def split(text: str, names: Sequence[str]) -> list[Part]:
    """Cut a text at these headings. Any other heading ends a section, unless it is of a lower level."""
    lines = (wrapped[1] if (wrapped := WRAPPED.fullmatch(text)) else text).split("\n")
    outside = list(outside_fences(lines))
    labels = not any(heading(lines[number], names, labels=False) for number in outside)
    starts: dict[str, tuple[int, int, str]] = {}
    for number in sorted(outside, key=lambda number: level(lines[number])):
        if found := heading(lines[number], names, labels=labels):  # a name's most prominent line begins it
            starts.setdefault(found[0], (number, level(lines[number]), found[1]))
    begins = {number: (name, depth, rest) for name, (number, depth, rest) in starts.items()}
    parts, open_level, headings = [Part(None, [])], 0, set(outside)
    for number, line in enumerate(lines):
        if number in begins:
            name, depth, rest = begins[number]
            parts.append(Part(name, [rest]))
            open_level = depth if depth <= 6 else 2
            continue
        if number in headings and level(line) <= open_level:
            if parts[-1].body:  # if not, the section is made of such headings: `## Scenes`, `## Scene 1`
                parts.append(Part(None, []))
            open_level = 0
        parts[-1].lines.append(line)
    return parts


def level(line: str) -> int:
    """1 for `#`, 2 for `##` and so on, and 7 for any other line."""
    return len(marked[1]) if (marked := MARKED.match(line)) else 7


def outside_fences(lines: list[str]) -> Iterator[int]:
    fenced = False
    for number, line in enumerate(lines):
        fenced ^= FENCE.match(line) is not None
        if not fenced:
            yield number


def bodies(text: str, names: Sequence[str]) -> dict[str, str]:
    """The sections that a text has. An empty one, or one that only says "(unchanged)", is left out."""
    return {
        part.name: part.body for part in split(text, names) if part.name and not LEFT_OUT.fullmatch(part.body)
    }


def own_heading(text: str, names: Sequence[str]) -> str | None:
    """The heading that a text begins with, if it is none of these."""
    marked = MARKED.match(text.lstrip())
    return marked[2].strip() if marked and not heading(marked[0], names, labels=False) else None
