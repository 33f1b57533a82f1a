"""Servers that refuse a parameter, and servers that want their own fields back."""

import asyncio

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import studio
from studio import Agency, Agent, RunFailed, ScriptedModel
from studio.config.roles import make_role
from studio.models.requests import Model
from studio.models.wire import Fault
from studio.storage.event_loop import block_on
from tests.models.mocks import both_ways, pilot, play, raw, strict, tool_call
from tests.scripts import call

SHIPPED = {"temperature": 0.7, "config": {"prompt_cache_key": "pilot", "reasoning_effort": "none"}}
SENT = {"temperature", "prompt_cache_key", "reasoning_effort"}


class Tide(BaseModel):
    hour: int


def ask(agent, streamed=False, **keys):
    async def asking():
        model = Model(make_role(agent, {}, ""), timeout=30)
        return await model.ainvoke([HumanMessage("When?")], streaming=streamed, **keys)

    return block_on(asking())


@both_ways
@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("prompt_cache_key", 400, "property '{}' is unsupported"),
        ("prompt_cache_key", 400, 'Invalid JSON payload received. Unknown name "{}": Cannot find field.'),
        ("prompt_cache_key", 422, "body.{0}: property 'body.{0}' is unsupported"),
        ("prompt_cache_key", 422, "{{'loc': ['{}'], 'input': {{'temperature': 0.7}}}}"),
        ("temperature", 400, "Temperature cannot be set while reasoning_effort is given."),
        ("reasoning_effort", 400, "'reasoning.effort' does not support 'none' with this model."),
        ("reasoning_effort", 400, "This model only works in thinking mode."),
    ],
)
def test_a_refused_parameter_is_dropped_with_one_notice(server, caplog, name, status, words, streamed):
    server.play(strict({name: words}, "At six.", status))
    for _ in range(2):
        assert play(pilot(server, **SHIPPED), streamed)[0].text == "At six."
    assert [SENT & request.keys() for request in server.requests] == [SENT, SENT - {name}, SENT - {name}]
    assert caplog.messages == [f"The model local refused {name}, so requests go without it."]


@both_ways
def test_six_agents_cost_one_request_and_one_notice_for_each_parameter(server, monkeypatch, caplog, streamed):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("STUDIO_MODEL", "picky")
    server.play()
    names = SENT | {"stream_options"} if streamed else SENT
    server.play(strict(dict.fromkeys(names, "Unknown name {}"), server.script.always))
    run, _ = play(Agency.load(), streamed, message="A lighthouse keeper's last night")
    assert len(run.usage.by_agent) == 6 and len(server.requests) == run.usage.calls + len(names)
    assert len([notice for notice in caplog.messages if "refused" in notice]) == len(names)


@both_ways
@pytest.mark.parametrize(
    "body",
    [
        [{"error": {"code": 400, "message": 'Unknown name "prompt_cache_key"'}}],
        {"detail": [{"loc": ["body", "prompt_cache_key"], "msg": "Extra inputs", "input": "pilot"}]},
        {"error": {"message": "Not with this temperature.", "param": "prompt_cache_key"}},
        {"error": {"message": "Provider returned error", "metadata": {"raw": "No prompt_cache_key"}}},
        {"error": "prompt_cache_key is unknown"},
        "prompt_cache_key is unknown",
    ],
)
def test_the_parameter_is_found_in_any_shape_of_error(server, body, streamed):
    server.play([Fault(400, body=body), "At six."])
    play(pilot(server, **SHIPPED), streamed)
    assert SENT - server.requests[1].keys() == {"prompt_cache_key"}


def test_calls_that_are_refused_at_the_same_time_all_go_through(server, caplog):
    server.delay = 0.1
    server.play(strict({"temperature": "No {}."}, "At six."))
    replies = asyncio.run(studio.chat_model(base_url=server.url, temperature=0.5).abatch(["When?"] * 4))
    assert [reply.text for reply in replies] == ["At six."] * 4 and len(caplog.messages) == 1


def test_what_one_model_refused_is_still_sent_to_another(server):
    server.play([Fault(400, "No temperature."), "One.", "Two."])
    for name in ("first", "second"):
        pilot(server, model=name, temperature=0.5).run("When?")
    assert server.requests[2]["temperature"] == 0.5


@pytest.mark.parametrize(
    "error",
    [
        Fault(400, "The last message must come from the user."),
        Fault(400, "Invalid schema for tools."),
        Fault(400, "The context length is exceeded at this temperature."),
        Fault(400, "There is no model qwen-thinking."),
        Fault(403, "No temperature for you."),
    ],
)
def test_an_error_that_refuses_no_parameter_drops_none(server, tide, caplog, error):
    server.play([error])
    config = {"user": "ann", "reasoning_effort": "none"}
    with pytest.raises(RunFailed):
        pilot(server, model="qwen-thinking", temperature=0.5, config=config, tools=[tide]).run("When?")
    assert len(server.requests) == 1 and not caplog.messages


