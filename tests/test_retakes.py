"""A retake pays only for what has changed, and does nothing to the world twice."""

import asyncio
import json
import shutil
from itertools import count

import pytest
from langchain.tools import ToolRuntime
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

import studio
from studio import Agency, Agent, RunFailed, UsageError
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.views.html import page
from studio.views.transcript import transcript
from tests.durability.stored import shape, sql
from tests.loopback import Loopback, unwilling
from tests.scripts import again, agent, call, echo

IDEA, NOTE = "Create a short film about a lighthouse keeper", "Make the ending darker"


@pytest.fixture
def film(tmp_path, monkeypatch):
    """The folder of a copy of the film studio, and the server that plays it."""
    folder = shutil.copytree(packaged("llm_config"), tmp_path / "team")
    with Loopback(Understudy(folder, send_back=False).reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield folder, server


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def look() -> str:
    return "seen"


def once(tool, **arguments):
    """A model that makes this call for each task, and then repeats the result."""
    return lambda it: echo(it) if it["messages"][-1]["role"] == "tool" else call(tool, **arguments)


@pytest.mark.parametrize("model", [None, unwilling], ids=["willing", "unwilling"])
def test_with_nothing_changed_a_two_message_film_costs_nothing_and_is_the_same(film, model):
    folder, server = film
    if model:
        server.play(model)
    agency = Agency.load(folder)
    source = agency.run(NOTE, agency.run(IDEA).thread_id)
    stored, asked = source.record.stored.as_json(), len(server.requests)
    retake = agency.retake(source.thread_id)
    assert (retake.text, shape(retake.record)) == (source.text, shape(source.record))
    assert (len(server.requests), retake.usage.calls, len(retake.record.model_calls)) == (asked, 0, asked)
    assert studio.load_run(source.thread_id).record.stored.as_json() == stored
    assert source.thread_id not in transcript(retake.record) and "Reused" in transcript(retake.record)
    assert "reused" in page(retake.record)

    studio.delete_run(source.thread_id)
    assert asyncio.run(agency.aretake(retake, offline=True)).text == source.text
    assert agency.run("Make it funnier", retake.thread_id).usage.calls == len(server.requests) - asked > 0
    assert not sql(
        "SELECT 1 FROM studio_prompts WHERE digest = 'source' AND thread_id = %s", retake.thread_id
    )


def test_after_an_edit_to_the_scene_planner_a_thirteen_call_film_costs_four(film):
    folder, server = film
    source = Agency.load(folder).run(IDEA)
    edit(folder / "scene_planner.yml", "  ## Scenes", "  ## Props\n  ## Scenes")
    retake = Agency.load(folder).retake(source)
    assert source.usage.calls == 13 and len(server.requests) == 17
    assert set(retake.usage.by_agent) == {"scene_planner", "director", "executive_producer"}
    compared = studio.compare(source, retake.thread_id)
    assert compared.changed_prompts == ["scene_planner"]
    assert compared.changed_reports[-1] == "scene_planner"
    assert "<ins>## Props" in compared._repr_html_()
    assert repr(compared).splitlines()[2].split()[:5] == ["screenwriter", "same", "same", "3", "0"]


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"system_prompt": "Be brief."}, r"system prompt has changed.\n  - Write.\n  \+ Be brief."),
        ({"temperature": 0.3}, "temperature has changed, from None to 0.3"),
        ({"model": "other"}, "model has changed"),
        ({"config": {"top_p": 0.5}}, "config has changed"),
        ({"tools": [look]}, "tools has changed"),
    ],
)
def test_offline_the_first_request_that_differs_fails_and_shows_how(film, change, told):

    poet = Agent("poet", "Write.")
    source = Agency(poet).run("An ode")
    with pytest.raises(RunFailed, match=f"no reply for poet: its {told}"):
        Agency(poet.but(**change)).retake(source, offline=True)
    assert len(film[1].requests) == 1
    assert Agency(poet.but(**change)).retake(source).usage.calls == len(film[1].requests) - 1 > 0


def test_another_model_is_asked_again_but_a_keyless_team_takes_any_models_replies(film, monkeypatch):
    agency = Agency(Agent("poet", "Write."))
    source = agency.run("An ode")
    monkeypatch.setenv("STUDIO_MODEL", "another")
    assert (agency.retake(source).usage.calls, agency.retake(source, offline=True).usage.calls) == (1, 0)
    monkeypatch.setenv("STUDIO_MODEL", "understudy")
    assert agency.retake(source).usage.calls == 0


def test_redo_asks_an_agent_again_and_only_a_new_report_costs_more():
    numbers = count()
    leaves = [agent("same", echo), agent("new", lambda _: f"take {next(numbers)}")]
    calls = [call("call_same_agent", task="a"), call("call_new_agent", task="a")]
    agency = Agency(agent("boss", lambda it: echo(it) if it["messages"][2:] else calls, delegates_to=leaves))
    source = agency.run("Go")
    assert list(agency.retake(source, redo="Same").usage.by_agent) == ["same"]
    assert (retake := agency.retake(source, redo=["new"])).text == "did take 1" and retake.usage.calls == 2
    with pytest.raises(UsageError, match="Did you mean 'new'"):
        agency.retake(source, redo=["neww"])


