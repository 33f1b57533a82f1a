"""The investment team's tools. Every figure here is invented for the course: none of it is market data."""

from itertools import accumulate, pairwise
from statistics import stdev
from typing import Literal

from pydantic import BaseModel, Field

SOURCE = "invented sample data, not real market figures"
SAMPLE = {  # ticker: earnings per share, and the closing prices of seven months
    "AAPL": (6.0, [160, 168, 163, 171, 176, 172, 180]),
    "MSFT": (12.0, [380, 386, 391, 388, 396, 402, 408]),
    "NVDA": (2.5, [90, 104, 97, 118, 101, 122, 135]),
    "TSLA": (3.0, [260, 228, 251, 204, 189, 222, 210]),
    "ACME": (4.0, [50, 52, 49, 51, 47, 49, 48]),
}


def look_up(ticker: str) -> tuple[float, list[int]]:
    if (found := SAMPLE.get(ticker.strip().upper())) is None:
        raise ValueError(f"there is no sample data for {ticker!r}. Choose from: {', '.join(SAMPLE)}.")
    return found


def fetch_market_data(ticker: str) -> dict[str, str | float]:
    """The price, six-month change and price-to-earnings ratio of a stock, from invented sample data."""
    earnings, prices = look_up(ticker)
    return {
        "ticker": ticker.strip().upper(),
        "price": prices[-1],
        "six_month_change_percent": round(100 * (prices[-1] / prices[0] - 1), 1),
        "price_to_earnings": round(prices[-1] / earnings, 1),
        "source": SOURCE,
    }


def measure_risk(ticker: str) -> dict[str, str | float]:
    """A stock's yearly volatility, worst fall from a peak and risk level, from invented sample data."""
    _, prices = look_up(ticker)
    volatility = 100 * stdev(after / before - 1 for before, after in pairwise(prices)) * 12**0.5
    fall = max(1 - price / peak for price, peak in zip(prices, accumulate(prices, max), strict=True))
    return {
        "ticker": ticker.strip().upper(),
        "volatility_percent": round(volatility, 1),
        "worst_fall_percent": round(100 * fall, 1),
        "risk_level": "low" if volatility < 10 else "moderate" if volatility < 30 else "high",
        "source": SOURCE,
    }


class RiskAssessment(BaseModel):
    """What could go wrong with holding one stock."""

    ticker: str
    risk_level: Literal["low", "moderate", "high"]
    volatility_percent: float = Field(ge=0)
    key_risks: list[str] = Field(min_length=1, description="One sentence each, with the figure behind it.")
    recommendation: str
