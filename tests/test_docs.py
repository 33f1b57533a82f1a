"""The commands and examples in the README and docs/ run as written, and their links lead somewhere.

A page's `python` blocks run in order as one program, and its `sh` blocks as one script. `text` is not run.
"""

import ast
import asyncio
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from studio.cli.lab import copy_course
from tests.exhaustive import sample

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


@pytest.mark.parametrize("page", sample(pages_with("sh"), ROOT / "README.md"), ids=lambda page: page.name)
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