def test_equal_calls_keep_their_different_results_and_a_revision_finds_its_new_thread():
    numbers = count()

    def roll() -> int:
        return next(numbers)

    writer = agent("writer", lambda _: f"draft {next(numbers)}", memory=True)
    first = [call("roll"), call("roll"), *[call("call_writer_agent", task="Write")] * 2]
    boss = agent(
        "boss", [first, again("call_writer_agent", "Again"), "Done."], tools=roll, delegates_to=writer
    )
    source = Agency(boss).run("Go")
    retake = Agency(boss).retake(source, offline=True)
    assert not studio.compare(source, retake).changed_reports and shape(retake.record) == shape(source.record)
    rolled = [[it.text for it in run.record.entries[0].messages[2:4]] for run in (source, retake)]
    assert rolled[0] == rolled[1] and next(numbers) == 5


def test_no_email_is_sent_twice_and_one_that_differs_waits_for_its_own_approval():
    sent = []

    def send(text: str, runtime: ToolRuntime) -> str:
        sent.append((text, runtime.context))
        return f"sent by {interrupt('From whom?')}" if text == "Hello" else "sent"

    def clerk(text):
        return agent("clerk", once("send", text=text), tools=send, needs_approval=send)

    agency = Agency(clerk("Hello"))
    thread_id = agency.resume(agency.run("Go", context="shop").thread_id, approve=True).thread_id
    agency.resume(thread_id, answer="Ann")
    sent.clear()
    assert agency.retake(thread_id).text == agency.retake(thread_id, redo="clerk").text == "did sent by Ann"
    other = Agency(clerk("Goodbye").but(system_prompt="Be final."))
    paused = other.retake(thread_id)
    assert (paused.state, sent) == ("paused", [])
    assert other.resume(paused.thread_id, approve=True).text == "did sent" and sent == [("Goodbye", "shop")]


