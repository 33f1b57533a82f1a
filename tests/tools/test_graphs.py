"""A user's own graph as a worker."""

import operator
from typing import Annotated

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

from studio import (
    Agency,
    Agent,
    ConfigError,
    RunFailed,
    ScriptedModel,
    UsageError,
    delete_run,
    load_run,
    status,
)
from studio.views.html import page
from studio.views.transcript import transcript
from tests.durability.stored import sql
from tests.loopback import assert_valid
from tests.scripts import again, agent, call, echo, fault, results

ASK = call("call_researcher_agent", task="Find the tide.")


def team(graph, replies=(ASK, echo), **keys):
    return Agency(agent("boss", replies, delegates_to=Agent("researcher", graph=graph, **keys)))


def one_node(node, state=MessagesState):
    return StateGraph(state).add_node("work", node).add_edge(START, "work")


def tide(port: str, runtime: ToolRuntime) -> str:
    """Look up a tide."""
    return f"Six at {port}, for {(runtime.context or {}).get('customer')}."


def test_a_create_agent_is_revised_by_id_and_shows_in_the_views_and_the_usage():
    model = ScriptedModel([call("tide", port="Brest"), "At six.", "Six."])
    graph = create_agent(model, [tide], system_prompt="You research.")
    agency = team(graph, [ASK, again("call_researcher_agent", "Shorter."), echo])
    run = agency.run("Go", context={"customer": "ann"})
    assert run.text.endswith("Content: Six.") and "own graph" in status(agency)
    assert [each["role"] for each in model.requests[-1]["messages"]].count("user") == 2
    record = load_run(run.thread_id).record
    kinds = [message.kind for message in record.conversations[1].messages]
    assert kinds == ["task", "calls", "result", "answer", "task", "answer"]
    assert all("Six at Brest, for ann." in view(record) for view in (transcript, page))
    made = record.usage.by_agent["researcher"].model_calls
    assert [(each.system_prompt, each.output_tokens > 0) for each in made] == [("You research.", True)] * 3
    delete_run(run.thread_id)
    for table in ("checkpoints", "checkpoint_writes", "checkpoint_blobs"):
        assert not sql(f"SELECT 1 FROM {table} WHERE thread_id LIKE %s", f"{run.thread_id}%")


class Notes(BaseModel):
    messages: Annotated[list, operator.add]
    visits: int = 0


def test_a_hand_built_graph_keeps_its_own_state_and_may_be_the_entry():
    def work(state):
        reply = ScriptedModel([f"Visit {state.visits}"]).invoke(state.messages)
        return {"messages": [("ai", reply.text)], "visits": state.visits + 1}

    agency = Agency(Agent("solo", graph=one_node(work, Notes)))
    runs = [agency.get_response_sync("Go") for _ in range(2)]
    assert [(run.text, run.usage.calls) for run in runs] == [("Visit 0", 1), ("Visit 1", 2)]


def test_a_deep_agent_works_and_its_sub_agents_calls_are_counted():
    task = call("task", description="Look.", subagent_type="general-purpose")
    model = ScriptedModel([task, "Seen.", "At six.", "Six."])
    run = team(create_deep_agent(model), [ASK, again("call_researcher_agent", "Shorter."), echo]).run("Go")
    assert run.text.endswith("Six.") and run.usage.by_agent["researcher"].calls == 4
    assert "At six." in str(model.requests[-1])


def test_a_failure_inside_stops_the_run_and_resume_repeats_nothing():
    model = ScriptedModel([call("tide", port="Brest"), fault(401, "Bad key sk-abcdef123456"), "At six."])
    agency = team(create_agent(model, [tide]))
    with pytest.raises(RunFailed, match="researcher .* its graph raised") as stop:
        agency.run("Go")
    assert "sk-abc" not in str(stop.value) and load_run(stop.value.thread_id).usage.calls == 2
    assert agency.resume(stop.value.thread_id).usage.calls == 4 and len(model.requests) == 3


