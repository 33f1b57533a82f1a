import subprocess
import sys
from pathlib import Path

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

import studio
from studio import Agency, Agent, ConfigError, RunFailed, ScriptedModel
from studio.views.html import page
from studio.views.transcript import transcript
from studio.views.tree import tree
from tests.scripts import again, agent, call, echo, fault, message, results, said, sent

WRITE = call("call_writer_agent", task="A notice about the bridge.")
APPROVE = '{"decision": "approve"}'
SEND_BACK = '{"contradiction": "It names no day.", "decision": "send back"}'
DAY = "The notice names the day."


def names_monday(report):
    if "Monday" not in report:
        raise ValueError("Say Monday.")


def team(replies, drafts, criteria=names_monday, writer=None, **keys):
    writer = agent("writer", drafts, **{"memory": True} | (writer or {}))
    boss = agent("boss", replies, **{"delegates_to": writer, "reviews": {"writer": criteria}} | keys)
    return Agency(boss), boss, writer


def verdicts(run):
    return [(each.reviewer, each.agent, each.met, each.reason) for each in run.reviews]


@pytest.mark.parametrize("tokens", [False, True], ids=["whole", "streamed"])
def test_a_report_that_misses_goes_back_on_its_thread_and_the_caller_reads_only_the_last(tokens):
    agency, boss, writer = team([WRITE, SEND_BACK, APPROVE, "Done."], ["Soon.", "On Monday."], DAY)
    *events, end = agency.stream("Go", tokens=tokens)
    run = end.run
    assert (run.state, run.text, run.usage.by_agent["boss"].calls) == ("done", "Done.", 4)
    assert verdicts(run) == [("boss", "writer", False, "It names no day."), ("boss", "writer", True, "")]
    assert [each for each in events if each.type == "review"] == run.reviews
    assert [each for each in studio.watch(run.thread_id) if each.type == "review"] == run.reviews
    assert not any("decision" in each.text for each in events if each.type == "tokens")

    assert said(writer, "assistant") == ["Soon."] and "It names no day." in said(writer, "user")[-1]
    question = str(sent(boss, 1))
    assert all(text in question for text in (DAY, "A notice about the bridge.", "Soon."))
    assert [each.partition("Content: ")[2] for each in results(boss)] == ["On Monday."]


def test_functions_go_first_and_cost_no_model_call():
    agency, boss, _ = team([WRITE, APPROVE, "Done."], ["Soon.", "Monday."], [DAY, names_monday])
    assert [(each.met, each.reason) for each in agency.run("Go").reviews] == [
        (False, "Say Monday."),
        (True, ""),
    ]
    assert "Soon." not in str(boss.model.requests)


@pytest.mark.parametrize("revisions", [0, 1, 2])
def test_after_max_revisions_the_caller_is_told_and_the_run_is_incomplete(revisions):
    agency, boss, writer = team([WRITE, "Approved."], lambda _: "Soon.", max_revisions=revisions)
    run = agency.run("Go")
    assert (run.state, run.text, len(writer.model.requests)) == ("incomplete", "Approved.", revisions + 1)
    assert [(each.agent, each.reason) for each in run.unmet] == [
        ("writer", "Its report was not accepted. Say Monday.")
    ]
    assert [each.outcome for each in run.reviews] == [*["sent back"] * revisions, "not accepted"]
    assert "not accepted. Say Monday." in results(boss)[0]


@pytest.mark.parametrize("retry", [again("call_writer_agent", "Try again."), WRITE], ids=["same", "new"])
def test_a_later_report_that_passes_makes_up_for_it(retry):
    agency, *_ = team([WRITE, retry, "Done."], ["Soon.", "Monday."], max_revisions=0)
    assert agency.run("Go").state == "done"


def test_a_remark_does_not_make_up_for_it_even_on_a_later_message():
    replies = [WRITE, "No.", again("call_writer_agent", "Is it right?"), "Approved."]
    agency, *_ = team(replies, ["## Notice\nSoon.", "Yes."], writer={"sections": "Notice"}, max_revisions=0)
    assert agency.run("Ask again", agency.run("Go").thread_id).state == "incomplete"


