"""Why a reply in a retake's source cannot be reused, in words for the user."""

import json
from difflib import unified_diff

from studio.core.hooks import ModelRequest
from studio.core.messages import Messages
from studio.features.retakes.recording import Place, RecordedReply, Recording
from studio.text import first_words


def what_changed(request: ModelRequest, recording: Recording, recorded: RecordedReply) -> str:
    """Say how the agent differs from what it was when it gave this reply, or return "" if it does not."""
    if request.task.role.agent.graph:  # which cannot be looked into
        return ""
    if not recorded.made:
        return "it was a graph."
    made, prompts = recorded.made[0], recording.source.prompts
    prompt = prompts[made["system_prompt"]]
    if prompt != request.system_prompt:
        return f"its system prompt has changed.\n{changed_lines(prompt, request.system_prompt)}"
    now = json.loads(request.model.setup)
    # Before format 3 no settings were stored, and they are taken to be today's.
    assumed = now | {"answering": ["understudy"]} if made["model"] == "understudy" else now
    then = json.loads(prompts[made["setup"]]) if "setup" in made else assumed
    if recording.offline or now["answering"] == ["understudy"]:  # with no key, any model's reply is welcome
        del now["answering"]
    key = next((key for key in now if now[key] != then.get(key)), None)
    return f"its {key} has changed, from {then.get(key)} to {now[key]}." if key else ""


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
