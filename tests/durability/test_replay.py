"""A run that is stopped and taken up again does what it would have done without the stop."""

import asyncio
from contextlib import suppress
from itertools import count
from unittest import mock

import psycopg
import pytest

from studio import Agency, DatabaseError, RunFailed, list_runs
from studio.storage.connection import Connection
from studio.storage.saver import Saver
from tests.durability.stored import turns, whole
from tests.scripts import agent, call, echo, fault, message, results, said, sent


def test_a_reference_means_the_same_report_after_a_pause_as_when_it_was_shown():
    writer, printer = agent("writer", echo), agent("printer", echo)
    together = [call("call_writer_agent", task="two"), call("call_printer_agent", task="{{report:writer}}")]
    script = [call("call_writer_agent", task="one"), together, "Printed."]
    keys = {"delegates_to": [writer, printer], "references": True, "needs_approval": ["printer"]}
    agency = Agency(agent("boss", script, **keys))

    run = agency.run("Go.")
    assert run.waiting[0].arguments == {"task": "did one"}
    agency.resume(run.thread_id, approve=True)
    assert said(printer, "user") == ["did one"]


@pytest.mark.parametrize("stopped", [False, True])
def test_parallel_results_keep_the_order_of_their_calls(stopped):
    async def slow_first(request):
        await asyncio.sleep(0.05 - 0.004 * int(request["messages"][-1]["content"]))
        return echo(request)

    calls = [call("call_leaf_agent", task=str(number)) for number in range(12)]
    script = [calls, *[fault(401)] * stopped, "Done.", "Done again."]
    boss = agent("boss", script, delegates_to=[agent("leaf", slow_first)])
    agency = Agency(boss)
    if stopped:
        with pytest.raises(RunFailed):
            agency.run("Go.")
    run = agency.resume(list_runs(1)[0].thread_id) if stopped else agency.run("Go.")
    agency.run("Again.", run.thread_id)
    assert results(boss, -2) == results(boss, -1) == [f"did {number}" for number in range(12)]


@pytest.mark.parametrize("lost", range(1, 7))
@pytest.mark.parametrize("reply", ["Answer.", call("call_leaf_agent", task="more")], ids=["answer", "call"])
def test_a_new_message_works_after_a_resume_that_was_itself_cut_off_at_any_write(lost, reply):
    script = [call("call_leaf_agent", task="one"), fault(401), reply, *["Answer."] * 3]
    boss = agent("boss", script, delegates_to=[agent("leaf", echo)])
    agency, write, writes = Agency(boss), Connection.write, count()

    async def failing_write(line, rows):
        if next(writes) >= lost:
            raise psycopg.OperationalError("the connection is lost")
        await write(line, rows)

    with pytest.raises(RunFailed) as failure:
        agency.run("First.")
    thread_id = failure.value.thread_id
    with mock.patch.object(Connection, "write", failing_write), suppress(DatabaseError):
        agency.resume(thread_id)
    agency.run("Second.", thread_id)

    [root] = whole(thread_id).entries
    assert list(turns(root)) == ["First.", "Second."]
    assert root.messages[-1].text == "Answer."
    assert len(sent(boss)) == len(root.messages), (
        "the last request holds the prompt and all before its answer"
    )


def test_a_caller_that_reads_a_busy_thread_slowly_does_not_close_calls_that_have_since_finished():
    read, leaf_asked, reading, first_done = Saver.aget_tuple, *(asyncio.Event() for _ in range(3))

    async def slow_read(saver, config):
        found = await read(saver, config)
        if leaf_asked.is_set() and not reading.is_set():
            reading.set()
            await first_done.wait()
        return found

    async def leaf(request):
        leaf_asked.set()
        with suppress(TimeoutError):  # a caller may be turned away before it reads
            await asyncio.wait_for(reading.wait(), 1)
        return "Found."

    async def worker(request):
        last = request["messages"][-1]
        if last["role"] == "tool":
            first_done.set()
            return "Reported."
        if last["content"] == "second":
            await leaf_asked.wait()
        return message("shared", last["content"])

    script = [call("call_leaf_agent", task="Look."), "Answer.", "Answer."]
    shared = agent("shared", script, delegates_to=[agent("leaf", leaf)])
    both = [call("call_worker_agent", task=task) for task in ("first", "second")]
    agency = Agency(agent("boss", [both, "Done."], delegates_to=[agent("worker", worker, talks_to=[shared])]))
    with mock.patch.object(Saver, "aget_tuple", slow_read):
        run = agency.run("Go.")

    [thread] = [each for each in whole(run.thread_id).conversations if each.agent == "shared"]
    assert [each.text for each in thread.messages if each.kind == "result"] == ["Found."]


def test_a_thread_that_was_read_while_its_answer_was_being_stored_is_free_afterwards():
    write, answered, storing, turned_away = Connection.write, *(asyncio.Event() for _ in range(3))

    async def slow_write(line, rows):
        threads = [each.args[0]["configurable"]["thread_id"] for each in rows if callable(each)]
        if answered.is_set() and any("shared" in thread_id for thread_id in threads):
            storing.set()
            await turned_away.wait()
        await write(line, rows)

    def answer(request):
        answered.set()
        return "Answer."

    async def worker(request):
        last = request["messages"][-1]
        if last["role"] == "tool":
            turned_away.set()
            return last["content"]
        if last["content"] == "second":
            await storing.wait()
        return message("shared", last["content"])

    first, second, third = (call("call_worker_agent", task=task) for task in ("first", "second", "third"))
    workers = agent("worker", worker, talks_to=[agent("shared", answer)])
    boss = agent("boss", [[first, second], third, "Done."], delegates_to=[workers])
    with mock.patch.object(Connection, "write", slow_write):
        Agency(boss).run("Go.")

    assert ["is busy" in result for result in results(boss)] == [False, True, False]
