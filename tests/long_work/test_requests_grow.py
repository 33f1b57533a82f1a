"""Each request of a thread begins with the whole of the one before, and servers get what they ask for."""

import json
from itertools import pairwise

import pytest

from studio import Agency, RunFailed, ScriptedModel
from studio.config.settings import packaged
from studio.models import requests as model_requests
from studio.models.understudy.rules import Understudy
from tests.loopback import unwilling
from tests.models.mocks import both_ways, raw, tool_call
from tests.scripts import agent, call, fault, results, sent


@pytest.mark.parametrize(
    "model", [Understudy(packaged("llm_config")).reply, unwilling], ids=["willing", "not"]
)
def test_through_a_film_and_its_revisions(model):
    agency = Agency.load(packaged("llm_config"))
    agency = agency.but(**{name: {"model": ScriptedModel(model)} for name in agency.agents})
    run = agency.run("A lighthouse keeper's last night")
    for note in ("Make the ending darker", "Make it funnier"):
        run = agency.run(note, run.thread_id)
    assert run.state == "done"
    for name in ("executive_producer", "screenwriter", "director"):
        asked = [each["messages"] for each in agency.agents[name].model.requests]
        own = [each for each in asked if each[0] == asked[0][0]]  # a verdict is asked for outside the thread
        assert len(own) > 3 and all(after[: len(before)] == before for before, after in pairwise(own))


def lead_with_sections(script):
    return agent("lead", script, delegates_to=agent("writer", ["## A\na"]), sections=["A", "B"])


def test_a_reminder_stands_in_a_users_turn():
    lead = lead_with_sections([call("call_writer_agent", task="Write"), "## B\nb"])
    Agency(lead).run("Go")
    assert results(lead) == ["## A\na"]
    assert sent(lead)[-1]["role"] == "user" and "write only ## B" in sent(lead)[-1]["content"]


@pytest.mark.parametrize(("name", "role"), [("local", "tool"), ("anthropic/claude-haiku-4.5", "user")])
def test_a_remark_that_nothing_is_left_to_write_stands_below_the_result_except_for_claude(name, role):
    model = ScriptedModel([call("call_writer_agent", task="Write"), "## A", "Thanks."], model=name)
    lead = lead_with_sections([]).but(model=model, sections="A")
    Agency(lead).run("More", Agency(lead).run("Go").thread_id)
    before = sent(lead, 1)
    assert before[-1]["role"] == role and "already has A" in before[-1]["content"]
    assert sent(lead)[: len(before)] == before


@pytest.mark.parametrize(
    "complaint",
    ["Unexpected role 'user' after role 'tool'", "Conversation roles must alternate user/assistant/..."],
)
def test_unless_the_server_refuses_a_users_turn_there(complaint):
    lead = lead_with_sections([call("call_writer_agent", task="Write"), fault(400, complaint), "## B\nb"])
    assert Agency(lead).run("Go").state == "done"
    assert sent(lead)[-1]["role"] == "tool" and "write only ## B" in sent(lead)[-1]["content"]


@both_ways
def test_a_field_named_reasoning_is_sent_back(streamed):
    def tide() -> str:
        return "Six."

    calls = [tool_call("{}", id="call_1", index=0)]
    deltas = [{"reasoning": "Look "}, {"reasoning": "it up."}, {"tool_calls": calls}]
    pilot = agent(
        "pilot", [raw({"reasoning": "Look it up.", "tool_calls": calls}, deltas), "Six."], tools=tide
    )
    list(Agency(pilot).stream("When?", tokens=streamed))
    assert sent(pilot)[-2]["reasoning"] == "Look it up."


def quota(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    error = {
        "code": 429,
        "message": "Over the quota. " * 30,
        "status": "RESOURCE_EXHAUSTED",
        "details": details,
    }
    return fault(429, body=json.dumps([{"error": error}]), headers={"content-type": "application/json"})


def test_a_wait_in_an_errors_body_is_kept_or_else_told(monkeypatch):
    logged = []
    monkeypatch.setattr(model_requests, "log", logged.append)
    assert Agency(agent("a", [quota("0.1s"), "Fine."])).run("Go").text == "Fine."
    assert "tries again in 0.1 s" in logged[0]
    with pytest.raises(RunFailed, match="try again later, in 3600 seconds"):
        Agency(agent("a", [quota("3600s")])).run("Go")
