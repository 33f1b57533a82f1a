"""No input ends a conversation, no write destroys a good file, and an error names its true cause."""

import copy
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler

import studio
from studio import Agency, Agent, RunFailed, ScriptedModel, UnknownThread, UsageError
from studio.views.html import page, run_bundle
from studio.views.transcript import transcript
from tests.loopback import assert_valid
from tests.scripts import agent, call, echo, fault, results

PICTURE = {"type": "image", "base64": "iVBORw0KGgo=", "mime_type": "image/png"}
REFUSED = {"type": "image", "base64": "QkFE", "mime_type": "image/png"}


def provider(request):
    """It has a context of 100 KB, refuses one picture and one word, and calls `fetch` when it is told to."""
    assert_valid(request)
    sent, last = json.dumps(request["messages"]), request["messages"][-1]["content"]
    if len(sent) > 100_000:
        return fault(400, "Too long.", code="context_length_exceeded")
    if "QkFE" in sent or "forbidden" in sent:
        return fault(400, "Invalid content.")
    return call("fetch") if last == "Fetch" else "Fine."


POISONS = {
    "a file by URL": ["Read it", {"type": "file", "url": "https://example.com/a.pdf"}],
    "a video": ["Watch it", {"type": "video", "url": "https://example.com/a.mp4"}],
    "a refused image": ["Look", REFUSED],
    "a paste": "word " * 108_000,
    "a refused word": "Something forbidden",
}


@pytest.mark.parametrize("poison", POISONS)
def test_after_a_message_that_cannot_be_sent_later_ones_work_and_nothing_else_is_lost(poison, caplog):
    desk = agent("desk", provider)
    thread_id = Agency(desk).run(["I am Ann", PICTURE]).thread_id
    for _ in range(2):
        with pytest.raises(RunFailed):
            Agency(desk).run(POISONS[poison], thread_id)
    assert Agency(desk).run("Never mind", thread_id).text == "Fine." and "desk's request" in caplog.text
    asked = len(desk.model.requests)
    run = Agency(desk).run("And now?", thread_id)
    sent = json.dumps(desk.model.requests[asked:])
    assert len(desk.model.requests) == asked + 1 and all(
        it in sent for it in ("I am Ann", "iVBOR", "left out")
    )
    assert "the model read this cut or changed" in transcript(run.record)


@pytest.mark.parametrize("poison", ["a file by URL", "a refused image", "a paste"])
def test_so_they_do_for_a_graph(poison):
    agency = Agency(Agent("desk", graph=create_agent(ScriptedModel(provider))))
    with pytest.raises(RunFailed) as stop:
        agency.run(POISONS[poison])
    assert agency.run("Never mind", stop.value.thread_id).text == "Fine."


@pytest.mark.parametrize("kind", ["tool", "worker", "arguments"])
def test_and_after_a_result_or_a_reply_that_cannot_be_sent(kind):
    def fetch(text: str = "") -> str:
        return "A forbidden page" if kind == "tool" else "Fetched."

    first = {
        "worker": call("call_helper_agent", task="Write"),
        "arguments": call("fetch", text="x" * 200_000),
    }
    replies = [first.get(kind, call("fetch")), *[provider] * 9]
    agency = Agency(agent("desk", replies, tools=fetch, delegates_to=agent("helper", ["y" * 200_000])))
    with pytest.raises(RunFailed) as stop:
        agency.run("Go")
    assert agency.run("Never mind", stop.value.thread_id).text == "Fine."


def test_a_conversation_that_has_outgrown_its_model_goes_on_with_its_first_message(caplog):
    desk, thread_id = agent("desk", provider), None
    for number in range(12):
        thread_id = Agency(desk).run(f"Part {number}. " + "x" * 15_000, thread_id).thread_id
    assert "Part 0." in json.dumps(desk.model.requests[-1]) and "leaves out" in caplog.text


@pytest.mark.exhaustive
def test_an_mcp_servers_link_reaches_the_model_as_text():
    server = {"command": sys.executable, "args": [str(Path(__file__).parent / "tools" / "link_server.py")]}
    desk = agent("desk", provider, mcp_servers={"charts": server})
    run = Agency(desk).run("Fetch")
    assert "https://example.com/chart.pdf" in results(desk)[0]
    assert Agency(desk).run("Thanks", run.thread_id).text == "Fine."


@pytest.mark.parametrize("how", ["invoke", "stream", "update_state", "with_config"])
def test_time_travel_is_refused_before_anything_is_written(how):
    agency = Agency(agent("a", echo))
    thread_id = agency.run("Three", agency.run("Two", agency.run("One").thread_id).thread_id).thread_id
    graph, before = agency.graph("a"), studio.load_run(thread_id).record.stored.as_json()
    earlier = list(graph.get_state_history({"configurable": {"thread_id": thread_id}}))[-2].config
    with pytest.raises(UsageError, match="only for reading"):
        if how == "update_state":
            graph.update_state(earlier, {"messages": []})
        elif how == "with_config":
            graph.with_config(earlier).invoke(None)
        else:
            list(getattr(graph, how)(None, earlier))
    assert studio.load_run(thread_id).record.stored.as_json() == before


