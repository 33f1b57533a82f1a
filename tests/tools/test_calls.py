"""A tool runs with the arguments that it should, and its result arrives whole or as an error."""

import asyncio
import logging
import sys
import threading
from functools import partial, update_wrapper, wraps
from typing import Annotated

import pandas
import pytest
from langchain.tools import ToolRuntime, tool
from langchain_core.tools import InjectedToolArg, StructuredTool, ToolException
from langgraph.types import Command
from pydantic import BaseModel

from studio import Agency, RunFailed, UsageError, list_runs, load_run
from tests.scripts import agent, call, echo, fault, results


def play(given, *, keys=None, **arguments):
    """The result of one call, and the tool as it was offered."""
    solo = agent(
        "solo",
        lambda asked: "Done." if asked["messages"][2:] else call(offered(asked)["name"], **arguments),
        tools=[given],
        **keys or {},
    )
    run = Agency(solo).run("Go")
    return run.record.entries[0].messages[2], offered(solo.model.requests[0])["parameters"]["properties"]


def offered(request):
    return request["tools"][0]["function"]


def orders(customer: str, limit: int = 1) -> str:
    """Orders."""
    return f"{limit} for {customer}"


def hidden(customer: Annotated[str, InjectedToolArg] = "ann", limit: int = 1) -> str:
    return orders(customer, limit)


@pytest.mark.parametrize(
    "given",
    [
        hidden,
        partial(orders, "ann"),
        partial(orders, customer="ann"),
        update_wrapper(partial(orders, customer="ann"), orders),
        StructuredTool.from_function(update_wrapper(partial(orders, customer="ann"), orders)),
    ],
)
def test_the_model_neither_sees_nor_sets_an_argument_that_is_not_its_own(given):
    result, properties = play(given, limit=2)
    assert (result.text, list(properties)) == ("2 for ann", ["limit"])
    result, _ = play(given, customer="bob")
    assert result.failed and "no argument 'customer'" in result.text


class Options(BaseModel):
    dry_run: bool = False


@pytest.mark.parametrize(
    "arguments", [{"dryRun": True}, {"options": {"dryRun": True}}, {"each": [{"dryRun": True}]}]
)
def test_a_misspelt_argument_at_any_depth_stops_the_call(arguments):
    def purge(dry_run: bool = False, options: Options | None = None, each: list[Options] = ()) -> str:
        pytest.fail("it ran")

    result, _ = play(purge, **arguments)
    assert result.failed and "no argument 'dryRun'. Did you mean 'dry_run'?" in result.text


def test_a_parameter_that_is_only_called_runtime_is_the_models():
    def cut(runtime: int) -> str:
        return f"{runtime} minutes"

    assert play(cut, runtime=90)[0].text == "90 minutes"


@pytest.mark.parametrize("make", [lambda function: function, tool])
def test_an_async_function_under_a_plain_decorator_runs(make):
    async def fetch() -> str:
        """Fetch."""
        return "fetched"

    assert play(make(wraps(fetch)(lambda: fetch())))[0].text == "fetched"


TABLE = pandas.DataFrame({"sounding": range(1000, 1100)})


@pytest.mark.parametrize(
    "value",
    [TABLE, TABLE["sounding"], {"rows": [TABLE]}, pandas.Series(range(5000)).to_numpy(), iter(range(5000))],
    ids=lambda value: type(value).__name__,
)
def test_a_value_whose_display_is_shortened_arrives_whole(value):
    text = play(tool("read", description="Read.")(lambda: value))[0].text
    assert all(str(number) in text for number in range(1000, 1100))


@pytest.mark.parametrize("kind", ["file", "text"])
def test_records_that_only_look_like_content_blocks_arrive_whole(kind):
    records = [{"type": kind, "text": "notes", "size": 12}]
    assert '"size": 12' in play(tool("ls", description="List.")(lambda: records))[0].text


def test_an_artifact_is_stored_and_a_handled_error_is_a_failure():
    sample = tool("sample", description="Sample.", response_format="content_and_artifact")
    result, _ = play(sample(lambda: ("Three.", {"depths": (4, 5, 6), "raw": b"\xff"})))
    assert (result.text, result.artifact) == ("Three.", {"depths": [4, 5, 6], "raw": "_w=="})

    def sound() -> str:
        """Sound."""
        raise ToolException("No bottom.")

    result, _ = play(StructuredTool.from_function(sound, handle_tool_error=True))
    assert (result.text, result.failed) == ("No bottom.", True)


@pytest.mark.parametrize("command", [Command(goto="elsewhere"), Command(update={"mood": "calm"})])
def test_a_command_for_a_graph_of_its_own_is_an_error(command, caplog):
    result, _ = play(tool("steer", description="Steer.")(lambda: command))
    assert result.failed and "was not applied" in result.text and "graph=" in caplog.text


