"""Noting for the views which stored messages a model no longer saw, or saw in another form."""

from typing import Any

from studio.core.messages import Messages, note_of
from studio.features.shared.responses import is_preparation


def note_unseen(note: dict[str, Any], history: Messages, given: Messages, sent: Messages) -> None:
    """Add to a reply's note the positions of the `given` messages that are newly `dropped` or `changed`."""
    as_sent = {message.id: message for message in sent}
    found: dict[str, list[str | None]] = {"dropped": [], "changed": []}
    for message in given:
        if (then := as_sent.get(message.id)) is None:
            found["dropped"] += [] if is_preparation(message) else [message.id]
        elif any(getattr(then, it, None) != getattr(message, it, None) for it in ("content", "tool_calls")):
            found["changed"].append(message.id)
    for how, ids in found.items():
        if ids:
            positions = {message.id: at for at, message in enumerate(history)}
            known = {at for message in history for at in note_of(message).get(how, ())}
            note[how] = sorted(
                {positions[it] for it in ids if it in positions}.union(note.get(how, ())) - known
            )
