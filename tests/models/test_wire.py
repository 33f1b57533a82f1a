"""Replies and faults look the same to ChatOpenAI in process and over a real socket."""

import asyncio
import contextlib

import httpx2
import openai
import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI

from studio.errors import UsageError
from studio.models.scripted import ScriptedModel
from studio.models.wire import Fault, Reply, SentCall
from tests.loopback import Loopback, assert_valid


@pytest.fixture(params=["transport", "socket"])
def model_for(request):
    with contextlib.ExitStack() as stack:

        def make(replies, **keys):
            if request.param == "transport":
                return ScriptedModel(replies, **keys)
            url = stack.enter_context(Loopback(replies)).url
            keys |= {"max_retries": 0, "stream_usage": True, "require_finish_signal": True}
            return ChatOpenAI(model="m", base_url=url, api_key="none", **keys)

        yield make


def streamed(model, messages="Hello"):
    chunks = list(model.stream(messages))
    return sum(chunks[1:], chunks[0])


def test_a_stream_adds_up_to_the_unstreamed_reply(model_for):
    reply = Reply(
        "Two things, één 雪 at a time.", [SentCall("a", {"task": "x" * 300}, "1"), SentCall("b", {}, "2")]
    )
    model = model_for([reply, reply])
    whole, summed = model.invoke("Hello"), streamed(model)
    assert whole.content == summed.content == reply.text
    assert whole.tool_calls == summed.tool_calls
    assert [call["args"] for call in whole.tool_calls] == [{"task": "x" * 300}, {}]
    assert whole.usage_metadata == summed.usage_metadata
    assert whole.usage_metadata["output_tokens"] > 75
    assert whole.usage_metadata["input_token_details"]["cache_read"] == 0


def test_odd_replies_arrive_as_written(model_for):
    calls = [
        SentCall("a", '{"task": "write a sto', "same"),
        SentCall("b", {}, "same"),
        SentCall("c", {}, None),
    ]
    model = model_for([Reply(calls=calls), Reply("Half", finish_reason="length"), Reply(refusal="No.")])
    broken = model.invoke("1")
    assert broken.invalid_tool_calls[0]["args"] == '{"task": "write a sto'
    assert [call["id"] for call in broken.tool_calls] == ["same", None]
    assert model.invoke("2").response_metadata["finish_reason"] == "length"
    assert model.invoke("3").additional_kwargs["refusal"] == "No."


def test_a_status_carries_its_type_code_and_headers(model_for):
    model = model_for(
        [Fault(429, "Empty.", type="insufficient_quota", code="q", headers={"Retry-After": "7"})]
    )
    with pytest.raises(openai.RateLimitError, match="Empty") as raised:
        model.invoke("Hello")
    assert (raised.value.type, raised.value.code) == ("insufficient_quota", "q")
    assert raised.value.response.headers["retry-after"] == "7"


def test_status_200_may_carry_any_body(model_for):
    model = model_for([Fault(200, body="<html>Sign in</html>")])
    assert model.root_client.chat.completions.create(
        model="m", messages=[{"role": "user", "content": "Hi"}]
    ) == ("<html>Sign in</html>")


@pytest.mark.parametrize("kind", ["reset", "hang", "stall", "cut"])
def test_a_lost_request_fails_streamed_or_not(model_for, kind):
    silent = kind in ("hang", "stall")
    model = model_for(lambda request: Fault(kind), timeout=0.05 if silent else 30)
    with pytest.raises(openai.APIConnectionError) as raised:
        model.invoke("Hello")
    assert isinstance(raised.value, openai.APITimeoutError) == silent
    with pytest.raises(Exception, match="(?i)timed out" if silent else "(?i)connection|finish"):
        streamed(model)


def test_a_hang_with_no_timeout_can_be_cancelled():
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(ScriptedModel([Fault("hang")]).ainvoke("Hello"), 0.05))


def test_an_unknown_fault_is_refused():
    with pytest.raises(UsageError, match="reset, hang"):
        Fault("explode")


def test_call_ids_do_not_change_token_counts():
    def count(call_id):
        call = AIMessage("", tool_calls=[{"name": "a", "args": {}, "id": call_id}])
        history = [HumanMessage("Go"), call, ToolMessage("Done", tool_call_id=call_id)]
        return ScriptedModel(["ok"]).invoke(history).usage_metadata

    assert count("1") == count("call_" + "f" * 40)


def called(*ids, arguments="{}"):
    calls = [{"id": call_id, "function": {"name": "a", "arguments": arguments}} for call_id in ids]
    return {"role": "assistant", "tool_calls": calls}


def result(call_id):
    return {"role": "tool", "tool_call_id": call_id, "content": "ok"}


@pytest.mark.parametrize(
    "messages",
    [
        [called("1")],
        [result("1")],
        [called("1"), result("1"), result("1")],
        [called("1"), {"role": "user", "content": "Hi"}, result("1")],
        [called("1"), result("1"), called("1"), result("1")],
        [called(None), result(None)],
        [called("1", arguments='{"a'), result("1")],
        [called("1", arguments="[1]"), result("1")],
    ],
)
def test_the_server_refuses_an_invalid_request_and_fails_the_test(messages):
    assert_valid({"messages": [called("1", "2"), result("2"), result("1")]})
    with pytest.raises(AssertionError, match="call|arguments"), Loopback(["ok"]) as server:
        url = f"{server.url}/chat/completions"
        status = httpx2.post(url, json={"messages": messages}, trust_env=False, verify=False).status_code
    assert status == 400


def test_a_held_request_waits_while_others_are_answered():
    async def scenario(server):
        model = ChatOpenAI(model="m", base_url=server.url, api_key="none")
        held = server.hold(1)
        first = asyncio.create_task(asyncio.to_thread(model.invoke, "first"))
        await asyncio.to_thread(held.wait)
        assert model.invoke("second").content == "second"
        assert not first.done()
        held.release()
        assert (await first).content == "first"

    with Loopback(lambda request: request["messages"][0]["content"]) as server:
        asyncio.run(scenario(server))
