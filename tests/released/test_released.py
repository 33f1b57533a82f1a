"""What was written against a release keeps working. Each folder here is named for a release's commit.

Its `program.py` uses all that the release published, and its `project/` is what `studio init` wrote then.
Never change them to make a test pass. tests/storage/test_format.py does the same for stored runs.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from studio import Agency
from tests.exhaustive import sample

RELEASES = [program.parent for program in sorted(Path(__file__).parent.glob("*/program.py"))]


@pytest.fixture(autouse=True)
def upgraded(monkeypatch):
    """The one step of CHANGELOG.md that they need: they run tools and a worker with no key."""
    monkeypatch.setenv("STUDIO_MODEL", "understudy")


def output_of(*arguments, folder):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("release", sample(RELEASES, RELEASES[-1]), ids=lambda folder: folder.name)
def test_a_program_that_uses_all_of_a_release_still_runs(release, tmp_path, fresh_database):
    assert output_of(release / "program.py", folder=tmp_path).endswith("All is as it was.\n")


@pytest.mark.exhaustive
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_project_that_a_release_wrote_still_runs_and_passes_its_test(release, tmp_path):
    project = shutil.copytree(release / "project", tmp_path / "project")
    run = Agency.load(project / "llm_config").run("Order A-1002 has not arrived")
    assert set(run.usage.by_agent) == {"support_lead", "order_clerk", "reply_writer"}
    assert " passed" in output_of("-m", "pytest", "-q", f"--basetemp={tmp_path}/temp", folder=project)
