"""The real-model benchmark's own measures, which must be able to fail."""

import pytest

from studio import Agency
from tests.benchmarks import judge, real_model, scoring
from tests.loopback import Loopback, unwilling
from tests.scripts import agent, call

REPORT = "one two three four five six seven eight nine ten"


@pytest.mark.parametrize(("answer", "share"), [(REPORT, 10 / 20), ("one two three four five six seven", 0)])
def test_only_a_long_run_of_words_that_was_read_counts_as_a_copy(answer, share):
    task = call("call_writer_agent", task="a b c d e f g h i j")
    run = Agency(agent("boss", [task, answer], delegates_to=agent("writer", [REPORT]))).run("Go")
    assert scoring.copied_share(run.record) == share


@pytest.mark.parametrize(("scenes", "hero"), [("ADA's boat sinks.", "Ada"), ("Adam's boat sinks.", None)])
def test_the_hero_must_be_named_in_story_and_scenes(scenes, hero):
    film = f"## Story\nAda Okoye rows.\n## Cast\n- **Dr. Ada Okoye**: a keeper\n## Scenes\n{scenes}"
    assert scoring.hero_throughout(film) == hero


@pytest.mark.exhaustive
def test_the_benchmark_measures_a_users_own_server(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    with Loopback(unwilling) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        real_model.measure(real_model.TEAM, {"A film about a lighthouse": "Make the ending darker"})
    *_, film, note = capsys.readouterr().out.splitlines()
    assert film.startswith("| A film about a lighthouse | done | ") and "| 6 of 6 | 10 of 10 | " in film
    assert note.startswith("| Make the ending darker | done | ")


def test_each_report_for_the_judge_takes_its_defect():
    cases = [judge.read(file.stem) for file in judge.REPORTS.glob("*.yml")]
    assert len(cases) >= 20 and all(judge.with_defect(case) != case["report"] for case in cases)


def test_a_judge_that_approves_everything_catches_nothing(monkeypatch, capsys):
    with Loopback(unwilling) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        judge.measure(["script_01", "plan_01"])
    assert capsys.readouterr().out.endswith("| all | 0 of 2 | 0 of 2 |\n")
    assert judge.read("plan_01")["edits"][0]["new"].split()[-1] in str(server.requests[-1])
