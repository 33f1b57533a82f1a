import asyncio
import json
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

import studio
from studio import Agency, Agent, Budget, RunFailed, ScriptedModel, UsageError
from studio.evaluation.results import Evaluation, Trial, Verdict
from tests.exhaustive import sample
from tests.loopback import Loopback
from tests.scripts import agent, call, echo, fault

WORDS = ["ant", "bee", "cat", "dog"]
POLITE = "The answer is polite."


def last(request):
    return request["messages"][-1]["content"]


def has_no_e(answer):
    if "e" in answer:
        raise ValueError("It has an e.")


def judge_against(word):
    def verdict(request):
        decision = "send back" if word in last(request).partition("The report:")[2][:30] else "approve"
        return json.dumps({"contradiction": f"It says {word}.", "decision": decision})

    return ScriptedModel(verdict)


def test_the_score_is_the_share_of_runs_that_meet_every_criterion(capsys):
    judge = judge_against("cat")
    found = studio.evaluate(Agency(agent("parrot", echo)), WORDS, [has_no_e, POLITE], judge=judge)

    assert (found.score, found.rates, found.criteria) == (0.5, [0.75, 0.75], ["has_no_e", POLITE])
    assert [run.text for run in found.runs] == [f"did {word}" for word in WORDS]
    assert [studio.load_run(run.thread_id).text for run in found.runs] == [run.text for run in found.runs]
    assert (found.usage.calls, found.judging.calls, found.conclusion) == (4, 4, None)
    assert all(POLITE in request["messages"][0]["content"] for request in judge.requests)
    assert f"{found.runs[1].thread_id}  has_no_e: It has an e." in repr(found)
    assert "The answer is polite: It says cat." in repr(found)
    assert "Evaluated 4 of 4" in capsys.readouterr().err


def test_inputs_run_side_by_side_up_to_the_limit():
    running, most = set(), []

    async def slow(request):
        running.add(last(request))
        most.append(len(running))
        await asyncio.sleep(0.2)
        running.remove(last(request))
        return "ok"

    studio.evaluate(Agency(agent("parrot", slow)), [*WORDS, "eel"], [has_no_e], concurrency=3)
    assert max(most) == 3


def test_a_criterion_gets_the_typed_answer_the_task_and_the_context():
    class Sum(BaseModel):
        total: int

    def is_right(answer, task, context):
        return answer.total == context["total"] and "+" in task

    team = Agency(agent("adder", lambda _: '{"total": 4}', output_type=Sum))
    inputs = ["2 + 2", {"message": "2 + 3", "context": {"total": 5}}]
    found = studio.evaluate(team, inputs, is_right, context={"total": 4}, repeat=2)
    assert [trial.passed for trial in found.trials] == [True, True, False, False]
    assert found.runs[0].final_output == Sum(total=4)


def test_a_run_that_fails_pauses_or_is_incomplete_is_a_miss_and_stops_no_other():
    def pay() -> str:
        """Pay."""

    def reply(request):
        task = request["messages"][1]["content"]
        return {"ant": fault(400), "cat": call("pay"), "dog": "no heading"}.get(task, "## Plan\nok")

    team = Agency(agent("lead", reply, sections=["Plan"], tools=[pay], needs_approval=[pay]))
    found = studio.evaluate(team, WORDS, [lambda answer: True])

    assert [run.state for run in found.runs] == ["failed", "done", "paused", "incomplete"]
    assert found.score == 0.25
    for reason in ("The run is failed. lead", "waits for approval: lead calls pay", "lacks these sections"):
        assert reason in repr(found) and reason in found._repr_html_()


def test_with_no_real_model_sentences_are_not_judged():
    team = Agency(Agent("parrot", "Repeat."))
    mixed, alone = (studio.evaluate(team, ["hi"], each) for each in ([POLITE, len_is_positive], [POLITE]))
    assert (mixed.rates, mixed.score, mixed.judging.calls) == ([None, 1], 1, 0)
    assert alone.score == 0 and "Nothing was judged" in repr(alone)
    for shown in (repr(mixed), mixed._repr_html_()):
        assert "not judged" in shown and "understudy" in shown


def len_is_positive(answer):
    return len(answer) > 0


def test_an_unreadable_verdict_is_no_pass():
    judge = ScriptedModel(["Looks fine to me!"])
    found = studio.evaluate(Agency(agent("parrot", echo)), ["ant"], [POLITE], judge=judge)
    assert found.score == 0 and "could not be read" in repr(found)


