import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from studio import Agency, Agent, ScriptedModel
from tests.scripts import agent, call, echo
from tests.spans import recording_spans

NAMES = {"app", "boss", "worker", "leaf", "researcher", "tide", "ScriptedModel"}
TREE = {
    "boss/ScriptedModel",
    "boss/worker/ScriptedModel",
    "boss/worker/tide",
    "boss/worker/leaf/ScriptedModel",
    "boss/researcher/ScriptedModel",
}


def tide() -> str:
    return "Six."


@pytest.fixture
def agency():
    replies = [[call("tide"), call("call_leaf_agent", task="Go")], "Done."]
    worker = agent("worker", replies, tools=tide, delegates_to=agent("leaf", echo))
    researcher = Agent("researcher", graph=create_agent(ScriptedModel(echo)))
    both = [call("call_worker_agent", task="Go"), call("call_researcher_agent", task="Go")]
    return Agency(agent("boss", [both, "Done."], delegates_to=[worker, researcher]))


def test_a_run_is_one_opentelemetry_trace_that_is_nested_as_its_tree_is(agency):
    with recording_spans() as exporter:
        agency.run("Go")
    spans = {span.context.span_id: span for span in exporter.get_finished_spans()}

    def path(span):
        above = path(spans[span.parent.span_id]) if span.parent else []
        return [*above, span.name] if span.name in NAMES else above

    assert len({span.context.trace_id for span in spans.values()}) == 1
    assert {"/".join(path(span)) for span in spans.values() if span.name in ("tide", "ScriptedModel")} == TREE


def leaves(run, above=()):
    path = (*above, run.name) if run.name in NAMES else above
    if run.run_type != "chain":
        yield "/".join(path), run
    for child in run.child_runs:
        yield from leaves(child, path)


def test_callbacks_tags_and_metadata_reach_every_depth(agency):
    collector = RunCollectorCallbackHandler()
    agency.run("Go", config={"callbacks": [collector], "tags": ["desk"], "metadata": {"ticket": 7}})
    (root,) = collector.traced_runs
    assert {path for path, _ in leaves(root)} == TREE
    assert all("desk" in run.tags and run.metadata["ticket"] == 7 for _, run in leaves(root))


def test_an_enclosing_runnables_callbacks_are_inherited(agency):
    collector = RunCollectorCallbackHandler()
    RunnableLambda(lambda text: agency.run(text).text, name="app").invoke("Go", {"callbacks": [collector]})
    (root,) = collector.traced_runs
    assert {path for path, _ in leaves(root)} == {f"app/{path}" for path in TREE}
