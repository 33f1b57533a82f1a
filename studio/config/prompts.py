"""Writes what the engine adds to an agent's system prompt, and to the descriptions of its tools."""

import json

from studio.agent import Agent

OWN_TASK = "task"  # in `receives`, it stands for the caller's own task
REFERENCES = """\
Do not retype text that you were given. In a task or in your answer, write {{report:NAME}} for the last \
report that you got from the agent NAME, or {{task}} for the task that you are answering. The reader gets \
the full text in its place. If you have several threads with an agent, put the thread id in place of NAME."""
REVIEWED = "These agents' reports are reviewed, and revised if need be, before you read them:"
BRIEF = "Write a brief of your own: what you want, and what matters most."
JSON_ANSWER = "Give your final answer as one JSON object that fits this schema, and nothing else:"


def system_prompt(agent: Agent, shared_instructions: str, calls_owed: list[list[str]]) -> str:
    """Join the shared instructions, the agent's own prompt and the paragraphs that its contracts add."""
    parts = [shared_instructions, agent.system_prompt]
    if agent.sections:
        names = ", ".join(agent.sections)
        parts.append(f"The sections of your report are: {names}. Start each with ## and its name.")
    if calls_owed:
        order = ", then ".join(" and ".join(group) for group in calls_owed)
        how = "one call at a time"
        if any(len(group) > 1 for group in calls_owed):
            how = 'calls. Make those that are joined by "and" in one reply, and the others one at a time'
        parts.append(f"Before your first answer, call {order}. Until then, write nothing but {how}.")
    if agent.reviews:
        parts.append(f"{REVIEWED} {', '.join(agent.reviews)}. You are told if one was not accepted.")
    if agent.references:
        names = ", ".join(agent.delegates_to + agent.talks_to)
        parts.append(REFERENCES + (f" NAME is one of: {names}." if names else ""))
    if agent.output_type:
        parts.append(f"{JSON_ANSWER}\n{json.dumps(agent.output_type.model_json_schema())}")
    return "\n\n".join(part.strip() for part in parts if part.strip())


def what_is_attached(agent: Agent) -> str:
    """Tell a caller how to write a task for an agent that has `receives`."""
    if not agent.receives:
        return ""
    named = [
        "your own task" if name == OWN_TASK else f"your latest report from {name}" for name in agent.receives
    ]
    return f"Attached for you, so do not copy: {'; '.join(named)}. {BRIEF}"
