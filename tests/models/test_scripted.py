import asyncio
import itertools

import openai
import pytest
from langchain_core.messages import AIMessage

from studio.errors import RunFailed, UsageError
from studio.models.scripted import ScriptedModel

call = ScriptedModel.call


def test_each_kind_of_reply_is_played_in_order():
    message = AIMessage("Both", tool_calls=[{"name": "c", "args": {"n": 1}, "id": "mine"}])
    model = ScriptedModel(
        ["Hi", call("a", tool="saw"), [call("a"), call("b")], message, lambda r: r["model"]]
    )
    text, one, two, both, computed = (model.invoke(str(number)) for number in range(5))
    assert (text.content, computed.content) == ("Hi", "scripted")
    assert one.tool_calls[0]["args"] == {"tool": "saw"}
    assert len({made["id"] for made in two.tool_calls}) == 2
    assert (both.content, both.tool_calls) == ("Both", message.tool_calls)
    assert [request["messages"][0]["content"] for request in model.requests] == list("01234")


def test_a_fault_is_not_retried_and_an_exception_is_raised_as_it_is():
    model = ScriptedModel([ScriptedModel.fault(503), KeyError("mine"), "Back"])
    with pytest.raises(openai.InternalServerError):
        model.invoke("1")
    with pytest.raises(KeyError, match="mine"):
        model.invoke("2")
    assert model.invoke("3").content == "Back"


def test_running_out_says_which_request_had_no_reply():
    model = ScriptedModel("Only one")
    assert model.invoke("1").content == "Only one"
    with pytest.raises(RunFailed, match="no reply left for request 2"):
        model.invoke("2")


def test_a_reply_of_the_wrong_type_lists_the_right_ones():
    with pytest.raises(UsageError, match="type dict.*ScriptedModel.call"):
        ScriptedModel([{"task": "x"}]).invoke("Hello")


def test_one_async_function_serves_sync_calls_and_several_event_loops():
    async def shout(request):
        await asyncio.sleep(0)
        return request["messages"][-1]["content"].upper()

    async def as_in_a_notebook():
        return model.invoke("d")

    model = ScriptedModel(shout)
    replies = [model.invoke("a"), asyncio.run(model.ainvoke("b")), asyncio.run(model.ainvoke("c"))]
    assert [reply.content for reply in [*replies, asyncio.run(as_in_a_notebook())]] == list("ABCD")


def test_parallel_callers_each_get_a_reply_of_their_own():
    model = ScriptedModel(map(str, itertools.count()))
    assert sorted(int(reply.content) for reply in model.batch(["Go"] * 20)) == list(range(20))


def test_the_environment_cannot_redirect_it(monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, "not a url")
    assert ScriptedModel(["Here"]).invoke("Hello").content == "Here"
