"""One writer at a time on a run, however many processes try."""

from studio import list_runs, load_run
from studio.storage.cluster import Cluster
from tests.durability.processes import until
from tests.durability.stored import sql, turns, whole

LOCK_HOLDER = """SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted
                 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


def waits(process):
    return "wait" in process.err.lower()


def test_eight_processes_on_one_thread_leave_eight_whole_turns(solo, server, start):
    thread_id, held = start("run", "zero").wait().thread_id, server.hold(2)
    first = start("run", "message 1", thread_id)
    held.wait()
    others = [start("run", f"message {number}", thread_id) for number in range(2, 9)]
    until(lambda: all(map(waits, others)), "seven processes to say that they wait")
    assert len(server.requests) == 2 and not waits(first)
    held.release()

    for number, process in enumerate([first, *others], 1):
        assert process.wait().out == f"Thread id: {thread_id}\nContent: did message {number}\n"
    tasks = ["zero", *(f"message {number}" for number in range(1, 9))]
    assert turns(whole(thread_id).entries[0]) == {task: f"did {task}" for task in tasks}
    assert [len(request["messages"]) for request in server.requests] == list(range(2, 20, 2))


def test_a_writer_that_lost_its_connection_cannot_write_beside_the_next(solo, server, start):
    first_call, second_call = server.hold(1), server.hold(2)
    first = start("run", "first")
    first_call.wait()
    [(pid,)] = sql(LOCK_HOLDER)
    sql("SELECT pg_terminate_backend(%s)", pid)
    second = start("run", "second", first.thread_id)
    second_call.wait()

    first_call.release()
    assert "database failed" in first.wait(1).err
    second_call.release()
    second.wait()
    assert turns(whole(first.thread_id).entries[0]) == {"first": None, "second": "did second"}


def test_killing_the_writer_lets_the_waiting_one_in(solo, server, start):
    held = server.hold(1)
    first = start("run", "first")
    held.wait()
    second = start("resume", first.thread_id)
    until(lambda: waits(second), "the second process to wait")
    first.kill()
    assert second.wait().out.endswith("Content: did first\n")


def test_resuming_a_run_that_is_going_on_waits_for_its_answer_and_pays_nothing(solo, server, start):
    held = server.hold(1)
    first = start("run", "first")
    held.wait()
    second = start("resume", first.thread_id)
    until(lambda: waits(second), "the second process to wait")
    held.release()
    assert second.wait().out == first.wait().out
    assert len(server.requests) == 1


def test_ctrl_c_while_waiting_adds_nothing_and_leaves_the_writer_alone(solo, server, start):
    held = server.hold(1)
    first = start("run", "first")
    held.wait()
    second = start("run", "second", first.thread_id)
    until(lambda: waits(second), "the second process to wait")
    assert "studio resume" not in second.interrupt().err
    assert load_run(first.thread_id).state == "running"
    held.release()
    assert turns(whole(first.wait().thread_id).entries[0]) == {"first": "did first"}


def test_processes_that_find_an_empty_database_all_succeed(fresh_database, solo, start):
    processes = [start("run", f"message {number}") for number in range(4)]
    assert {each.wait().thread_id for each in processes} == {row.thread_id for row in list_runs()}


def test_two_processes_that_find_no_cluster_share_the_one_that_they_make(solo, start, tmp_path, monkeypatch):
    monkeypatch.delenv("STUDIO_DATABASE_URL")
    monkeypatch.setenv("STUDIO_HOME", str(tmp_path / "home"))
    try:
        processes = [start("run", "one"), start("run", "two")]
        assert {each.wait().thread_id for each in processes} == {row.thread_id for row in list_runs()}
    finally:
        Cluster().stop()
