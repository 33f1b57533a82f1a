"""`studio lab`: open the course in JupyterLab, after copying it here if this is not a checkout."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from studio.config import settings
from studio.errors import UsageError
from studio.text import print_stderr

LESSONS = "notebooks/[0-9][0-9]_*.ipynb"
# The file browser is told to show names that begin with a dot, for the sake of `.env`. It still hides these.
CLUTTER = [
    "__pycache__",
    "*.pyc",
    "*~",
    ".DS_Store",
    ".git",
    ".venv",
    ".ipynb_checkpoints",
    ".hypothesis",
    ".langgraph_api",
    ".*_cache",
]


def open_course(args: list[str]) -> int:
    """Run JupyterLab at lesson 00, with `args` added to its command line."""
    if not all(find_spec(name) for name in ("jupyterlab", "ipykernel", "ipywidgets")):
        raise UsageError(
            'JupyterLab is not installed. In a clone of Supervisor Studio, run: pip install ".[lab]". '
            'Or, with the address of its repository: pip install "supervisor-studio[lab] @ git+URL".'
        )
    root = settings.project_root()
    if not any(root.glob(LESSONS)):
        root = Path.cwd()
    is_checkout = (root / "studio/__init__.py").exists() and (root / "studio/agency.py").exists()
    copied = 0 if is_checkout else copy_course(root)
    if copied:
        print_stderr(f"Copied {copied} files of the course to {root}.")
    first = min(root.glob(LESSONS), default=root).relative_to(root)
    options = {
        "--ServerApp.root_dir": root,
        "--LabApp.default_url": f"/lab/tree/{first.as_posix()}",
        "--ServerApp.allow_root": True,
        "--ContentsManager.allow_hidden": True,  # without it, `.env` can be neither made nor opened
        "--ContentsManager.hide_globs": CLUTTER,
        # The course needs no network, so the news, the update check and the extension catalogue are off.
        "--LabApp.news_url": None,
        "--LabApp.app_settings_dir": Path(__file__).with_name(
            "lab_settings"
        ),  # stops the question about news
        "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager": "readonly",
        "--LanguageServerManager.autodetect": False,  # detecting them would run npm
    }
    given = {arg.partition("=")[0] for arg in args}
    ours = [f"{name}={value}" for name, value in options.items() if name not in given]
    command = [sys.executable, "-m", "jupyterlab", *ours, *args]
    # Jupyter then looks in this environment first, so a user-wide kernel called python3 is not picked.
    env = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}
    if sys.platform != "win32":
        os.execve(sys.executable, command, env)  # become JupyterLab, so that every signal reaches it
    return subprocess.call(command, env=env)


def copy_course(target: Path) -> int:
    """Copy the files of the course that `target` lacks, and return how many. None is overwritten."""
    # The lessons link to the source. Its copy has no `__init__.py`, so Python prefers the installed package.
    folders = {"studio": Path(__file__).parents[1]}
    folders |= {name: settings.packaged(name) for name in ("docs", "llm_config", "notebooks")}
    agents = (target / "llm_config").glob("*.y*ml")
    if any(target.glob(LESSONS)) and (target / "llm_config").is_dir():
        del folders["llm_config"]  # the team is the learner's now: an agent they removed stays removed
    elif any(not (folders["llm_config"] / agent.name).exists() for agent in agents):
        raise UsageError(f"{target} holds a team of its own. Run `studio lab` in an empty folder.")
    copies = {target / "langgraph.json": Path(__file__).with_name("langgraph.json")}
    for name, folder in folders.items():
        for source in sorted(folder.rglob("*")):
            parts = source.relative_to(folder).parts
            hidden = any(part.startswith((".", "__pycache__")) for part in parts)
            left_out = name == "studio" and (parts[0] in ("__init__.py", "course") or "template" in parts)
            if source.is_file() and not (hidden or left_out):
                copies[target.joinpath(name, *parts)] = source
    lacking = [copy for copy in copies if not os.path.lexists(copy)]
    try:
        for copy in lacking:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(copies[copy], copy)
    except OSError as error:
        raise UsageError(f"Cannot copy the course ({error}). Try an empty folder.") from error
    return len(lacking)
