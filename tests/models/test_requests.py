import asyncio

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

import studio
from studio import Agency, Agent, ConfigError, RunFailed
from studio.models.ping import ping
from tests.loopback import Loopback
from tests.scripts import call, fault

KEY = "very-secret-key-123"
SOLO = Agent("solo", "Answer.")


@pytest.fixture
def server(monkeypatch):
    with Loopback(lambda _: "fine") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


def stop(agency, streamed=False):
    with pytest.raises(RunFailed) as stopped:
        list(agency.stream("go", tokens=streamed))
    return stopped.value


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("event", "told"),
    [
        (fault(401, f"Incorrect key {KEY}"), "check OPENAI_API_KEY"),
        (fault(403, f"{KEY} may not"), "denied access"),
        (fault(404, "No such model", code="model_not_found"), "check the model's name"),
        (fault(429, "Pay up", type="insufficient_quota"), "no quota left"),
        (fault(429, "Later", headers={"retry-after": "3600"}), "try again later"),
        (fault(400, "Too long", code="context_length_exceeded"), "set max_history"),
        (fault(400, "Bad\nparameter \x1b[2J"), "refused the request (400: Bad parameter \\x1b[2J)"),
    ],
)
def test_a_lasting_failure_costs_one_request_and_resume_goes_on(server, event, told, streamed):
    server.play([event, "fine"])
    error = stop(Agency(SOLO), streamed)
    assert told in str(error) and f"solo (thread {error.thread_id})" in str(error)
    assert KEY not in str(error) and "\n" not in str(error) and len(server.requests) == 1
    assert studio.load_run(error.thread_id).record.error == str(error)
    assert Agency(SOLO).resume(error.thread_id).final_output == "fine"


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("kind", [429, 500, 503, "reset", "hang", "stall", "cut"])
def test_a_passing_failure_is_tried_three_times_in_all(server, monkeypatch, kind, streamed):
    if kind in ("hang", "stall"):
        monkeypatch.setenv("STUDIO_TIMEOUT", "0.3")
    server.play(lambda _: fault(kind))
    error = stop(Agency(SOLO), streamed)
    assert "after 3 tries" in str(error) and len(server.requests) == 3
    assert ("STUDIO_TIMEOUT" in str(error)) == (kind in ("hang", "stall"))
    monkeypatch.delenv("STUDIO_TIMEOUT", raising=False)
    server.play([fault(503), "fine"])
    assert Agency(SOLO).resume(error.thread_id).final_output == "fine"


def test_retry_after_is_honoured(server, monkeypatch):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    server.play([fault(429, headers={"retry-after": "7"}), "fine"])
    assert Agency(SOLO).run("go").final_output == "fine" and 7 in pauses


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("<html>Sign in</html>", "Sign in"),
        ({"error": {"message": "Out of memory"}}, "Out of memory"),
        ({"choices": []}, "choices"),
    ],
)
def test_a_200_that_is_no_reply_names_the_url_and_what_came_back(server, body, shown):
    server.play(lambda _: fault(200, body=body))
    error = str(stop(Agency(SOLO)))
    assert server.url in error and shown in error
    assert f"{server.url} ended its stream" in str(stop(Agency(SOLO), streamed=True))


def test_a_users_own_client_is_not_retried_beneath_ours(server):
    server.play(lambda _: fault(429, type="insufficient_quota"))
    stop(Agency(SOLO.but(model=ChatOpenAI(model="m"))))
    assert len(server.requests) == 1


def test_temperature_cache_key_and_a_servers_own_options_reach_the_wire(server):
    config = {"prompt_cache_key": "solo", "top_k": 5}
    Agency(SOLO.but(temperature=0.7, config=config)).run("go")
    assert server.requests[0].items() >= {**config, "model": "gpt-5.4-mini", "temperature": 0.7}.items()
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"


