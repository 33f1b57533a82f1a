"""What an evaluation found, how that differs from its baseline, and saving it in a folder."""

import json
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from studio.config.text_file import write_whole
from studio.errors import UsageError, list_problems
from studio.run import Run, load_run
from studio.storage.saved import Id
from studio.usage import ModelCall, Usage

FORMAT = 1  # of the index of a saved evaluation
INDEX = "evaluation.json"
CHANCE = 0.05  # a difference counts only if chance alone would give it less often than this


@dataclass(frozen=True)
class Verdict:
    """Whether one answer meets one criterion."""

    met: bool | None
    """Whether it does, or None if the criterion is a sentence and no real model was there to judge it."""
    reason: str = ""
    """Why it does not."""
    question: str = ""
    """For a model's verdict, a digest of what was asked and of whom, so that it is not asked twice."""


@dataclass
class Trial:
    """One run of an evaluation, and the verdicts on its answer."""

    input: str
    """The message that it was given, as text."""
    case: str
    """A digest of that message and its context, by which it is paired with the baseline's runs."""
    run: Run
    """The run, to open or to go on with."""
    verdicts: list[Verdict]
    """A verdict for each criterion, in their order. A run that is not `done` misses them all."""

    @property
    def passed(self) -> bool:
        """Whether it meets every criterion that was judged, and at least one was."""
        return {verdict.met for verdict in self.verdicts} - {None} == {True}

    @property
    def is_held(self) -> bool:
        """Whether it is a retake that waits at a new tool call, which says nothing about the team."""
        return any(call.reason for call in self.run.waiting)


@dataclass(repr=False)
class Evaluation:
    """What `studio.evaluate` returns. It prints as a table, and in a notebook it draws a chart too."""

    criteria: list[str]
    """Each criterion's sentence, or the name of its function."""
    trials: list[Trial]
    """Each run with its verdicts, in the order of the inputs."""
    baseline: "Evaluation | None" = None
    """The runs that these are compared with, scored by the same criteria and the same judge."""
    judging: Usage = field(default_factory=Usage)
    """The judge's calls that were paid for."""
    id: str = ""
    """What the keys of its runs have in common."""
    setup: str = ""
    """A digest of the team and the inputs, by which it is found again while it is unfinished."""

    @property
    def runs(self) -> list[Run]:
        """The runs, in the order of the inputs. An input's repeats stand together."""
        return [trial.run for trial in self.trials]

    @property
    def score(self) -> float:
        """The share of runs that meet every criterion, from 0 to 1. Those not judged are left aside."""
        return fmean(trial.passed for trial in self.trials)

    @property
    def rates(self) -> list[float | None]:
        """For each criterion, the share of runs that meet it, or None if it was not judged."""
        columns = zip(*([verdict.met for verdict in trial.verdicts] for trial in self.trials), strict=True)
        return [None if None in column else fmean(column) for column in columns]

    @property
    def usage(self) -> Usage:
        """The team's calls that were paid for. The judge's are in `judging`."""
        return Usage(tuple(call for run in self.runs for call in run.usage.model_calls))

    @property
    def full_usage(self) -> Usage:
        """The team's calls as they would have been with nothing reused."""
        return Usage(tuple(call for run in self.runs for call in run.record.model_calls))

    @property
    def by_input(self) -> dict[str, list[Trial]]:
        """The trials of each input, by its `case`."""
        groups = defaultdict(list)
        for trial in self.trials:
            groups[trial.case].append(trial)
        return dict(groups)

    @property
    def changes(self) -> dict[str, str]:
        """For each `case` that does not do as it did in the baseline, "better" or "worse"."""
        before, found = self.baseline.by_input if self.baseline else {}, {}
        for case, trials in self.by_input.items():
            if case not in before or any(trial.is_held for trial in trials + before[case]):
                continue
            if standing(trials) != standing(before[case]):
                found[case] = "better" if standing(trials) > standing(before[case]) else "worse"
        return found

    @property
    def better(self) -> list[str]:
        """The inputs that do better than in the baseline."""
        return self._inputs_that_are("better")

    @property
    def worse(self) -> list[str]:
        """The inputs that do worse than in the baseline."""
        return self._inputs_that_are("worse")

    def _inputs_that_are(self, change: str) -> list[str]:
        trials = self.by_input
        return [trials[case][0].input for case, it in self.changes.items() if it == change]

    @property
    def p_value(self) -> float:
        """How often chance alone would split the changed inputs this unevenly. It is the sign test."""
        counts = len(self.better), len(self.worse)
        as_uneven = sum(math.comb(sum(counts), count) for count in range(min(counts) + 1))
        return min(1.0, 2 * as_uneven / 2 ** sum(counts))

    @property
    def conclusion(self) -> str | None:
        """Against the baseline, "better", "worse" or "no different". It is None without a baseline."""
        if self.baseline is None:
            return None
        if self.p_value >= CHANCE:
            return "no different"
        return "better" if len(self.better) > len(self.worse) else "worse"

    def save(self, folder: str | Path) -> Path:
        """Write the verdicts and each run to a folder, which `load_evaluation` reads, and return its path."""
        folder = Path(folder).expanduser()
        index = json.dumps({"studio_evaluation": FORMAT, **self._saved_in(folder)}, indent=1)
        try:  # last, so that a failure leaves an earlier evaluation in that folder whole
            write_whole(folder / INDEX, f"{index}\n".encode())
        except OSError as error:
            raise UsageError(f"Cannot write in {folder}: {error.strerror}. Choose another place.") from None
        return folder

    def _saved_in(self, folder: Path) -> dict[str, Any]:
        trials = []
        for trial in self.trials:
            trial.run.save(folder / f"{trial.run.thread_id}.json")
            verdicts = list(map(asdict, trial.verdicts))
            trials.append(vars(trial) | {"run": trial.run.thread_id, "verdicts": verdicts})
        baseline = self.baseline and self.baseline._saved_in(folder)
        judging = list(map(asdict, self.judging.model_calls))
        return vars(self) | {"trials": trials, "baseline": baseline, "judging": judging}

    def __repr__(self) -> str:
        from studio.evaluation.view import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from studio.evaluation.view import as_html

        return as_html(self)


