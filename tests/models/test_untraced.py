"""With nobody listening, a model call skips LangChain's `ainvoke`. That must change nothing but its cost."""

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.rate_limiters import InMemoryRateLimiter
from langchain_core.tracers.context import collect_runs
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from studio import Agency, Agent, chat_model
from tests.scripts import raw_call
from tests.spans import recording_spans

SOLO = Agent("solo", "Answer.")


@pytest.fixture(autouse=True)
def on_the_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    server.play(lambda _: "fine")


@pytest.fixture
def invoked(monkeypatch):
    """The models whose `ainvoke` was called."""
    models, ainvoke = [], BaseChatModel.ainvoke

    def noting(model, *args, **keys):
        models.append(model)
        return ainvoke(model, *args, **keys)

    monkeypatch.setattr(BaseChatModel, "ainvoke", noting)
    return models


def test_the_same_is_sent_and_stored_with_and_without_a_tracer(server, tide, invoked):
    agency, found = Agency(SOLO.but(tools=[tide], temperature=0.3, config={"top_k": 5, "stop": ["END"]})), []
    for config in (None, {"callbacks": [RunCollectorCallbackHandler()]}):
        server.play([raw_call("tide", {"port": "Dover"}, id="c"), "<think>Hm.</think>At six."])
        run = agency.run("When?", config=config)
        stored = agency.graph().get_state({"configurable": {"thread_id": run.thread_id}}).values["messages"]
        replies = [message.model_dump() for message in stored if message.type == "ai"]
        for reply in replies:  # these hold the time, and the server's own id for the reply
            del reply["response_metadata"]["studio"], reply["response_metadata"]["id"]
        found.append((server.requests[-2:], server.headers[-2:], replies))
        assert run.text == "At six." and len(invoked) == (2 if config else 0)
    assert found[0] == found[1]


def test_callbacks_that_a_with_block_sets_up_hear_of_the_call():
    with get_usage_metadata_callback() as counted:
        run = Agency(SOLO).run("Go")
    assert [each["output_tokens"] for each in counted.usage_metadata.values()] == [run.usage.output_tokens]
    with collect_runs() as collected:
        Agency(SOLO).run("Go")
    traces = list(collected.traced_runs)
    for trace in traces:
        traces += trace.child_runs
    assert [trace.run_type for trace in traces if trace.run_type != "chain"] == ["llm"]


def test_a_tracer_for_the_whole_process_hears_of_a_call_by_a_team_that_has_already_run():
    agency = Agency(SOLO)
    agency.run("Go")
    with recording_spans() as exporter:
        agency.run("Go")
    kinds = [span.attributes["openinference.span.kind"] for span in exporter.get_finished_spans()]
    assert kinds.count("LLM") == 1


@pytest.mark.parametrize(
    "setting",
    [
        {"callbacks": [RunCollectorCallbackHandler()]},
        {"rate_limiter": InMemoryRateLimiter(requests_per_second=1000)},
        {"streaming": True},
        {"output_version": "v1"},
        {"verbose": True},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_setting_that_ainvoke_acts_on_is_not_skipped(setting, invoked):
    assert Agency(SOLO.but(config=setting)).run("Go").text == "fine" and len(invoked) == 1


def test_callbacks_bound_to_a_model_hear_of_the_call():
    model, collector = chat_model(), RunCollectorCallbackHandler()
    model.callbacks = None
    Agency(SOLO.but(model=model.with_config(callbacks=[collector]))).run("Go")
    assert [trace.run_type for trace in collector.traced_runs] == ["llm"]
