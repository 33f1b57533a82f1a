"""An evaluation as text, and as a chart and a table for a notebook."""

from typing import TYPE_CHECKING, NamedTuple

from studio.text import first_words
from studio.views.captions import UNDERSTUDY, aligned, count
from studio.views.html import TEMPLATES

if TYPE_CHECKING:
    from studio.evaluation.results import Evaluation, Trial

NOT_JUDGED = "Sentences were not judged, because that takes a real model. The score leaves them out."
HELD = "Runs that wait at a new tool call are left out of the comparison."


class Figure(NamedTuple):
    """One figure of an evaluation, after that of its baseline if it has one."""

    label: str
    values: list[float | None]  # None for a criterion that was not judged
    form: str  # how a value is written

    @property
    def texts(self) -> list[str]:
        """The values in words."""
        return ["not judged" if value is None else self.form.format(value) for value in self.values]

    @property
    def bars(self) -> list[float]:
        """The length of each value's bar, from 0 to 1."""
        values = [value or 0 for value in self.values]
        longest = 1 if "%" in self.form else max(values) or 1
        return [value / longest for value in values]


def sides_of(evaluation: "Evaluation") -> list["Evaluation"]:
    """Return the baseline, if there is one, and then the evaluation."""
    return [evaluation.baseline, evaluation] if evaluation.baseline else [evaluation]


def figures(evaluation: "Evaluation") -> list[Figure]:
    """List the pass rates, and what a run costs with nothing reused."""
    sides = sides_of(evaluation)
    rates = zip(evaluation.criteria, zip(*(side.rates for side in sides), strict=True), strict=True)
    scores = [side.score if set(side.rates) != {None} else None for side in sides]
    seconds = [sum(call.seconds for call in it.full_usage.model_calls) / len(it.trials) for it in sides]
    return [
        *(Figure(name, list(values), "{:.0%}") for name, values in rates),
        Figure("every criterion", scores, "{:.0%}"),
        Figure("tokens for a run", [side.full_usage.tokens / len(side.trials) for side in sides], "{:,.0f}"),
        Figure("model time for a run", list(seconds), "{:.1f} s"),
    ]


def headline(evaluation: "Evaluation") -> str:
    """Say what was found: the score, or how the team compares with the baseline."""
    passed = sum(trial.passed for trial in evaluation.trials)
    score = f"{passed} of {count(len(evaluation.trials), 'run')} met every criterion."
    if set(evaluation.rates) == {None}:
        return f"Nothing was judged in {count(len(evaluation.trials), 'run')}."
    if evaluation.baseline is None:
        return score
    if not evaluation.changes:
        return f"{score} No different from the baseline: no input got better or worse."
    changed = f"{count(len(evaluation.better), 'input')} got better and {len(evaluation.worse)} worse"
    chance = "p < 0.001" if evaluation.p_value < 0.001 else f"p = {evaluation.p_value:.2g}"
    if evaluation.conclusion == "no different":
        return f"{score} No different from the baseline: {changed}, which chance could give ({chance})."
    conclusion = str(evaluation.conclusion).capitalize()
    return (
        f"{score} {conclusion} than the baseline: {changed}, which is more than chance would give ({chance})."
    )


def remarks(evaluation: "Evaluation") -> list[str]:
    """Say what was paid, and what the figures do not show."""
    paid, full, judging = evaluation.usage, evaluation.full_usage, evaluation.judging
    cost = f"Paid: {count(paid.calls, 'model call')} and {count(paid.tokens, 'token')}"
    if paid.calls < full.calls:
        cost += f", of {full.calls:,} and {full.tokens:,} with nothing reused"
    lines = [f"{cost}."]
    if judging.calls:
        judges = ", ".join(dict.fromkeys(call.model for call in judging.model_calls))
        lines.append(
            f"The judge, {judges}: {count(judging.calls, 'call')} and {count(judging.tokens, 'token')}."
        )
    trials = [trial for side in sides_of(evaluation) for trial in side.trials]
    if None in evaluation.rates:
        lines.append(NOT_JUDGED)
    if any(trial.is_held for trial in trials):
        lines.append(HELD)
    if any(trial.run.record.understudy for trial in trials):
        lines.append(UNDERSTUDY)
    return lines


def misses(evaluation: "Evaluation", trial: "Trial") -> list[str]:
    """Say what a run missed, and why."""
    missed = [
        (name, it.reason)
        for name, it in zip(evaluation.criteria, trial.verdicts, strict=True)
        if it.met is False
    ]
    if trial.run.state != "done":  # every criterion has the same reason
        return [reason for _, reason in missed[:1]] or [f"The run is {trial.run.state}."]
    return [f"{name.removesuffix('.')}: {reason}" for name, reason in missed]


def as_text(evaluation: "Evaluation") -> str:
    """Write the figures as a table, and then each input that changed or missed."""
    table = [[first_words(each.label), *each.texts] for each in figures(evaluation)]
    heading = [["", "before", "after"]] if evaluation.baseline else []
    lines, changes = [], evaluation.changes
    for case, trials in evaluation.by_input.items():
        missed = [
            f"  {it.run.thread_id}  {first_words(why, 300)}"
            for it in trials
            for why in misses(evaluation, it)
        ]
        if missed or case in changes:
            lines += [f"{changes.get(case, 'missed')}: {first_words(trials[0].input, 90)}", *missed]
    parts = [headline(evaluation), aligned(heading + table), "\n".join(lines)]
    return "\n\n".join(filter(None, [*parts, "\n".join(first_words(it, 200) for it in remarks(evaluation))]))


def as_html(evaluation: "Evaluation") -> str:
    """Draw the figures as bars, above a table of the inputs in which each miss opens its run."""
    helpers = {each.__name__: each for each in (figures, headline, misses, remarks, sides_of)}
    return TEMPLATES.get_template("evaluation.html").render(evaluation=evaluation, **helpers)