def test_return_direct_ends_the_task_unless_another_call_stood_beside_it():
    direct = tool("quote", description="Quote.", return_direct=True)(lambda: "{{task}} costs 40")
    solo = agent("solo", [call("quote"), [call("quote"), call("hidden")], "Both."], tools=[direct, hidden])
    agency = Agency(solo)
    assert (agency.get_response_sync("One").text, len(solo.model.requests)) == ("{{task}} costs 40", 1)
    assert agency.get_response_sync("Two").text == "Both."


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_a_slow_tool_is_an_error_past_its_timeout(kind):
    freed = threading.Event()

    def slow() -> None:
        freed.wait(30)

    async def slow_async() -> None:
        await asyncio.sleep(30)

    result, _ = play(slow if kind == "sync" else slow_async, keys={"tool_timeout": 0.05})
    freed.set()
    assert result.failed and "did not finish in 0.05 seconds" in result.text


def test_a_result_that_overflows_the_model_becomes_an_error_and_stays_one():
    def model(request):
        if len(str(request)) > 100_000:
            return fault(400, "Too long.", code="context_length_exceeded")
        return "Done." if request["messages"][2:] else call("dump")

    solo = agent("solo", model, tools=tool("dump", description="Dump.")(lambda: "x" * 900_000))
    agency = Agency(solo)
    agency.get_response_sync("Go")
    run = agency.get_response_sync("Again")
    assert len(solo.model.requests) == 4 and "too long for you to read" in results(solo)[0]
    assert len(run.record.entries[0].messages[2].text) == 900_000


def test_under_arun_an_async_tool_runs_on_its_callers_loop_and_cannot_end_it():
    async def main():
        mine = asyncio.get_running_loop()

        async def where() -> bool:
            return asyncio.get_running_loop() is mine

        async def leave() -> None:
            sys.exit(3)

        worker = agent("worker", [[call("where"), call("leave")], "Done."] * 2, tools=[where, leave])
        boss = agent("boss", [call("call_worker_agent", task="Go"), "Done."] * 2, delegates_to=worker)
        await Agency(boss).arun("Go")
        assert results(worker)[0] == "true" and "SystemExit: 3" in results(worker)[1]
        assert [event async for event in Agency(boss).astream("Go")] and results(worker)[0] == "true"

    asyncio.run(main())


def test_a_tools_traceback_and_a_retry_are_logged_without_the_key(caplog, monkeypatch):
    def sink() -> None:
        raise ValueError("with hunter2-hunter2")

    monkeypatch.setenv("HARBOUR_TOKEN", "hunter2-hunter2")
    caplog.set_level(logging.INFO, "studio")
    Agency(agent("solo", [call("sink"), fault(503), "Done."], tools=sink)).run("Go")
    assert "Traceback" in caplog.text and "in sink" in caplog.text and "solo tries again" in caplog.text
    assert "ValueError: with [hidden]" in caplog.text


def whoami(runtime: ToolRuntime) -> str:
    return f"{runtime.context.pop('customer')} {runtime.tool_call_id}"


def test_context_reaches_every_tool_and_no_model_until_a_message_replaces_it():
    def model(request):
        return call("whoami") if request["messages"][-1]["role"] == "user" else "Done."

    worker = agent("worker", model, tools=whoami)
    ask = call("call_worker_agent", task="Go")
    boss = agent("boss", [ask, fault(401), ask, "One.", ask, "Two.", ask, "Three."], delegates_to=worker)
    agency = Agency(boss)
    with pytest.raises(RunFailed) as stop:
        agency.run("Go", context={"customer": "ann", "secret": "marlin"})
    agency.resume(thread_id := stop.value.thread_id)
    agency.run("Again", thread_id)
    agency.run("Again", thread_id, context={"customer": "bob"})
    seen = [results(worker, number)[0].split() for number in (1, 3, 5, 7)]
    assert [name for name, _ in seen] == ["ann", "ann", "ann", "bob"] and len({key for _, key in seen}) == 4
    assert (
        "marlin" not in f"{worker.model.requests} {boss.model.requests} {load_run(thread_id)} {list_runs()}"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"context": {"pool": object()}}, "must be JSON data"),
        ({"context": {"ratio": float("nan")}}, "must be JSON data"),
        ({"context": "x" * 1_000_001}, "over the limit"),
        ({"config": {"configurable": {"user": "ann"}}}, "Data goes in context="),
    ],
)
def test_what_cannot_be_kept_with_a_run_is_refused_before_it_begins(options, cause):
    with pytest.raises(UsageError, match=cause):
        Agency(agent("solo", echo)).run("Go", **options)
