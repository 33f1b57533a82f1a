"""What can be measured about a film, from its stored record. Whether it is any good takes a reader."""

import re
import runpy

from studio.config.settings import packaged
from studio.features.sections.headings import split_report

CHECKS = runpy.run_path(str(packaged("llm_config") / "checks.py"))
RUN = 8  # this many words in a row, the same as in something that was read, are a copy


def words(text):
    return re.findall(r"\w+(?:['’]\w+)?", text.casefold())


def runs(said):
    return [tuple(said[at : at + RUN]) for at in range(len(said) - RUN + 1)]


def copied_share(record):
    """Of the words in the tasks and answers that the agents with threads wrote, the share that they copied.

    A draft that was set aside is left out: it was written before any report, and would dilute the share.
    """
    copied = written = 0
    for conversation in record.conversations:
        read = set()
        for message in conversation.messages:
            if message.kind in ("task", "result"):
                read.update(runs(words(message.text)))
            elif message.kind != "correction" and not (message.set_aside or message.review):
                tasks = [str(call.arguments.get("task", "")) for call in message.calls if not call.revises]
                said = words("\n".join([message.written or message.text, *tasks]))
                starts = [at for at, run in enumerate(runs(said)) if run in read]
                copied += len({at + offset for at in starts for offset in range(RUN)})
                written += len(said)
    return copied / written if written else 0


def repairs(record):
    """Replies that could not be used: drafts, and calls that were refused or failed."""
    messages = [message for conversation in record.conversations for message in conversation.messages]
    return sum(
        (message.kind == "draft" and not message.review) or (message.kind == "result" and message.failed)
        for message in messages
    )


def hero_throughout(film):
    """The first name in the cast, if the story and the scenes both use it."""
    parts, name = split_report(film, ["Story", "Scenes"]), CHECKS["hero"](film)
    shared = [
        word
        for word in name
        if all(
            word.casefold() in re.findall(r"\w+", parts.get(each, "").casefold())
            for each in ("Story", "Scenes")
        )
    ]
    return " ".join(shared) or None


def score(record, agency):
    """One row of the table."""
    usage, wanted = record.usage, agency.agents[agency.entries[0]].sections
    calls = usage.model_calls
    return {
        "state": record.state,
        "words": f"{len(record.answer.split()):,}",
        "agents": f"{len(usage.by_agent)} of {len(agency.agents)}",
        "sections": f"{len(split_report(record.answer, wanted))} of {len(wanted)}",
        "hero throughout": hero_throughout(record.answer) or "no",
        "calls": usage.calls,
        "output tokens": f"{usage.output_tokens:,}",
        "minutes": f"{sum(call.end - call.start for call in calls) / 60:.1f}",
        "sent back": sum(review.sent_back for review in record.reviews),
        "repairs": repairs(record),
        "copied": f"{copied_share(record):.1%}",
    }
