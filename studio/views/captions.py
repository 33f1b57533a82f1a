"""The captions that the views share, and text cut to fit them."""

import re
from collections.abc import Sequence

from studio.events import Review, Unmet
from studio.storage.record import Message
from studio.storage.reports import REFERENCE
from studio.text import as_text, first_words, printable

UNDERSTUDY = "Played by the understudy, a rule-based stand-in for a real model."
OTHER_WRITER = "Another writer holds this run. Waiting for it to finish."
REUSED = "Reused from the source of this retake."
# A text of more characters is shown as it was typed, because parsing Markdown can take quadratic time.
MAX_MARKDOWN = 40_000
INCOMPLETE = "The answer is incomplete."
ATTACHED = "Attached by the engine"


def engine_remark(message: Message) -> str:
    """Say what the engine did with a model's reply. Returns nothing if it only passed the reply on."""
    if message.set_aside:
        return f"The engine set this aside, because a call to {message.set_aside} was due. No model reads it."
    if message.prepares:
        return "This was made for the agent's later requests, and is no reply of its own."
    if message.review:
        return describe_review(message.review)
    if any(call.revises for call in message.calls):
        return "The engine made this call, to have a report revised after its review."
    if message.chose:
        return "The engine asked the model whom it wants to call."
    if message.edited:
        return f"A person changed these arguments, and the model was told: {as_text(message.edited)}"
    if message.by_schema:
        return "The engine asked the model for these arguments as JSON, and made the call."
    by_source: dict[str, list[str]] = {}
    for name, source in message.filled.items():
        by_source.setdefault(source or "this agent's last answer", []).append(name)
    listing = "; ".join(f"{', '.join(names)} from {source}" for source, names in by_source.items())
    return f"The engine put in {listing}." if listing else ""


def describe_unseen(message: Message) -> str:
    """Say from when the model no longer saw a stored message as it stands, if that has come about."""
    changed = f"From message {message.changed_at} on, the model read this cut or changed."
    dropped = f"From message {message.dropped_at} on, the model no longer read this."
    return " ".join([changed] * bool(message.changed_at) + [dropped] * bool(message.dropped_at))


def describe_review(review: Review) -> str:
    """Say in a line whose report was judged, with what outcome, and why."""
    by = " (by the understudy's rule, as it cannot judge)" if review.by == "understudy" else ""
    return (
        f"{review.reviewer} reviewed {review.agent}'s report: {review.outcome}{by}. {review.reason}".strip()
    )


def describe_unmet(unmet: Sequence[Unmet]) -> str:
    """Return a line for each thing that an incomplete answer lacks, or nothing for a complete one."""
    lines = [f"- {one_line(str(each))}" for each in unmet]
    return "\n".join([INCOMPLETE, *lines]) if lines else ""


def written_caption(text: str) -> str:
    """Return the caption for what a model wrote, where its reader got something else."""
    return "Written with references" if REFERENCE.search(text) else "Written by the model"


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in `1 call` or `1,200 calls`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def aligned(table: Sequence[Sequence[str]]) -> str:
    """Write rows of cells as lines, in columns."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def legible(text: str) -> str:
    """Make text printable, and spell out the Unicode separators so that only a newline ends a line."""
    return printable(text).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def one_line(name: str) -> str:
    """Make text printable on one line, with its newlines spelt out."""
    return legible(name).replace("\n", r"\n")


def gist(text: str, width: int) -> str:
    """Return the first words of a text, skipping its headings, bullets and emphasis."""
    plain = re.sub(r"(?m)^#+ .*|^[-*] |\*\*", "", text[: width * 20])
    return first_words(plain.strip() or text, width)
