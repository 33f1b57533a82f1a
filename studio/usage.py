"""Calls and tokens, added up, and what they cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from studio.errors import UsageError


@dataclass(frozen=True)
class Price:
    """What a million tokens cost, in any currency. Give it to `Usage.cost`."""

    input: float
    """The price of a million input tokens."""
    output: float
    """The price of a million output tokens."""
    cached: float | None = None
    """The price of a million cached input tokens. By default they cost as much as other input."""


@dataclass(frozen=True)
class ModelCall:
    """One request that a model answered."""

    agent: str
    """The name of the agent that made the request."""
    model: str
    """The name of the model that answered, as its provider reported it."""
    start: float
    """When the request was sent, in seconds since the epoch."""
    end: float
    """When the reply was complete, in seconds since the epoch."""
    input_tokens: int
    """How many tokens the request had, including the cached ones."""
    cached_tokens: int
    """How many of the input tokens the provider read from its cache."""
    output_tokens: int
    """How many tokens the reply had."""
    system_prompt: str = ""
    """The system prompt that was sent."""
    trimmed: int = 0
    """How many of the oldest messages were left out of the request, as by `max_history`."""
    setup: str = ""
    """The agent's model, settings and tools, as JSON. A retake compares it to see what has changed."""
    reused: bool = False
    """Whether a retake took the reply from its source, and so paid nothing for it."""


@dataclass(frozen=True, repr=False)
class Usage:
    """The calls and tokens of a run, or of one agent in it, added up."""

    model_calls: tuple[ModelCall, ...] = ()
    """The calls that are added up."""

    @property
    def calls(self) -> int:
        """How many requests models answered."""
        return len(self.model_calls)

    @property
    def input_tokens(self) -> int:
        """How many tokens were sent, including the cached ones."""
        return sum(call.input_tokens for call in self.model_calls)

    @property
    def cached_tokens(self) -> int:
        """How many of the input tokens providers read from their caches."""
        return sum(call.cached_tokens for call in self.model_calls)

    @property
    def output_tokens(self) -> int:
        """How many tokens the models wrote."""
        return sum(call.output_tokens for call in self.model_calls)

    @property
    def by_agent(self) -> dict[str, "Usage"]:
        """The usage of each agent, by its name."""
        agents = dict.fromkeys(call.agent for call in self.model_calls)
        return {who: Usage(tuple(call for call in self.model_calls if call.agent == who)) for who in agents}

    def cost(self, prices: Price | Mapping[str, Price]) -> float:
        """Return what the calls cost, at one `Price` or at a price for each model's name."""
        total = 0.0
        for call in self.model_calls:
            undated = re.sub(r"-\d{4}-?\d\d-?\d\d$", "", call.model)  # providers report a dated snapshot
            price = prices if isinstance(prices, Price) else prices.get(call.model) or prices.get(undated)
            if price is None:
                raise UsageError(f"No price for {call.model!r}. Add {call.model!r}: Price(input=, output=).")
            cached_price = price.input if price.cached is None else price.cached
            total += (call.input_tokens - call.cached_tokens) * price.input
            total += call.cached_tokens * cached_price
            total += call.output_tokens * price.output
        return total / 1e6

    def __repr__(self) -> str:
        return (
            f"Usage(calls={self.calls}, input_tokens={self.input_tokens}, "
            f"cached_tokens={self.cached_tokens}, output_tokens={self.output_tokens})"
        )
