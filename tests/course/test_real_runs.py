"""The runs that a real model made. They are also the fixtures of the saved format, so never edit one."""

import shutil

import pytest

import studio
from studio import cli
from studio.config.settings import packaged
from studio.evaluation.cases import read_evaluation

REAL = packaged("notebooks") / "real_runs"
pytestmark = pytest.mark.usefixtures("fresh_database")


def command(capfd, *words):
    with pytest.raises(SystemExit) as end:
        cli.main(list(map(str, words)))
    return end.value.code or 0, *capfd.readouterr()


@pytest.mark.parametrize("name", ["with_contracts", "without_contracts"])
def test_a_real_run_replays_offline_on_an_empty_database(capfd, tmp_path, name):
    real = studio.load_run(REAL / name / "film.json")
    assert {call.model for call in real.record.model_calls} == {"smollm3"}
    code, out, err = command(capfd, "retake", real.file, "--config", REAL / name, "--offline")
    assert code == 0 and out.endswith(f"Content: {real.text}\n") and "understudy" not in err
    assert f"{real.usage.calls} reused, 0 made" in err

    (tmp_path / "again.json").write_text(command(capfd, "export", out.split()[2])[1])
    assert command(capfd, "visualize", tmp_path / "again.json", "--out", tmp_path)[0] == 0
    assert "Answered by smollm3" in (tmp_path / f"{out.split()[2]}.md").read_text()


def test_after_an_edit_to_a_prompt_it_fails_and_names_the_agent_and_the_difference(capfd, tmp_path):
    team = shutil.copytree(REAL / "with_contracts", tmp_path / "team")
    (team / "scene_planner.yml").write_text((team / "scene_planner.yml").read_text() + "  Use no rain.\n")
    code, _, err = command(capfd, "retake", team / "film.json", "--config", team, "--offline")
    assert code == 1 and "scene_planner: its system prompt has changed.\n  + Use no rain." in err


def test_the_explorer_opens_the_file_and_retakes_it_with_an_edited_prompt(tmp_path):
    team = shutil.copytree(REAL / "with_contracts", tmp_path / "team")
    explorer = studio.Explorer(studio.Agency.load(team), team / "film.json")
    assert "in a file" in explorer.read_only and explorer.panel.send.disabled
    (team / "scene_planner.yml").write_text((team / "scene_planner.yml").read_text() + "  Use no rain.\n")
    (team / "checks.py").write_text("def same_names_throughout(report): pass")  # the understudy has its own
    explorer.panel.retake.click()
    assert explorer.wait(60) and not explorer.error and not explorer.read_only
    assert "reused" in explorer.panel.tree.value and explorer.record.understudy
    assert "Use no rain.\n</ins>" in explorer.panel.pane.children[0].value
    assert "story_generator" not in explorer.record.usage.by_agent


def test_the_reviewed_run_replays_offline_and_is_the_sample_transcript():
    real = studio.load_run(REAL / "reviewed/film.json")
    replay = studio.Agency.load(REAL / "reviewed/team").retake(real, offline=True)
    assert (replay.text, [each.sent_back for each in replay.reviews].count(True)) == (real.text, 2)
    page = (packaged("docs") / "sample-transcript.md").read_text(encoding="utf-8")
    assert all(line in page for line in real.text.splitlines() if not line.startswith("#"))


def test_the_real_evaluation_is_scored_the_same_today_without_a_call():
    saved = studio.load_evaluation(REAL / "casts/results")
    assert {call.model for call in saved.full_usage.model_calls} == {"smollm3"}
    keys = read_evaluation(REAL / "casts/casts.yml")
    again = studio.evaluate(studio.Agency.load(REAL / "casts/worse_team"), **keys, baseline=saved)
    assert (again.rates, again.usage.calls, saved.conclusion) == (saved.rates, 0, "worse")