def test_the_engine_sends_the_request_that_a_plain_client_sends(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    agent = SOLO.but(
        temperature=0.2, config={"default_headers": {"x-team": "a"}, "max_tokens": 9, "top_k": 5}
    )
    Agency(agent).run("gó")
    studio.chat_model(agent).invoke([("system", "Answer."), ("user", "gó")])
    assert server.requests[0] == server.requests[1] and server.paths[0] == server.paths[1]
    for name in ("authorization", "content-type", "openai-organization", "x-team"):
        assert server.headers[0][name] == server.headers[1][name]


def test_studio_model_replaces_the_model_or_forces_the_understudy(server, monkeypatch):
    agency = Agency(SOLO.but(config={"reasoning_effort": "none"}))
    monkeypatch.setenv("STUDIO_MODEL", "openai:qwen3:4b")
    agency.run("go")
    assert server.requests[0]["model"] == "qwen3:4b" and server.requests[0]["reasoning_effort"] == "none"
    monkeypatch.setenv("STUDIO_MODEL", "understudy")
    assert agency.run("go").record.understudy and len(server.requests) == 1


def test_an_agents_own_server_never_gets_the_openai_key(server, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "local-key")
    with Loopback(["one", "two"]) as own:
        Agency(SOLO.but(base_url=own.url)).run("go")
        Agency(SOLO.but(base_url=own.url, api_key_env="LOCAL_KEY")).run("go")
    assert [each["authorization"] for each in own.headers] == ["Bearer none", "Bearer local-key"]
    assert server.requests == []


@pytest.mark.parametrize(
    ("model", "told"),
    [("cohere:command-a", "pip install langchain-cohere"), ("qwen3:4b", "write openai:qwen3:4b")],
)
def test_a_provider_that_cannot_be_loaded_says_what_to_do(model, told):
    with pytest.raises(ConfigError, match=told):
        Agency(SOLO.but(model=model)).run("go")


def test_an_agent_without_tools_asks_the_server_for_its_schema(server):
    class Score(BaseModel):
        value: int

    server.play(['{"value": 3}'])
    assert Agency(SOLO.but(output_type=Score)).run("go").final_output == Score(value=3)
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == Score.model_json_schema()


def test_reasoning_and_signatures_are_stored_and_sent_back_whole():
    heard = []

    class Provider(GenericFakeChatModel):
        def _generate(self, messages, *args, **keys):
            heard.append(messages)
            return super()._generate(messages, *args, **keys)

    blocks = [{"type": "thinking", "thinking": "hm", "signature": "abc"}, {"type": "text", "text": "one"}]
    extras = {"reasoning_content": "hm", "signature": b"\x00\xff"}
    agency = Agency(
        SOLO.but(model=Provider(messages=iter([AIMessage(blocks, additional_kwargs=extras), "two"])))
    )
    assert agency.get_response_sync("a").final_output == "one"
    agency.get_response_sync("b")
    assert (heard[1][2].content, heard[1][2].additional_kwargs) == (blocks, extras)


def test_chat_model_is_a_plain_model_that_works_in_one_loop_after_another(server):
    assert [asyncio.run(studio.chat_model(temperature=0.3).ainvoke("hi")).text for _ in "ab"] == ["fine"] * 2
    studio.chat_model("Director_agent").invoke("hi")
    assert (server.requests[0]["temperature"], server.requests[2]["prompt_cache_key"]) == (0.3, "director")


def test_ping_tells_whether_tools_work_and_sends_the_result_back(server):
    server.play([call("pong"), "Done.", "I would rather chat."])
    assert [ping(SOLO), ping(SOLO)] == [True, False]
    assert server.requests[1]["messages"][-1]["role"] == "tool"


def test_ping_fails_on_a_server_that_refuses_a_tools_result(server):
    server.play([call("pong"), fault(400, "No results, please")])
    with pytest.raises(RunFailed, match="No results, please"):
        ping(SOLO)


def test_openai_api_base_alone_is_an_address(monkeypatch):
    with Loopback(["fine"]) as server:
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        assert Agency(SOLO).run("go").text == "fine"
    monkeypatch.setenv("OPENAI_API_BASE", "localhost:8000")
    with pytest.raises(ConfigError, match="OPENAI_API_BASE is not an address"):
        Agency(SOLO).run("go")


@pytest.mark.parametrize("streamed", [False, True])
def test_extra_headers_and_extra_query_are_no_part_of_the_body(server, streamed):
    config = {"extra_headers": {"X-Title": "Studio", "X-Take": 2}, "extra_query": {"region": "eu"}}
    list(Agency(SOLO.but(config=config)).stream("go", tokens=streamed))
    studio.chat_model(SOLO.but(config=config)).invoke("go")
    assert [(each["x-title"], each["x-take"]) for each in server.headers] == [("Studio", "2")] * 2
    assert set(server.paths) == {"/v1/chat/completions?region=eu"}
    assert not any(config.keys() & request.keys() for request in server.requests)


def test_a_key_in_a_header_is_hidden_when_the_server_quotes_it(server):
    server.play([fault(403, "Not for gateway-pass-1")])
    error = stop(Agency(SOLO.but(config={"extra_headers": {"X-Pass": "gateway-pass-1"}})))
    assert "Not for [hidden]" in str(error)


def test_a_call_that_groq_refuses_as_garbled_is_asked_for_again(server):
    server.play([fault(400, "Does not match tool_choice", code="tool_use_failed"), "fine"])
    assert Agency(SOLO).run("go").text == "fine" and server.requests[0] == server.requests[1]


@pytest.mark.parametrize("streamed", [False, True])
def test_a_long_input_that_was_read_whole_gets_no_notice(server, caplog, streamed):
    for text in ("a b c " * 3000, "-" * 20000, "The wind was fair, and we sailed on. " * 500):
        list(Agency(SOLO).stream(text, tokens=streamed))
    assert len(server.requests) == 3 and not caplog.messages