def test_a_server_that_goes_on_naming_a_dropped_parameter_stops_the_run(server):
    server.play(lambda _: Fault(400, "Bad temperature."))
    with pytest.raises(RunFailed, match="Bad temperature"):
        pilot(server, temperature=0.5).run("When?")
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("gpt-4o", {"temperature", "prompt_cache_key"}),
        ("gpt-6-astra", {"prompt_cache_key"}),
        ("gpt-6-luna", SENT),
    ],
)
def test_the_models_profile_spares_the_refusal(server, caplog, model, sent):
    server.play(["At six."])
    pilot(server, model=model, **SHIPPED).run("When?")
    assert SENT & server.requests[0].keys() == sent and not caplog.messages


@both_ways
@pytest.mark.parametrize(
    ("name", "keys", "status", "words"),
    [
        ("tool_choice", {"tool_choice": "tide"}, 400, "Thinking mode does not support this {}"),
        (
            "tool_choice",
            {"tool_choice": "any"},
            404,
            "No endpoints found that support the provided '{}' value.",
        ),
        ("response_format", {"schema": Tide.model_json_schema()}, 400, "This {} type is unavailable now"),
        ("response_format", {"schema": Tide.model_json_schema()}, 400, "json_schema is not supported"),
    ],
)
def test_a_model_that_cannot_be_forced_is_asked_without(server, tide, name, keys, status, words, streamed):
    server.play(strict({name: words}, "At six.", status))
    agent = Agent("pilot", "Advise.", base_url=server.url, tools=[tide], **SHIPPED)
    assert [ask(agent, streamed, **keys).text for _ in range(2)] == ["At six."] * 2
    assert [name in request for request in server.requests] == [True, False, False]
    assert ("tools" in server.requests[2]) == (name == "tool_choice")
    assert server.requests[2].keys() >= SENT


def test_a_class_that_knows_no_tool_choice_is_asked_without(tide):
    class Simple(GenericFakeChatModel):
        def bind_tools(self, tools):
            return self

    agent = Agent("pilot", "Advise.", model=Simple(messages=iter(["At six."])), tools=[tide])
    reply = ask(agent, tool_choice="tide")
    assert (reply.text, reply.response_metadata["model_name"]) == ("At six.", "Simple")


def test_the_plain_model_drops_what_is_refused_in_each_way_of_calling_it(server):
    async def streamed(model):
        return [chunk async for chunk in model.astream("When?")]

    server.play(strict(dict.fromkeys(SENT, "Unknown name {}"), "At six."))
    ways = {
        "a": lambda model: [model.invoke("When?")],
        "b": lambda model: [asyncio.run(model.ainvoke("When?"))],
        "c": lambda model: list(model.stream("When?")),
        "d": lambda model: asyncio.run(streamed(model)),
    }
    for name, way in ways.items():
        parts = way(studio.chat_model(model=name, base_url=server.url, **SHIPPED))
        assert "".join(part.text for part in parts) == "At six."
    assert len(server.requests) == 16


def test_structured_output_works_by_hand_on_a_server_with_no_response_format(server):
    server.play(strict({"response_format": "This {} type is unavailable now"}, 'Here: {"hour": 6}'))
    assert studio.chat_model(base_url=server.url).with_structured_output(Tide).invoke("When?") == Tide(hour=6)
    assert '"hour"' in server.requests[1]["messages"][-1]["content"]


@both_ways
def test_a_users_own_chat_openai_adapts_and_is_not_changed(server, streamed):
    server.play(strict({"temperature": "No {}."}, "At six."))
    model = ChatOpenAI(model="mine", base_url=server.url, api_key="none", temperature=0.5)
    assert play(Agency(Agent("pilot", "Advise.", model=model)), streamed)[0].text == "At six."
    assert (type(model), model.temperature) == (ChatOpenAI, 0.5)


def test_one_scripted_model_learns_nothing_from_another():
    ScriptedModel([Fault(400, "No temperature."), "One."], temperature=0.5).invoke("When?")
    other = ScriptedModel(["Two."], temperature=0.5)
    other.invoke("When?")
    assert other.requests[0]["temperature"] == 0.5


