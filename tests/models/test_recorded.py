"""The bytes that real servers sent, replayed. record.py made them, and each index.json has the version."""

import json
import re

import pytest

from studio import Agency, Agent, RunFailed
from studio.models.wire import Fault
from tests.models.mocks import both_ways, play
from tests.models.record import LOGBOOK, RECORDED, SYSTEM

pytestmark = both_ways
both_servers = pytest.mark.parametrize("source", ["ollama", "llama.cpp"])


def replay(source, name):
    def reply(request):
        file = f"{name}.{'streamed' if request.get('stream') else 'whole'}"
        status, kind = json.loads((RECORDED / source / "index.json").read_bytes())["replies"][file]
        return Fault(
            status, body=(RECORDED / source / file).read_bytes().decode(), headers={"content-type": kind}
        )

    return reply


def recorded_text(source, name, streamed):
    """The reply's text, read without the product's code."""
    body = (RECORDED / source / f"{name}.{'streamed' if streamed else 'whole'}").read_text(encoding="utf-8")
    return "".join(map(json.loads, re.findall(r'"content":("(?:[^"\\]|\\.)*")', body)))


@pytest.fixture
def asked():
    return []


@pytest.fixture
def sailor(server, asked):
    def tide(task: str) -> str:
        """The time of high tide."""
        asked.append(task)
        return "06:12"

    return Agency(Agent("sailor", SYSTEM, model="local", base_url=server.url, tools=[tide]))


def last_told(server):
    return server.requests[-1]["messages"][-1]["content"]


@both_servers
def test_an_answer_arrives_with_its_model_and_usage(server, sailor, caplog, source, streamed):
    server.play([replay(source, "answer")])
    run, tokens = play(sailor, streamed)
    assert run.text == recorded_text(source, "answer", streamed) and tokens == (run.text if streamed else "")
    [call] = run.usage.model_calls
    assert call.model == {"ollama": "smollm3", "llama.cpp": "smollm2"}[source]
    assert call.input_tokens and call.output_tokens and not caplog.messages


@both_servers
def test_a_call_is_run(server, sailor, asked, source, streamed):
    server.play([replay(source, "call"), replay(source, "answer")])
    play(sailor, streamed)
    assert len(asked) == 1 and "Brest" in asked[0] and last_told(server) == "06:12"


def test_a_call_that_the_model_only_described_goes_back(server, sailor, asked, streamed):
    server.play([replay("ollama", name) for name in ("call-as-text", "call", "answer")])
    assert play(sailor, streamed)[0].text == recorded_text("ollama", "answer", streamed) and asked == [
        "Brest"
    ]
    assert "The call was not run" in server.requests[1]["messages"][-1]["content"]


@both_servers
def test_an_answer_that_was_cut_off_goes_back(server, sailor, source, streamed):
    server.play([replay(source, "cut-off"), replay(source, "answer")])
    assert play(sailor, streamed)[0].text == recorded_text(source, "answer", streamed)
    assert "cut off" in last_told(server)


def test_thinking_in_the_text_is_left_out(server, sailor, streamed):
    server.play([replay("llama.cpp", "thinking")])
    run, tokens = play(sailor, streamed)
    assert run.text == recorded_text("llama.cpp", "thinking", streamed).split("</think>\n\n")[1]
    assert tokens == (run.text if streamed else "")


def test_thinking_in_a_field_of_its_own_is_no_answer(server, sailor, streamed):
    server.play([replay("ollama-small", "thinking"), "At six."])
    run, tokens = play(sailor, streamed)
    assert (run.text, tokens) == ("At six.", "At six." if streamed else "")


@pytest.mark.parametrize(
    ("source", "name", "told"),
    [
        ("ollama", "error", "'no-such-model' not found.*check the model's name"),
        ("ollama-small", "no-tools", "cannot call tools"),
        ("llama.cpp", "error", "400: Invalid tool_choice"),
        ("llama.cpp", "long-input", "conversation too long"),
    ],
)
def test_an_error_costs_one_request_and_names_its_cause(server, sailor, source, name, told, streamed):
    server.play([replay(source, name)])
    with pytest.raises(RunFailed, match=told):
        play(sailor, streamed)


def test_an_effort_that_ollama_refuses_is_dropped(server, sailor, streamed):
    server.play([replay("ollama-small", "error"), replay("ollama", "answer")])
    play(sailor.but(sailor={"config": {"reasoning_effort": "sometimes"}}), streamed)
    assert ["reasoning_effort" in request for request in server.requests] == [True, False]


def test_ollama_is_sent_the_limit_that_it_obeys(server, sailor, streamed):
    server.play([replay("ollama-small", "other-limit"), "At six."])
    run, _ = play(sailor.but(sailor={"config": {"max_tokens": 20}}), streamed)
    # The recorded request had a max_completion_tokens of 3 as well.
    assert run.usage.model_calls[0].output_tokens == server.requests[0]["max_tokens"] == 20


def test_a_message_that_ollama_cut_is_noticed_once(server, sailor, caplog, streamed):
    server.play([replay("ollama-small", "long-input")] * 2 + ["At six."])
    play(sailor, streamed, message=LOGBOOK)
    [notice] = caplog.messages
    assert "sailor's input was cut" in notice and "only 512 tokens" in notice


def test_old_messages_that_ollama_dropped_are_noticed(server, sailor, caplog, streamed):
    server.play(["Noted.", replay("ollama-small", "long-history")])
    run, _ = play(sailor, streamed, message=LOGBOOK)
    assert not caplog.messages
    play(sailor, streamed, run.thread_id, "Was it fair?")
    [notice] = caplog.messages
    assert "OLLAMA_CONTEXT_LENGTH" in notice
