"""Calls and tokens, added up, and what they cost."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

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
    cache_write: float | None = None
    """The price of a million input tokens that are written to the cache. By default it is that of input."""


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The most that all the agents may spend on one message, however often the run is resumed.

    No model call begins once a limit is reached, so only calls that were in flight can go past it.
    """

    calls: int | None = None
    """How many model calls may be made."""
    tokens: int | None = None
    """How many input and output tokens they may use together."""
    cost: float | None = None
    """What they may cost, in the currency of `price`."""
    price: Price | Mapping[str, Price] | None = None
    """One `Price`, or a price for each model's name. `cost` needs it."""

    def __post_init__(self) -> None:
        limits = [it for it in (self.calls, self.tokens, self.cost) if it is not None]
        if not limits or not all(type(it) in (int, float) and 0 <= it < math.inf for it in limits):
            raise UsageError("A Budget needs calls=, tokens= or cost=, each a number that is not negative.")
        prices = self.price.values() if isinstance(self.price, Mapping) else [self.price]
        if (self.cost is not None or self.price) and not all(isinstance(each, Price) for each in prices):
            raise UsageError(
                "A Budget with a cost needs price=Price(input=, output=), or one for each model."
            )

    def as_data(self) -> dict[str, Any]:
        """Return the budget as JSON data, to be stored with its run."""
        if isinstance(self.price, Mapping):
            return vars(self) | {"price": {name: vars(each) for name, each in self.price.items()}}
        return vars(self) | {"price": self.price and list(vars(self.price).values())}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """Make a budget from what `as_data` gave."""
        fields, price = dict(data), data["price"]
        if isinstance(price, dict):
            fields["price"] = {name: Price(**each) for name, each in price.items()}
        elif price:
            fields["price"] = Price(*price)
        return cls(**fields)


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
    cache_write_tokens: int = 0
    """How many of the input tokens the provider wrote to its cache, where it charges for that."""
    took: float = 0
    """For a reused reply, how many seconds the model took when it was asked."""

    @property
    def seconds(self) -> float:
        """How long the model took, in this run or in the one that its reply was reused from."""
        return self.took if self.reused else self.end - self.start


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
    def tokens(self) -> int:
        """How many tokens were sent and written, together."""
        return self.input_tokens + self.output_tokens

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
            write_price = price.input if price.cache_write is None else price.cache_write
            total += (call.input_tokens - call.cached_tokens - call.cache_write_tokens) * price.input
            total += call.cache_write_tokens * write_price
            total += call.cached_tokens * cached_price
            total += call.output_tokens * price.output
        return total / 1e6

    def __repr__(self) -> str:
        return (
            f"Usage(calls={self.calls}, input_tokens={self.input_tokens}, "
            f"cached_tokens={self.cached_tokens}, output_tokens={self.output_tokens})"
        )