@pytest.mark.parametrize(
    ("model", "first", "then"),
    [("local", "max_tokens", "max_completion_tokens"), ("gpt-4o", "max_completion_tokens", "max_tokens")],
)
def test_a_limit_on_tokens_is_renamed_and_never_dropped(server, model, first, then):
    server.play(strict({first: "Unsupported parameter: '{}'."}, "At six."))
    pilot(server, model=model, config={"max_tokens": 50}).run("When?")
    assert (server.requests[0][first], server.requests[1][then]) == (50, 50)


# Fields that go back

BREST = tool_call('{"port": "Brest"}', id="a", index=0)
SIGNED = {"google": {"thought_signature": "c2lnbmVk"}}
PIECE = {"type": "reasoning.text", "format": "v1", "index": 0}
SEALED = {"type": "reasoning.encrypted", "data": "sealed", "format": "v1", "index": 0}
DETAILS = [PIECE | {"text": "Look it up.", "signature": "s"}, SEALED]
DEEPSEEK = raw(
    {"reasoning_content": "Look it up.", "tool_calls": [BREST]},
    [{"reasoning_content": "Look "}, {"reasoning_content": "it up."}, {"tool_calls": [BREST]}],
)
GEMINI = raw({"tool_calls": [tool_call('{"port": "Brest"}', id="", extra_content=SIGNED)]})
OPENROUTER = raw(
    {"reasoning_details": DETAILS, "tool_calls": [BREST]},
    [
        {"reasoning_details": [PIECE | {"text": "Look ", "signature": ""}]},
        {"reasoning_details": [PIECE | {"text": "it up.", "signature": "s"}]},
        {"reasoning_details": [SEALED], "tool_calls": [BREST]},
    ],
)
returning = pytest.mark.parametrize(
    ("reply", "field", "value"),
    [
        (DEEPSEEK, lambda sent: sent["reasoning_content"], "Look it up."),
        (GEMINI, lambda sent: sent["tool_calls"][0]["extra_content"], SIGNED),
        (OPENROUTER, lambda sent: sent["reasoning_details"], DETAILS),
    ],
    ids=["DeepSeek", "Gemini", "OpenRouter"],
)


@both_ways
@returning
def test_reasoning_and_signatures_go_back_also_from_storage(server, tide, reply, field, value, streamed):
    server.play([reply, "At six.", "As I said."])
    run, tokens = play(pilot(server, tools=[tide]), streamed)
    play(pilot(server, tools=[tide]), streamed, run.thread_id)
    assert [field(request["messages"][2]) for request in server.requests[1:]] == [value, value]
    assert (run.text, tokens) == ("At six.", "At six." if streamed else "")


@returning
def test_the_plain_model_sends_them_back_too(server, tide, reply, field, value):
    server.play([reply, "At six."])
    model = studio.chat_model(base_url=server.url).bind_tools([tide])
    called = model.invoke("When?")
    called.tool_calls[0]["id"] = "a"  # the loopback server wants one
    model.invoke([HumanMessage("When?"), called, ToolMessage("06:12", tool_call_id="a")])
    assert field(server.requests[1]["messages"][1]) == value


@both_ways
@pytest.mark.parametrize("as_object", [False, True], ids=["name", "object"])
def test_reasoning_goes_back_through_langchain_deepseek(server, tide, monkeypatch, as_object, streamed):
    package = pytest.importorskip("langchain_deepseek")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "for-deepseek")
    monkeypatch.setenv("DEEPSEEK_API_BASE", server.url)
    server.play([DEEPSEEK, "At six."])
    model = package.ChatDeepSeek(model="deepseek-v4-flash") if as_object else "deepseek:deepseek-v4-flash"
    play(Agency(Agent("pilot", "Advise.", model=model, tools=[tide], **SHIPPED)), streamed)
    assert server.requests[1]["messages"][2]["reasoning_content"] == "Look it up."


@both_ways
def test_calls_that_another_model_made_get_placeholders_on_demand(server, tide, streamed):
    no_reasoning = Fault(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    unsigned = Fault(400, body=[{"error": {"message": "Function call is missing a thought_signature."}}])
    server.play([call("tide", port="Brest"), no_reasoning, unsigned, "At six."])
    assert play(pilot(server, tools=[tide], **SHIPPED), streamed)[0].text == "At six."
    sent = server.requests[3]["messages"][2]
    assert sent["reasoning_content"] and sent["tool_calls"][0]["extra_content"]["google"]["thought_signature"]
    assert server.requests[3].keys() >= SENT


@both_ways
def test_reasoning_is_kept_from_a_server_that_refuses_it(server, tide, streamed):
    refusal = Fault(400, "property 'messages.2.assistant.reasoning_content' is unsupported")
    server.play([DEEPSEEK, refusal, "At six."])
    assert play(pilot(server, tools=[tide]), streamed)[0].text == "At six."
    assert "reasoning_content" not in server.requests[2]["messages"][2]
