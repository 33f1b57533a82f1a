"""Calls and tokens, added up, and what they cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from studio.errors import UsageError


@dataclass(frozen=True)
class Price:
    """What a million tokens cost, in any currency. Cached input costs as much as other input unless given."""

    input: float
    output: float
    cached: float | None = None


@dataclass(frozen=True)
class ModelCall:
    """One answered request to a model. `cached_tokens` is a part of `input_tokens`."""

    agent: str
    model: str
    start: float  # seconds since the epoch
    end: float
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    system_prompt: str = ""
    trimmed: int = 0  # how many of the oldest messages `max_history` left out
    setup: str = ""  # the agent's model, settings and tools, as JSON
    reused: bool = False  # a retake took the reply from its source, and paid nothing


@dataclass(frozen=True, repr=False)
class Usage:
    """The sum of some model calls."""

    model_calls: tuple[ModelCall, ...] = ()

    @property
    def calls(self) -> int:
        return len(self.model_calls)

    @property
    def input_tokens(self) -> int:
        return sum(call.input_tokens for call in self.model_calls)

    @property
    def cached_tokens(self) -> int:
        return sum(call.cached_tokens for call in self.model_calls)

    @property
    def output_tokens(self) -> int:
        return sum(call.output_tokens for call in self.model_calls)

    @property
    def by_agent(self) -> dict[str, "Usage"]:
        agents = dict.fromkeys(call.agent for call in self.model_calls)
        return {who: Usage(tuple(call for call in self.model_calls if call.agent == who)) for who in agents}

    def cost(self, prices: Price | Mapping[str, Price]) -> float:
        """The bill at one price, or at a price for each model's name."""
        total = 0.0
        for call in self.model_calls:
            undated = re.sub(r"-\d{4}-?\d\d-?\d\d$", "", call.model)  # providers report a dated snapshot
            price = prices if isinstance(prices, Price) else prices.get(call.model) or prices.get(undated)
            if price is None:
                raise UsageError(f"No price for {call.model!r}. Add {call.model!r}: Price(input=, output=).")
            total += (call.input_tokens - call.cached_tokens) * price.input
            total += call.cached_tokens * (price.input if price.cached is None else price.cached)
            total += call.output_tokens * price.output
        return total / 1e6

    def __repr__(self) -> str:
        return (
            f"Usage(calls={self.calls}, input_tokens={self.input_tokens}, "
            f"cached_tokens={self.cached_tokens}, output_tokens={self.output_tokens})"
        )