def test_each_report_of_a_fan_out_is_judged_by_itself():
    calls = [call("call_writer_agent", task=task) for task in ("Monday", "Soon")]
    agency, boss, _ = team([calls, "Done."], echo, max_revisions=0)
    run = agency.run("Go")
    assert (run.state, [each.met for each in run.reviews]) == ("incomplete", [True, False])
    assert ["not accepted" in each for each in results(boss)] == [False, True]


@pytest.mark.parametrize(
    "reply",
    [
        "Looks fine, I approve.",
        "{}",
        '{"decision": "maybe"}',
        f"{APPROVE} {SEND_BACK}",
        '{"decision": true}',
        WRITE,
        ScriptedModel.reply(APPROVE, finish_reason="length"),
        ScriptedModel.reply(refusal="No."),
    ],
)
def test_a_verdict_that_cannot_be_read_is_no_pass(reply):
    run = team([WRITE, reply, "Done."], ["Monday."], DAY)[0].run("Go")
    assert (run.state, verdicts(run)[0][2:]) == (
        "incomplete",
        (False, "The reviewer's verdict could not be read."),
    )


def test_a_refusal_with_no_reason_names_the_criteria():
    run = team([WRITE, '{"decision": "send back"}', "Done."], ["Soon."], DAY, max_revisions=0)[0].run("Go")
    assert run.reviews[0].reason == f"It misses one of these criteria: {DAY}"


def test_a_report_that_is_incomplete_already_does_not_go_back():
    run = team([WRITE, "Done."], lambda _: "## Notice\nSoon.", writer={"sections": ["Notice", "Day"]})[0].run(
        "Go"
    )
    assert (run.state, [each.outcome for each in run.reviews]) == ("incomplete", ["not accepted"])


def test_a_stateless_agent_is_shown_its_task_and_its_own_draft():
    agency, _, writer = team([WRITE, "Done."], ["Soon.", "Monday."], writer={"memory": False})
    run = agency.run("Go")
    [task] = said(writer, "user")
    assert all(text in task for text in ("A notice about the bridge.", "> Soon.", "Say Monday."))
    assert run.state == "done" and "<del>Soon.</del><ins>Monday.</ins>" in page(run.record)


def test_a_reply_to_a_message_is_reviewed_too():
    replies = [message("writer", "A notice."), "Done."]
    writer = agent("writer", ["Soon.", "Monday."])
    boss = agent("boss", replies, talks_to=writer, reviews={writer.name: names_monday})
    assert Agency(boss).run("Go").state == "done"
    assert (said(writer, "assistant"), results(boss)) == (["Soon."], ["Monday."])


def test_a_graph_is_sent_back_by_a_review_that_names_it():
    def work(state):
        return {"messages": [("ai", "Monday." if "Say Monday." in state["messages"][-1].text else "Soon.")]}

    graph = StateGraph(MessagesState).add_node("work", work).add_edge(START, "work")
    keys = {"delegates_to": Agent("writer", graph=graph), "reviews": {"writer": names_monday}}
    assert Agency(agent("boss", [WRITE, echo], **keys)).run("Go").text.endswith("Content: Monday.")


def test_a_function_gets_the_output_type_and_what_it_names_of_task_and_context():
    class Notice(BaseModel):
        day: str

    seen = []

    async def criterion(notice, task, context):
        seen.append((notice, task, context))

    def check(text, context):
        seen.append(context)

    writer = {"output_type": Notice, "receives": "task"}
    agency, *_ = team([WRITE, "Done."], ['{"day": "Monday"}'], criterion, writer, check_output=check)
    agency.run("The user's words", context={"town": "Brest"})
    (notice, task, context), checked = seen
    assert (notice, context, checked) == (Notice(day="Monday"), {"town": "Brest"}, {"town": "Brest"})
    assert task.startswith("A notice about the bridge.") and task.endswith("The user's words")