def standing(trials: list[Trial]) -> tuple[float, float]:
    """Rank an input's runs: by how many of them pass, and then by how many criteria they meet."""
    met = [verdict.met is True for trial in trials for verdict in trial.verdicts]
    return fmean(trial.passed for trial in trials), fmean(met)


class SavedTrial(TypedDict):
    """The fields of a `Trial`, with the id of its run."""

    input: str
    case: str
    run: Id
    verdicts: list[Verdict]


class SavedEvaluation(TypedDict):
    """The shape of a saved evaluation's index."""

    criteria: list[str]
    trials: list[SavedTrial]
    baseline: "SavedEvaluation | None"
    judging: list[ModelCall]
    id: str
    setup: str


def load_evaluation(folder: str | Path) -> Evaluation:
    """Open an evaluation that `Evaluation.save` wrote. It needs no team and no database."""
    path = Path(folder).expanduser() / INDEX

    def opened(saved: Any) -> Evaluation:
        trials = [
            Trial(**it | {"run": load_run(path.with_name(f"{it['run']}.json"))}) for it in saved["trials"]
        ]
        if {len(trial.verdicts) for trial in trials} != {len(saved["criteria"])} or not saved["criteria"]:
            raise ValueError("it does not have a verdict for each criterion")
        baseline, judging = saved["baseline"] and opened(saved["baseline"]), Usage(tuple(saved["judging"]))
        return Evaluation(**saved | {"trials": trials, "baseline": baseline, "judging": judging})

    try:
        data = json.loads(path.read_bytes())
        if data["studio_evaluation"] > FORMAT:
            raise UsageError(f"{path} is from a newer studio. Upgrade to open it.")
        return opened(TypeAdapter(SavedEvaluation).validate_python(data))
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(
            f"Cannot read {path} ({error.strerror}). Name a saved evaluation's folder."
        ) from None
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        cause = list_problems(error) if isinstance(error, ValidationError) else repr(error)
        raise UsageError(f"{path} is damaged ({cause[:200]}). Save the evaluation again.") from None
