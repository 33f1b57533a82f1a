"""Two runs side by side: who was asked, whose prompt changed, and whose report."""

import re
from dataclasses import dataclass

from studio.storage.record import Record
from studio.views.captions import UNDERSTUDY, one_line
from studio.views.html import part
from studio.views.tree import rows


@dataclass(frozen=True)
class AgentSummary:
    """What one agent did in one run."""

    prompt: str
    """The system prompt of its last model call. It is empty if the agent made none."""
    reports: str
    """All its reports as one text. Thread ids are masked, because they differ in any two runs."""
    asked: int
    """How many of its calls went to a model."""
    reused: int
    """How many of its calls took a reply from the source of a retake."""
    tokens: int
    """The input and output tokens of the calls that went to a model."""


def summarise(record: Record, agent: str) -> AgentSummary:
    """Add up an agent's work over all its conversations in a run."""
    own = [row for row in rows(record) if row.node.agent == agent]
    reports = "\n\n".join(report.text for row in own for report in row.reports)
    reports = re.sub(rf"{record.thread_id}(-[\w-]*-[0-9a-f]{{8}})?", "<thread>", reports)
    calls = [call for row in own for call in row.model_calls]
    paid = [call for call in calls if not call.reused]
    prompt = calls[-1].system_prompt if calls else ""
    tokens = sum(call.input_tokens + call.output_tokens for call in paid)
    return AgentSummary(prompt, reports, len(paid), len(calls) - len(paid), tokens)


class Comparison:
    """What `studio.compare` returns. It prints as a table, and in a notebook it also shows the differences.

    Attributes:
        before, after: The records of the two runs.
        agents: For each agent's name, its `AgentSummary` in the first run and in the second.
        changed_prompts: The names of the agents that worked in both runs, with different system prompts.
        changed_reports: The names of the agents whose reports differ.
    """

    def __init__(self, before: Record, after: Record) -> None:
        self.before, self.after = before, after
        names = dict.fromkeys(row.node.agent for row in rows(after) + rows(before))
        self.agents = {name: (summarise(before, name), summarise(after, name)) for name in names}
        pairs = self.agents.items()
        self.changed_prompts = [name for name, (a, b) in pairs if a.prompt and b.prompt not in (a.prompt, "")]
        self.changed_reports = [name for name, (a, b) in pairs if a.reports != b.reports]

    @property
    def table(self) -> list[list[str]]:
        """The cells of the table: a row of headings, then a row for each agent."""
        table = [["agent", "prompt", "report", "reused", "asked", "tokens before", "tokens after"]]
        for name, (before, after) in self.agents.items():
            prompt = "changed" if name in self.changed_prompts else "same"
            report = "changed" if name in self.changed_reports else "same"
            figures = (after.reused, after.asked, before.tokens, after.tokens)
            table.append([one_line(name), prompt, report, *(f"{figure:,}" for figure in figures)])
        return table

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in self.table]
        if self.before.understudy or self.after.understudy:
            lines.append(UNDERSTUDY)
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return part("comparison", self)