def test_a_broken_function_stops_the_run_and_the_report_is_not_paid_for_again():
    faults = [KeyError("oops")]

    def criterion(report):
        if faults:
            raise faults.pop()

    agency, *_ = team([WRITE, "Done."], ["Monday."], criterion)
    with pytest.raises(RunFailed, match="criterion for writer raised KeyError") as failure:
        agency.run("Go")
    assert agency.resume(failure.value.thread_id).state == "done"


def test_a_failure_during_a_review_repeats_no_verdict():
    agency, *_ = team([WRITE, SEND_BACK, fault(401), APPROVE, "Done."], ["Soon.", "Monday."], DAY)
    with pytest.raises(RunFailed) as failure:
        agency.run("Go")
    assert [each.met for each in agency.resume(failure.value.thread_id).reviews] == [False, True]


def test_a_report_that_is_not_accepted_holds_back_the_later_steps():
    printer, writer = agent("printer", []), agent("writer", lambda _: "Soon.", memory=True)
    keys = {"must_call": ["writer", "printer"], "reviews": {"writer": names_monday}}
    replies = [WRITE, call("call_printer_agent", task="Print."), "Not printed."]
    run = Agency(agent("boss", replies, delegates_to=[writer, printer], **keys)).run("Go")
    assert (run.state, printer.model.requests) == ("incomplete", [])


def test_a_server_that_ignores_tool_choice_sends_a_report_back_between_two_due_calls():
    writer, printer = (
        agent("writer", ["Soon.", "Monday."], memory=True),
        agent("printer", echo, receives="writer"),
    )
    replies = ["I wrote it.", '{"task": "Write."}', SEND_BACK, APPROVE, '{"task": "Print."}', "Done."]
    keys = {"must_call": ["writer", "printer"], "reviews": {"writer": DAY}}
    assert Agency(agent("boss", replies, delegates_to=[writer, printer], **keys)).run("Go").state == "done"
    assert said(printer, "user") == ["Print.\n\nAttached is the report from writer:\nMonday."]


def test_a_reason_is_text_and_brings_in_no_reference():
    replies = [WRITE, SEND_BACK.replace("It names no day.", "<b>No</b> {{task}}"), APPROVE, "Done."]
    agency, _, writer = team(replies, ["Soon.", "Monday."], DAY, references=True)
    run = agency.run("A secret")
    assert "<b>No</b> {{task}}" in said(writer, "user")[-1] and "<b>No</b>" not in page(run.record)


def test_a_retake_reuses_verdicts_until_a_criterion_changes():
    agency, *_ = team([WRITE, SEND_BACK, APPROVE, "Done."], ["Soon.", "Monday."], DAY)
    run = agency.run("Go")
    retake = agency.retake(run, offline=True)
    assert (verdicts(retake), retake.usage.calls) == (verdicts(run), 0)
    with pytest.raises(RunFailed, match=r"(?s)Offline.*It rhymes"):
        agency.but(boss={"reviews": {"writer": "It rhymes."}}).retake(run, offline=True)


def test_every_view_shows_the_verdict_and_the_reason(tmp_path):
    run = team([WRITE, SEND_BACK, APPROVE, "Done."], ["Soon.", "Monday."], DAY)[0].run("Go")
    record = studio.load_run(run.save(tmp_path / "run.json")).record
    assert "sent back, accepted" in tree(record)
    for view in (transcript, page):
        assert "report: sent back. It names no day." in view(record) and "report: accepted." in view(record)
    assert "<del>Soon.</del><ins>Monday.</ins>" in page(record)


def test_the_understudy_sends_a_first_report_back_once_and_is_labelled():
    writer = Agent("writer", "Write.", memory=True)
    agency = Agency(Agent("boss", "Lead.\nQuality bar: high.", delegates_to=writer, reviews={"writer": DAY}))
    run = agency.run("Shorter", agency.run("A notice").thread_id)
    assert [each.met for each in run.reviews] == [False, True, True]
    assert transcript(run.record).count("by the understudy's rule, as it cannot judge") == 6


