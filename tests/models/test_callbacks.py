"""Every model call goes through LangChain's public methods, so a tracer or a callback sees them all."""

import pytest
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.tracers.context import collect_runs
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from studio import Agency, Agent, chat_model
from tests.models.mocks import both_ways
from tests.spans import recording_spans

SOLO = Agent("solo", "Answer.")


@pytest.fixture(autouse=True)
def on_the_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    server.play(lambda _: "fine")


@both_ways
def test_a_callback_sees_every_model_call_of_a_run(server, streamed):
    class Listener(BaseCallbackHandler):
        def on_chat_model_start(self, serialized, messages, **_):
            prompts.append(messages[0][0].text)

    prompts = []
    server.play()
    *_, end = Agency.load().stream("A lighthouse", tokens=streamed, config={"callbacks": [Listener()]})
    assert prompts == [request["messages"][0]["content"] for request in server.requests]
    assert len(prompts) == end.run.usage.calls and len(end.run.usage.by_agent) == 6


def test_a_tracer_that_patches_ainvoke_and_adds_no_callback_sees_every_call(server, monkeypatch):
    invoked, ainvoke = [], BaseChatModel.ainvoke

    def noting(model, *args, **keys):
        invoked.append(model)
        return ainvoke(model, *args, **keys)

    monkeypatch.setattr(BaseChatModel, "ainvoke", noting)
    server.play()
    run = Agency.load().run("A lighthouse")
    assert len(invoked) == len(server.requests) == run.usage.calls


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


@pytest.mark.parametrize("setting", [{"streaming": True}, {"output_version": "v1"}], ids=str)
def test_a_setting_that_changes_how_ainvoke_works_gives_the_same_answer(setting):
    assert Agency(SOLO.but(config=setting)).run("Go").text == "fine"


def test_callbacks_bound_to_a_model_hear_of_the_call():
    model, collector = chat_model(), RunCollectorCallbackHandler()
    model.callbacks = None
    Agency(SOLO.but(model=model.with_config(callbacks=[collector]))).run("Go")
    assert [trace.run_type for trace in collector.traced_runs] == ["llm"]
