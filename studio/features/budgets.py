"""What a turn may spend: the user's `Budget`, and `STUDIO_MAX_CALLS` against a loop that never ends.

Every model call is counted here, whether an agent, its middleware or its graph makes it.
"""

from studio.core.tasks import Halt
from studio.errors import RunFailed, UsageError
from studio.features.shared.spending import over
from studio.features.shared.turn import StoredTurn
from studio.storage.rebuild import load_threads, record_of
from studio.storage.runs import RunRow
from studio.usage import Budget, ModelCall, Usage

# What the run's row keeps of each call. A call that was paid for counts even if its reply was never stored.
FIELDS = ("agent", "model", "input_tokens", "cached_tokens", "cache_write_tokens", "output_tokens")
GO_ON = "To go on, resume it with a larger one (budget=, --max-tokens)."


class OverBudget(RunFailed):
    """The turn may make no further model call."""


def budget_of(row: RunRow) -> Budget | None:
    """Return the budget of a run's last message, if it has one."""
    return Budget.from_data(row.budget) if row.budget else None


async def set_budget(turn: StoredTurn, budget: Budget, *, is_new: bool) -> None:
    """Give the turn a budget. If it has run without one, what it has spent is read from its record."""
    row = turn.row
    if not (is_new or row.budget):
        record = record_of(await load_threads(turn.saver.connection, row))
        start = next((it.at for entry in record.entries for it in entry.messages if it.id == row.turn), 0)
        row.spent = [as_row(call) for call in record.usage.model_calls if call.start >= start]
    row.budget = budget.as_data()


def as_row(call: ModelCall) -> list[object]:
    """Return a call as the run's row keeps it."""
    return [getattr(call, name) for name in FIELDS]


def begin_call(turn: StoredTurn) -> None:
    """Let a model call begin, or halt. Once any branch has failed, no new call begins.

    Whoever makes the call takes it off `turn.in_flight` again.
    """
    if not turn.failure and (reason := why_no_more(turn)):
        turn.failure = OverBudget(reason)
    if not turn.failure and turn.shared_budget and (reason := turn.shared_budget.begin_call()):
        turn.failure = OverBudget(reason)
    if turn.failure:
        raise Halt
    turn.in_flight += 1


def count_call(turn: StoredTurn, made: ModelCall) -> None:
    """Count a call that was answered."""
    turn.model_calls.append(made)
    if turn.shared_budget:
        turn.shared_budget.spent.append(made)
    if turn.row.budget:
        turn.row.spent.append(as_row(made))
        turn.saver.add_run_row()


def why_no_more(turn: StoredTurn) -> str:
    """Say which limit the turn has reached, if it has reached one."""
    if budget := budget_of(turn.row):
        calls = (ModelCall(start=0, end=0, **dict(zip(FIELDS, it, strict=True))) for it in turn.row.spent)
        try:
            if reason := over(budget, Usage(tuple(calls)), turn.in_flight):
                return f"{reason} {GO_ON}"
        except UsageError as unknown:
            return (
                f"The run stopped, because its budget cannot be kept. {unknown} Resume it with a new budget."
            )
    if len(turn.model_calls) + turn.in_flight >= turn.limits.max_calls:
        reason = over(Budget(calls=turn.limits.max_calls), Usage(tuple(turn.model_calls)), turn.in_flight)
        return f"{reason} Each resume allows that many more. To change the budget, set STUDIO_MAX_CALLS."
    return ""
