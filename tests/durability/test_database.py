"""Postgres stops, restarts, stands behind a pooler, or wants an awkward password."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import psycopg
import pytest
from langgraph.graph import START, MessagesState, StateGraph
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import studio
from studio.storage.cluster import Cluster
from tests.durability.processes import until
from tests.durability.stored import sql, turns, whole
from tests.exhaustive import sample

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
PASSWORD = "p@ss/w%rd"


@pytest.fixture(scope="module")
def own_cluster(tmp_path_factory):
    """A server that these tests may stop. The role `guest` needs its password."""
    cluster = Cluster(tmp_path_factory.mktemp("pg"))
    try:
        cluster.start()
        rules = cluster.data / "pg_hba.conf"
        rules.write_text(f"local all guest scram-sha-256\n{rules.read_text()}")
        with psycopg.connect(cluster.url(), autocommit=True) as connection:
            connection.execute(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'; SELECT pg_reload_conf()")
            connection.execute("CREATE DATABASE guests OWNER guest")
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(own_cluster, monkeypatch):
    own_cluster.start()
    monkeypatch.setenv("STUDIO_DATABASE_URL", own_cluster.url())
    return own_cluster


@pytest.mark.exhaustive
def test_postgres_going_away_in_mid_run_is_a_stop_that_resumes(cluster, server, start):
    held = server.hold(5)
    process = start("run", "A film about a lighthouse keeper")
    held.wait()
    cluster.stop()
    held.release()
    *_, cause, way_on = process.wait(1).err.splitlines()
    assert "database failed" in cause and way_on == f"To go on: studio resume {process.thread_id}"
    assert len(server.requests) == 5, "it went on without a database"
    assert "Cannot reach" in start("resume", process.thread_id).wait(1).err

    cluster.start()
    start("resume", process.thread_id).wait()
    assert server.requests[5] == server.requests[4]
    assert len(whole(process.thread_id).usage.model_calls) == len(server.requests) - 1 == 17


def restart(cluster, monkeypatch):
    cluster.stop()
    cluster.start()


def stop_the_private_cluster(cluster, monkeypatch):
    cluster.stop()


def end_idle_connections(cluster, monkeypatch):
    others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
    assert sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")


@pytest.mark.parametrize("upset", [restart, stop_the_private_cluster, end_idle_connections])
@pytest.mark.parametrize("by_hand", [False, True], ids=["agency", "checkpointer"])
def test_the_next_cell_works_after_its_connections_have_died(cluster, solo, monkeypatch, upset, by_hand):
    if upset is stop_the_private_cluster:
        monkeypatch.delenv("STUDIO_DATABASE_URL")
        monkeypatch.setenv("STUDIO_HOME", str(cluster.home))
    if by_hand:
        builder = StateGraph(MessagesState).add_node("idle", lambda state: {}).add_edge(START, "idle")
        graph = builder.compile(studio.checkpointer())
        config = {"configurable": {"thread_id": secrets.token_hex(8)}}
        graph.invoke({"messages": ["one"]}, config)
        upset(cluster, monkeypatch)
        assert [m.text for m in graph.invoke({"messages": ["two"]}, config)["messages"]] == ["one", "two"]
    else:
        agency = studio.Agency.load()
        thread_id = agency.run("one").thread_id
        upset(cluster, monkeypatch)
        assert turns(agency.run("two", thread_id).record.entries[0]) == {"one": "did one", "two": "did two"}


@contextmanager
def pgbouncer(mode, folder, in_turn=0):
    """The address of a PgBouncer in front of the test database."""
    database = conninfo_to_dict(os.environ["STUDIO_DATABASE_URL"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\npooled = {make_conninfo(**database)}\n[pgbouncer]\npool_mode = {mode}\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        f"server_round_robin = {in_turn}\n"
    )
    as_user = Cluster(folder)._not_as_root()  # it refuses root, as Postgres does
    with subprocess.Popen([*as_user, PGBOUNCER, "-q", "pgbouncer.ini"], cwd=folder) as process:

        def listens():
            assert process.poll() is None, "PgBouncer did not start"
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                return True

        try:
            until(listens, "PgBouncer")
            yield f"postgresql://anyone@127.0.0.1:{port}/pooled"
        finally:
            process.kill()


@pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")
@pytest.mark.parametrize("warm", sample([0, 2, 4], 2))
@pytest.mark.parametrize("in_turn", [0, 1], ids=["last-used", "round-robin"])
@pytest.mark.exhaustive
def test_pgbouncer_in_transaction_mode_is_refused_with_the_reason(
    solo, server, start, tmp_path, monkeypatch, warm, in_turn
):
    with pgbouncer("transaction", tmp_path, in_turn) as url:
        clients = [psycopg.connect(url) for _ in range(warm)]
        for client in clients:
            client.execute("SELECT")  # an open transaction each, so the pool grows to that many sessions
        for client in clients:
            client.commit()
            client.close()
        monkeypatch.setenv("STUDIO_DATABASE_URL", url)
        said = start("run", "one").wait(2).err
    assert "transaction mode" in said and "pool_mode = session" in said
    assert not server.requests


@pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")
def test_pgbouncer_in_session_mode_keeps_one_writer_and_frees_a_dead_ones_lock(
    solo, server, start, tmp_path, monkeypatch
):
    with pgbouncer("session", tmp_path) as url, monkeypatch.context() as pooled:
        pooled.setenv("STUDIO_DATABASE_URL", url)
        held = server.hold(1)
        first = start("run", "one")
        held.wait()
        second = start("run", "two", first.thread_id)
        until(lambda: "wait" in second.err.lower(), "the second process to wait")
        first.kill()
        second.wait()
    assert turns(whole(first.thread_id).entries[0]) == {"one": None, "two": "did two"}


def test_no_key_or_password_is_printed_or_stored(cluster, server, start, tmp_path, monkeypatch):
    key, fault = "sk-test-" + secrets.token_hex(12), studio.ScriptedModel.fault
    monkeypatch.delenv("STUDIO_DATABASE_URL")
    os.environ.update(DB_HOST=str(cluster.sockets), DB_USER="guest", DB_PASSWORD=PASSWORD, DB_NAME="guests")
    monkeypatch.setenv("OPENAI_API_KEY", key)

    server.play([fault(401, f"Incorrect API key: {key}"), fault(400, f"Bad header: Bearer {key}")])
    processes = [start("run", "A film about a lighthouse keeper").wait(1)]
    thread_id = processes[0].thread_id
    processes.append(start("resume", thread_id, "--debug").wait(1, traceback=True))
    server.play()
    for arguments in (
        ["resume", thread_id],
        ["visualize", thread_id, "--html", "--out", str(tmp_path)],
        ["check"],
    ):
        processes.append(start(*arguments).wait())
    monkeypatch.setenv("DB_PASSWORD", f"{PASSWORD}!")
    processes.append(start("threads", "--debug").wait(1, traceback=True))
    assert "password authentication failed" in processes[-1].err
    assert server.headers[-1]["authorization"] == f"Bearer {key}"

    url = make_conninfo(cluster.url(), dbname="guests")
    tables = [name for (name,) in sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", url=url)]
    stored = repr([sql(f"SELECT * FROM {table}", url=url) for table in tables])
    printed = "".join(each.out + each.err for each in processes)
    written = "".join((tmp_path / f"{thread_id}.{kind}").read_text() for kind in ("md", "html"))
    for text in (stored, printed, written):
        assert "lighthouse" in text
        assert key[8:] not in text and PASSWORD not in text
