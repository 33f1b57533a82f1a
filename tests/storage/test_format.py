"""What a released studio stored must open in every later one.

`formats/N.json` holds the rows that format N wrote. Never rewrite one. For a new format, add its file with
`python -m tests.storage.test_format`, on an empty database. `1-graph-in-tool.json` holds runs that the first
release damaged, one of them killed while the graph ran. `3-reports.json` holds what `record_reports` left on
8b9fc82, which filled in old sections unasked.
"""

import json
import os
from pathlib import Path

import psycopg
import pytest
from langchain.tools import ToolRuntime
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

import studio
from studio import Agency, Agent, RunFailed, UsageError
from studio.storage import locate, runs
from tests.scripts import again, agent, call, echo, fault, message, results, said

FORMATS = Path(__file__).parent / "formats"
# From format 4 on, a run belongs to a project, whose id would otherwise depend on where this checkout is.
PROJECT = "d6f9f55dfb83dd84"
TABLES = ("studio_runs", "studio_prompts", "checkpoints", "checkpoint_blobs", "checkpoint_writes")
TABLES += ("studio_labels",)


def pay(amount: int) -> str:
    return f"paid {amount}"


def team(boss=(), worker=(), leaf=(), clerk=()):
    worker = agent("worker", worker, delegates_to=agent("leaf", leaf))
    clerk = agent("clerk", clerk, tools=pay, needs_approval=pay)
    return Agency(agent("boss", boss, delegates_to=worker, talks_to=clerk, references=True))


def record_runs():
    draft = call("call_worker_agent", task="draft \x00 é")
    revised = [draft, again("call_worker_agent", "revise"), "{{report:worker}}"]
    team(revised, [call("call_leaf_agent", task="a"), "first", "second"], echo).run("done")
    team([[draft, message("clerk", "pay")]], ["kept"], clerk=[call("pay", amount=5)]).run("paused")
    with pytest.raises(RunFailed):
        team([draft], [call("call_leaf_agent", task="a")], [fault(401)]).run("failed")
    boss = ["Alone.", '{"task": "Write."}', '{"task": "Check."}', "## Verdict\nGood.", '{"call": "writer"}']
    agency = bound([*boss, fault(401)], ["## Story\nTides."], ["Fine."])
    with pytest.raises(RunFailed):
        agency.run("darker", agency.run("contracts").thread_id)
    loans(lambda _: "## Verdict\nNo.").run("incomplete")
    asking = [call("which_order"), call("call_finder_agent", task="Look.")]
    with_graph([asking]).run("questions", context={"shop": "Brest"}, key="T-1")


def record_reports():
    ask = call("call_writer_agent", task="Write.")
    agency = loans([ask, "## Verdict\nAPPROVE", "I could not find loan 2"], ["## Summary\nSound."])
    agency.run("Loan 2", agency.run("filled in").thread_id)
    agency = loans(
        [ask, "## Verdict\nAPPROVE", ask, call("pay", amount=1)], ["## Summary\nOne.", "## Summary\nTwo."]
    )
    agency.run("Loan 2", agency.run("paused revision").thread_id)
    loans([ask, call("pay", amount=1)], [call("nothing"), "Sorry."], must_call="nothing").run(
        "paused and lacking"
    )
    agency = desk(["Hello.", call("transfer_to_billing")], [call("call_leaf_agent", task="Book.")])
    agency.run("Billing, please", agency.run("handed over\nfront: yes").thread_id)


def nothing() -> str:
    raise OSError


def loans(boss, writer=(), **keys):
    writer = agent("writer", writer, sections="Summary", tools=nothing, **keys)
    keys = {"tools": pay, "needs_approval": pay, "sections": ["Summary", "Verdict"]}
    return Agency(agent("boss", boss, delegates_to=writer, **keys))


def desk(front, billing):
    billing = agent(
        "billing", billing, delegates_to=agent("leaf", echo, receives="task"), needs_approval="leaf"
    )
    return Agency(agent("front", front, hands_off_to=billing))


