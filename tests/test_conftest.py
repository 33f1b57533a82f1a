"""The test set-up itself: a check that cannot fail, or that spends the user's money, is worse than none."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tests.jupyter import survivors

pytestmark = pytest.mark.exhaustive  # each starts another pytest, with a server of its own
CHECKOUT = Path(__file__).parents[1]


@pytest.fixture
def scratch():
    """The temporary folder of the pytest under test."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def start_pytest(folder, scratch, *options, **env):
    command = [sys.executable, "-m", "pytest", "-c", CHECKOUT / "pyproject.toml", "-p", "conftest"]
    command += [
        "-p",
        "no:cacheprovider",
        "--rootdir",
        folder,
        "--confcutdir",
        folder,
        "-rA",
        "-n0",
        *options,
        folder,
    ]
    env = (
        os.environ | {"STUDIO_TEST_DB": "cluster", "TMPDIR": str(scratch), "PYTHONPATH": str(CHECKOUT)} | env
    )
    command.append("--assert=plain")  # it starts sooner
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **pipes)


def write_notebook(path, *cells):
    """Each cell is its code and its committed output."""
    cells = [
        new_code_cell(code, execution_count=1, outputs=[new_output("stream", text=text)] if text else [])
        for code, text in cells
    ]
    nbformat.write(new_notebook(cells=cells), path)


def test_notebooks_are_compared_strictly_and_see_nothing_of_the_users(tmp_path, scratch):
    (tmp_path / "user.env").write_text("OPENAI_API_KEY=sk-file\n")
    isolated = """
import os, psycopg, uuid
from studio.storage import locate
psycopg.connect(locate.conninfo(), autocommit=True).execute("create table once ()")
print(os.environ.get("OPENAI_API_KEY"), os.environ.get("DB_HOST"), os.environ["STUDIO_UNDERSTUDY_DELAY"])
print(f"{uuid.uuid4().hex[:16]}-writer-{uuid.uuid4().hex[:8]}", file=open("written", "w"))
print(open("written").read().strip())
"""
    first = (isolated, "None None 0\n0123456789abcdef-writer-0123abcd\n")
    write_notebook(tmp_path / "a.ipynb", first)
    write_notebook(tmp_path / "b.ipynb", first, ("print('12345678 tokens')", "12345679 tokens\n"))
    users = {
        "OPENAI_API_KEY": "sk-env",
        "DB_HOST": str(scratch),
        "STUDIO_ENV_FILE": str(tmp_path / "user.env"),
    }
    report = start_pytest(tmp_path, scratch, **users).communicate(timeout=120)[0]
    assert "postgres: a throwaway private cluster" in report
    assert "1 failed, 2 passed" in report and "FAILED b.ipynb::Cell 1" in report
    assert not (tmp_path / "written").exists()


def test_the_users_key_reaches_only_the_tests_that_ask_for_it(tmp_path, scratch):
    (tmp_path / "user.env").write_text("OPENAI_API_KEY=sk-file\n")
    (tmp_path / "test_key.py").write_text("""
import os, pytest
@pytest.mark.own_key
def test_asks(own_key):
    assert os.environ["OPENAI_API_KEY"] == "sk-file"
def test_does_not_ask():
    assert "OPENAI_API_KEY" not in os.environ
@pytest.mark.real_model
def test_was_not_opted_into():
    assert False
@pytest.mark.exhaustive
def test_is_a_further_case():
    assert False
""")
    inner = start_pytest(tmp_path, scratch, "--own-key", "-n1", STUDIO_ENV_FILE=str(tmp_path / "user.env"))
    assert "= 2 passed, 1 skipped" in inner.communicate(timeout=120)[0]


def test_a_required_container_engine_that_is_missing_fails_the_run(tmp_path, scratch):
    inner = start_pytest(tmp_path, scratch, STUDIO_TEST_DB="container", DOCKER_HOST=f"unix://{scratch}/none")
    assert "STUDIO_TEST_DB=container, but no container" in inner.communicate(timeout=120)[0]
    assert inner.returncode == pytest.ExitCode.USAGE_ERROR


def test_an_interrupted_run_leaves_no_process_or_folder(tmp_path, scratch):
    os.mkfifo(started := tmp_path / "started")
    code = f"import time; open({str(started)!r}, 'w').close(); time.sleep(100)"
    write_notebook(tmp_path / "slow.ipynb", (code, ""))
    inner = start_pytest(tmp_path, scratch, "-n1")
    started.read_text()
    [pid_file] = scratch.glob("*/server/postgres/data/postmaster.pid")
    processes = [psutil.Process(int(pid_file.read_text().split()[0]))]
    processes += psutil.Process(inner.pid).children(recursive=True)
    os.killpg(inner.pid, signal.SIGINT)
    inner.communicate(timeout=120)
    assert survivors(processes) == []
    assert list(scratch.glob("studio-tests-*")) == []