def test_an_approved_delegation_goes_ahead_unless_it_would_bring_another_text():
    def team(script):
        def boss(request):
            steps = [
                call("call_writer_agent", task="Write"),
                call("call_printer_agent", task="Print"),
                "Done.",
            ]
            return steps[len(request["messages"]) // 2 - 1]

        workers = [Agent("writer", script, model=studio.ScriptedModel(lambda _: script))]
        workers.append(agent("printer", echo, receives="writer"))
        return Agency(agent("boss", boss, delegates_to=workers, needs_approval="printer"))

    thread_id = team("one").run("Go").thread_id
    team("one").resume(thread_id, approve=True, arguments={"task": "Print twice"})
    assert team("one").retake(thread_id, offline=True).text == "Done."
    assert team("two").retake(thread_id).state == "paused"


def test_a_graph_is_reused_and_when_it_has_to_work_it_knows_what_went_before():
    seen = []

    def answer(state):
        seen.append([message.text for message in state["messages"]])
        return {"messages": [("ai", f"on {state['messages'][-1].text}")]}

    graph = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()

    def team(note):
        steps = [call("call_finder_agent", task="tides"), again("call_finder_agent", note), "Done."]

        def boss(request):
            step = steps[len(request["messages"]) // 2 - 1]
            return step(request) if callable(step) else step

        return Agency(agent("boss", boss, delegates_to=Agent("finder", graph=graph)))

    source = team("more").run("Go")
    seen.clear()
    assert team("more").retake(source, offline=True).text == "Done." and not seen
    team("less").retake(source, redo="boss", run_tools=True)
    assert seen == [["tides", "on tides", "less"]]
    team("more").retake(source, redo="finder", run_tools=True)
    assert len(seen) == 3


def test_a_message_that_the_user_did_not_wait_for_is_played_as_far_as_it_had_got():
    def pay() -> str:
        pytest.fail("nobody approved it")

    clerk = agent("clerk", [call("pay"), "Not paid."], tools=pay, needs_approval=pay)
    source = Agency(clerk).run("Never mind", Agency(clerk).run("Pay").thread_id)
    retake = Agency(clerk).retake(source, offline=True)
    assert (retake.text, shape(retake.record)) == ("Not paid.", shape(source.record))


def test_a_saved_run_opens_with_no_database_and_holds_no_key_or_context(film, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-never-saved")
    keys = {"config": {"extra_headers": {"x-key": "never-saved"}}}
    agency = Agency(Agent("poet", "Write.", **keys))
    run = agency.run("An ode \0 \x1b \x9b \u202e 🎬", context={"customer": "never-saved"})
    text = run.save(tmp_path / "new" / "ode.json").read_text()
    assert "never-saved" not in text and "🎬" in text and "\x9b" not in text
    for encoding in ("utf-8-sig", "utf-16"):  # as Windows' editors and PowerShell's `>` write it
        (tmp_path / "ode.json").write_text(text.replace("\n", "\r\n"), encoding)
        with monkeypatch.context() as patch:
            patch.setenv("STUDIO_DATABASE_URL", "host=/nowhere")
            assert transcript(studio.load_run(tmp_path / "ode.json").record) == transcript(run.record)
    assert agency.retake(str(tmp_path / "ode.json"), offline=True).text == run.text


def thread(data):
    return data["threads"][data["thread_id"]]


@pytest.mark.parametrize(
    ("harm", "told"),
    [
        (lambda data: data.update(studio_run=99), "newer studio"),
        (lambda data: data.pop("studio_run"), "no saved run"),
        (lambda data: data.update(thread_id="../../x"), "damaged"),
        (lambda data: data["prompts"].clear(), "damaged"),
        (lambda data: data["threads"].clear(), "damaged"),
        (lambda data: thread(data)[0].update(type="os.system"), "damaged"),
        (lambda data: thread(data)[1]["note"].update(at="noon"), "damaged"),
        (lambda data: thread(data)[1]["note"]["model_calls"][0].update(input_tokens="5"), "damaged"),
        (lambda data: thread(data).pop(1), "damaged"),
        (lambda data: data.update(error=" " * 100_000), "over the limit"),
    ],
)
def test_a_file_that_is_damaged_too_large_or_too_new_is_refused(tmp_path, monkeypatch, harm, told):
    agency = Agency(agent("boss", once("call_leaf_agent", task="a"), delegates_to=agent("leaf", echo)))
    file = agency.run("Go").save(tmp_path / "run.json")
    harm(data := json.loads(file.read_text()))
    file.write_text(json.dumps(data))
    monkeypatch.setattr("studio.storage.saved.MAX_FILE", 100_000)
    for opening in (studio.load_run, agency.retake):
        with pytest.raises(UsageError, match=told):
            opening(file)


@pytest.mark.parametrize("content", [None, b"", b"[]", b'{"studio_run": 3', b"\xff\xfe\0", b"[" * 100_000])
def test_what_is_no_saved_run_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "run.json").write_bytes(content)
    with pytest.raises(UsageError, match="saved run"):
        studio.load_run(tmp_path / "run.json")


def conversation_of(*messages):
    parrot = agent("parrot", lambda request: f"did {request['messages'][-1]['content']}")
    agency, thread_id = Agency(parrot), None
    for text in messages:
        thread_id = agency.run(text, thread_id).thread_id
    return agency, parrot, thread_id


def test_a_fork_ends_after_that_message_costs_nothing_and_goes_on_differently():
    agency, parrot, thread_id = conversation_of("one", "two", "three")
    fork = agency.retake(thread_id, turns=2)
    assert (fork.state, fork.text, fork.usage.calls) == ("done", "did two", 0)

    agency.run("other", fork.thread_id)
    assert [it["content"] for it in parrot.model.requests[-1]["messages"][1::2]] == ["one", "two", "other"]
    assert studio.load_run(thread_id).text == "did three"


@pytest.mark.parametrize("turns", [0, -1, 3, "1", True, 1.0])
def test_a_fork_after_a_message_that_there_is_not_is_refused(turns):
    agency, _, thread_id = conversation_of("one", "two")
    with pytest.raises(studio.UsageError, match="a whole number from 1 to 2"):
        agency.retake(thread_id, turns=turns)


def test_a_fork_answers_its_last_message_and_stays_a_fork_when_it_is_resumed():
    fault = studio.ScriptedModel.fault
    agency = Agency(agent("parrot", [fault(400), "did two", fault(400), "did one"]))
    with pytest.raises(RunFailed) as first:
        agency.run("one")
    source = agency.run("two", first.value.thread_id)
    with pytest.raises(RunFailed) as stop:
        agency.retake(source, turns=1)
    assert agency.resume(stop.value.thread_id).text == "did one"


def test_a_comparison_gives_the_cost_with_nothing_reused_beside_what_was_paid():
    agency, _, thread_id = conversation_of("one")
    tokens, retake = studio.load_run(thread_id).usage.tokens, agency.retake(thread_id)
    compared = studio.compare(retake, agency.retake(retake))
    assert compared.table[1][-3:] == [str(tokens), str(tokens), "0"]
    for shown in (repr(compared), compared._repr_html_()):
        assert f"{tokens} tokens before, {tokens} after. Paid for: 0 and 0." in shown


def test_a_comparison_names_a_setting_that_changed():
    poet = Agent("poet", "Write.", temperature=0.2)
    source = Agency(poet).run("An ode")
    compared = studio.compare(source, Agency(poet.but(temperature=0.9)).retake(source))
    assert compared.changed_settings == {"poet": "temperature 0.2 → 0.9"} and not compared.changed_prompts
    assert "poet's settings changed: temperature 0.2 → 0.9." in repr(compared)


def test_a_stopped_retake_is_not_said_to_have_changed_what_it_has_not_reached():
    agency = Agency.load()
    source = agency.run(IDEA)
    with pytest.raises(RunFailed) as stop:
        agency.retake(source, redo="story_generator", budget=studio.Budget(calls=0))
    compared = studio.compare(source, stop.value.thread_id)
    assert (compared.changed_prompts, compared.changed_reports) == ([], [])
    assert ["director", "not asked", "unfinished"] in [row[:3] for row in compared.table]