def film_team(planner_prompt):
    """The short film team's shape. The planner's number of scenes depends on its prompt and on the brief."""

    def calling(*tools):
        def reply(request):
            results = [each["content"] for each in request["messages"] if each["role"] == "tool"]
            if len(results) == len(tools):
                return results[-1].rpartition("Content: ")[2]
            return call(f"call_{tools[len(results)]}_agent", task=request["messages"][1]["content"])

        return reply

    def plan(request):
        number, is_edited = int(last(request).split()[1]), "three" in request["messages"][0]["content"]
        return "3 scenes" if (number < 18 if is_edited else number >= 10) else "5 scenes"

    planner = Agent("scene_planner", planner_prompt, model=ScriptedModel(plan))
    director = agent("director", calling("scene_planner"), delegates_to=[planner])
    writer = agent("screenwriter", echo, memory=True)
    return Agency(agent("producer", calling("screenwriter", "director"), delegates_to=[writer, director]))


def test_after_an_edit_only_the_changed_calls_are_made_and_the_changed_briefs_are_named():
    briefs, judge = [f"Film {number}" for number in range(20)], judge_against("nothing")
    criteria = [lambda answer: answer == "3 scenes", POLITE]
    before = studio.evaluate(film_team("Plan."), briefs, criteria, judge=judge)
    edited, judged = film_team("Plan three scenes."), len(judge.requests)

    after = studio.evaluate(edited, briefs[::-1], criteria, judge=judge, baseline=before)

    # Twelve plans differ, and only those are read again by the director, the producer and the judge.
    asked = {name: len(each.model.requests) for name, each in edited.agents.items()}
    assert asked == {"scene_planner": 20, "director": 12, "producer": 12, "screenwriter": 0}
    assert len(judge.requests) - judged == after.judging.calls == 12
    assert (set(after.better), set(after.worse)) == (set(briefs[:10]), set(briefs[18:]))
    assert (before.score, after.score, after.conclusion) == (0.5, 0.9, "better")
    assert after.p_value == pytest.approx(2 * (1 + 12 + 66) / 4096)
    assert (after.usage.calls, after.full_usage.calls, before.usage.calls) == (44, 140, 140)
    assert "Paid: 44 model calls" in repr(after) and "better: Film 3" in repr(after)
    reused = [each for each in after.full_usage.model_calls if each.reused]
    assert all(each.seconds > 0 for each in reused)


def test_a_baseline_is_scored_by_todays_criteria():
    team = Agency(agent("parrot", echo))
    before = studio.evaluate(team, WORDS, [lambda answer: False])
    after = studio.evaluate(team, WORDS, [has_no_e], baseline=before)
    assert (before.score, after.baseline.score, after.score) == (0, 0.75, 0.75)
    assert (after.conclusion, after.changes, after.usage.calls) == ("no different", {}, 0)


def test_with_a_baseline_a_new_tool_call_waits_and_is_not_called_worse():
    paid = []

    def pay(amount: int) -> str:
        """Pay."""
        paid.append(amount)
        return "paid"

    def team(amount):
        def reply(request):
            return "ok" if last(request) == "paid" else call("pay", amount=amount)

        return Agency(Agent("clerk", f"Pay {amount}.", model=ScriptedModel(reply), tools=[pay]))

    before = studio.evaluate(team(1), ["ant"], [has_no_e])
    held = studio.evaluate(team(2), ["ant"], [has_no_e], baseline=before)
    assert (paid, held.worse, held.score) == ([1], [], 0) and "run_tools=True" in repr(held)
    assert studio.evaluate(team(2), ["ant"], [has_no_e], baseline=before, run_tools=True).score == 1
    assert paid == [1, 2]


@pytest.mark.parametrize("trials", sample([1, 100], 1))
def test_two_evaluations_of_one_random_team_are_no_different(trials):
    """A changed prompt makes the second evaluation draw afresh. The script does not read the prompt."""
    conclusions = []
    for seed in range(trials):
        draws = random.Random(seed)
        model = ScriptedModel(lambda _, draws=draws: draws.choice(["ok", "error"]))
        first, second = (Agency(Agent("coin", prompt, model=model)) for prompt in ("Toss.", "Toss it."))
        inputs = list("abcdefghijklmnopqrst")
        before = studio.evaluate(first, inputs, [has_no_e], concurrency=1)
        after = studio.evaluate(second, inputs, [has_no_e], concurrency=1, baseline=before)
        assert len(model.requests) == 40
        conclusions.append(after.conclusion)
    print(f"no different in {conclusions.count('no different')} of {trials}")
    assert conclusions.count("no different") >= 0.9 * trials