def bound(boss, writer=(), leaf=()):
    """A team with contracts, which format 2 brought."""
    workers = [agent("writer", writer, memory=True, receives="task"), agent("leaf", leaf, receives="writer")]
    return Agency(agent("boss", boss, delegates_to=workers, must_call=workers, sections=["Story", "Verdict"]))


def which_order(runtime: ToolRuntime) -> str:
    return f"{runtime.context['shop']} {interrupt('Which order?')}"


def with_graph(boss):
    """A team with a question and a worker that is a graph, which format 3 brought."""

    def look(state):
        return {"messages": [("ai", f"{interrupt('Where?')} has {len(state['messages'])}")]}

    graph = StateGraph(MessagesState).add_node(look).add_edge(START, "look").compile()
    return Agency(agent("boss", boss, tools=which_order, delegates_to=Agent("finder", graph=graph)))


@pytest.fixture(params=range(1, runs.FORMAT + 1))
def stored(request, fresh_database, monkeypatch):
    monkeypatch.setenv("STUDIO_PROJECT", PROJECT)
    studio.checkpointer()
    with psycopg.connect(fresh_database) as connection:
        for table, rows in json.loads((FORMATS / f"{request.param}.json").read_text()).items():
            insert = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %s)"
            connection.execute(insert, [json.dumps(rows)])
    return {row.title: row.thread_id for row in studio.list_runs()}


def test_a_finished_run_opens_whole_and_can_be_revised(stored):
    run = studio.load_run(stored["done"])
    assert (run.final_output, run.usage.calls) == ("second", 7)
    assert run.usage.by_agent["leaf"].model_calls[0].system_prompt == "You are leaf."
    agency = team([again("call_worker_agent", "more"), "ok"], ["third"])
    agency.run("again", stored["done"])
    assert said(agency.agents["worker"], "user") == ["draft \x00 é", "revise", "more"]


def test_a_finished_run_can_be_saved_and_retaken(stored, tmp_path):
    file = studio.load_run(stored["done"]).save(tmp_path / "done.json")
    assert team().retake(file, offline=True).text == team().retake(stored["done"]).text == "second"


def test_a_paused_run_can_be_approved(stored):
    agency = team(["ok"], clerk=echo)
    assert agency.resume(stored["paused"], approve=True).final_output == "ok"
    assert [text.split()[-1] for text in results(agency.agents["boss"])] == ["kept", "5"]


def test_a_failed_run_can_be_resumed(stored):
    assert team(["ok"], echo, echo).resume(stored["failed"]).usage.calls == 5


@pytest.mark.parametrize("stored", range(2, runs.FORMAT + 1), indirect=True)
def test_a_run_with_contracts_opens_whole_and_goes_on_with_the_call_that_was_chosen(stored):
    boss, writer = studio.load_run(stored["contracts"]).record.conversations
    answer = next(message for message in boss.messages if message.kind == "answer")
    assert (answer.text, answer.filled) == ("## Story\nTides.\n\n## Verdict\nGood.", {"Story": "writer"})
    assert boss.messages[1].set_aside == "writer" and writer.messages[0].attached.endswith("contracts")
    assert boss.children[1].calls[0].attached.endswith("Tides.")
    # The new story makes the leaf's report stale, so the leaf is called again too.
    agency = bound([*['{"task": "Again."}'] * 2, "## Verdict\nGrim."], ["## Story\nStorms."], ["Read."])
    assert agency.resume(stored["contracts"]).text == "## Story\nStorms.\n\n## Verdict\nGrim."


@pytest.mark.parametrize("stored", range(3, runs.FORMAT + 1), indirect=True)
def test_a_run_that_waits_for_answers_takes_them_and_keeps_its_context(stored):
    agency = with_graph(["ok"])
    assert [row.key for row in studio.list_runs(context={"shop": "Brest"})] == ["T-1"]
    for waiting in studio.load_run(stored["questions"]).waiting:
        run = agency.resume(stored["questions"], call=waiting.call_id, answer=waiting.question[:5])
    order, found = results(agency.agents["boss"])
    assert (run.text, order) == ("ok", "Brest Which") and found.endswith("Where has 1")


