import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from studio.errors import DatabaseError
from studio.storage import cluster as module
from studio.storage import programs
from studio.storage.cluster import Cluster
from tests.exhaustive import sample

as_root = pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
ODD = "a,b 'c' \"d\" $HOME `e` é%20&#?"
IMPORT = "import os, sys, psycopg; from studio.storage.cluster import Cluster\n"


def ask(cluster, sql):
    with psycopg.connect(cluster.url(), autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def python(code, *arguments, **options):
    command = [sys.executable, "-c", IMPORT + code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def server_pid(cluster):
    return int((cluster.data / "postmaster.pid").read_text().split()[0])


@pytest.fixture
def unborn(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.stop()


@pytest.fixture(scope="module")
def shared():
    with tempfile.TemporaryDirectory() as home:  # a short path, so that the socket lies under it
        cluster = Cluster(home)
        try:
            cluster.start()
            ask(cluster, "create table kept as select 'é🎬' as word")
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def cluster(shared):
    shared.start()
    return shared


def test_asking_about_a_cluster_or_stopping_it_creates_nothing(unborn):
    unborn.stop()
    assert not unborn.running() and unborn.url().startswith("postgresql://")
    assert list(unborn.home.iterdir()) == []


def test_data_outlives_a_stop(cluster):
    cluster.stop()
    assert not cluster.running()
    with pytest.raises(psycopg.OperationalError):
        ask(cluster, "select 1")
    cluster.start()
    assert ask(cluster, "select word from kept") == "é🎬"


def test_only_this_user_can_reach_it(cluster):
    assert ask(cluster, "show listen_addresses") == ""
    assert ask(cluster, "show unix_socket_directories") == str(cluster.sockets)
    assert cluster.sockets.stat().st_mode & 0o777 == 0o700


@on_linux
def test_starting_a_running_cluster_runs_no_program(cluster, monkeypatch):
    pid = server_pid(cluster)
    monkeypatch.delattr(subprocess, "Popen")
    cluster.start()
    assert server_pid(cluster) == pid


@pytest.mark.parametrize("name", sample(["My Files", "long" * 40, ODD], ODD), ids=["space", "long", "odd"])
def test_psql_accepts_the_url_whatever_the_home_is_called(name):
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder, name))
        try:
            cluster.start()
            assert cluster.sockets.stat().st_mode & 0o777 == 0o700
            psql = programs.find(cluster.home).joinpath("postgres").resolve().with_name("psql")
            assert subprocess.check_output([psql, "-XAt", "-c", "select 6 * 7", cluster.url()]) == b"42\n"
        finally:
            cluster.stop()
        assert cluster.sockets == cluster.folder or not cluster.sockets.exists()


def test_a_socket_folder_that_others_can_enter_is_refused(cluster, tmp_path):
    cluster.stop()
    exposed = Cluster(cluster.home)
    exposed.sockets = tmp_path
    tmp_path.chmod(0o777)
    with pytest.raises(DatabaseError, match="open to another user"):
        exposed.start()


def test_processes_that_start_together_share_one_cluster(unborn):
    code = """
print(flush=True); input()
cluster = Cluster(sys.argv[1]); cluster.start()
print(psycopg.connect(cluster.url()).execute("select pg_postmaster_start_time()::text").fetchone()[0])
"""
    starters = [python(code, unborn.home, stdin=subprocess.PIPE) for _ in range(3)]
    for starter in starters:
        starter.stdout.readline()
    for starter in starters:
        print(file=starter.stdin, flush=True)
    answers = {starter.communicate(timeout=60)[0].strip() for starter in starters}
    assert answers == {ask(unborn, "select pg_postmaster_start_time()::text")}


def test_it_survives_ctrl_c_in_the_process_that_started_it(cluster):
    cluster.stop()
    code = "Cluster(sys.argv[1]).start(); print(flush=True); input()"
    with python(code, cluster.home, stdin=subprocess.PIPE, start_new_session=True) as starter:
        starter.stdout.readline()
        assert os.getsid(server_pid(cluster)) != starter.pid
        os.killpg(starter.pid, signal.SIGINT)
    assert ask(cluster, "select count(*) from kept") == 1


@on_linux
@pytest.mark.parametrize("pid_reused", [False, True])
def test_it_starts_again_after_kill_9(cluster, pid_reused):
    pid = server_pid(cluster)
    with psycopg.connect(cluster.url()) as connection:
        os.kill(pid, signal.SIGKILL)
        with pytest.raises(psycopg.OperationalError):
            connection.execute("select pg_sleep(30)")  # ends when the server is gone
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        if pid_reused:
            for file in (cluster.data / "postmaster.pid", cluster.sockets / ".s.PGSQL.5432.lock"):
                file.write_text(file.read_text().replace(str(pid), str(stranger.pid), 1))
            cluster.stop()
        assert not cluster.running()
        cluster.start()
        assert stranger.poll() is None
    assert ask(cluster, "select count(*) from kept") == 1


@on_linux
def test_it_recovers_when_its_socket_is_deleted(cluster):
    (cluster.sockets / ".s.PGSQL.5432").unlink()
    cluster.start()
    assert ask(cluster, "select count(*) from kept") == 1


@pytest.mark.exhaustive
def test_the_users_locale_and_pg_settings_do_not_reach_the_server(unborn, monkeypatch):
    with monkeypatch.context() as patch:
        for name, value in {"LC_ALL": "xx_XX.ISO-8859-1", "PGPORT": "1", "PGDATA": "elsewhere"}.items():
            patch.setenv(name, value)
        unborn.start()
        assert ask(unborn, "show server_encoding") == "UTF8"


def test_an_interrupted_creation_is_begun_again(unborn):
    half_made = unborn.folder / "new-00000000"
    half_made.mkdir(parents=True)
    (half_made / "PG_VERSION").write_text("15\n")
    unborn.start()
    assert ask(unborn, "select 1") == 1 and not half_made.exists()


def test_a_cluster_asks_for_the_major_version_that_made_it(unborn, monkeypatch):
    async def offline(spec, prefix):
        raise OSError(f"no network for {spec}")

    monkeypatch.setattr(programs, "download", offline)
    monkeypatch.setattr(unborn, "_not_as_root", list)
    unborn.data.mkdir(parents=True)
    (unborn.data / "PG_VERSION").write_text("99\n")
    with pytest.raises(
        DatabaseError, match=r"no network for postgresql 99\.\*.*install Postgres 99 yourself"
    ):
        unborn.start()
    assert (unborn.data / "PG_VERSION").read_text() == "99\n"


def test_a_server_that_cannot_start_gives_its_reason(cluster, monkeypatch):
    cluster.stop()
    monkeypatch.setattr(module.time, "sleep", lambda seconds: None)
    conf = cluster.data / "postgresql.conf"
    good = conf.read_text()
    conf.write_text(good + "nonsense = 1\n")
    try:
        with pytest.raises(DatabaseError, match=r"could not start \(configuration file .*server\.log"):
            cluster.start()
    finally:
        conf.write_text(good)


def test_a_home_that_is_not_a_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseError, match="Set STUDIO_HOME to a folder"):
        Cluster(tmp_path / "file").start()