@pytest.mark.parametrize(
    ("better", "worse", "conclusion"),
    [(5, 0, "no different"), (6, 0, "better"), (0, 6, "worse"), (14, 6, "no different"), (15, 5, "better")],
)
def test_the_conclusion_is_that_of_a_two_sided_sign_test(better, worse, conclusion):
    def evaluation(passes, baseline=None):
        run = studio.Run("", "done")
        return Evaluation(
            ["c"], [Trial("", str(n), run, [Verdict(it)]) for n, it in enumerate(passes)], baseline
        )

    before = evaluation([False] * better + [True] * worse + [True] * 30)
    assert evaluation([True] * better + [False] * worse + [True] * 30, before).conclusion == conclusion


def test_a_finished_evaluation_is_not_taken_for_a_new_one():
    parrot = agent("parrot", ["ok", "error"])
    assert [studio.evaluate(Agency(parrot), ["ant"], [has_no_e]).score for _ in range(2)] == [1, 0]


def test_a_criterion_that_raises_is_named_and_no_run_is_lost():
    parrot = agent("forgetful", echo)

    def broken(answer):
        return {"did ant": True}[answer]

    with pytest.raises(UsageError, match="criterion broken raised KeyError.*finished runs are kept"):
        studio.evaluate(Agency(parrot), WORDS, [broken], concurrency=1)
    assert len(parrot.model.requests) == 2

    assert studio.evaluate(Agency(parrot), WORDS, [has_no_e]).score == 0.75
    assert sorted(map(last, parrot.model.requests)) == WORDS


def test_a_budget_covers_all_the_runs_and_the_judge_across_calls():
    parrot, judge = agent("thrifty", echo), judge_against("cat")

    def within(calls):
        return studio.evaluate(Agency(parrot), WORDS, [POLITE], judge=judge, budget=Budget(calls=calls))

    for calls in (3, 3, 6):
        with pytest.raises(RunFailed, match=f"evaluation stopped at its budget of {calls} model calls"):
            within(calls)
        assert len(parrot.model.requests) + len(judge.requests) == calls
    assert within(8).score == 0.75
    assert len(parrot.model.requests) == len(judge.requests) == 4


def test_two_calls_at_once_make_each_run_once():
    async def slow(request):
        await asyncio.sleep(0.5)
        return "ok"

    parrot = agent("twin", slow)
    with ThreadPoolExecutor() as pool:
        found = list(pool.map(lambda _: studio.evaluate(Agency(parrot), WORDS, [has_no_e]), range(2)))
    assert found[0].runs == found[1].runs and len(parrot.model.requests) == 4


SCRIPT = """
import sys, studio
teams = [studio.Agency(studio.Agent("parrot", f"{sys.argv[1]} {it}")) for it in ("Repeat.", "Say it.")]
before = studio.evaluate(teams[0], ["ant", "bee"], ["It is polite."], concurrency=1)
after = studio.evaluate(teams[1], ["ant", "bee"], ["It is polite."], concurrency=1, baseline=before)
print(before.score, after.score, before.judging.calls, after.judging.calls)
"""
STOPS = [(signal.SIGKILL, number) for number in range(2, 9)] if sys.platform != "win32" else []


