"""`Budget`, `max_concurrency`, `progress` events, and the store that tools get."""

import asyncio
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.tools import InjectedStore, ToolRuntime
from langgraph.config import get_store, get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore

import studio
from studio import Agency, Agent, Budget, Price, RunFailed, ScriptedModel, UsageError
from tests.scripts import agent, call, echo, results

TEN = [call("call_helper_agent", task=f"Part {number}") for number in range(10)]


def fan_out(helper, **keys):
    def lead(request):
        return "Done." if request["messages"][-1]["role"] == "tool" else TEN

    return Agency(agent("lead", lead, delegates_to=helper, **keys))


def stopped(work, *arguments, **options):
    with pytest.raises(RunFailed) as stop:
        work(*arguments, **options)
    return stop.value


class Gauge:
    """Notes the most calls that were under way at once."""

    def __init__(self):
        self.now = self.most = 0

    async def wait(self, result):
        self.now += 1
        self.most = max(self.most, self.now)
        await asyncio.sleep(0.03)
        self.now -= 1
        return result


def test_with_ten_calls_at_once_a_budget_of_calls_is_exact_and_holds_across_resumes():
    helper = agent("helper", lambda _: Gauge().wait("Fine."))
    agency = fan_out(helper)
    stop = stopped(agency.run, "Go", budget=Budget(calls=5))
    assert "budget of 5 model calls. helper spent the most: 4 model calls." in str(stop)
    stopped(agency.resume, stop.thread_id)
    stopped(agency.resume, stop.thread_id, budget=Budget(calls=7))
    assert len(helper.model.requests) == 6
    run = agency.resume(stop.thread_id, budget=Budget(calls=12))
    assert (run.text, run.usage.calls) == ("Done.", 12)
    assert agency.run("Again", run.thread_id).usage.calls == 24  # a budget is for one message


@pytest.mark.parametrize("limit", [{"tokens": 1500}, {"cost": 1.5, "price": Price(1000, 1000)}])
@pytest.mark.parametrize(("at_once", "made"), [(None, 10), (3, 4), (1, 2)])
def test_tokens_and_cost_are_passed_only_by_the_calls_in_flight(limit, at_once, made):
    arrived, release = [], asyncio.Event()

    async def reply(_):  # the first calls wait until all that may be in flight are
        arrived.append(1)
        if len(arrived) == (at_once or 10):
            release.set()
        await release.wait()
        await asyncio.sleep(0.05 * (len(arrived) > (at_once or 10)))
        return "word " * 800

    helper = agent("helper", reply)
    stop = stopped(fan_out(helper).run, "Go", budget=Budget(**limit), config={"max_concurrency": at_once})
    assert "helper spent the most" in str(stop)
    assert (at_once or 10) <= len(helper.model.requests) <= made
    assert studio.load_run(stop.thread_id).usage.calls == 1 + len(helper.model.requests)


def test_a_budget_given_on_a_resume_counts_what_the_message_has_cost_and_no_earlier_one():
    agency = fan_out(agent("helper", echo))
    guarded = agency.but(lead={"needs_approval": "helper"})
    paused = guarded.run("Again", agency.run("Go").thread_id)
    for each in paused.waiting[:2]:
        guarded.resume(paused.thread_id, approve=True, call=each.call_id, budget=Budget(calls=3))
    stopped(guarded.resume, paused.thread_id, approve=True, call=paused.waiting[2].call_id)
    assert studio.load_run(paused.thread_id).usage.calls == 15


def test_a_graphs_calls_count_and_a_model_with_no_price_stops_the_run():
    model = ScriptedModel(echo)
    stopped(fan_out(Agent("helper", graph=create_agent(model))).run, "Go", budget=Budget(calls=3))
    assert len(model.requests) == 2
    budget = Budget(cost=1, price={"another": Price(1, 1)})
    assert "No price for 'scripted'" in str(stopped(fan_out(agent("helper", echo)).run, "Go", budget=budget))


