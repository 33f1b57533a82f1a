"""Why a reply in a retake's source cannot be reused, in words for the user."""

import json
from difflib import unified_diff

from studio.core.hooks import ModelRequest
from studio.core.messages import Messages, note_of
from studio.features.retakes.recording import Place, RecordedReply, Recording
from studio.text import digest, first_words


def what_changed(request: ModelRequest, recording: Recording, recorded: RecordedReply, trimmed: int) -> str:
    """Say how the agent differs from what it was when it gave this reply, or return "" if it does not."""
    if request.task.role.agent.graph:  # which cannot be looked into
        return ""
    note, is_aside = note_of(recorded.replies[-1]), request.model_settings.get("aside")
    if not recorded.made and "middleware" in note and not is_aside:  # it answered in the model's place
        return (
            "" if note["middleware"]["setup"] == digest(request.model.setup) else "its settings have changed."
        )
    if not recorded.made:
        return "it was a graph."
    made, prompts = recorded.made[0], recording.source.prompts
    prompt = prompts[made["system_prompt"]]
    # A summary has a prompt of its own, and middleware may make one. Then the settings cover the agent's.
    is_other_prompt = "prepares" in note or request.task.role.agent.middleware
    if prompt != request.system_prompt and (is_aside or "review" in note or not is_other_prompt):
        return f"its system prompt has changed.\n{changed_lines(prompt, request.system_prompt)}"
    if made.get("trimmed", 0) != trimmed and not (is_aside or note.keys() & {"prepares", "ended_by"}):
        return "its max_history has changed."
    now = json.loads(request.model.setup)
    # Before format 3 no settings were stored, and they are taken to be today's.
    assumed = {key: value for key, value in now.items() if key != "middleware"}
    if made["model"] == "understudy":
        assumed["answering"] = ["understudy"]
    then = json.loads(prompts[made["setup"]]) if "setup" in made else assumed
    if recording.offline or now["answering"] == ["understudy"]:  # with no key, any model's reply is welcome
        then["answering"] = now["answering"]
    key = next((key for key in now | then if now.get(key) != then.get(key)), None)
    return f"its {key} has changed, from {then.get(key)} to {now.get(key)}." if key else ""


def what_is_new(recording: Recording, agent: str, place: Place, history: Messages) -> str:
    """Show how a request differs from the agent's closest one in the source."""
    earlier = [each for alike in recording.replies[agent].values() for each in alike]
    if not earlier:
        return "no model was asked for it there."
    closest = min(earlier, key=lambda it: (it.place != place, abs(len(it.history) - len(history))))
    changes = changed_lines(recording.request(closest.history), recording.request(history))
    return f"what it reads has changed.\n{changes}"


def changed_lines(before: str, after: str) -> str:
    """Show the first lines in which two texts differ."""
    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    return "\n".join([f"  {it[0]} {first_words(it[1:], 300)}" for it in lines if it[0] in "+-"][:12])
