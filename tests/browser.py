"""Drive JupyterLab in a real Chromium, as a learner does.

with launch() as browser, Lab(folder) as lab:
    page = lab.open(browser, "notebooks/00_tour.ipynb", theme="dark")
    run_all(page)
    screenshot(page, "tour.png")
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90  # seconds; only a failing test waits this long
# The indicator says idle before there is a kernel, and Run All is silently ignored until there is.
KERNEL_READY = """() => {
    const session = jupyterapp.shell.currentWidget?.sessionContext
    return session?.isReady && session.kernelDisplayStatus == "idle"
}"""
RUN_ALL = """() => {
    window.ranAll = false
    jupyterapp.commands.execute("notebook:run-all-cells").finally(() => window.ranAll = true)
}"""
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def launch(executable=None):
    """A headless Chromium. A test passes its `chromium` fixture."""
    path = executable or shutil.which("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as browser:
        yield browser


def write_notebook(path, *sources):
    """A notebook of code cells."""
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


class Lab:
    """`studio lab` in a folder, on a free loopback port, with Jupyter settings of its own.

    JupyterLab saves what it runs, so give it a copy of the course or an empty folder.
    """

    def __init__(self, folder, **env):
        self.folder, self.env, self.token = Path(folder), env, secrets.token_hex(16)

    def __enter__(self):
        self.home = Path(tempfile.mkdtemp(prefix="lab-"))
        own = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        env = os.environ | dict.fromkeys(own, str(self.home)) | {"JUPYTER_TOKEN": self.token} | self.env
        options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
        # Cells out of sight are drawn too, so that a test can read them.
        self.setting("notebook-extension/tracker", windowingMode="none")
        with (self.home / "log").open("w") as log:
            command = [sys.executable, "-m", "studio", "lab", *options]
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        deadline = time.monotonic() + PATIENCE
        while not any(self.home.glob("jpserver-*-open.html")):  # written after the file with the address
            if self.process.poll() is not None or time.monotonic() > deadline:
                log = (self.home / "log").read_text()
                self.__exit__()
                raise RuntimeError(f"JupyterLab did not start:\n{log}")
            time.sleep(0.1)
        self.url = json.loads(next(self.home.glob("jpserver-*.json")).read_text())["url"]
        return self

    def __exit__(self, *_):
        self.process.terminate()  # JupyterLab then ends its kernels
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.home, ignore_errors=True)

    def setting(self, plugin, **values):
        path = self.home / "lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))

    def open(self, browser, notebook, theme="light", width=1280, height=900, scale=1):
        """A page that shows one notebook, with its kernel ready."""
        self.setting("apputils-extension/themes", theme=f"JupyterLab {theme.title()}")
        page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(f"{self.url}lab/workspaces/{secrets.token_hex(4)}/tree/{notebook}?token={self.token}")
        page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
        page.wait_for_function(KERNEL_READY)
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        return page


def run_all(page):
    """Run every cell, wait for the last, and fail if one raised."""
    page.evaluate(RUN_ALL)
    page.wait_for_function("window.ranAll")
    cells = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")
    for cell in (cell for cell in cells if cell["cell_type"] == "code" and cell["source"].strip()):
        errors = [output for output in cell["outputs"] if output["output_type"] == "error"]
        assert not errors, f"{cell['source']}\nraised {errors[0]['ename']}: {errors[0]['evalue']}"
        assert cell["execution_count"], f"{cell['source']}\nwas not run"


def set_theme(page, theme):
    name = f"JupyterLab {theme.title()}"
    page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", name)
    page.wait_for_selector(f"body[data-jp-theme-name='{name}']", state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")


def screenshot(page, path):
    """The whole notebook, by making the window as tall as its cells."""
    size = page.viewport_size
    cells = page.evaluate("[...document.querySelectorAll('.jp-Cell')].map(cell => cell.offsetHeight)")
    page.set_viewport_size({"width": size["width"], "height": min(sum(cells) + 300, 16_000)})
    page.locator(".jp-Cell").first.scroll_into_view_if_needed()
    page.screenshot(path=path)
    page.set_viewport_size(size)
