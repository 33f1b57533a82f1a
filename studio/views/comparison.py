"""Two runs side by side: who was asked, whose prompt changed, and whose report."""

import re
from dataclasses import dataclass

from studio.storage.record import Leaf, Record
from studio.views.captions import UNDERSTUDY, one_line
from studio.views.html import part
from studio.views.tree import rows


@dataclass(frozen=True)
class Side:
    """One agent in one run. Its reports follow each other, with their thread ids left out."""

    prompt: str
    reports: str
    asked: int
    reused: int
    tokens: int

    @classmethod
    def of(cls, record: Record, agent: str) -> "Side":
        own = [row for row in rows(record) if row.node.agent == agent]
        reports = []
        for node in (row.node for row in own):
            if isinstance(node, Leaf):
                reports += [call.result.text for call in node.calls if call.result]
            else:
                reports += [message.text for message in node.messages if message.kind == "answer"]
        text = re.sub(rf"{record.thread_id}(-[\w-]*-[0-9a-f]{{8}})?", "<thread>", "\n\n".join(reports))
        calls = [call for row in own for call in row.model_calls]
        paid = [call for call in calls if not call.reused]
        tokens = sum(call.input_tokens + call.output_tokens for call in paid)
        return cls(calls[-1].system_prompt if calls else "", text, len(paid), len(calls) - len(paid), tokens)


class Comparison:
    """`agents` has each agent's two sides. It draws itself in a notebook, and prints as a table."""

    def __init__(self, before: Record, after: Record) -> None:
        self.before, self.after = before, after
        names = dict.fromkeys(row.node.agent for record in (after, before) for row in rows(record))
        self.agents = {name: (Side.of(before, name), Side.of(after, name)) for name in names}
        pairs = self.agents.items()
        self.changed_prompts = [name for name, (a, b) in pairs if a.prompt and b.prompt not in (a.prompt, "")]
        self.changed_reports = [name for name, (a, b) in pairs if a.reports != b.reports]

    @property
    def table(self) -> list[list[str]]:
        table = [["agent", "prompt", "report", "reused", "asked", "tokens before", "tokens after"]]
        for name, (before, after) in self.agents.items():
            states = (
                "changed" if name in it else "same" for it in (self.changed_prompts, self.changed_reports)
            )
            figures = (after.reused, after.asked, before.tokens, after.tokens)
            table.append([one_line(name), *states, *(f"{figure:,}" for figure in figures)])
        return table

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in self.table]
        return "\n".join(lines + [UNDERSTUDY] * (self.before.understudy or self.after.understudy))

    def _repr_html_(self) -> str:
        return part("comparison", self)
