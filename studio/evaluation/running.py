"""Making an evaluation's runs side by side, in a way that an interrupted evaluation can go on.

An unfinished evaluation holds a key that is made from its team and its inputs. That key gives it an id, and
the id gives each of its runs a key. So the same call finds the same runs, until the evaluation ends and
releases its key. After that the same call starts afresh, since a model or a tool's data may have changed.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from studio.agent import Criterion, name_of
from studio.config.team import Team
from studio.errors import RunFailed, StudioError, UsageError, notify
from studio.evaluation.cases import Case, cases_in, criteria_in, long_digest
from studio.evaluation.results import Evaluation, Trial
from studio.evaluation.scoring import Scorer, judging_model
from studio.features.checks import refusal_of
from studio.features.shared.spending import SharedBudget
from studio.run import Run, run_of
from studio.runner.request import Request
from studio.runner.retakes import Retake
from studio.runner.turn import read_settings, run_turn
from studio.runner.versions import stamp_of
from studio.storage import labels, runs
from studio.storage.connection import Connection
from studio.storage.event_loop import block_on
from studio.storage.locks import run_lock
from studio.storage.pool import connected
from studio.storage.rebuild import rebuild
from studio.text import first_words
from studio.usage import Budget, Usage
from studio.views.captions import count
from studio.views.progress_bar import progress_bar

GO_ON = "The finished runs are kept: evaluate the same team and inputs again to go on."


def evaluate(
    agency: Team,
    inputs: Iterable[Any],
    criteria: Iterable[Criterion] | Criterion,
    *,
    repeat: int = 1,
    baseline: Evaluation | None = None,
    judge: Any = None,
    budget: Budget | None = None,
    context: Any = None,
    concurrency: int = 4,
    run_tools: bool = False,
) -> Evaluation:
    """Run a team on each input, and score its answers. If it is interrupted, the same call goes on.

    Args:
        agency: The team.
        inputs: Messages, or dicts with a `message` and perhaps a `context` and a `recipient_agent`.
        criteria: Sentences for a model to judge, and functions, as in an agent's `reviews`.
        repeat: How many runs to make of each input.
        baseline: An evaluation on the same inputs. Its runs are retaken, so only what changed is paid for.
        judge: The model that judges the sentences, or an `Agent` that has it. By default it is the entry's.
        budget: The most that all the runs and the judge may spend together.
        context: The context of each input that has none of its own.
        concurrency: How many runs to work on at once.
        run_tools: With a baseline, whether a tool whose result cannot be reused runs without approval.
    """
    if not isinstance(agency, Team):
        raise UsageError("Give the team first, as in evaluate(Agency.load(), inputs, criteria).")
    if not isinstance(budget, Budget | None):
        raise UsageError("Give budget= a studio.Budget, such as studio.Budget(tokens=500_000).")
    if type(concurrency) is not int or concurrency < 1:
        raise UsageError("concurrency must be a whole number, and at least 1.")
    cases, listed = cases_in(inputs, context, repeat), criteria_in(criteria)
    if baseline is not None:
        check_baseline(baseline, cases)
    evaluator = block_on(prepare(agency, cases, listed, judge, baseline, run_tools))
    with progress_bar(len(cases)) as advance:
        return block_on(evaluator.evaluate(budget, concurrency, advance))


async def prepare(
    team: Team,
    cases: list[Case],
    criteria: list[Criterion],
    judge: Any,
    baseline: Evaluation | None,
    run_tools: bool,
) -> "Evaluator":
    """Make the models, and refuse an input that would never become a run."""
    _, models = await read_settings(team)
    for case in {case.id: case for case in cases}.values():  # once, however often it is repeated
        entry = Request(case.message, None, case.recipient_agent).entry_in(team)
        if refusal := await refusal_of(team.agents[entry], case.text, case.context):
            raise UsageError(
                f"{entry} refuses the input {first_words(case.text)!r}, so leave it out. {refusal}"
            )
    model = judging_model(team, judge) if any(isinstance(each, str) for each in criteria) else None
    version = [stamp_of(team)["version"], *(each.setup for each in models.values())]
    setup = long_digest(version, sorted(case.id for case in cases), baseline and baseline.id, run_tools)
    return Evaluator(team, cases, Scorer(team, criteria, model), baseline, run_tools, setup)


def check_baseline(baseline: Evaluation, cases: list[Case]) -> None:
    """Refuse a baseline that these inputs cannot be compared with."""
    if not isinstance(baseline, Evaluation):
        raise UsageError("Give baseline= what an earlier evaluate() returned, or load_evaluation(folder).")
    theirs, ours = {trial.case: trial.input for trial in baseline.trials}, {it.id: it.text for it in cases}
    for one, other, fault in [(ours, theirs, "It lacks"), (theirs, ours, "It also has")]:
        for case in one:
            if case not in other:
                detail = " with this context and recipient" if one[case] in other.values() else ""
                raise UsageError(
                    f"The baseline was made from other inputs. {fault} {first_words(one[case])!r}{detail}. "
                    "Evaluate both teams on the same inputs."
                )


@dataclass
class Sample:
    """One run that an evaluation needs."""

    case: Case
    key: str  # the run's
    source: Trial | None  # the baseline's run, of which this is a retake
    run: Run | None = None  # once it is stored


@dataclass
class Evaluator:
    """Carries out one call of `evaluate`."""

    team: Team
    cases: list[Case]
    scorer: Scorer
    baseline: Evaluation | None
    run_tools: bool
    setup: str  # a digest of all that decides which runs are made
    error: Exception | None = None  # once this is set, no further run begins

    async def evaluate(
        self, budget: Budget | None, concurrency: int, advance: Callable[[], None]
    ) -> Evaluation:
        """Make and score every run, while holding the evaluation's key."""
        async with connected() as connection:
            # A script that is run again after a crash makes its baseline again, and must find that too.
            if self.baseline:
                await self.claim(connection, self.baseline.setup, self.baseline.id)
            own_id = await self.claim(connection, self.setup, runs.new_id())
            async with run_lock(
                connection, own_id, lambda: notify("This evaluation is running elsewhere too.")
            ):
                samples = await self.find_samples(connection, own_id)
                if budget:
                    spent = [call for it in samples if it.run for call in it.run.usage.model_calls]
                    self.scorer.budget = SharedBudget(budget, spent + self.scorer.paid)
                trials = await self.try_all(samples, concurrency, advance)
                names = [each if isinstance(each, str) else name_of(each) for each in self.scorer.criteria]
                baseline = await self.scored_again(names, samples)
                for setup in [self.setup, *([baseline.setup] if baseline else [])]:
                    await labels.release(connection, self.team.project.id, f"evaluation {setup}")
        return Evaluation(names, trials, baseline, Usage(tuple(self.scorer.paid)), own_id, self.setup)

    async def claim(self, connection: Connection, setup: str, new_id: str) -> str:
        """Return the id of the unfinished evaluation with this setup, which is `new_id` if there is none."""
        return await labels.claim(connection, self.team.project.keep_id(), f"evaluation {setup}", new_id)

    async def find_samples(self, connection: Connection, own_id: str) -> list[Sample]:
        """List the runs to make, each with what is already stored of it."""
        sources, seen, samples = self.baseline.by_input if self.baseline else {}, Counter[str](), []
        for trial in self.baseline.trials if self.baseline else ():
            self.scorer.known |= {each.question: each for each in trial.verdicts if each.question}
        for case in self.cases:
            number, theirs = seen[case.id], sources.get(case.id, [])
            seen[case.id] += 1
            source = theirs[number] if number < len(theirs) else None
            sample = Sample(case, f"evaluation {own_id} {case.id} {number}", source)
            if thread_id := await runs.with_key(connection, sample.key, [self.team.project]):
                sample.run = run_of(await rebuild(thread_id))
                self.scorer.remember(await runs.kept_with(connection, thread_id, runs.VERDICT))
            samples.append(sample)
        if begun := sum(sample.run is not None for sample in samples):
            notify(f"Going on with {count(begun, 'run')} that an earlier call of this evaluation made.")
        return samples

    async def try_all(
        self, samples: list[Sample], concurrency: int, advance: Callable[[], None]
    ) -> list[Trial]:
        """Make and score the runs. After an error those in progress end first, as they are being paid for."""
        slots = asyncio.Semaphore(concurrency)

        async def trial_of(sample: Sample) -> Trial | None:
            async with slots:
                try:
                    if self.error:
                        return None
                    run = sample.run = await self.finished_run(sample)
                    verdicts = await self.scorer.verdicts(sample.case, run, run.thread_id)
                except Exception as error:
                    self.error = self.error or error
                    return None
                advance()
                return Trial(sample.case.text, sample.case.id, run, verdicts)

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(trial_of(sample)) for sample in samples]
        if self.error:
            raise with_advice(self.error)
        return [trial for task in tasks if (trial := task.result())]

    async def finished_run(self, sample: Sample) -> Run:
        """Start or resume a sample's run, and return it however it ends, unless the budget ends it."""
        run, case, budget = sample.run, sample.case, self.scorer.budget
        if run is None or run.state not in runs.SETTLED:
            if run:
                request = Request(None, run.thread_id)
            elif sample.source:
                retake = Retake(sample.source.run.record.stored, run_tools=self.run_tools)
                request = Request(None, context=case.context, key=sample.key, retake=retake)
            else:
                request = Request(case.message, None, case.recipient_agent, case.context, key=sample.key)
            request.shared_budget = budget
            try:
                await run_turn(self.team, request, lambda _: None)
            except RunFailed as failure:
                if budget and budget.reached:
                    raise RunFailed(f"{budget.reached} Give a larger budget.") from None
                if not failure.thread_id:
                    raise
            run = run_of(await rebuild(str(request.thread_id)))
        if run.state == "done":
            with suppress(ValueError):
                run.final_output = self.scorer.value_of(run)
        return run

    async def scored_again(self, names: list[str], samples: list[Sample]) -> Evaluation | None:
        """Score the baseline as these runs were. That is free where its criteria and judge were these."""
        if self.baseline is None:
            return None
        ours, trials = {sample.case.id: sample for sample in samples}, []
        for trial in self.baseline.trials:
            sample = ours[trial.case]
            assert sample.run
            try:
                verdicts = await self.scorer.verdicts(sample.case, trial.run, sample.run.thread_id)
            except StudioError as error:
                raise with_advice(error) from None
            trials.append(replace(trial, verdicts=verdicts))
        return replace(self.baseline, criteria=names, trials=trials, baseline=None)


def with_advice(error: Exception) -> Exception:
    """Add to one of our own errors that nothing is lost."""
    if isinstance(error, StudioError):
        error.args = (f"{error} {GO_ON}",)
    return error