@pytest.mark.parametrize(("revisions", "state"), [(0, "failed"), (3, "done")])
def test_max_revisions_is_also_how_often_an_agents_own_answer_is_repaired(revisions, state):
    writer = agent("writer", ["a", "b", "c", "Monday"], check_output=names_monday, max_revisions=revisions)
    try:
        assert Agency(writer).run("Go").state == state
    except RunFailed:
        assert state == "failed"
    assert len(writer.model.requests) == revisions + 1


def load(reviews):
    Path("llm_config").mkdir()
    Path("llm_config/writer.yml").write_text("system_prompt: Write.")
    Path("llm_config/checks.py").write_text("def short(report): pass")
    Path("llm_config/boss.yml").write_text(f"system_prompt: Lead.\ndelegates_to: writer\nreviews:\n{reviews}")
    return Agency.load()


def test_yaml_takes_sentences_and_functions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    agency = load("  writer:\n    - It is kind, and it names checks.py.\n    - checks.py:short")
    sentence, function = agency.agents["boss"].reviews["writer"]
    assert (sentence, function.__name__) == ("It is kind, and it names checks.py.", "short")


@pytest.mark.parametrize(
    ("reviews", "words"),
    [
        ("  writter: [It is kind.]", "Did you mean 'writer'"),
        ("  writer: [checks.py:shrot]", "Did you mean 'short'"),
        ("  writer:\n    - Tone: it is kind.", "in quotes if it has a colon"),
        ("  writer:\n    - checks.py: short", "checks.py:NAME"),
        ("  writer: []", "a list of sentences"),
        ("  writer:", "a list of sentences"),
        ("  - It is kind.", "each agent's name"),
    ],
)
def test_a_slip_in_yaml_is_named_with_its_file(tmp_path, monkeypatch, reviews, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ConfigError, match=f"boss.yml:.*{words}"):
        load(reviews)


@pytest.mark.parametrize(("fixes", "state"), [(["-", "*", "/"], "incomplete"), (["-", "+"], "done")])
def test_a_code_review_cannot_end_done_while_its_real_tests_fail(tmp_path, fixes, state):
    (tmp_path / "test_add.py").write_text(
        "import unittest\nfrom add import add\n"
        "class Add(unittest.TestCase):\n    def test_add(self): self.assertEqual(add(2, 3), 5)"
    )

    def write_code(operator: str) -> str:
        """Write the function."""
        (tmp_path / "add.py").write_text(f"def add(a, b): return a {operator} b")
        return "Written."

    def tests_pass(report, context):
        command = [sys.executable, "-B", "-m", "unittest"]
        done = subprocess.run(command, cwd=context["repo"], capture_output=True, text=True)
        if done.returncode:
            raise ValueError(done.stderr)

    replies = [each for fix in fixes for each in (call("write_code", operator=fix), "All tests pass.")]
    fixer = agent("fixer", replies, tools=write_code)
    keys = {"delegates_to": fixer, "must_call": "fixer", "reviews": {"fixer": tests_pass}}
    lead = agent("lead", [call("call_fixer_agent", task="Mend add."), "Approved."], **keys)
    assert Agency(lead).run("Review", context={"repo": str(tmp_path)}).state == state
    assert "-1 != 5" in said(fixer, "user")[1]


def test_a_criterion_is_given_the_threads_previous_report():
    def has_changed(report, previous):
        if report == previous:
            raise ValueError("Nothing has changed.")

    replies = [WRITE, "Done.", again("call_writer_agent", "Say Friday."), "Done."]
    drafts = ["## Day\nMonday", "## Day\n(unchanged)", "## Day\nFriday"]
    agency, _, writer = team(replies, drafts, has_changed, writer={"sections": ["Day"]})
    run = agency.run("Again", agency.run("Go").thread_id)

    assert [each.met for each in run.reviews] == [True, False, True]
    assert "Nothing has changed." in said(writer, "user")[-1]
