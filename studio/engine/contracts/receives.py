"""`receives`: texts that the engine attaches below a task, so that no model has to retype them."""

import re
from typing import NamedTuple

from studio.config.prompts import OWN_TASK
from studio.core.messages import Messages, find_last, note_of
from studio.engine.contracts.headings import as_quote
from studio.engine.contracts.sources import Attempt, attempts, batches, latest_attempts
from studio.engine.trimming import count_trimmed, left_out_in
from studio.text import digest

OPENING = "Attached is "


class Attachment(NamedTuple):
    source: str  # an agent, a tool, or OWN_TASK
    title: str
    text: str
    origin: str  # the id of the call or the task that it came from

    def __str__(self) -> str:
        return f"\n\n{OPENING}{self.title}:\n{without_titles(self.text)}"


def without_titles(text: str) -> str:
    """The text, quoted if one of its lines could pass for the start of an attachment."""
    imitates = any(re.match(rf"\s*{OPENING}.*:\s*$", line) for line in text.splitlines())
    return as_quote(text).strip() if imitates else text


def gather(
    sources: tuple[str, ...], own_task: Attachment, received: list[Attachment], history: Messages
) -> list[Attachment]:
    """What a caller has from these sources. Its `own_task` goes on with all that was `received` with it."""
    found = []
    in_hand = history[find_last(history, "task") :]
    for source in sources:
        if source == OWN_TASK:
            found += [own_task, *received]
            continue
        own = attempts(in_hand, source)
        # With one batch of calls, still running, there is nothing older that the reader could mistake for it.
        if own and own[0].result is None and len(list(batches(history, source))) == 1:
            continue
        handed_down = [each for each in received if each.source == source]
        found += (
            attachments(source, own)
            or handed_down
            or attachments(source, latest_attempts(history, source), earlier=True)
        )
    return list(dict.fromkeys(found))


def attachments(source: str, found: list[Attempt], *, earlier: bool = False) -> list[Attachment]:
    """One for each call. Its title says what it is, and among several, which task it answers."""
    made = []
    for each in found:
        if each.result is None:
            title = f"the state of a call to {source}"
        elif each.failed:
            title = f"the error of a call to {source} that failed"
        else:
            title = f"the {'incomplete ' if each.fell_short else ''}report from {source}"
        if len(found) > 1:
            title += f", for “{each.task}”"
        if earlier:
            title += ", from an earlier task and not from this one"
        made.append(Attachment(source, title, each.text, each.call.id))
    return made


def versions(received: list[Attachment]) -> dict[str, str]:
    """For each source, a digest of what was received from it. It is stored with the task."""
    by_source: dict[str, list[tuple[str, str]]] = {}
    for each in received:
        by_source.setdefault(each.source, []).append((each.origin, each.text))
    return {source: digest(repr(theirs)) for source, theirs in by_source.items()}


def unseen(
    task: str, received: list[Attachment], history: Messages, max_history: int | None
) -> list[Attachment]:
    """What has to go below a task: all but the results that the thread was last given and still shows."""
    if not received:
        return []
    shown: dict[str, str] = {}
    left_out = left_out_in(history)
    for message in history[count_trimmed(history, max_history, current=len(history)) :]:
        given = note_of(message).get("received", {})
        shown |= dict.fromkeys(given, "") if message.id in left_out else given
    new = {source for source, version in versions(received).items() if shown.get(source) != version}
    found, tasks = [], {task.strip()}
    for each in received:
        if each.source == OWN_TASK:  # a caller may hand its own task on word for word
            if each.text.strip() in tasks:
                continue
            tasks.add(each.text.strip())
        if each.source in new:
            found.append(each)
    return found