@pytest.mark.parametrize("keys", [{}, {"calls": -1}, {"tokens": "9"}, {"cost": 1}, {"cost": 1, "price": 2}])
def test_a_budget_that_limits_nothing_is_refused(keys):
    with pytest.raises(UsageError, match="Budget"):
        Budget(**keys)


@pytest.mark.parametrize("options", [{"budget": 5}, {"config": {"max_concurrency": 0}}])
def test_so_is_a_wrong_option(options):
    with pytest.raises(UsageError):
        Agency(agent("a", echo)).run("Go", **options)


@pytest.mark.parametrize("is_graph", [False, True])
def test_max_concurrency_holds_over_the_whole_tree(is_graph):
    models, tools = Gauge(), Gauge()

    async def work() -> str:
        """Work."""
        return await tools.wait("Worked.")

    def reply(request):
        return models.wait("Done." if request["messages"][-1]["role"] == "tool" else [call("work")] * 2)

    helper = agent("helper", reply, tools=work)
    if is_graph:
        helper = Agent("helper", graph=create_agent(helper.model, [work]))
    assert fan_out(helper).run("Go", config={"max_concurrency": 2}).text == "Done."
    assert 1 <= models.most <= 2 and 1 <= tools.most <= 2


def test_what_tools_and_graphs_write_becomes_events_in_order():
    def node(state):
        get_stream_writer()("in a node")
        return {"messages": [("ai", "Seen.")]}

    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()

    def work(runtime: ToolRuntime) -> str:
        get_stream_writer()({"done": 1})
        runtime.stream_writer({"done": 2})
        return graph.invoke({"messages": []})["messages"][-1].text

    script = [call("work"), call("call_helper_agent", task="Look"), "Done."]
    lead = agent("lead", script, tools=work, delegates_to=Agent("helper", graph=graph))
    events = [each for each in Agency(lead).stream("Go") if each.type in ("progress", "tool_result")]
    assert [(each.agent, getattr(each, "data", None)) for each in events] == [
        ("lead", {"done": 1}),
        ("lead", {"done": 2}),
        ("lead", "in a node"),
        ("lead", None),
        ("helper", "in a node"),
        ("lead", None),
    ]
    assert events[0].call_id == events[3].call_id


def remember(fact: str, runtime: ToolRuntime) -> str:
    """Keep a fact."""
    runtime.store.put(("facts", "ann"), fact, {"fact": fact})
    return "Kept."


async def recall(store: Annotated[object, InjectedStore()]) -> str:
    assert store is get_store()
    return str([(each.namespace, each.key) for each in await store.asearch(("facts",))])


def test_a_tool_remembers_across_runs_and_no_other_project_sees_it(monkeypatch):
    def recalled():
        who = agent("a", [call("recall"), "Done."], tools=recall)
        Agency(who).run("Go")
        return results(who)[0]

    monkeypatch.setenv("STUDIO_PROJECT", "port.1")
    agency = Agency(agent("a", [call("remember", fact="tea"), "Done."], tools=remember))
    agency.run("Go")
    assert recalled() == "[(('facts', 'ann'), 'tea')]"
    assert (
        agency.store.list_namespaces() == agency.store.list_namespaces(suffix=("ann",)) == [("facts", "ann")]
    )
    assert agency.store.list_namespaces(prefix=("facts",), max_depth=1) == [("facts",)]
    for other in ("port.12", "port_1", "port"):
        monkeypatch.setenv("STUDIO_PROJECT", other)
        assert (agency.store.search(()), agency.store.list_namespaces()) == ([], [])
        assert agency.store.get(("facts", "ann"), "tea") is None
    assert recalled() == "[]"


def test_a_graph_keeps_its_own_store_unless_the_team_is_given_one():
    own, teams = InMemoryStore(), InMemoryStore()
    for store, fact in ((None, "tea"), (teams, "rum")):
        model = ScriptedModel([call("remember", fact=fact), "Done."])
        Agency(Agent("a", graph=create_agent(model, [remember], store=own)), store=store).run("Go")
    assert [[each.key for each in it.search(())] for it in (own, teams)] == [["tea"], ["rum"]]
