"""What a learner makes in lessons 12 and 17 is in `my_teams/`, and stays as they left it."""

import importlib
import shutil

import pytest

import studio
from studio.config import settings
from tests.course.lessons import NOTEBOOKS, cells
from tests.loopback import Loopback

KITCHEN = [cell.source for cell in cells(NOTEBOOKS / "12_your_own_studio.ipynb", "code")]
[PING] = [source for source in KITCHEN if "--ping" in source]


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course's root. The current folder is its `notebooks/`."""
    shutil.copytree(NOTEBOOKS.parent / "llm_config", tmp_path / "llm_config")
    shutil.copytree(NOTEBOOKS / "support_desk", tmp_path / "notebooks" / "support_desk")
    monkeypatch.chdir(tmp_path / "notebooks")
    return tmp_path


def in_a_new_kernel(sources):
    exec("\n".join(sources), {"__name__": "lesson"})


def test_a_second_run_of_lesson_12_keeps_and_uses_the_learners_edits(course, capsys):
    lesson = [source for source in KITCHEN if source != PING and "todo()" not in source]
    in_a_new_kernel(lesson)
    assert "differs" not in capsys.readouterr().out

    tools = course / "my_teams" / "solo" / "tools.py"
    tools.write_text(edited := tools.read_text().replace("lemons", "saffron"))
    in_a_new_kernel(lesson)
    printed = capsys.readouterr().out
    assert tools.read_text() == edited
    assert "Using my_teams/solo, which differs" in printed
    assert "saffron" in printed


@pytest.mark.exhaustive
def test_the_ping_of_lesson_12_follows_an_edit_to_the_env_file(course, capsys, monkeypatch):
    monkeypatch.delenv("STUDIO_ENV_FILE")
    (course / ".env").write_text("STUDIO_MODEL=understudy\n")
    in_a_new_kernel(KITCHEN[: KITCHEN.index(PING)])
    assert settings.get("STUDIO_MODEL") == "understudy"

    with Loopback() as server:
        (course / ".env").write_text(f"STUDIO_MODEL=openai:mine\nOPENAI_BASE_URL={server.url}\n")
        in_a_new_kernel([PING])
    assert [request["model"] for request in server.requests] == ["mine", "mine"]
    assert "can call tools" in capsys.readouterr().out


def test_lesson_17_leaves_the_learners_desk_alone(course):
    lesson = cells(NOTEBOOKS / "17_in_an_application.ipynb", "code")
    copying = [cell.source for cell in lesson if "my_teams" in cell.source]
    in_a_new_kernel(copying)
    guards = course / "my_teams" / "support_desk" / "guards.py"
    guards.write_text(edited := guards.read_text() + "# mine\n")
    in_a_new_kernel(copying)
    assert guards.read_text() == edited


def test_the_desk_lists_no_run_that_is_not_a_ticket(fresh_database):
    desk = importlib.import_module("support_desk.app")
    desk.agency.run("Hello", key="7/ann", context={"customer": "ann"})
    studio.Agency(studio.Agent("clerk", "Sell.")).run("A seat, please", context={"customer": "ann"})
    assert desk.tickets("ann") == [{"ticket": "7", "state": "done"}]
