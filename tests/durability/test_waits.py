"""The database refuses, stalls or is slow. Each wait ends or is explained, and the advice is true."""

import asyncio
import gc
import random
import resource
import threading

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import studio
from studio import Agency, DatabaseError
from studio.storage import runs
from studio.storage.event_loop import block_on
from studio.storage.locks import run_lock
from studio.storage.pool import connected
from studio.workers import submit
from tests.durability.processes import command, until
from tests.durability.proxy import Proxy
from tests.durability.stored import alter_database, sql, turns, whole
from tests.scripts import agent, call, echo

pytestmark = pytest.mark.usefixtures("fresh_database")


def test_a_message_that_was_not_stored_is_to_be_sent_again_and_not_resumed(solo, start):
    thread_id = start("run", "one").wait().thread_id
    alter_database("SET default_transaction_read_only = on")
    said = start("run", "two", thread_id).wait(1).err
    assert "read-only" in said and "not stored, so send it again" in said and "studio resume" not in said
    alter_database("RESET default_transaction_read_only")
    start("run", "two", thread_id).wait()
    assert turns(whole(thread_id).entries[0]) == {"one": "did one", "two": "did two"}


def test_a_message_whose_write_got_no_answer_may_or_may_not_be_stored(solo, fresh_database, monkeypatch):
    monkeypatch.setenv("STUDIO_DB_TIMEOUT", "1")
    thread_id = Agency.load().run("one").thread_id
    with psycopg.connect(fresh_database) as other, pytest.raises(DatabaseError, match="may not have") as stop:
        other.execute("LOCK checkpoints IN SHARE MODE")
        Agency.load().run("two", thread_id)
    assert stop.value.thread_id is None


def test_a_session_that_is_idle_while_the_model_writes_is_not_timed_out(solo, server, start):
    studio.list_runs()
    alter_database("SET idle_session_timeout = '400ms'")
    server.delay = 1.2
    assert "did one" in start("run", "one").wait().out and len(server.requests) == 1


def test_a_stalled_proxy_is_a_stop_that_resumes(solo, server, start, fresh_database, monkeypatch):
    monkeypatch.setenv("STUDIO_DB_TIMEOUT", "2")
    with Proxy(fresh_database) as proxy:
        monkeypatch.setenv("STUDIO_DATABASE_URL", proxy.url)
        held = server.hold(1)
        process = start("run", "one")
        held.wait()
        proxy.flowing.clear()
        said = process.wait(1).err
        assert "no answer in 2 seconds" in said and f"studio resume {process.thread_id}" in said
        proxy.flowing.set()
        assert "did one" in start("resume", process.thread_id).wait().out


def test_first_use_does_not_wait_for_another_sessions_snapshot(solo, start, fresh_database):
    with psycopg.connect(fresh_database) as dump:
        dump.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class")
        start("run", "one").wait()


def test_a_wait_for_another_process_that_is_making_the_tables_is_explained(solo, start, fresh_database):
    with psycopg.connect(fresh_database) as other:
        other.execute("SELECT pg_advisory_lock(hashtext('studio'), 0)")
        process = start("run", "one")
        until(lambda: "Still waiting for the database" in process.err, "the notice")
    process.wait()


