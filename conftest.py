"""The set-up of every test and notebook: a throwaway Postgres, and nothing of the user's own."""

import codecs
import locale
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from dotenv import dotenv_values

from studio.cli.lab import copy_course
from studio.config import project
from studio.storage import programs
from studio.storage.cluster import Cluster, folder_mode
from tests.postgres import empty_database, skip_disk_syncs, start_server

ROOT = Path(__file__).parent
USERS_OWN = re.compile(
    r"STUDIO_(?!TEST_)|DB_|PG[A-Z]|(AZURE_)?OPENAI_|ANTHROPIC_|LANG(CHAIN|SMITH|GRAPH)_|.*_API_KEY$",
    re.IGNORECASE,
)
OPT_IN = {
    "exhaustive": "is a further case of a matrix, or a slow end-to-end variant",
    "install": "installs the package or Postgres, over the network",
    "real_model": "downloads a small model and serves it with llama-server",
    "unwilling_model": "runs a lesson again, on a model that never calls a tool",
    "soak": "runs three workers under random faults for up to five minutes",
    "own_key": "calls a paid model with the key in your environment or .env",
}
SLOW = [
    "tests/course/test_unwilling_model.py",
    "tests/test_install.py",
    "tests/models/test_real_model.py",
    "tests/views/test_explorer_in_browser.py",
    "tests/durability/",
    "tests/test_workers.py",
    "tests/views/test_in_browser.py",
    "tests/test_docs.py",
    "tests/test_lab.py",
    "tests/test_conftest.py",
    "tests/released/",
    "tests/tools/test_mcp.py",
    "tests/storage/",
    "notebooks/",
]
SESSION = pytest.StashKey[dict]()
collect_ignore_glob = ["tests/released/*/project"]  # test_released.py runs each in a folder of its own
# These send signals, run shell scripts, or keep a cluster in a folder that Windows makes too private.
POSIX_ONLY = ["durability", "released", "storage/test_cluster.py", "storage/test_programs.py"]
POSIX_ONLY += [f"test_{name}.py" for name in ("conftest", "docs", "install", "lab", "starter", "workers")]
collect_ignore = [f"tests/{name}" for name in POSIX_ONLY if sys.platform == "win32"]


def pytest_cmdline_main(config):
    """The tests' own files are UTF-8. Where that is not Python's default, start again with it."""
    if codecs.lookup(locale.getpreferredencoding(False)).name != "utf-8":
        command = [sys.executable, "-m", "pytest", *config.invocation_params.args]
        return subprocess.call(command, env=os.environ | {"PYTHONUTF8": "1"})
    return None


def flag(marker):
    return "--" + marker.replace("_", "-")


