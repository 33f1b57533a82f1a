"""Finds what the understudy can see in a text: its headings, its sections, its first words and its JSON."""

import json
import re
from typing import Any, NamedTuple

HEADING = re.compile(r"^(#{1,6} \S.*|\*\*[^*\n]{1,40}\*\*|[A-Z][\w']*(?: [\w']+){0,2}:)$", re.M)
CONTRACT = re.compile(  # headings that organise a prompt, and are not asked of the answer
    r"(your_)?(role|job|task|goal|tools|team|workflow|process|instructions|context|references|quality_bar"
    r"|how_.*|(\w+_)?(format|rules)|report|revisions?)"
)
SMALL_WORDS = set(re.split(" ", "a an and are as at by for from in is it of on or the to was what with"))
RANDOM_ID = re.compile(r"\b[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b")


class Section(NamedTuple):
    """Holds one part of a report."""

    heading: str
    """Holds the whole line, such as "## Summary"."""
    body: str
    """Holds the text under it."""


def key(name: str) -> str:
    """Normalise a heading, so that `## Next steps` and `NEXT STEPS:` are both `next_steps`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def stems(text: str) -> set[str]:
    """Return a text's main words, in lower case and without a plural s."""
    return {word.rstrip("s") for word in re.findall(r"[^\W_]+", text.lower()) if word not in SMALL_WORDS}


def sentences(text: str) -> list[str]:
    """Split a text into sentences."""
    return re.split(r"(?<=[.!?])\s+|\n+", text.strip())


def request_in(text: str) -> str:
    """Return on one line all that a message says before its first heading."""
    line = " ".join(HEADING.split(text.strip())[0].split())
    return line.replace("{", "(").replace("}", ")")  # quoted back, it must not be a slot or a reference


def opening(text: str) -> str:
    """Return a message's first paragraph on one short line, which is the request without its attachments."""
    line = request_in(text.strip()[:2000].split("\n\n")[0]) or request_in(re.sub(r"[#\s]+", " ", text[:2000]))
    line = RANDOM_ID.sub("…", line)
    return line if len(line) <= 200 else line[:200].rsplit(" ", 1)[0] + "…"


def sections(*texts: str) -> dict[str, Section]:
    """Split some reports by heading. Different texts under one heading are joined."""
    found: dict[str, Section] = {}
    for parts in map(HEADING.split, texts):
        for heading, body in zip(parts[1::2], map(str.strip, parts[2::2]), strict=True):
            before = found.get(key(heading), Section(heading, body)).body
            found[key(heading)] = Section(heading, before if body in before else f"{before}\n\n{body}")
    return found


def asked_headings(prompt: str) -> list[str]:
    """Return the headings that a prompt asks for: in Markdown, in a sentence, or as a list of labels."""
    marked = re.findall(r"(?:^|(?<=[\s`'\"]))#{1,6} \w[\w'’ /&-]*", prompt)
    marked = [re.sub(r"( and| or| then| -.*)? *$", "", heading) for heading in marked]
    named = re.search(r"\b(?:headings|sections)\b:? +([A-Z\"'`][^.\n]+)", prompt)
    names = re.split(r",\s*(?:and )?| and (?![a-z])", named[1]) if named else []
    form = re.split(r"(?i)\b(?:format|headings|sections|exactly)\b", prompt, maxsplit=1)[-1]
    labels = re.findall(r"(?m)^[ \t]*(?:[-*] |\d+[.)] )?\**([A-Z][\w']*(?: [\w']+){0,2})(?::|\*\*|$)", form)
    listed = [f"{label}:" for label in labels] if form != prompt or len(labels) > 1 else []
    for style in (marked, ["## " + name.strip("\"'`* ") for name in names], listed):
        if headings := [heading for heading in style if not CONTRACT.fullmatch(key(heading))]:
            return headings
    return []


def facts(text: str) -> dict[str, Any]:
    """Return the fields of the latest JSON objects that start a line. The last one wins."""
    found: dict[str, Any] = {}
    for start in list(re.finditer(r'(?m)^\{\s*"', text))[-50:]:
        try:
            found |= json.JSONDecoder().raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue
    return found
