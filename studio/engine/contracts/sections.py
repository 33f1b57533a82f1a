"""`sections`: a report is put together from what its model wrote and what the thread already holds."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from studio.config.roles import Role
from studio.engine.contracts.headings import bodies, own_heading, plain, split
from studio.storage.history import Messages, is_sound, note_of
from studio.storage.reports import delivered, report_in

OWN_ANSWER = ""  # in place of a worker's name, as the source of a section


class Assembled(NamedTuple):
    text: str
    filled: dict[str, str]  # the sections that the engine put in, and whose they are
    missing: list[str]


def reminder(names: Sequence[str], held: Collection[str], correction: str) -> str:
    """What is left to write. It ends a request, because a small model heeds little else.

    `correction` is what the model was told about its last draft. Each `## Section` in it is asked for again.
    """
    if not held:
        return ""
    blamed = [name for name in held if f"## {name}" in correction]
    if left := [f"## {name}" for name in names if name not in held or name in blamed]:
        left += ["any section that must be put right"] if correction and not blamed else []
        done = ", ".join(name for name in names if name in held and name not in blamed)
        kept = f"Your report already has {done}, so do not repeat them. " if done else ""
        return f"{kept}When you answer, write only {' and '.join(left)}"
    return (
        "Your report keeps each section that you leave out. When you answer, "
        f"write only what changes, under one of: {', '.join(f'## {name}' for name in names)}"
    )


def on_thread(
    history: Messages, names: Sequence[str], roles: Mapping[str, Role]
) -> dict[str, tuple[str, str]]:
    """The newest text for each section, and whose it is."""
    newest: dict[str, tuple[str, str]] = {}
    strays: dict[str, tuple[str, str]] = {}  # a worker's remark under another's heading must not replace it
    guessed: dict[str, tuple[str, str]] = {}
    for at in reversed(range(len(history))):
        message, note = history[at], note_of(history[at])
        if is_sound(message, "answer"):
            source, text, theirs = OWN_ANSWER, delivered(history[: at + 1]), names
        elif is_sound(message, "result") and "agent" in note:
            source, text = note["agent"], report_in(message)
            theirs = (roles[source].agent.sections if source in roles else ()) or names
        else:
            continue
        newest = {plain(name): (source, body) for name, body in bodies(text, theirs).items()} | newest
        strays = {plain(name): (source, body) for name, body in bodies(text, names).items()} | strays
        if title := own_heading(text, names):  # models write `## Dusk` for `## Title`. The first one counts.
            guessed["title"] = source, title
        if all(plain(name) in newest for name in names):
            break
    return {name: found for name in names if (found := (guessed | strays | newest).get(plain(name)))}


def assemble(answer: str, names: Sequence[str], held: dict[str, tuple[str, str]]) -> Assembled:
    """The sections in order. What else the answer says stays, below the section that it followed."""
    own, after = bodies(answer, names), dict[str | None, list[str]]()
    last = None
    for part in split(answer, names):
        last = part.name or last
        if not part.name:
            after.setdefault(last, []).append(part.body)
    filled = {name: held[name][0] for name in names if name not in own and name in held}
    texts, pieces = {name: held[name][1] for name in filled} | own, after[None]
    for name in names:
        pieces += [f"## {name}\n{texts[name]}" if name in texts else "", *after.get(name, ())]
    return Assembled("\n\n".join(filter(None, pieces)), filled, [name for name in names if name not in texts])
