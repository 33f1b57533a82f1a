"""What a notebook shows when a request of `studio.chat_model()` fails."""

import asyncio
import socket

import openai
import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.graph import START, MessagesState, StateGraph

import studio
from studio.models.wire import Fault

KEY = "a-key-that-is-wrong"


def in_a_graph(model):
    plan = StateGraph(MessagesState).add_node("think", lambda state: {"messages": [model.invoke("Hello")]})
    plan.add_edge(START, "think").compile().invoke({"messages": []})


async def astreamed(model):
    return [chunk async for chunk in model.astream("Hello")]


WAYS = {
    "invoke": lambda model: model.invoke("Hello"),
    "ainvoke": lambda model: asyncio.run(model.ainvoke("Hello")),
    "stream": lambda model: list(model.stream("Hello")),
    "astream": lambda model: asyncio.run(astreamed(model)),
    "with tools": lambda model: model.bind_tools([{"name": "look", "parameters": {}}]).invoke("Hello"),
    "in a graph": in_a_graph,
}


@pytest.fixture
def model_at(monkeypatch):
    def model_at(url, **keys):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        return studio.chat_model(max_retries=0, **keys)

    return model_at


@pytest.mark.parametrize("way", WAYS)
def test_a_server_that_is_down_is_one_sentence_and_still_the_clients_error(model_at, way):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(openai.APIConnectionError) as raised:
            WAYS[way](model_at(url))
    [shown] = raised.value._render_traceback_()
    assert f"at {url} could not be reached" in shown


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault(401, f"Incorrect API key: {KEY}"), "refused the key (401); check OPENAI_API_KEY."),
        (Fault(403, f"{KEY} may not"), "denied access"),
        (Fault(404, "No such model"), "check the model's name"),
        (Fault("hang"), "timed out; check the server, or raise STUDIO_TIMEOUT."),
    ],
)
def test_the_sentence_names_the_cause_and_never_the_key(model_at, server, monkeypatch, fault, words):
    monkeypatch.setenv("STUDIO_TIMEOUT", "0.05" if "timed out" in words else "60")
    server.play([fault])
    with pytest.raises(openai.APIError) as raised:
        model_at(server.url).invoke("Hello")
    [shown] = raised.value._render_traceback_()
    assert words in shown
    assert KEY not in shown


def test_a_slip_in_the_callers_code_keeps_its_traceback(model_at, server):
    with pytest.raises(TypeError, match="temprature") as raised:
        model_at(server.url).invoke("Hello", temprature=1)
    assert not hasattr(raised.value, "_render_traceback_")


def test_the_callers_own_callbacks_are_kept(model_at, server):
    class Listener(BaseCallbackHandler):
        def on_llm_error(self, error, **_):
            heard.append(error)

    heard = []
    server.play([Fault(401)])
    with pytest.raises(openai.AuthenticationError) as raised:
        model_at(server.url, callbacks=[Listener()]).invoke("Hello")
    assert heard == [raised.value]