def test_a_role_that_may_not_create_tables_is_told_so(solo, start, fresh_database, monkeypatch):
    role = f"{conninfo_to_dict(fresh_database)['dbname']}_guest"
    sql(f"CREATE ROLE {role}; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    monkeypatch.setenv("STUDIO_DATABASE_URL", make_conninfo(fresh_database, options=f"-c role={role}"))
    said = start("run", "one").wait(1).err
    assert "grant this role CREATE" in said and "is running" not in said


def test_a_latin1_database_takes_any_message_and_the_queue_names_its_encoding(
    solo, fresh_database, monkeypatch
):
    name = f"{conninfo_to_dict(fresh_database)['dbname']}_latin"
    sql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
    monkeypatch.setenv("STUDIO_DATABASE_URL", make_conninfo(fresh_database, dbname=name))
    assert studio.load_run(Agency.load().run("灯台 🎬").thread_id).text == "did 灯台 🎬"
    with pytest.raises(DatabaseError, match="use a database created with ENCODING 'UTF8'"):
        submit(Agency.load(), "one")


def with_few_files(*arguments):
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    command(*arguments)


def test_running_out_of_files_is_not_blamed_on_the_model(solo, server, start):
    solo.write_text("system_prompt: boss\ndelegates_to: leaf")
    solo.with_name("leaf.yml").write_text("system_prompt: leaf")
    calls = [call("call_leaf_agent", task=f"{n}") for n in range(100)]
    held = [server.hold(n) for n in range(2, 102)]
    server.play(lambda request: calls if request["messages"][0]["content"] == "boss" else "ok")
    process = start("run", "one", through=with_few_files)
    until(lambda: "ulimit -n" in process.err, "the cause")
    held[0].wait()  # so the server can be reached
    assert "check the address" not in process.err


def test_a_finished_run_waits_for_no_write_but_its_own():
    async def main():
        async with connected() as connection:

            async def busy():
                """A write at each round of the event loop, so that the connection never rests."""
                async with asyncio.TaskGroup() as writes:
                    while True:
                        begun.append(writes.create_task(connection.write([lambda: asyncio.sleep(0)])))
                        await asyncio.sleep(0)

            begun, others = [], asyncio.create_task(busy())
            try:
                async with asyncio.timeout(20), run_lock(connection, runs.new_id(), pytest.fail):
                    await connection.write([])
                return any(not write.done() for write in begun)
            finally:
                others.cancel()

    assert block_on(main())


def test_a_write_that_is_refused_fails_no_other_runs_write():
    async def main():
        async with connected() as connection:
            rows = [
                ("studio_prompts", {"thread_id": "a", "digest": "b", "prompt": it}) for it in (None, "ok")
            ]
            return await asyncio.gather(*(connection.write([row]) for row in rows), return_exceptions=True)

    refused, stored = block_on(main())
    assert isinstance(refused, psycopg.errors.NotNullViolation) and stored is None
    assert sql("SELECT prompt FROM studio_prompts") == [("ok",)]


@pytest.mark.exhaustive
def test_a_step_of_150_results_of_a_megabyte_is_stored():
    ran = []

    def read(page: int) -> str:
        ran.append(page)
        return "x" * 999_000

    boss = agent("boss", [[call("read", page=n) for n in range(150)]], tools=read)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(studio.RunFailed, match="budget") as stop:
        patch.setenv("STUDIO_MAX_CALLS", "1")
        Agency(boss).run("Read")
    results = [each for each in whole(stop.value.thread_id).entries[0].messages if each.kind == "result"]
    assert [len(each.text) for each in results] == [999_000] * 150 and len(ran) == 150


@pytest.mark.exhaustive
def test_two_hundred_tools_may_each_wait_for_a_run_with_a_tool_of_its_own():
    together = threading.Barrier(200, timeout=60)

    def look() -> str:
        return "seen"

    inner = Agency(agent("inner", lambda it: call("look") if len(it["messages"]) == 2 else "ok", tools=look))

    def ask() -> str:
        together.wait()
        return inner.run("Go").text

    run = Agency(agent("boss", [[call("ask")] * 200, "Done."], tools=ask)).run("Go")
    assert [each.text for each in run.record.entries[0].messages[2:-1]] == ["ok"] * 200


def test_a_stream_that_is_collected_on_the_packages_loop_makes_nothing_wait(solo, server, monkeypatch):
    server.hold(1)
    circle = [Agency.load().stream("one")]
    circle.append(circle)
    thread_id, waits = next(circle[0]).thread_id, []

    async def collect(last_reference):
        monkeypatch.setattr("studio.storage.event_loop.wait", lambda *_, **__: waits.append(1))
        last_reference.clear()
        gc.collect()
        monkeypatch.undo()

    with pytest.MonkeyPatch.context() as monkeypatch:
        job = studio.storage.event_loop.Job(collect(circle))
        job.outcome.result(30)
    until(lambda: studio.load_run(thread_id).state == "stopped", "the run to stop")
    assert not waits


def test_a_message_reads_its_history_once(fresh_database, monkeypatch):
    chance = random.Random(0)
    agency = Agency(agent("boss", lambda _: chance.randbytes(2000).hex()))
    for _ in range(20):
        agency.get_response_sync("more")
    with Proxy(fresh_database) as proxy:
        monkeypatch.setenv("STUDIO_DATABASE_URL", proxy.url)
        agency.get_response_sync("more")
    assert 20 * 4000 < proxy.received < 1.5 * 20 * 4000


def test_deleting_a_run_reads_only_its_own_rows(fresh_database):
    worker = agent("worker", echo, memory=True)
    boss = agent("boss", [call("call_worker_agent", task="a"), "ok"] * 2, delegates_to=worker)
    doomed, kept = (Agency(boss).run("Go").thread_id for _ in range(2))
    sql("""INSERT INTO checkpoints SELECT left(md5(n::text), 16), '', 'c', NULL, NULL, '{}', '{}'
           FROM generate_series(1, 5000) n; ANALYZE""")
    with psycopg.connect(fresh_database) as connection:
        connection.execute(runs.DELETE, [doomed])
        read = (
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'checkpoints'"
        )
        assert connection.execute(read).fetchone()[0] < 100
    for table in ("checkpoints", "checkpoint_writes", "checkpoint_blobs", "studio_prompts", "studio_runs"):
        assert not sql(f"SELECT 1 FROM {table} WHERE thread_id LIKE %s", f"{doomed}%")
    assert len(whole(kept).conversations) == 2


@pytest.mark.parametrize("fault", ["in Postgres", "in Python"])
def test_a_step_whose_last_write_fails_leaves_nothing_and_logs_nothing(fault, caplog):
    async def fail():
        await asyncio.sleep(0.05)  # so that the server has run the writes before it
        raise TypeError("This cannot be serialised.")

    def row(digest, prompt):
        return "studio_prompts", {"thread_id": "a", "digest": digest, "prompt": prompt}

    async def main():
        async with connected() as connection:
            await connection.write([row("before", "ok")])
            refused = [row("second", None)] if fault == "in Postgres" else []
            with pytest.raises((TypeError, psycopg.errors.NotNullViolation)):
                await connection.write([row("first", "ok"), *refused, fail])
            await connection.write([row("later", "ok")])

    block_on(main())
    assert sql("SELECT digest FROM studio_prompts ORDER BY 1") == [("before",), ("later",)]
    assert caplog.messages == []


def test_the_checkpointers_writes_for_a_step_share_a_transaction_with_our_own_rows():
    Agency(agent("boss", [call("call_leaf_agent", task="a"), "ok"], delegates_to=agent("leaf", echo))).run(
        "Go"
    )
    steps = "SELECT DISTINCT xmin::text FROM checkpoints"
    assert sql(f"{steps} EXCEPT SELECT xmin::text FROM checkpoint_writes") == []
    assert sql(f"SELECT xmin::text FROM studio_prompts EXCEPT {steps}") == []
