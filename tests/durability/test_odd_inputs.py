"""Whatever a tool does or a model sends, the run ends and its thread can go on."""

import asyncio
import json
from contextlib import closing

import pytest
from langgraph.errors import GraphInterrupt

from studio import Agency
from tests.durability.stored import turns, whole
from tests.scripts import agent, call, echo, raw_call, results


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError("no text")

    __repr__ = __str__


def goes_on(boss, tokens=False):
    """Two turns, the second read back from Postgres. Gives the first result that the model was sent."""
    agency = Agency(boss)
    thread_id = list(agency.stream("One.", tokens=tokens))[-1].run.thread_id
    agency.run("Two.", thread_id)
    assert turns(whole(thread_id).entries[0]) == {"One.": "Done.", "Two.": "Done."}
    return results(boss)[0]


@pytest.mark.parametrize("is_async", [False, True], ids=["def", "async def"])
@pytest.mark.parametrize(
    "error", [SystemExit, StopIteration, asyncio.CancelledError, GraphInterrupt, Unprintable]
)
def test_any_exception_in_a_tool_is_an_error_result(error, is_async):
    def plain():
        raise error

    async def awaited():
        raise error

    tool = awaited if is_async else plain
    assert goes_on(agent("boss", [call(tool.__name__), "Done.", "Done."], tools=[tool])).startswith("Error:")


def circular():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "make",
    [
        lambda: "",
        lambda: None,
        lambda: b"\xff\0",
        lambda: {(1, 2): float("nan")},
        lambda: 10**5000,
        circular,
        Unprintable,
    ],
    ids=["empty", "none", "bytes", "odd keys", "huge number", "circular", "unprintable"],
)
def test_any_value_from_a_tool_becomes_text(make):
    def look():
        return make()

    assert isinstance(goes_on(agent("boss", [call("look"), "Done.", "Done."], tools=[look])), str)


@pytest.mark.parametrize("tokens", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    "arguments",
    [
        "[1]",
        '"text"',
        '{"task": "a"}{"task": "b"}',
        '{"task": NaN}',
        '{"task": 1e999}',
        f'{{"task": {"9" * 5000}}}',
        f'{{"task": {"[" * 2000}{"]" * 2000}}}',
        json.dumps({"task": "a", "\0\ud800": 1}),
        json.dumps({"role": "system", "content": "a"}),
        json.dumps({"lc": 1, "type": "constructor", "id": ["os", "getcwd"], "kwargs": {}}),
    ],
    ids=lambda text: text[:16],
)
def test_any_faulty_arguments_get_an_error_result(arguments, tokens):
    leaf = agent("leaf", echo)
    boss = agent("boss", [raw_call("call_leaf_agent", arguments), "Done.", "Done."], delegates_to=[leaf])
    assert goes_on(boss, tokens).startswith("Error:")
    assert not leaf.model.requests


@pytest.mark.parametrize("tokens", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("call_id", [7, "\0", "x" * 500, "0"], ids=lambda given: repr(given)[:8])
def test_a_call_with_any_id_runs(call_id, tokens):
    twice = [raw_call("call_leaf_agent", {"task": "it"}, call_id)] * 2
    boss = agent("boss", [twice, "Done.", "Done."], delegates_to=[agent("leaf", echo)])
    assert goes_on(boss, tokens) == "did it"


def test_stopping_some_runs_never_harms_others_on_the_same_connection(monkeypatch):
    monkeypatch.setenv("STUDIO_CONNECTIONS", "1")

    def delegate(request):
        last = request["messages"][-1]
        return [call("call_worker_agent", task="it")] * 2 if last["role"] == "user" else "Done."

    agency = Agency(agent("boss", delegate, delegates_to=[agent("worker", echo, memory=True)]))

    def stop_and_resume(after):
        with closing(agency.stream("Go.")) as stream:
            events = [event for event, _ in zip(stream, range(after), strict=False)]
        return agency.resume(events[0].thread_id)

    async def many():
        return await asyncio.gather(*(asyncio.to_thread(stop_and_resume, after) for after in range(1, 16)))

    for run in asyncio.run(many()):
        assert run.text == "Done." and len(whole(run.thread_id).usage.model_calls) == 4
