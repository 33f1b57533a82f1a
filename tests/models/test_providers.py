"""The recipes of docs/providers.md, and APIs other than chat completions, against mocks on loopback."""

import json
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

import studio
from studio import Agency, Agent, RunFailed
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.models.wire import Fault, pieces
from studio.text import digest
from tests.loopback import Loopback
from tests.models.mocks import both_ways, play, strict
from tests.scripts import call

RECIPES = Path(__file__).parents[2] / "docs" / "providers.md"


def answer(whole, stream):
    """A reply that is `whole`, or these server-sent events if the request asks for a stream."""
    lines = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream)
    streamed = Fault(200, body=lines, headers={"content-type": "text/event-stream"})
    return lambda request: streamed if request.get("stream") else Fault(200, body=whole)


# The Responses API

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


def text(words, kind="output_text"):
    part = {"text": words, "annotations": []} if kind == "output_text" else {"refusal": words}
    content = [{"type": kind, **part}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


def function(arguments, call_id="call_1"):
    item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "status": "completed"}
    return {**item, "name": "tide", "arguments": arguments}


def response(*output, incomplete=None, ends=True):
    whole = {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": "gpt-5.4-mini",
        "status": "incomplete" if incomplete else "completed",
        "incomplete_details": incomplete and {"reason": incomplete},
        "output": output,
        "usage": {
            "input_tokens": 20,
            "input_tokens_details": {"cached_tokens": 8},
            "output_tokens": 5,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 25,
        },
    }
    stream = [("created", {"response": {**whole, "status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(output):
        at = {"output_index": index, "item_id": item["id"], "content_index": 0}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        stream.append(("output_item.added", {**at, "item": item | empty}))
        for part in item.get("content", ()):
            words = part.get("text") or part["refusal"]
            stream += [(f"{part['type']}.delta", {**at, "delta": piece}) for piece in pieces(words)]
            stream.append((f"{part['type']}.done", {**at, **part}))
        for piece in pieces(item.get("arguments")):
            stream.append(("function_call_arguments.delta", {**at, "delta": piece}))
        stream.append(("output_item.done", {**at, "item": item}))
    if ends:
        stream.append((whole["status"], {"response": whole}))
    return answer(whole, [{**fields, "type": f"response.{kind}"} for kind, fields in stream])


def on_responses(server, **keys):
    config = {"use_responses_api": True}
    return Agency(Agent("pilot", "Advise.", base_url=server.url, config=config, **keys))


def items(server, kind):
    """Those of the last request's input. In every request, each call must be valid and have one result."""
    assert set(server.paths) == {"/v1/responses"}
    for request in server.requests:
        calls = [item for item in request["input"] if item.get("type") == "function_call"]
        results = [item["call_id"] for item in request["input"] if item.get("type") == "function_call_output"]
        assert sorted({item["call_id"] for item in calls}) == sorted(results) and len(calls) == len(results)
        assert all(isinstance(json.loads(item["arguments"]), dict) for item in calls)
    return [item for item in server.requests[-1]["input"] if item.get("type") == kind]


@both_ways
def test_a_responses_answer_is_plain_text_with_its_usage(server, streamed):
    server.play([response(REASONING, text("High tide is at twelve past six."))])
    run, tokens = play(on_responses(server), streamed)
    assert run.final_output == "High tide is at twelve past six."
    assert tokens == (run.text if streamed else "")
    assert (run.usage.input_tokens, run.usage.cached_tokens, run.usage.output_tokens) == (20, 8, 5)


@both_ways
def test_responses_calls_are_run_and_their_reasoning_is_sent_back(server, tide, streamed):
    calls = function('{"port": "Brest"}'), function('{"port": "Cork"}', "call_2")
    server.play([response(REASONING, *calls), response(text("06:12")), response(text("As I said."))])
    agency = on_responses(server, tools=[tide])
    run, _ = play(agency, streamed)
    assert (run.text, sorted(tide.asked)) == ("06:12", ["Brest", "Cork"])
    play(agency, streamed, run.thread_id)  # this request is built from what was stored
    assert [(item["id"], item["encrypted_content"]) for item in items(server, "reasoning")] == [
        ("rs_1", "sealed")
    ]
    assert [item["id"] for item in items(server, "function_call")] == ["fc_call_1", "fc_call_2"]
    assert [item["output"] for item in items(server, "function_call_output")] == ["06:12", "06:12"]


@both_ways
@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (response(function('{"port": "Bre')), "not a valid JSON object"),
        (response(function("")), "port"),
        (response(function('{"port": "Brest"}'), incomplete="max_output_tokens"), "cut off"),
    ],
    ids=["broken", "empty", "incomplete"],
)
def test_a_faulty_responses_call_is_not_run_and_the_model_is_told(server, tide, reply, told, streamed):
    server.play([reply, response(text("Sorry."))])
    assert play(on_responses(server, tools=[tide]), streamed)[0].text == "Sorry."
    [result] = items(server, "function_call_output")
    assert told in result["output"] and not tide.asked


def test_responses_arguments_that_are_a_list_stop_the_run_resumably(server, tide):
    server.play([response(function("[1]")), response(text("At six."))])
    agency = on_responses(server, tools=[tide])
    with pytest.raises(RunFailed, match="no usable reply") as failure:
        agency.run("When is high tide?")
    assert (agency.resume(failure.value.thread_id).text, tide.asked) == ("At six.", [])


@both_ways
def test_two_responses_calls_with_one_id_both_run(server, tide, streamed):
    calls = function('{"port": "A"}'), function('{"port": "B"}') | {"id": "fc_other"}
    server.play([response(*calls), response(text("Done."))])
    play(on_responses(server, tools=[tide]), streamed)
    assert (sorted(tide.asked), len(items(server, "function_call"))) == (["A", "B"], 2)


@both_ways
@pytest.mark.parametrize(
    "reply",
    [
        response(text("High tide is"), incomplete="max_output_tokens"),
        response(text("High tide is"), incomplete="content_filter"),
        response(REASONING, incomplete="max_output_tokens"),
        response(text("I would rather not.", "refusal")),
    ],
    ids=["cut off", "filtered", "reasoning alone", "refused"],
)
def test_an_unfinished_responses_answer_is_never_passed_on(server, reply, streamed):
    server.play(reply)
    with pytest.raises(RunFailed, match="no usable answer"):
        play(on_responses(server), streamed)


def test_a_responses_stream_with_no_end_is_a_failed_request(server):
    server.play([response(text("High tide is"), ends=False), response(text("At six."))])
    assert play(on_responses(server), streamed=True)[0].text == "At six."


@both_ways
def test_responses_are_asked_for_the_schema_and_a_wrong_answer_is_repaired(server, streamed):
    class Tide(BaseModel):
        hour: int

    server.play([response(text('{"hour": "dawn"}')), response(text('{"hour": 6}'))])
    assert play(on_responses(server, output_type=Tide), streamed)[0].final_output == Tide(hour=6)
    assert server.requests[0]["text"]["format"]["schema"] == Tide.model_json_schema()


@both_ways
@pytest.mark.parametrize(
    ("model", "config", "api"),
    [
        ("gpt-5.4-mini", {}, "chat/completions"),
        ("gpt-5.4-mini", {"reasoning_effort": "low"}, "responses"),
        ("gpt-5.2", {"reasoning_effort": "low"}, "chat/completions"),
        ("gpt-5.5", {}, "responses"),
        ("gpt-5.6-luna", {}, "responses"),
        ("gpt-5.6-luna", {"reasoning_effort": "none"}, "chat/completions"),
        ("gpt-5.6-luna", {"use_responses_api": False}, "chat/completions"),
        ("gpt-6-astra", {"reasoning_effort": "none"}, "responses"),
    ],
)
def test_tools_with_reasoning_go_to_the_responses_api(server, tide, model, config, api, streamed):
    server.play(lambda request: response(text("At six."))(request) if "input" in request else "At six.")
    pilot = Agent("pilot", "Advise.", model=model, base_url=server.url, config=config, tools=[tide])
    assert play(Agency(pilot), streamed)[0].text == "At six."
    assert studio.chat_model(pilot).bind_tools([tide]).invoke("When?").text == "At six."
    assert server.paths == [f"/v1/{api}"] * 2


@both_ways
def test_a_deployment_that_asks_for_the_responses_api_keeps_its_reasoning(server, tide, streamed):
    refusal = Fault(
        400, "Tools with reasoning_effort are not supported here. To have them, use /v1/responses."
    )
    server.play([refusal, response(text("At six."))])
    keys = {"model": "mine", "base_url": server.url, "config": {"reasoning_effort": "high"}}
    assert play(Agency(Agent("pilot", "Advise.", tools=[tide], **keys)), streamed)[0].text == "At six."
    assert (server.paths[1], server.requests[1]["reasoning"]) == ("/v1/responses", {"effort": "high"})


@both_ways
def test_a_fallback_on_chat_completions_can_read_what_the_responses_api_wrote(server, tide, streamed):
    first = response(REASONING, text("Let me look."), function('{"port": "Brest"}'))
    server.play([first, Fault(401), "At six."])
    pilot = Agent("pilot", "Advise.", model=["gpt-5.6-luna", "local"], base_url=server.url, tools=[tide])
    assert play(Agency(pilot), streamed)[0].text == "At six."
    assert server.requests[2]["messages"][2]["content"] == "Let me look."


# The recipes


def from_recipe(heading, server, folder, tool):
    """A one-agent team with the YAML under this heading, and with the mock in place of the provider."""
    section = RECIPES.read_text().partition(f"\n## {heading}\n")[2]
    keys = re.search(r"```yaml\n(.*?)```", section, re.DOTALL)[1]
    origin = server.url.removesuffix("/v1")
    (folder / "pilot.yml").write_text(re.sub(r"https?://[^/\s]+", origin, keys) + "system_prompt: Advise.")
    return Agency.load(folder).but(pilot={"tools": [tool]})


@both_ways
@pytest.mark.parametrize(
    ("heading", "path", "model", "key"),
    [
        ("OpenAI", "/v1", "gpt-5.4-mini", "for-openai"),
        ("Azure OpenAI", "/openai/v1", "my-deployment", "for-azure"),
        ("Ollama", "/v1", "qwen3:8b", "none"),
        ("llama.cpp", "/v1", "local", "none"),
        ("vLLM", "/v1", "Qwen/Qwen2.5-7B-Instruct", "none"),
        ("Gemini", "/v1beta/openai", "gemini-3.8-flash", "for-gemini"),
        ("DeepSeek", "/v1", "deepseek-flash", "for-deepseek"),
        ("Groq", "/openai/v1", "openai/gpt-oss-120b", "for-groq"),
        ("OpenRouter", "/api/v1", "anthropic/claude-haiku-4.5", "for-openrouter"),
    ],
)
def test_a_recipe_sends_its_model_and_only_its_own_key(
    server, tide, tmp_path, monkeypatch, heading, path, model, key, streamed
):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    for provider in ("AZURE_OPENAI", "GEMINI", "DEEPSEEK", "GROQ", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", f"for-{provider.partition('_')[0].lower()}")
    server.play([call("tide", port="Brest"), "06:12"])
    run, _ = play(from_recipe(heading, server, tmp_path, tide), streamed)
    assert (run.text, tide.asked) == ("06:12", ["Brest"])
    assert set(server.paths) == {f"{path}/chat/completions"}
    assert (server.requests[0]["model"], server.headers[0]["authorization"]) == (model, f"Bearer {key}")


@pytest.mark.parametrize(
    "heading", ["Ollama", "llama.cpp", "vLLM", "Gemini", "DeepSeek", "Groq", "OpenRouter"]
)
def test_a_recipes_variables_move_the_shipped_team_to_a_strict_server(server, monkeypatch, heading):
    section = RECIPES.read_text().partition(f"\n## {heading}\n")[2]
    lines = re.search(r"```text\n(.*?)```", section, re.DOTALL)[1]
    for line in re.sub(r"https?://[^/\s]+", server.url.removesuffix("/v1"), lines).splitlines():
        monkeypatch.setenv(*line.split("="))
    refused = dict.fromkeys(("prompt_cache_key", "reasoning_effort"), "Unknown name {}")
    server.play(strict(refused, Understudy(packaged("llm_config")).reply))
    run = Agency.load().run("A lighthouse keeper's last night")
    assert len(run.usage.by_agent) == 6
    assert {request["model"] for request in server.requests} == {re.search("MODEL=openai:(.*)", lines)[1]}


def claude(*blocks, stop="end_turn", **usage):
    start = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude", "content": []}
    start["usage"] = {"input_tokens": 20, "output_tokens": 5, **usage}
    stream = [{"type": "message_start", "message": start}]
    for index, block in enumerate(blocks):
        deltas = {key: {key: block[key]} for key in ("text", "thinking", "signature") if key in block}
        if "input" in block:
            deltas["input_json"] = {"partial_json": json.dumps(block["input"])}
        empty = {
            key: value if key in ("type", "id", "name") else type(value)() for key, value in block.items()
        }
        stream.append({"type": "content_block_start", "index": index, "content_block": empty})
        for kind, delta in deltas.items():
            stream.append(
                {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", **delta}}
            )
        stream.append({"type": "content_block_stop", "index": index})
    stream.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": start["usage"]})
    return answer({**start, "content": blocks, "stop_reason": stop}, [*stream, {"type": "message_stop"}])


@pytest.fixture
def on_claude(server, tide, tmp_path, monkeypatch):
    pytest.importorskip("langchain_anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "for-anthropic")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
    return from_recipe("Anthropic, and other providers", server, tmp_path, tide)


@pytest.mark.exhaustive
@both_ways
def test_the_anthropic_recipe_calls_tools_and_sends_signed_thinking_back(server, tide, on_claude, streamed):
    thinking = {"type": "thinking", "thinking": "Look it up.", "signature": "signed"}
    use = {"type": "tool_use", "id": "toolu_1", "name": "tide", "input": {"port": "Brest"}}
    server.play([claude(thinking, use, stop="tool_use"), claude({"type": "text", "text": "06:12"})])
    run, _ = play(on_claude, streamed)
    assert (run.text, tide.asked, run.usage.input_tokens) == ("06:12", ["Brest"], 40)
    assert server.paths[0] == "/v1/messages" and "for-anthropic" in str(server.headers[0])
    _, called, result = server.requests[1]["messages"]
    assert called["content"] == [thinking, use]
    assert result["content"][0]["tool_use_id"] == "toolu_1"


@both_ways
def test_an_anthropic_answer_that_was_cut_off_is_never_passed_on(server, on_claude, streamed):
    server.play(claude({"type": "text", "text": "High tide is"}, stop="max_tokens"))
    with pytest.raises(RunFailed, match="no usable answer"):
        play(on_claude, streamed)


def test_a_key_that_anthropic_refuses_costs_one_request(server, on_claude):
    server.play([Fault(401, "invalid x-api-key for-anthropic", type="authentication_error")])
    with pytest.raises(RunFailed, match="refused the key") as failure:
        on_claude.run("When is high tide?")
    assert "for-anthropic" not in str(failure.value) and len(server.requests) == 1


def test_studio_model_moves_a_shipped_agent_to_anthropic(server, on_claude, monkeypatch):
    monkeypatch.setenv("STUDIO_MODEL", on_claude.agents["pilot"].model)
    server.play([claude({"type": "text", "text": "A film."})])
    assert Agency(Agency.load().agents["story_generator"]).run("A lighthouse").text == "A film."
    assert not {"prompt_cache_key", "reasoning_effort"} & server.requests[0].keys()


@both_ways
def test_a_temperature_that_claude_refuses_is_dropped(server, on_claude, caplog, streamed):
    refusal = Fault(400, "`temperature` is deprecated for this model.", type="invalid_request_error")
    server.play([refusal, claude({"type": "text", "text": "At six."})])
    assert play(on_claude.but(pilot={"temperature": 0.5}), streamed)[0].text == "At six."
    assert ["temperature" in request for request in server.requests] == [True, False]
    assert len(caplog.messages) == 1


def test_a_claude_whose_profile_rules_out_a_temperature_is_sent_none(server, on_claude):
    server.play([claude({"type": "text", "text": "At six."})])
    on_claude.but(pilot={"model": "anthropic:claude-opus-4-7", "temperature": 0.5}).run("When?")
    assert "temperature" not in server.requests[0]


def test_an_agents_address_and_key_never_go_to_a_fallback_of_another_provider(server, on_claude, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "local-key")
    server.play([claude({"type": "text", "text": "At six."})])
    with Loopback([Fault(404)]) as local:
        keys = {"base_url": local.url, "api_key_env": "LOCAL_KEY"}
        agency = on_claude.but(pilot={"model": ["local", "anthropic:claude-haiku-4-5"], **keys})
        assert agency.run("When?").text == "At six."
    assert "for-anthropic" in str(server.headers) and "local-key" not in str(server.headers)


class Signer:
    """Claude's rule: a block of thinking holds only while the prompt, tools and messages before it do."""

    def __init__(self, script):
        self.script, self.returned = iter(script), []

    def signature(self, request, messages):
        kept = [
            [it for it in each["content"] if it["type"] != "thinking"]
            if each["role"] == "assistant"
            else each
            for each in messages
        ]
        return digest(json.dumps([request.get("system"), request.get("tools"), kept]))

    def __call__(self, request):
        messages = request["messages"]
        signed = [(at, each["content"][0]) for at, each in enumerate(messages) if each["role"] == "assistant"]
        signed = [(at, block["signature"]) for at, block in signed if block["type"] == "thinking"]
        assert all(signature == self.signature(request, messages[:at]) for at, signature in signed)
        self.returned.append(len(signed))
        thought = {"type": "thinking", "thinking": "Hm.", "signature": self.signature(request, messages)}
        return claude(thought, next(self.script))(request)


@both_ways
def test_claudes_thinking_is_sent_back_while_it_is_valid_and_dropped_after_a_change(
    server, on_claude, streamed
):
    def use(number):
        return {"type": "tool_use", "id": f"toolu_{number}", "name": "tide", "input": {"port": "Brest"}}

    signer = Signer(
        it for number in range(5) for it in (use(number), {"type": "text", "text": "## Tide\nSix."})
    )
    server.play(signer)
    agency, thread_id = on_claude.but(pilot={"sections": "Tide"}), None
    for changes in ({}, {}, {}, {"max_history": 150}, {"system_prompt": "Be brief."}):
        thread_id = play(agency.but(pilot=changes), streamed, thread_id)[0].thread_id
    assert signer.returned == [0, 1, 2, 3, 4, 5, 0, 1, 0, 1]
    assert "Your report needs" in str(server.requests[5]["messages"][4])


@both_ways
def test_claude_is_asked_to_cache_a_thread_and_a_write_has_its_price(server, on_claude, streamed):
    usage = {"cache_creation_input_tokens": 100, "cache_read_input_tokens": 1000}
    server.play([claude({"type": "text", "text": "Six."}, **usage)])
    run, _ = play(on_claude, streamed)
    assert server.requests[0]["cache_control"] == {"type": "ephemeral"}
    price = studio.Price(input=1e6, output=0, cached=1e5, cache_write=2e6)
    assert run.usage.cost(price) == 20 + 1000 / 10 + 100 * 2


def test_anthropics_caching_middleware_sends_what_it_does_under_create_agent(server, on_claude, tide):
    from langchain.agents import create_agent
    from langchain_anthropic import ChatAnthropic
    from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

    use = {"type": "tool_use", "id": "toolu_1", "name": "tide", "input": {"port": "Brest"}}
    server.play([claude(use, stop="tool_use"), claude({"type": "text", "text": "Six."})] * 2)
    keys = {
        "tools": [tide],
        "middleware": [AnthropicPromptCachingMiddleware(ttl="1h")],
        "system_prompt": "Advise.",
    }
    Agency(Agent("pilot", model=ChatAnthropic(model="claude-haiku-4-5"), **keys)).run("When?")
    create_agent(ChatAnthropic(model="claude-haiku-4-5"), **keys).invoke({"messages": ["When?"]})
    assert server.requests[:2] == server.requests[2:]
    assert server.requests[0]["tools"][0]["cache_control"]["ttl"] == "1h"


def test_an_overload_inside_anthropics_stream_is_tried_again(server, on_claude):
    overload = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    server.play([answer({}, [overload]), claude({"type": "text", "text": "Six."})])
    assert play(on_claude, True)[0].text == "Six."
