"""Bringing a history that an earlier release stored up to today's notes, as it is read."""

from studio.core.messages import Messages, note_of, succeeded, text_in
from studio.storage.reports import expand_answer, references_in


def upgrade(history: Messages) -> None:
    """Add, in place, what was worked out at each reading before format 4, and is now stored."""
    for at, message in enumerate(history):
        note = note_of(message)
        is_short_form = "references" in note and "delivered" not in note and succeeded(message, "answer")
        if is_short_form and any(references_in(text_in(message))):
            note["delivered"] = expand_answer(text_in(message), history[: at + 1], note["references"])
        if "missing" in note and note["kind"] == "result":
            reason = f"It lacks these sections: {', '.join(note['missing'])}."
            note["unmet"] = [{"agent": note["agent"], "reason": reason}]
