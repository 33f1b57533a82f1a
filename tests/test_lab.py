import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import studio
from studio.cli import lab
from studio.config import settings
from studio.errors import UsageError
from tests.browser import Lab, expect
from tests.browser import launch as launch_browser
from tests.exhaustive import sample
from tests.jupyter import studio_lab, survivors, wait_until_ready

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture
def launch(monkeypatch):
    """Gives the arguments that `studio lab` would start JupyterLab with, from a folder."""

    def launch(folder, *args):
        commands = []
        monkeypatch.chdir(folder)
        monkeypatch.setattr(os, "execve", lambda program, command, env: None)
        monkeypatch.setattr(subprocess, "call", lambda command, env: commands.append(command))
        lab.open_course(list(args))
        return commands[0]

    return launch


@pytest.mark.parametrize("stop", sample([signal.SIGINT, signal.SIGTERM], signal.SIGINT))
def test_lab_opens_lesson_00_on_this_python_and_leaves_no_process(tmp_path, monkeypatch, stop):
    decoy = tmp_path / "data/kernels/python3"
    decoy.mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "Another Python", "language": "python"}
    (decoy / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
    with studio_lab(tmp_path) as (process, client):
        lesson = client.get("/").headers["location"].removeprefix("/lab/tree/").rstrip("?")
        assert lesson.startswith("notebooks/00_")
        for path in (lesson, "studio/agent.py", "llm_config/director.yml"):
            assert client.get(f"api/contents/{path}").status_code == 200
        assert client.get("lab/api/news").json() == {"news": []}
        client.post("api/kernels", json={"name": "python3"}).raise_for_status()
        [kernel] = [child for child in psutil.Process(process.pid).children() if "-f" in child.cmdline()]
        assert Path(kernel.cmdline()[0]).parent == Path(sys.executable).parent
        wait_until_ready(kernel)
        process.send_signal(stop)
        assert process.wait(60) == 0
        assert survivors([kernel]) == []


@pytest.mark.browser
@pytest.mark.exhaustive
def test_env_is_made_and_edited_in_the_file_browser_as_lesson_00_says(tmp_path, chromium):
    (tmp_path / ".ruff_cache").mkdir()
    with launch_browser(chromium) as browser, Lab(tmp_path) as jupyter:
        page = jupyter.open(browser, "notebooks/00_tour.ipynb")
        page.evaluate("jupyterapp.commands.execute('filebrowser:activate')")
        page.locator(".jp-BreadCrumbs-home").click()
        names = page.locator(".jp-DirListing-itemText")
        expect(names).to_have_text(["docs", "llm_config", "notebooks", "studio", "langgraph.json"])
        page.locator(".jp-DirListing-content").click(button="right", position={"x": 100, "y": 400})
        page.get_by_role("menuitem", name="New File").click()
        page.locator(".jp-DirListing-editor").fill(".env")
        page.keyboard.press("Enter")
        names.filter(has_text=".env").dblclick()
        page.locator(".jp-FileEditor .cm-content").fill("STUDIO_MODEL=understudy")
        with page.expect_response(lambda reply: reply.request.method == "PUT" and "/.env" in reply.url):
            page.keyboard.press("ControlOrMeta+s")
    assert (tmp_path / ".env").read_text() == "STUDIO_MODEL=understudy"


def test_a_copy_of_the_course_gets_the_checkouts_langgraph_json(tmp_path):
    lab.copy_course(tmp_path)
    assert (tmp_path / "langgraph.json").read_text() == (CHECKOUT / "langgraph.json").read_text()


def test_a_checkout_is_opened_at_its_root_and_nothing_is_copied(launch, monkeypatch):
    monkeypatch.delattr(lab, "copy_course")
    assert f"--ServerApp.root_dir={CHECKOUT}" in launch(CHECKOUT / "notebooks")


def test_the_users_arguments_go_to_jupyterlab_and_replace_ours(launch):
    command = launch(CHECKOUT, "--port", "9000", "--LabApp.extension_manager=pypi")
    assert command[-3:] == ["--port", "9000", "--LabApp.extension_manager=pypi"]
    assert "--LabApp.extension_manager=readonly" not in command


def test_opening_the_course_again_keeps_the_learners_changes(launch, tmp_path):
    launch(tmp_path)
    edited, deleted, *_ = sorted(tmp_path.glob(lab.LESSONS))
    edited.write_text("my notes")
    deleted.unlink()
    (tmp_path / "llm_config/director.yml").rename(tmp_path / "llm_config/auteur.yml")
    assert f"--ServerApp.root_dir={tmp_path}" in launch(tmp_path / "notebooks")
    assert edited.read_text() == "my notes"
    assert deleted.read_bytes() == (settings.packaged("notebooks") / deleted.name).read_bytes()
    assert not (tmp_path / "llm_config/director.yml").exists()


def test_the_course_is_not_mixed_into_another_team(launch, tmp_path):
    (tmp_path / "llm_config").mkdir()
    (tmp_path / "llm_config/chef.yml").touch()
    with pytest.raises(UsageError, match="in an empty folder"):
        launch(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["llm_config", "chef.yml"]


def test_the_copy_is_whole_and_does_not_shadow_the_package(tmp_path):
    lab.copy_course(tmp_path)
    assert all(
        (tmp_path / path.relative_to(CHECKOUT)).exists() for path in CHECKOUT.glob("notebooks/**/*.py")
    )
    code = "import studio.errors; print(studio.errors.__file__)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert Path(found.strip()).parent == Path(studio.__file__).parent


def test_every_link_in_a_lesson_works_in_the_copy(tmp_path):
    lab.copy_course(tmp_path)
    links = {
        (lesson.name, link)
        for lesson in tmp_path.glob(lab.LESSONS)
        for cell in json.loads(lesson.read_bytes())["cells"]
        if cell["cell_type"] == "markdown"
        for link in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", "".join(cell["source"]))
    }
    assert links
    assert {(name, link) for name, link in links if not (tmp_path / "notebooks" / link).exists()} == set()


def test_a_missing_jupyterlab_names_its_install_command(launch, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    with pytest.raises(UsageError, match=re.escape('pip install ".[lab]"')):
        launch(tmp_path)
    assert list(tmp_path.iterdir()) == []
