"""Lesson 11's bar chart."""

from collections.abc import Mapping
from html import escape

from studio import Run, Usage

COLOURS = ("#8d9bb8", "#ffc857")
SIDES = {"output_tokens": "output tokens (written)", "input_tokens": "input tokens (read)"}


def text(x: float, y: float, words: object, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(str(words))}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="13" rx="2" fill="{colour}"/>'


class TokenPlot:
    """The tokens of each agent in two runs. Where SVG is not shown, it is a table."""

    def __init__(self, runs: Mapping[str, Run]) -> None:
        self.usage = {label: run.usage.by_agent for label, run in runs.items()}
        self.agents = list(dict.fromkeys(agent for usage in self.usage.values() for agent in usage))
        played = any(run.record.understudy for run in runs.values())
        self.note = "Played by the understudy: not a measurement of a real model." if played else ""

    def tokens(self, agent: str, side: str) -> list[int]:
        return [getattr(usage.get(agent, Usage()), side) for usage in self.usage.values()]

    def _repr_svg_(self) -> str:
        bottom, parts = 46 + 40 * len(self.agents), []
        for row, agent in enumerate(self.agents):
            parts.append(text(150, 64 + 40 * row, agent, "end"))
        for x, (side, title) in zip((164, 464), SIDES.items(), strict=True):
            parts.append(text(x, 30, title))
            most = max(count for agent in self.agents for count in self.tokens(agent, side))
            for row, agent in enumerate(self.agents):
                for place, count in enumerate(self.tokens(agent, side)):
                    y, width = 46 + 40 * row + 15 * place, 235 * count / (most or 1)
                    parts += [bar(x, y, width, COLOURS[place]), text(x + width + 6, y + 11, f"{count:,}")]
        for x, label, colour in zip((164, 290), self.usage, COLOURS, strict=True):
            parts += [bar(x, bottom + 6, 13, colour), text(x + 20, bottom + 17, label)]
        height = bottom + (60 if self.note else 36)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="760" viewBox="0 0 760 {height}" role="img" '
            'font-family="sans-serif" font-size="13" fill="#e8edf7"><title>Tokens for each agent</title>'
            f'<rect width="760" height="{height}" rx="12" fill="#161b26"/>'
            f"{''.join(parts)}{text(164, bottom + 43, self.note)}</svg>"
        )

    def __repr__(self) -> str:
        table = [[" → ".join(self.usage), *SIDES.values()]]
        for agent in self.agents:
            counts = [self.tokens(agent, side) for side in SIDES]
            table.append([agent, *(f"{before} → {after:>5}" for before, after in counts)])
        width = max(len(row[0]) for row in table)
        lines = [f"{name:<{width}}{written:>26}{read:>22}" for name, written, read in table]
        return "\n".join([*lines, self.note]).rstrip()
