"""The package as a user gets it: installed into a new environment, and used far from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from studio.storage.cluster import Cluster
from tests.jupyter import studio_lab

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd, code=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the checkout as it is now, uncommitted changes included."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).stdout
    for name in names.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message=Snapshot"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--out-dir", folder, cwd=repository)  # by way of the sdist, which is thus tested too
    return next(folder.glob("*.whl"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a requirement into this test's environment, and gives its Python. Nothing names a database."""
    for name in ("STUDIO_DATABASE_URL", "STUDIO_ENV_FILE", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("STUDIO_HOME", str(tmp_path / "home"))
    python = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    run("uv", "venv", "--python", sys.executable, "env", cwd=tmp_path)

    def install(*requirement):
        run("uv", "pip", "install", "--python", python, *requirement, cwd=tmp_path)
        return python

    yield install
    Cluster(tmp_path / "home").stop()


def test_the_wheel_holds_one_package_with_the_course_inside(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"studio"}
    lessons = {f"studio/course/notebooks/{path.name}" for path in CHECKOUT.glob("notebooks/*.ipynb")}
    assert lessons and lessons | {"studio/py.typed", "studio/course/llm_config/director.yml"} <= set(names)


def test_an_editable_install_has_no_copy_of_the_course_to_go_stale(repository, install, tmp_path):
    python = install("--no-deps", "--editable", repository)
    assert not list(tmp_path.glob("env/**/course"))
    code = "import importlib.util; print(importlib.util.find_spec('studio').origin)"
    assert Path(run(python, "-c", code, cwd=tmp_path).stdout.strip()) == repository / "studio/__init__.py"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_film_and_opens_the_course_in_an_empty_folder(source, request, install, tmp_path):
    if source == "wheel":
        url = request.getfixturevalue("wheel").as_uri()
    else:
        url = "git+" + request.getfixturevalue("repository").as_uri()
    (folder := tmp_path / "my course").mkdir()

    python = install(f"supervisor-studio @ {url}")
    studio = python.with_name("studio")
    assert not re.search("jupyter|ipykernel", run("uv", "pip", "list", "--python", python, cwd=folder).stdout)
    film = run(studio, "run", "A film about a lighthouse keeper", cwd=folder).stdout
    thread_id = re.match(r"Thread id: (\w+)\nContent: ", film)[1]
    assert "lighthouse" in film
    assert "screenwriter" in run(studio, "visualize", thread_id, "--html", cwd=folder).stdout
    assert "[lab]" in run(studio, "lab", cwd=folder, code=2).stderr

    install(f"supervisor-studio[lab] @ {url}")
    with studio_lab(folder, python=python) as (_, client):
        lesson = client.get("/").headers["location"].removeprefix("/lab/tree/").rstrip("?")
    assert lesson.startswith("notebooks/00_")
    run(python.with_name("jupyter-execute"), lesson, cwd=folder)
    imported = run(python, "-c", "import studio; print(studio.__file__)", cwd=folder).stdout
    assert "site-packages" in imported
