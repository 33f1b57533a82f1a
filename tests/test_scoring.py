"""The real-model benchmark's own measures, which must be able to fail."""

import pytest

from studio import Agency
from tests.benchmarks import real_model, scoring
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
        real_model.measure(["A film about a lighthouse"])
    printed = capsys.readouterr().out
    assert "| A film about a lighthouse | 6 of 6 | 10 of 10 | " in printed and " | 12 | " in printed
    assert "the ending changed, and the screenwriter's thread was the one continued" in printed
