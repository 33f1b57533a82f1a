"""Two runs side by side: who was asked, whose prompt or settings changed, and whose report."""

import json
import re
from dataclasses import dataclass

from studio.agent import as_tuple
from studio.storage.record import Record
from studio.storage.runs import ANSWERED
from studio.usage import Usage
from studio.views.captions import UNDERSTUDY, aligned, one_line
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
    full_tokens: int
    """The tokens of all its calls, as if nothing had been reused."""
    settings: dict[str, object]
    """Its model and settings at its last call. Its `config`, `tools` and `middleware` are digests."""
    is_finished: bool
    """Whether it has reported on all that it was given."""


def summarise(record: Record, agent: str) -> AgentSummary:
    """Add up an agent's work over all its conversations in a run."""
    own = [row for row in rows(record) if row.node.agent == agent]
    reports = "\n\n".join(report.text for row in own for report in row.reports)
    reports = re.sub(rf"{record.thread_id}(-[\w-]*-[0-9a-f]{{8}})?", "<thread>", reports)
    calls = [call for row in own for call in row.model_calls]
    paid = Usage(tuple(call for call in calls if not call.reused))
    # A verdict or a summary is asked for with a prompt of its own.
    messages = (message for each in record.conversations for message in each.messages)
    asides = {call for it in messages if it.review or it.prepares for call in it.model_calls}
    last = next((call for call in reversed(calls) if call not in asides), None)
    return AgentSummary(
        prompt=last.system_prompt if last else "",
        reports=reports,
        asked=paid.calls,
        reused=len(calls) - paid.calls,
        tokens=paid.tokens,
        full_tokens=Usage(tuple(calls)).tokens,
        settings=json.loads(last.setup or "{}") if last else {},
        is_finished=record.state in ANSWERED or (bool(own) and all(row.state != "unfinished" for row in own)),
    )


def changes_in(before: dict[str, object], after: dict[str, object]) -> list[str]:
    """Say which settings differ, and how if the values are not digests. A run may have stored none."""
    changed = [key for key in before | after if before and after and before.get(key) != after.get(key)]
    words = [key for key in changed if key in ("config", "tools", "middleware")]
    if "model" in changed or "answering" in changed:
        key = "answering" if "answering" in changed else "model"
        words.append(" → ".join(", ".join(map(str, as_tuple(side[key]))) for side in (before, after)))
    if "temperature" in changed:
        words.append(f"temperature {before['temperature']} → {after['temperature']}")
    return words


class Comparison:
    """What `studio.compare` returns. It prints as a table, and in a notebook it also shows the differences.

    Attributes:
        before, after: The records of the two runs.
        agents: For each agent's name, its `AgentSummary` in the first run and in the second.
        changed_prompts: The names of the agents that worked in both runs, with different system prompts.
        changed_settings: For each agent whose model or settings differ, what has changed, in words.
        changed_reports: The names of the agents whose reports differ, of those that have finished in both.
    """

    def __init__(self, before: Record, after: Record) -> None:
        self.before, self.after = before, after
        names = dict.fromkeys(row.node.agent for row in rows(after) + rows(before))
        self.agents = {name: (summarise(before, name), summarise(after, name)) for name in names}
        pairs = self.agents.items()
        self.changed_prompts = [name for name, (a, b) in pairs if a.prompt and b.prompt not in (a.prompt, "")]
        changes = {name: ", ".join(changes_in(a.settings, b.settings)) for name, (a, b) in pairs}
        self.changed_settings = {name: words for name, words in changes.items() if words}
        finished = [(name, a, b) for name, (a, b) in pairs if a.is_finished and b.is_finished]
        self.changed_reports = [name for name, a, b in finished if a.reports != b.reports]

    @property
    def table(self) -> list[list[str]]:
        """The cells of the table: a row of headings, then a row for each agent."""
        table = [["agent", "prompt", "report", "reused", "asked", "tokens before", "tokens after", "paid"]]
        for name, (before, after) in self.agents.items():
            prompt = "changed" if name in self.changed_prompts else "same"
            report = "changed" if name in self.changed_reports else "same"
            if not (before.asked + before.reused and after.asked + after.reused):
                prompt = "not asked"
            if not (before.is_finished and after.is_finished):
                report = "unfinished"
            figures = (after.reused, after.asked, before.full_tokens, after.full_tokens, after.tokens)
            table.append([one_line(name), prompt, report, *(f"{figure:,}" for figure in figures)])
        return table

    @property
    def remarks(self) -> list[str]:
        """The sentences below the table: the settings that changed, and the whole cost of each run."""
        lines = [one_line(f"{name}'s settings changed: {it}.") for name, it in self.changed_settings.items()]
        before, after = self.before, self.after
        lines.append(
            f"With nothing reused: {before.full_usage.tokens:,} tokens before, {after.full_usage.tokens:,} "
            f"after. Paid for: {before.usage.tokens:,} and {after.usage.tokens:,}."
        )
        return lines + [UNDERSTUDY] * (before.understudy or after.understudy)

    def __repr__(self) -> str:
        return "\n".join([aligned(self.table), *self.remarks])

    def _repr_html_(self) -> str:
        return part("comparison", self)
