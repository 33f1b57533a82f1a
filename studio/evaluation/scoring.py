"""Giving the verdicts on a run's answer, with the checks and the judge that reviews use."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import SystemMessage

from studio.agent import Agent, Criterion, name_of
from studio.config import settings
from studio.config.team import Team
from studio.core.messages import ModelRetry
from studio.errors import RunFailed, UsageError
from studio.evaluation.cases import Case, long_digest
from studio.evaluation.results import Verdict
from studio.features.checks import parse_answer, run_check
from studio.features.reviews import judge
from studio.features.shared.metering import fields_of_call
from studio.features.shared.responses import response_for
from studio.features.shared.spending import SharedBudget
from studio.models.choice import choices, plays_understudy
from studio.models.repair import repair
from studio.models.requests import Model
from studio.run import Run
from studio.storage import runs
from studio.storage.pool import connected
from studio.usage import ModelCall

MODEL_KEYS = ("model", "base_url", "api_key_env", "config", "folder")


def judging_model(team: Team, given: Any) -> Model | None:
    """Make the model that judges sentences: the one given, or the entry's. The understudy cannot judge."""
    like = team.agents[team.entries[0]] if given is None else given
    if isinstance(like, Agent) and like.graph:
        raise UsageError(f"{like.name} is a graph, so it has no model to judge sentences with. Give judge=.")
    keys = {key: getattr(like, key) for key in MODEL_KEYS} if isinstance(like, Agent) else {"model": like}
    agent = Agent("judge", "It gets the prompt of a review.", temperature=0, **keys)
    chosen = choices(agent, as_named=given is not None)
    if plays_understudy(chosen[0]):
        return None
    return Model(Team(agent).roles[agent.name], settings.Limits.read().timeout, chosen).for_aside()


class Scorer:
    """Applies an evaluation's criteria. A model's verdict is stored at once, and never asked for twice."""

    def __init__(self, team: Team, criteria: list[Criterion], model: Model | None) -> None:
        self.team, self.criteria, self.model = team, criteria, model
        self.known: dict[str, Verdict] = {}  # by their `question`
        self.paid: list[ModelCall] = []
        self.budget: SharedBudget | None = None

    def remember(self, stored: Mapping[str, Any]) -> None:
        """Take in the verdicts that were stored with a run before the evaluation was interrupted."""
        for question, (reason, made) in stored.items():
            self.known[question] = Verdict(not reason, reason, question)
            self.paid.append(ModelCall(**made))

    async def verdicts(self, case: Case, run: Run, keep_with: str) -> list[Verdict]:
        """Judge a run by each criterion. New verdicts are stored with the run whose id is `keep_with`."""
        found = []
        for criterion in self.criteria:
            if isinstance(criterion, str) and self.model is None:
                found.append(Verdict(None))
            elif run.state != "done":
                found.append(Verdict(False, why_not_done(run)))
            elif isinstance(criterion, str):
                found.append(await self.ask(criterion, case.text, run.text, keep_with))
            else:
                found.append(await self.check(criterion, case, run))
        return found

    def value_of(self, run: Run) -> Any:
        """Return an answer as the `output_type` of the agent that gave it, if it has one."""
        agent = self.team.agents.get(run.record.speaker.agent) if run.record.speaker else None
        return parse_answer(agent, run.text) if agent else run.text

    async def check(self, function: Callable[..., Any], case: Case, run: Run) -> Verdict:
        """Get a function's verdict. A fault in the function is the user's to mend, and is no miss."""
        try:
            name = f"The criterion {name_of(function)}"
            await run_check(function, self.value_of(run), name, task=case.text, context=case.context)
        except (ModelRetry, ValueError) as refusal:
            return Verdict(False, str(refusal))
        except RunFailed as fault:
            raise UsageError(f"{fault} It was given the answer of run {run.thread_id}.") from None
        return Verdict(True)

    async def ask(self, sentence: str, task: str, answer: str, keep_with: str) -> Verdict:
        """Get the model's verdict on one sentence."""
        assert self.model
        question = long_digest(sentence, task, answer, self.model.setup)
        if question in self.known:
            return self.known[question]
        if self.budget and (reason := self.budget.begin_call()):
            raise RunFailed(reason)
        request = [SystemMessage(judge.prompt_for([sentence])), judge.question(task, answer)]
        start = time.time()
        raw = await self.model.ainvoke(request, schema=judge.SCHEMA)
        made = fields_of_call("judge", raw, start)
        reply, ending, _ = repair(raw, [], may_call=False)
        reason = judge.reason_in(response_for(reply, ending), [sentence])
        if self.budget:
            self.budget.spent.append(ModelCall(**made))
        async with connected() as connection:
            await runs.keep_with(connection, keep_with, runs.VERDICT + question, [reason, made])
        self.remember({question: [reason, made]})
        return self.known[question]


def why_not_done(run: Run) -> str:
    """Say why a run has no answer to judge."""
    if run.waiting:
        call = run.waiting[0]
        waits = f"The run waits for {call.waiting_for}: {call.agent} calls {call.tool}."
        return (
            f"{waits} {call.reason} To let it run, give run_tools=True (--run-tools)."
            if call.reason
            else waits
        )
    return " ".join([f"The run is {run.state}.", *map(str, run.unmet), run.record.error or ""]).strip()
