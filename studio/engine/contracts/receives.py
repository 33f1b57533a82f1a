"""`receives`: texts that the engine attaches below a task, so that no model has to retype them."""

from itertools import pairwise
from typing import NamedTuple

from studio.config.prompts import OWN_TASK
from studio.engine.trimming import count_trimmed
from studio.storage.history import Messages, note_of
from studio.storage.reports import report_in, sound_results


class Attachment(NamedTuple):
    source: str  # an agent, a tool, or OWN_TASK
    title: str
    text: str


def gather(
    sources: tuple[str, ...], caller: str, task: str, received: list[Attachment], history: Messages
) -> list[Attachment]:
    """What a caller has from these sources. Its own `task` goes on with all that was `received` with it."""
    found = []
    for source in sources:
        theirs = (it for it in sound_results(history) if source in (note_of(it).get("agent"), it.name))
        if source == OWN_TASK:
            found += [Attachment(source, f"the task that {caller} was given", task), *received]
        elif latest := next(theirs, None):
            found.append(Attachment(source, f"the report from {source}", report_in(latest)))
        else:
            found += [each for each in received if each.source == source]
    return found


def text_to_attach(
    task: str, attachments: list[Attachment], history: Messages, max_history: int | None
) -> str:
    """What goes below a task: each attachment that the model does not see in it or in its history."""
    if not attachments:
        return ""
    in_view = history[count_trimmed(history, max_history, current=len(history)) :]
    texts, added = [str(message.text) for message in in_view], ""
    for each in attachments:
        title = f"\n\nAttached is {each.title}:\n"
        # What came before another version from the same source has been superseded, and does not count.
        since = max((at for at, text in enumerate(texts) if title in text), default=0)
        if not any(holds(text, each.text.strip()) for text in (task, added, *texts[since:])):
            added += title + each.text
    return added


def holds(text: str, part: str) -> bool:
    """Whether a text quotes `part`. A report as short as "no" must not be found in "now"."""
    pieces = text.split(part) if part else []
    return any(not (before[-1:].isalnum() or after[:1].isalnum()) for before, after in pairwise(pieces))
