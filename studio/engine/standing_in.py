"""Keeping the understudy from a user's tools, graphs and jobs, where the project has not asked for it."""

from studio.config.team import Team
from studio.core.messages import Messages, PlannedCall, note_of
from studio.engine.context import Task
from studio.errors import ConfigError, ModelRetry, notify
from studio.models.client import stands_in_unasked
from studio.models.understudy.consent import HOW, is_allowed


def check_call(task: Task, call: PlannedCall, history: Messages) -> None:
    """Raises `ModelRetry` for a call that the understudy made up, and that would run the user's own code."""
    if [made["model"] for made in note_of(history[-1]).get("model_calls", ())] != ["understudy"]:
        return
    tool = task.role.tools[call.tool]
    callee = task.turn.roles.get(str(call.agent or tool.hands_to))
    is_real = tool.function or (callee and callee.agent.graph)
    if is_real and call.id not in task.turn.row.decisions and stands_in_unasked(task.role.agent):
        notify(f"The understudy left {call.tool} alone, because it makes its arguments up. {HOW}")
        raise ModelRetry(
            f"{call.tool} was not run, as this project does not let the understudy run its tools."
        )


def check_worker(team: Team) -> None:
    if unasked := [name for name, agent in team.agents.items() if stands_in_unasked(agent)]:
        raise ConfigError(
            f"{unasked[0]} has no model, as OPENAI_API_KEY is not set, "
            f"so the understudy would answer real jobs. {HOW}"
        )


def check_graph_in_worker(task: Task) -> None:
    """A graph's models are inside it, so the understudy shows only once it has answered."""
    if not is_allowed(task.role.agent.folder):
        raise ConfigError(f"The understudy may not answer a real job. {HOW}")
