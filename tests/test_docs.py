"""The commands and examples in the README and docs/ run as written, and their links lead somewhere.

A page's `python` blocks run in order as one program, and its `sh` blocks as one script. `text` is not run.
"""

import ast
import asyncio
import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from studio.cli import main
from studio.cli.lab import copy_course

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(page for page in sorted(ROOT.glob("docs/*.md")) if "transcript" not in page.name),
]
# These never return, or would run this test again. tests/test_lab.py runs the first, and .ci/run the second.
ELSEWHERE = re.compile(r"^uv run (studio lab|pytest)\b.*$", re.MULTILINE)


def code(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


def pages_with(language):
    return [page for page in PAGES if code(page, language)]


@pytest.fixture
def course(tmp_path, monkeypatch):
    copy_course(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "notebooks")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("page", pages_with("python"), ids=lambda page: page.name)
def test_the_python_examples_run(page, course):
    program = compile(code(page, "python"), page.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(started := eval(program, {"__name__": "example"})):
        asyncio.run(started)


def test_the_readmes_python_prints_a_notice_and_then_a_shorter_one(course, capsys):
    exec(code(PAGES[0], "python"), {})
    first, second = capsys.readouterr().out.splitlines()
    assert all("the bridge reopens on Monday" in each for each in (first, second))
    assert len(second) < len(first) and "understudy" in first


def test_the_readmes_command_prints_a_thread_id_and_a_film_that_can_be_revised_and_drawn(course, capsys):
    def output(*words):
        with pytest.raises(SystemExit) as end:
            main(list(words))
        assert not end.value.code
        return capsys.readouterr().out

    (command,) = re.findall(r"^uv run studio (run .*)", code(PAGES[0], "sh"), re.MULTILINE)
    film = output(*shlex.split(command))
    thread_id = re.match(r"Thread id: (\w+)\nContent: ## Title\nA Lighthouse Keeper\n", film)[1]
    revised = output("run", "Make the ending darker", thread_id)
    assert "the boat slips into harbour" in film and "the boat comes home in pieces" in revised
    assert "└── scene_planner" in output("visualize", thread_id)


@pytest.mark.exhaustive
@pytest.mark.parametrize("page", pages_with("sh"), ids=lambda page: page.name)
def test_the_commands_run(page, course):
    script = ELSEWHERE.sub("", code(page, "sh")).replace("uv run ", "")  # we are in that environment already
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_heading(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