def pytest_addoption(parser):
    for marker, what in OPT_IN.items():
        parser.addoption(flag(marker), action="store_true", help=f"also run each test that {what}")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs in parallel. Chosen files run in this process, which starts sooner."""
    if config.option.file_or_dir or config.option.usepdb:
        return 0
    return min((os.cpu_count() or 1) + 1, 4)  # one more than the cores, because many tests wait for a timeout


def pytest_configure(config):
    for marker, what in OPT_IN.items():
        config.addinivalue_line("markers", f"{marker}: {what}; runs only with {flag(marker)}")
    config.addinivalue_line("markers", "browser: drives the Chromium on PATH")
    config.option.nbval_sanitize_with = ROOT / "tests" / "nbval.cfg"
    if config.option.help or config.option.collectonly or config.option.markers:
        return
    stack = ExitStack()
    config.add_cleanup(stack.close)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    # A shell's background job ignores Ctrl-C, and the processes that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # With xdist, the first process owns the server, and each worker has a database on it.
    session = config.workerinput["session"] if hasattr(config, "workerinput") else open_session(config, stack)
    config.stash[SESSION] = session
    os.environ["STUDIO_DATABASE_URL"] = stack.enter_context(empty_database(session["server"]))


def open_session(config, stack):
    folder = Path(tempfile.gettempdir(), f"studio-tests-{os.urandom(4).hex()}")
    folder.mkdir(folder_mode())
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    model = users_model() if config.getoption("own_key") else {}
    # Some tests start clusters of their own. Where Postgres has to be installed, they share one install.
    postgres = programs.find(Cluster().home)
    for name in filter(USERS_OWN.match, list(os.environ)):
        del os.environ[name]
    (folder / "empty.env").touch()
    os.environ.update(
        PATH=f"{os.environ['PATH']}{os.pathsep}{postgres}",
        STUDIO_ENV_FILE=str(folder / "empty.env"),
        STUDIO_HOME=str(folder / "home"),
        STUDIO_UNDERSTUDY_DELAY="0",
        IPYTHONDIR=str(folder / "ipython"),
    )
    # Without cached bytecode, each process that a test starts would compile LangChain again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not config.getoption("exhaustive"):
        os.environ.setdefault("STUDIO_TEST_EXAMPLES", "8")  # random teams for each property
        paths = [str(ROOT / "tests" / "quick_start"), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    stack.callback(Cluster(folder / "home").stop)
    server, kind = start_server(stack, folder / "server")
    skip_disk_syncs(server)
    return {"server": server, "kind": kind, "model": model, "folder": str(folder)}


def users_model():
    found = dotenv_values(os.environ.get("STUDIO_ENV_FILE") or ROOT / ".env", encoding="utf-8-sig")
    names = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "STUDIO_MODEL")
    return {name: value for name in names if (value := os.environ.get(name) or found.get(name))}


def pytest_configure_node(node):
    node.workerinput["session"] = node.config.stash[SESSION]


def pytest_report_header(config):
    lines = [f"postgres: {config.stash[SESSION]['kind']}"] if SESSION in config.stash else []
    return lines + [f"left out on Windows: {', '.join(collect_ignore)}"] * bool(collect_ignore)


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("exhaustive"):  # deselected, because so many skips would bury the report
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("exhaustive")])
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
    items.sort(key=place_in_queue)
    reasons = {
        name: f"{what}: opt in with {flag(name)}"
        for name, what in OPT_IN.items()
        if not config.getoption(name)
    }
    if not find_chromium() and not os.environ.get("CI"):  # in CI, a missing browser is a failure
        reasons["browser"] = "no Chromium on PATH"
    for item in items:
        for marker in item.iter_markers():
            if marker.name in reasons:
                item.add_marker(pytest.mark.skip(reason=reasons[marker.name]))


def place_in_queue(item):
    """Sort the slow files first, so that no worker begins one when the others are nearly done."""
    return next((place for place, start in enumerate(SLOW) if item.nodeid.startswith(start)), len(SLOW))


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("exhaustive"):
        terminalreporter.write_line("Add --exhaustive for every case of each matrix, and the slow variants.")


def pytest_collectstart(collector):
    """Start each notebook's kernel on a fresh database, in a copy of the course that it may write to."""
    if not isinstance(collector, pytest.File) or collector.path.suffix != ".ipynb":
        return
    start_kernel = collector.setup

    def setup():
        session, stack = collector.config.stash[SESSION], ExitStack()
        collector.addfinalizer(stack.close)
        course = Path(tempfile.mkdtemp(dir=session["folder"]))
        copy_course(course)
        (course / "notebooks").mkdir(exist_ok=True)
        url = stack.enter_context(empty_database(session["server"]))
        stack.callback(collector.teardown)  # the kernel goes before its database
        with (
            mock.patch.dict(os.environ, STUDIO_DATABASE_URL=url),
            mock.patch.object(collector, "path", course / "notebooks" / collector.path.name),
        ):
            start_kernel()

    collector.setup = setup


@pytest.fixture(autouse=True)
def restored_environment():
    """Undo what a test leaves in this process: a `.env`'s variables, the log's level and loaded projects."""
    loaded = set(project.LOADED)
    with mock.patch.dict(os.environ):
        yield
    project.LOADED.intersection_update(loaded)  # `list_runs` would read the folder of every earlier test
    logging.getLogger("studio").setLevel(logging.NOTSET)


@pytest.fixture
def fresh_database(request, monkeypatch):
    """A new, empty database, which the environment points at. Gives its URL."""
    with empty_database(request.config.stash[SESSION]["server"]) as url:
        monkeypatch.setenv("STUDIO_DATABASE_URL", url)
        yield url


@pytest.fixture
def own_key(request, monkeypatch):
    """Put the user's key, base URL and model back, for a test marked `own_key`."""
    model = request.config.stash[SESSION]["model"]
    if not model.keys() & {"OPENAI_API_KEY", "OPENAI_BASE_URL"}:
        pytest.skip("needs --own-key, and OPENAI_API_KEY or OPENAI_BASE_URL in the environment or .env")
    for name, value in model.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def chromium():
    """The path of the browser, for a test marked `browser`."""
    return find_chromium() or pytest.fail("no Chromium on PATH")
