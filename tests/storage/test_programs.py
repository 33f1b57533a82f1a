import asyncio
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from studio.errors import DatabaseError
from studio.storage import programs
from studio.storage.cluster import Cluster


def pretend_postgres(folder, major, names=("initdb", "pg_ctl", "postgres")):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_text(f"#!/bin/sh\necho 'postgres (PostgreSQL) {major}.2 (Debian)'\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def machine_without_postgres(tmp_path, monkeypatch):
    path = [folder for folder in os.get_exec_path() if not os.path.lexists(f"{folder}/initdb")]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "path"), *path]))
    monkeypatch.setattr(programs, "FOLDERS", (f"{tmp_path}/lib/*/bin",))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "python"))


@pytest.fixture
def downloads(monkeypatch):
    """Stands in for conda-forge. Records each request, and runs `.after` once the files are in place."""

    async def download(spec, prefix):
        download.specs.append(spec)
        pretend_postgres(prefix / "bin", 17)
        await download.after()

    download.specs, download.after = [], lambda: asyncio.sleep(0)
    monkeypatch.setattr(programs, "download", download)
    return download


def test_path_comes_first_unless_the_cluster_needs_another_version(tmp_path):
    on_path = pretend_postgres(tmp_path / "path", 15)
    packaged = pretend_postgres(tmp_path / "lib/16/bin", 16)
    assert programs.find(tmp_path) == on_path
    assert programs.find(tmp_path, 16) == packaged


def test_a_client_alone_and_a_server_too_old_are_passed_over(tmp_path):
    pretend_postgres(tmp_path / "path", 17, names=("initdb", "pg_ctl", "psql"))
    pretend_postgres(tmp_path / "lib/9.6/bin", 9)
    pretend_postgres(tmp_path / "lib/15/bin", 15)
    newest = pretend_postgres(tmp_path / "lib/16/bin", 16)
    assert programs.find(tmp_path) == newest


def test_postgres_is_installed_once_with_progress_on_stderr(tmp_path, downloads, capsys):
    with ThreadPoolExecutor(3) as threads:
        found = set(threads.map(programs.find, [tmp_path] * 3))
    assert found == {programs.find(tmp_path, 17)} == {tmp_path / "programs/default/bin"}
    assert len(downloads.specs) == 1
    out, err = capsys.readouterr()
    assert out == "" and "conda-forge" in err and "Installed Postgres 17" in err


def test_it_installs_from_a_notebook_whose_event_loop_is_running(tmp_path, downloads):
    async def cell():
        return programs.find(tmp_path)

    assert programs.version(asyncio.run(cell())) == 17


async def lose_the_network():
    raise OSError("connection reset")


async def press_ctrl_c():
    await asyncio.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("mishap", "error"), [(lose_the_network, DatabaseError), (press_ctrl_c, KeyboardInterrupt)]
)
def test_an_unfinished_install_is_never_used(tmp_path, downloads, mishap, error):
    finish, downloads.after = downloads.after, mishap
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
    try:
        with pytest.raises(error):
            programs.find(tmp_path)
    finally:
        signal.signal(signal.SIGINT, previous)
    (debris := tmp_path / "programs/default/debris").touch()
    downloads.after = finish
    assert programs.version(programs.find(tmp_path)) == 17
    assert len(downloads.specs) == 2 and not debris.exists()


@pytest.mark.install
def test_a_machine_without_postgres_gets_a_working_one_from_conda_forge(tmp_path):
    cluster = Cluster(tmp_path / "my home")
    try:
        cluster.start()
        with psycopg.connect(cluster.url()) as connection:
            [(folder,)] = connection.execute("select setting from pg_config where name = 'BINDIR'")
    finally:
        cluster.stop()
    assert folder == str(cluster.home / "programs/default/bin")
