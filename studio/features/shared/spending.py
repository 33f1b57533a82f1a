"""Whether a `Budget` is used up, by one run or by all the runs of an evaluation."""

from collections.abc import Iterable

from studio.errors import UsageError
from studio.usage import Budget, ModelCall, Usage


class SharedBudget:
    """One budget for several runs, and for the model that judges them."""

    def __init__(self, budget: Budget, spent: Iterable[ModelCall]) -> None:
        self.budget, self.spent = budget, list(spent)
        self.begun = len(self.spent)  # a call that gets no reply counts among these too
        self.reached = ""  # which limit has kept a call from beginning, once one has

    def begin_call(self) -> str:
        """Let a model call begin, or say why it may not."""
        try:
            unanswered = self.begun - len(self.spent)
            self.reached = over(self.budget, Usage(tuple(self.spent)), unanswered, "evaluation")
        except UsageError as unknown:
            self.reached = f"The evaluation stopped, because its budget cannot be kept. {unknown}"
        if not self.reached:
            self.begun += 1
        return self.reached


def over(budget: Budget, spent: Usage, in_flight: int, what: str = "run") -> str:
    """Say which of a budget's limits is reached, and by whom. Raises `UsageError` if that cannot be known."""
    silent = [call.model for call in spent.model_calls if not call.input_tokens]
    if silent and (budget.tokens, budget.cost) != (None, None):
        raise UsageError(f"The model {silent[0]} reports no tokens, so only calls= can limit it.")
    limits = [
        (budget.calls, "{:,} model calls", lambda usage: usage.calls, in_flight),
        (budget.tokens, "{:,} tokens", lambda usage: usage.tokens, 0),
        (budget.cost, "{:.4g} in cost", lambda usage: usage.cost(budget.price), 0),
    ]
    for limit, amount, measure, begun in limits:
        if limit is not None and measure(spent) + begun >= limit:
            words = f"The {what} stopped at its budget of {amount.format(limit)}."
            shares = {agent: measure(usage) for agent, usage in spent.by_agent.items()}
            most = max(shares, key=shares.__getitem__, default=None)
            return f"{words} {most} spent the most: {amount.format(shares[most])}." if most else words
    return ""