@pytest.mark.skipif(not STOPS, reason="sends signals")
@pytest.mark.exhaustive
@pytest.mark.parametrize(("stop", "held"), [*STOPS, (signal.SIGINT, 4)])
def test_a_script_that_was_stopped_goes_on_without_paying_again(stop, held, monkeypatch):
    def reply(request):
        is_verdict = "response_format" in request
        return (
            '{"decision": "approve"}'
            if is_verdict
            else f"{request['messages'][0]['content']} {last(request)}"
        )

    with Loopback(reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        command, hold = [sys.executable, "-c", SCRIPT, f"{stop}{held}"], server.hold(held)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
            hold.wait()
            first.send_signal(stop)
        hold.release()
        assert subprocess.check_output(command, text=True) == "1.0 1.0 2 2\n"
        assert len(server.requests) == 9  # eight, and the one that was in flight


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"inputs": []}, "at least one message"),
        ({"inputs": "a film"}, "must be a list"),
        ({"inputs": ["ant", " "]}, "Input 2: The message is empty"),
        ({"inputs": [{"brief": "ant"}]}, "Input 1: 'brief' is none of its keys"),
        ({"inputs": ["ant", "rude"]}, "parrot refuses the input 'rude'"),
        ({"inputs": [{"message": "ant", "recipient_agent": "crow"}]}, "'crow' is not an entry"),
        ({"criteria": []}, "at least one sentence or function"),
        ({"criteria": [3]}, "at least one sentence or function"),
        ({"repeat": 0}, "repeat must be"),
        ({"repeat": 10**9}, "over the limit of 10,000 runs"),
        ({"budget": 5}, "a studio.Budget"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"baseline": "before"}, "what an earlier evaluate"),
        ({"judge": 3, "criteria": [POLITE]}, "model is not valid"),
    ],
)
def test_bad_input_is_refused_before_any_call(changes, complaint):
    parrot = agent("parrot", [], check_input=lambda text: text != "rude")
    with pytest.raises(UsageError, match=re.escape(complaint)):
        studio.evaluate(Agency(parrot), **{"inputs": WORDS, "criteria": [has_no_e]} | changes)
    assert parrot.model.requests == []


def test_a_baseline_from_other_inputs_is_refused():
    team = Agency(agent("parrot", echo))
    before = studio.evaluate(team, ["ant", "bee"], [has_no_e])
    for inputs, keys, complaint in [
        (["ant", "bee", "cat"], {}, "It lacks 'cat'."),
        (["ant"], {}, "It also has 'bee'."),
        (["ant", "bee"], {"context": 1}, "It lacks 'ant' with this context"),
    ]:
        with pytest.raises(UsageError, match=complaint):
            studio.evaluate(team, inputs, [has_no_e], baseline=before, **keys)


def test_a_saved_evaluation_opens_whole_and_serves_as_a_baseline(tmp_path):
    team, judge = Agency(agent("parrot", echo)), judge_against("cat")
    inputs = [{"message": word, "context": {"token": "s3cret"}} for word in WORDS]
    first = studio.evaluate(team, inputs, [POLITE], judge=judge)
    second = studio.evaluate(team, inputs, [POLITE], judge=judge, baseline=first)
    folder = second.save(tmp_path / "results")
    for run in first.runs + second.runs:
        studio.delete_run(run.thread_id)

    opened = studio.load_evaluation(folder)
    assert (repr(opened), opened._repr_html_()) == (repr(second), second._repr_html_())
    assert not any("s3cret" in path.read_text() for path in folder.iterdir())
    third = studio.evaluate(team, inputs, [POLITE], judge=judge, baseline=opened)
    assert (third.score, third.usage.calls, third.judging.calls) == (0.75, 0, 0)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "Name a saved evaluation's folder"),
        ("{", "is damaged"),
        ('{"studio_evaluation": 2}', "newer studio"),
        ('{"studio_evaluation": 1, "trials": [{"run": "../x"}]}', "is damaged"),
    ],
)
def test_a_damaged_evaluation_is_refused(tmp_path, text, complaint):
    if text:
        (tmp_path / "evaluation.json").write_text(text)
    with pytest.raises(UsageError, match=complaint):
        studio.load_evaluation(tmp_path)


def test_text_stays_text_in_both_views():
    nasty = "<script>alert(1)</script>\x1b[31m"

    def refuse(answer):
        raise ValueError(nasty)

    found = studio.evaluate(Agency(agent("parrot", echo)), [nasty], [refuse, nasty], judge=judge_against("x"))
    assert "<script>" not in found._repr_html_() and "&lt;script&gt;" in found._repr_html_()
    assert "\x1b" not in repr(found) + found._repr_html_()


def test_a_judge_that_is_named_is_not_replaced_by_the_teams_model(monkeypatch):
    with Loopback(lambda _: '{"decision": "approve"}') as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("STUDIO_MODEL", "small")
        for judge in (None, "large"):
            assert (
                studio.evaluate(Agency(Agent("parrot", "Repeat.")), ["ant"], POLITE, judge=judge).score == 1
            )
        assert [request["model"] for request in server.requests] == ["small", "small", "small", "large"]