@pytest.mark.parametrize("stored", ["1-graph-in-tool"], indirect=True)
@pytest.mark.parametrize("title", ["entry", "numbers", "worker", "parallel", "killed"])
def test_a_run_that_a_graph_inside_a_tool_had_written_over_opens_whole_and_goes_on(stored, title):
    def research(question: str) -> str:
        return "inner answer"

    boss = agent("boss", lambda _: "outer answer", tools=research, delegates_to=agent("worker", []))
    run = Agency(boss).resume(stored[title])
    kinds = [[message.kind for message in each.messages] for each in run.record.conversations]
    assert kinds == [["task", "calls", *["result"] * (1 + (title == "parallel")), "answer"]] * len(kinds)
    assert run.text == "outer answer" and len(kinds) == 1 + (title == "worker")
    Agency(boss).run("more", stored[title])
    assert said(boss, "user") == [title, "more"]


@pytest.mark.parametrize("stored", range(4, runs.FORMAT + 1), indirect=True)
def test_an_incomplete_run_still_says_what_it_lacks(stored):
    run = studio.load_run(stored["incomplete"])
    assert (run.state, list(map(str, run.unmet))) == (
        "incomplete",
        ["boss: It lacks these sections: ## Summary."],
    )


filled_in_unasked = pytest.mark.parametrize("stored", ["3-reports"], indirect=True)


@filled_in_unasked
def test_a_report_keeps_the_text_that_it_was_delivered_with_though_today_it_would_have_another(
    stored, tmp_path
):
    text, thread_id = (
        "I could not find loan 2\n\n## Summary\nSound.\n\n## Verdict\nAPPROVE",
        stored["filled in"],
    )
    file = studio.load_run(thread_id).save(tmp_path / "run.json")
    for run in (studio.load_run(file), loans([]).resume(thread_id), loans([]).retake(file, offline=True)):
        assert (run.state, run.text) == ("done", text)
    assert loans([]).retake(file).text == "I could not find loan 2"


@filled_in_unasked
def test_a_paused_revision_goes_on_and_can_keep_a_section(stored):
    run = loans(["## Verdict\n(unchanged)"]).resume(stored["paused revision"], approve=True)
    assert (run.state, run.text) == ("done", "## Summary\nTwo.\n\n## Verdict\nAPPROVE")


@filled_in_unasked
def test_a_paused_run_whose_worker_lacked_a_section_ends_incomplete(stored):
    run = loans(["## Summary\nNone.\n## Verdict\nNo."]).resume(stored["paused and lacking"], approve=True)
    assert (run.state, [each.agent for each in run.unmet]) == ("incomplete", ["writer"])


@filled_in_unasked
def test_a_run_that_paused_after_a_hand_off_goes_on_with_its_conversation(stored):
    thread_id = stored["handed over front: yes"]
    assert "front: Hello." in desk([], [echo]).resume(thread_id, approve=True).text


def test_a_run_from_a_newer_studio_is_listed_but_not_touched(stored, fresh_database):
    with psycopg.connect(fresh_database) as connection:
        connection.execute("UPDATE studio_runs SET format = 999, details = 'unknown'")
    assert len(studio.list_runs()) == len(stored)
    with pytest.raises(UsageError, match="newer studio"):
        team().run("more", stored["done"])


if __name__ == "__main__":
    os.environ["STUDIO_PROJECT"] = PROJECT
    record_runs()
    with psycopg.connect(locate.conninfo()) as database, (FORMATS / f"{runs.FORMAT}.json").open("x") as file:
        json.dump(
            {table: database.execute(f"SELECT json_agg(t) FROM {table} t").fetchone()[0] for table in TABLES},
            file,
        )
