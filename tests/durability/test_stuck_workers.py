"""Workers that are ended, frozen or killed by a tool, and jobs that cannot succeed."""

import os
import signal

import pytest

import studio
from studio import Agency, load_run
from studio.workers import submit
from tests.durability.processes import until
from tests.durability.stored import sql, turns, whole
from tests.exhaustive import sample
from tests.scripts import call, echo

TOOLS = """
import multiprocessing, os, pathlib, time
from concurrent.futures import ProcessPoolExecutor

HERE = pathlib.Path(__file__).parent

def note(text):
    with open(HERE / "log", "a") as log:
        print(text, file=log)

def slow() -> str:
    note("begin")
    while not (HERE / "go").exists():
        time.sleep(0.02)
    note("end")
    return "slept"

def poison() -> str:
    note("poison")
    os.kill(os.getpid(), 9)

def fork() -> str:
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    note(pool.submit(os.getpid).result())
    time.sleep(60)
"""


@pytest.fixture(autouse=True)
def log(solo, server, fresh_database, monkeypatch):
    """The team calls the tool that a message names, and echoes any other. Gives what the tools noted."""
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.3")
    solo.write_text("system_prompt: Answer.\ntools: [tools.py:slow, tools.py:poison, tools.py:fork]")
    solo.with_name("tools.py").write_text(TOOLS)
    solo.with_name("log").touch()

    def reply(request):
        last = request["messages"][-1]["content"]
        return call(last) if last in ("slow", "poison", "fork") else echo(request)

    server.play(reply)
    return lambda: solo.with_name("log").read_text().split()


def reaches(state, thread_id):
    until(lambda: load_run(thread_id).state == state, f"a run to be {state}")


def end_connections():
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")


@pytest.mark.parametrize("upset", sample(["sigterm", "lost connection"], "sigterm"))
def test_a_tool_that_runs_on_keeps_its_run_from_the_next_worker(solo, start, log, upset):
    thread_id, first = submit(Agency.load(), "slow"), start("worker")
    until(log, "the tool")
    second = start("worker")
    until(lambda: "Working" in second.err, "the second worker")
    first.signal(signal.SIGTERM) if upset == "sigterm" else end_connections()
    until(lambda: "another process holds it" in first.err + second.err or log()[1:], "the next try")
    solo.with_name("go").touch()
    reaches("done", thread_id)
    assert log() == ["begin", "end", "begin", "end"]


def test_a_tools_forked_child_does_not_keep_a_dead_runs_lock(start, log):
    process = start("run", "fork")
    [orphan] = until(log, "the child")
    try:
        process.kill()
        reaches("stopped", process.thread_id)
    finally:
        os.kill(int(orphan), signal.SIGKILL)


@pytest.mark.exhaustive
def test_a_frozen_workers_runs_take_no_slot_of_another(server, start):
    holds, frozen = [server.hold(1), server.hold(2)], start("worker")
    threads = [submit(Agency.load(), text) for text in ("one", "two")]
    for held in holds:
        held.wait()
    frozen.signal(signal.SIGSTOP)
    other = start("worker", "--concurrency", "2")
    until(lambda: all(f"{each}  stays queued: another" in other.err for each in threads), "both takeovers")
    reaches("done", submit(Agency.load(), "three"))
    frozen.signal(signal.SIGCONT)
    for held in holds:
        held.release()
    until(lambda: not sql("SELECT 1 FROM procrastinate_jobs"), "the queue to empty")
    assert [load_run(each).text for each in threads] == ["did one", "did two"] and len(server.requests) == 3


def test_a_tool_that_kills_its_worker_is_given_up_at_the_second_and_the_others_live(start, log):
    thread_id = submit(Agency.load(), "poison")
    workers = [start("worker") for _ in range(3)]
    reaches("failed", thread_id)
    assert "worker died in the tool poison" in start("threads").wait().err
    reaches("done", submit(Agency.load(), "another"))
    assert log() == ["poison"] * 2 and [each.code for each in workers].count(None) == 1


def refuse(table, condition):
    sql(f"ALTER TABLE {table} ADD CONSTRAINT refusal CHECK (NOT ({condition})) NOT VALID")
    return lambda: sql(f"ALTER TABLE {table} DROP CONSTRAINT refusal")


@pytest.mark.exhaustive
def test_a_job_whose_reply_can_never_be_stored_backs_off_and_is_given_up(server, start, monkeypatch):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.1")
    thread_id = submit(Agency.load(), "one")
    mend = refuse("checkpoint_writes", "position('did one' IN blob) > 0")
    start("worker")
    reaches("failed", thread_id)
    assert "Given up after 5 tries" in load_run(thread_id).record.error and len(server.requests) == 5
    mend()
    assert Agency.load().resume(thread_id).text == "did one"


@pytest.mark.parametrize("way_on", sample(["resume", "submit"], "resume"))
def test_a_message_that_is_given_up_before_it_is_stored_is_kept_in_its_place(start, monkeypatch, way_on):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.1")
    agency = Agency.load()
    thread_id = agency.run("one").thread_id
    mend = refuse("checkpoint_writes", "position('second' IN blob) > 0")
    submit(agency, "second", thread_id)
    submit(agency, "third", thread_id)
    start("worker")
    reaches("failed", thread_id)
    assert f"studio resume {thread_id}" in load_run(thread_id).record.error
    mend()
    if way_on == "resume":
        assert agency.resume(thread_id).text == "did second"
    submit(agency, "fourth", thread_id)
    reaches("done", thread_id)
    expected = [(text, f"did {text}") for text in ("one", "second", "third", "fourth")]
    assert list(turns(whole(thread_id).entries[0]).items()) == expected


def test_a_threads_jobs_follow_its_team_when_an_agent_is_added(solo, start):
    thread_id = submit(Agency.load(), "one")
    assert f"1 queued for a worker on the queue {studio.list_runs()[0].queue}" in start("threads").wait().err
    solo.write_text("system_prompt: Answer.\ndelegates_to: helper")
    solo.with_name("helper.yml").write_text("system_prompt: Help.")
    submit(Agency.load(), "two", thread_id)
    start("worker")
    reaches("done", thread_id)
    assert turns(whole(thread_id).entries[0]) == {"one": "did one", "two": "did two"}