def test_a_relative_home_is_the_same_from_every_folder_of_the_project(tmp_path, monkeypatch):
    (tmp_path / "llm_config").mkdir()
    monkeypatch.setenv("STUDIO_HOME", "db")
    monkeypatch.chdir(tmp_path / "llm_config")
    assert Cluster().home == tmp_path.resolve() / "db"


@pytest.mark.exhaustive
@as_root
@on_linux
def test_root_needs_no_user_namespace(unborn, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module, "IN_NAMESPACE", "false")
        unborn.start()
    unborn.stop()
    unborn.start()  # the way that made it, even though namespaces work again
    assert unborn.data.stat().st_uid == 65534 and ask(unborn, "select 1") == 1


@as_root
def test_root_with_no_way_to_be_another_user_is_told_what_to_do(unborn, monkeypatch):
    monkeypatch.setattr(module, "IN_NAMESPACE", "false")
    monkeypatch.setattr(module, "AS_NOBODY", "false")
    with pytest.raises(DatabaseError, match="Run as an ordinary user"):
        unborn.start()


@pytest.mark.exhaustive
@as_root
@on_linux
def test_an_ordinary_user_with_an_empty_home_gets_a_cluster(tmp_path, monkeypatch):
    if not programs.find(tmp_path).resolve().is_relative_to("/usr"):
        pytest.skip("needs a Postgres that every user can run")
    code = """
import encodings.latin_1  # Python itself may lie where only root can read
os.setgroups([]); os.setgid(65534); os.setuid(65534)
cluster = Cluster()
try:
    cluster.start()
    print(psycopg.connect(cluster.url()).execute("show data_directory").fetchone()[0])
finally:
    cluster.stop()
"""
    with tempfile.TemporaryDirectory() as home:
        shutil.chown(home, 65534, 65534)
        user = python(code, cwd=home, env={"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"})
        assert user.communicate(timeout=60)[0] == f"{home}/.local/share/supervisor-studio/postgres/data\n"


@pytest.mark.parametrize("left", ["", "\0" * 100, "a stranger's pid"], ids=["empty", "nuls", "reused"])
@pytest.mark.parametrize("has_proc", [True, False], ids=["linux", "elsewhere"])
def test_it_starts_whatever_a_power_cut_left_in_its_lock_files(cluster, monkeypatch, left, has_proc):
    lines = cluster.pid_file.read_text().splitlines()
    cluster.stop()
    for file in (cluster.pid_file, cluster.sockets / f"{module.SOCKET}.lock"):
        file.write_text("\n".join(["1", *lines[1:], ""]) if "pid" in left else left)
    if not has_proc:
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr(Cluster, "_alive", lambda self: False)
    cluster.start()
    assert ask(cluster, "select count(*) from kept") == 1


def test_no_second_server_starts_on_the_data_of_one_that_cannot_be_seen(cluster, monkeypatch):
    kept, pid = cluster.pid_file.read_text(), server_pid(cluster)
    (cluster.sockets / module.SOCKET).unlink()
    cluster.pid_file.write_text("")
    monkeypatch.setattr(module.time, "sleep", lambda _: None)
    try:
        with pytest.raises(DatabaseError, match="still in use"):
            cluster.start()
    finally:
        cluster.pid_file.write_text(kept)
    assert server_pid(cluster) == pid