def test_its_calls_count_against_the_budget(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_CALLS", "4")
    model = ScriptedModel(lambda _: call("tide", port="Brest"))
    with pytest.raises(RunFailed, match="budget of 4"):
        team(create_agent(model, [tide])).run("Go")
    assert len(model.requests) == 3


@pytest.fixture
def guarded():
    model = ScriptedModel([call("tide", port="Brest"), echo, echo])
    graph = create_agent(model, [tide], middleware=[HumanInTheLoopMiddleware({"tide": True})])
    return team(graph), model


@pytest.mark.parametrize(
    ("decision", "told"),
    [
        ({"approve": True}, "Six at Brest"),
        ({"approve": True, "arguments": {"port": "Cork"}}, "Six at Cork"),
        ({"reject": "Not today."}, "Not today."),
        ({"answer": {"decisions": [{"type": "approve"}]}}, "Six at Brest"),
    ],
)
def test_its_approval_middleware_pauses_the_whole_run(guarded, decision, told):
    agency, model = guarded
    run = agency.run("Go")
    (waiting,) = run.waiting
    assert (waiting.agent, waiting.tool, waiting.arguments) == ("researcher", "tide", {"port": "Brest"})
    assert told in agency.resume(run.thread_id, **decision).text and len(model.requests) == 2


def test_an_answer_that_the_graph_cannot_use_is_asked_for_again(guarded):
    agency, _ = guarded
    run = agency.run("Go")
    with pytest.raises(UsageError, match="arguments shown"):
        agency.resume(run.thread_id, approve=True, arguments={"prot": "Cork"})
    with pytest.raises(RunFailed):
        agency.resume(run.thread_id, answer="yes")
    assert agency.resume(run.thread_id).waiting == run.waiting
    assert agency.resume(run.thread_id, approve=True).state == "done"


def test_a_new_task_closes_the_calls_that_the_graph_left_open(guarded):
    agency, model = guarded
    agency = agency.but(boss={"model": ScriptedModel([ASK, again("call_researcher_agent", "Stop."), echo])})
    assert agency.run("Forget it", agency.run("Go").thread_id).text.endswith("did Stop.")
    assert_valid(model.requests[-1])


def test_a_node_can_ask_and_contracts_hold_for_its_answer():
    def work(state):
        return {"messages": [("ai", f"**Port:** {interrupt('Where?')}")]}

    agency = team(one_node(work), sections=["Port"])
    agency.resume(agency.run("Go").thread_id, answer="Brest")
    assert results(agency.agents["boss"])[0].endswith("## Port\nBrest")


def test_yaml_names_a_graph(tmp_path):
    (tmp_path / "research.py").write_text(
        "import studio\nfrom langchain.agents import create_agent\ngraph = create_agent(studio.chat_model())"
    )
    (tmp_path / "understudy.toml").write_text("allowed = true")
    (tmp_path / "researcher.yml").write_text("graph: research.py:graph")
    (tmp_path / "boss.yml").write_text("system_prompt: Lead.\ndelegates_to: researcher")
    run = Agency.load(tmp_path).run("Find the tide")
    assert {each.model for each in run.usage.by_agent["researcher"].model_calls} == {"understudy"}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"graph": print}, "whose state has `messages`"),
        ({"graph": one_node(echo).compile(interrupt_before=["work"])}, "only by interrupt"),
        ({"graph": one_node(echo), "system_prompt": "Be brief."}, "system_prompt would have no effect"),
        ({"graph": one_node(echo), "needs_approval": "tide"}, "needs_approval would have no effect"),
    ],
)
def test_what_cannot_work_is_refused(keys, cause):
    with pytest.raises(ConfigError, match=cause):
        Agent("researcher", **keys)


@pytest.mark.parametrize("value", ["a\x00b", float("nan"), "plain", 1.5], ids=ascii)
def test_a_graph_keeps_across_a_pause_a_value_that_jsonb_would_refuse(value):
    class State(MessagesState):
        topic: object

    def tell(state):
        interrupt("Go on?")
        return {"messages": [("ai", ascii(state["topic"]))]}

    graph = StateGraph(State).add_sequence([("choose", lambda _: {"topic": value}), tell])
    agency = Agency(Agent("finder", graph=graph.add_edge(START, "choose").compile()))
    assert agency.resume(agency.run("Go").thread_id, answer="yes").text == ascii(value)
