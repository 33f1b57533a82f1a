import os
import subprocess
import sys

import pytest

from studio import Agency, Agent, ScriptedModel, evaluate
from studio.cli.starter import write_starter
from studio.errors import UsageError
from studio.evaluation.cases import read_evaluation
from tests.loopback import Loopback


def test_the_starter_runs_on_the_understudy_and_uses_its_tool(tmp_path):
    written = write_starter(tmp_path / "my desk")
    assert {".env.example", ".gitignore", "README.md"} <= {path.name for path in written}
    run = Agency.load(tmp_path / "my desk/llm_config").run("Order A-1002 has not arrived")
    messages = [message for conversation in run.record.conversations for message in conversation.messages]
    assert run.state == "done"
    assert any("wool blankets" in message.text for message in messages if message.tool == "look_up_order")


def test_its_evaluation_passes_on_the_understudy_and_its_functions_can_fail(tmp_path):
    write_starter(tmp_path)
    keys = read_evaluation(tmp_path / "evaluation.yml")
    assert evaluate(Agency.load(tmp_path / "llm_config"), **keys).rates == [1, 1, None]
    chatterbox = Agent("chatterbox", "Talk.", model=ScriptedModel(lambda _: "## Reply\n" + "word " * 100))
    assert evaluate(Agency(chatterbox), keys["inputs"], keys["criteria"][:2]).rates == [0, 0]


@pytest.mark.exhaustive
def test_its_test_passes_without_the_users_model_or_database(tmp_path):
    write_starter(tmp_path)
    with Loopback([]) as server:
        (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={server.url}\nDB_HOST={tmp_path}/no-database\n")
        env = os.environ | {
            "OPENAI_BASE_URL": server.url,
            "STUDIO_DATABASE_URL": f"host={tmp_path}/no-database",
        }
        command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}/.temp"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "2 passed" in done.stdout and server.requests == []
    assert list(tmp_path.rglob("PG_VERSION")) and not list(tmp_path.rglob("postmaster.pid"))


@pytest.mark.parametrize("mine", ["conftest.py", "test_team.py", "llm_config/mine.yml"])
def test_nothing_is_written_beside_or_over_what_it_would_spoil(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(UsageError, match="Nothing was written"):
        write_starter(tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_an_existing_project_keeps_its_own_readme(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    kept = [path.name for path, written in write_starter(tmp_path).items() if not written]
    assert (kept, (tmp_path / "README.md").read_text()) == (["README.md"], "mine")
    assert Agency.load(tmp_path / "llm_config").entries == ["support_lead"]


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(UsageError, match="Cannot write in .*notes"):
        write_starter(tmp_path / "notes")