FULL_DISK = """
import resource, signal, sys, studio
run = studio.load_run(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
run.save(sys.argv[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it limits a file's size as POSIX does")
def test_a_save_that_runs_out_of_room_leaves_the_good_file(tmp_path):
    file = Agency(agent("a", echo)).run("Go").save(tmp_path / "run.json")
    good = file.read_bytes()
    ended = subprocess.run([sys.executable, "-B", "-c", FULL_DISK, file], capture_output=True, text=True)
    assert "Cannot write" in ended.stderr and file.read_bytes() == good and list(tmp_path.iterdir()) == [file]


@pytest.fixture
def saved(tmp_path):
    """The data of a paused run's file, with a report, sections and a failure in it."""

    def pay() -> str:
        return "Paid."

    replies = [call("call_w_agent", task="a"), "## B\nb", [call("nothing"), call("pay")]]
    keys = {"delegates_to": agent("w", ["## A\na"], memory=True), "sections": ["A", "B"]}
    agency = Agency(agent("boss", replies, tools=pay, needs_approval=pay, **keys))
    run = agency.run("Pay", agency.run(["Go", PICTURE]).thread_id)
    return json.loads(run.save(tmp_path / "run.json").read_text())


def views_of(data, file):
    file.write_text(json.dumps(data))
    record = studio.load_run(file).record
    return transcript(record), page(record), run_bundle(record)["text/html"]


def test_a_call_that_is_null_is_damage_and_html_in_an_id_is_text(saved, tmp_path):
    saved["waiting"][0]["call_id"] = "`<img src=x onerror=alert(1)>`"
    assert not any("<img src=x" in view.replace("\\<", "") for view in views_of(saved, tmp_path / "run.json"))
    saved["threads"][saved["thread_id"]][1]["tool_calls"] = [None]
    with pytest.raises(UsageError, match="damaged"):
        views_of(saved, tmp_path / "run.json")


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, item in items for place in [(*path, key), *places(item, (*path, key))]]


@pytest.mark.exhaustive
def test_whatever_value_a_file_has_anywhere_it_is_drawn_or_refused(saved, tmp_path):
    values = [None, 7, 1e308, True, "`<i>x", [], [None], ["`<i>x"], {}, {"a": None}]
    changes = [(place, value) for place in places(saved) for value in values]
    for (*above, key), value in random.Random(0).sample(changes, 400):
        part = data = copy.deepcopy(saved)
        for step in above:
            part = part[step]
        part[key] = value
        try:
            _, *pages = views_of(data, tmp_path / "run.json")
        except UsageError:
            continue
        assert not any("`<i>x" in each for each in pages)


def test_an_id_is_an_id_whatever_files_there_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agency = Agency(agent("a", echo))
    first = agency.run("One")
    first.save(first.thread_id)
    agency.run("Two", first.thread_id)
    assert studio.load_run(first.thread_id).text == agency.retake(first.thread_id).text == "did Two"
    Path("secrets.txt").write_text("hunter2")
    for text in ("secrets.txt", "missing.txt"):
        with pytest.raises(UnknownThread):
            studio.load_run(text)


def test_every_limit_counts_bytes():
    def read() -> str:
        return "字" * 900_000

    clerk = agent("clerk", [call("read"), "Too much."], tools=read)
    Agency(clerk).run("Go", context={"note": "字" * 170_000})
    assert "more than 1 MB" in results(clerk)[0][:200]
    with pytest.raises(UsageError, match="over the limit"):
        Agency(clerk).run("Go", context="字" * 400_000)
    replies = ["{{task}}" * 4, "Short."]
    assert Agency(agent("a", replies, references=True)).run("字" * 100_000).text == "Short."


@pytest.mark.parametrize("hook", ["on_chat_model_start", "on_llm_end", "on_llm_new_token"])
def test_a_callback_that_raises_is_named_as_the_cause(hook):
    def broken(*_, **__):
        raise KeyError("span")

    callback = type("Broken", (BaseCallbackHandler,), {hook: broken, "raise_error": True})()
    with pytest.raises(RunFailed, match="a callback raised KeyError: 'span'; mend the callback"):
        list(Agency(agent("a", echo)).stream("Go", config={"callbacks": [callback]}))


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("cause", ["message", "config"])
def test_a_request_that_cannot_be_built_is_not_blamed_on_the_address(cause, streamed):
    model = ScriptedModel(echo, **{"extra_body": {"odd": object()}} if cause == "config" else {})
    message = POISONS["a file by URL"] if cause == "message" else "Go"
    with pytest.raises(RunFailed, match="the request could not be built"):
        list(Agency(Agent("a", "Answer.", model=model)).stream(message, tokens=streamed))


@pytest.mark.parametrize("status", [400, 403])
def test_a_last_answer_that_the_provider_will_not_read_ends_nothing(status):
    def model(request):
        return fault(status, "Flagged.") if "forbidden" in str(request) else "A forbidden word."

    agency = Agency(agent("desk", model))
    assert agency.run("More", agency.run("Go").thread_id).state == "done"
