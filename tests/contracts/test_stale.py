"""A report is made from what its agent receives, and goes stale when that changes."""

import re

import pytest

import studio
from studio import Agency, ScriptedModel
from tests.scripts import agent, call, echo, go_on, said

WRITE, DIRECT = call("call_writer_agent", task="Write."), call("call_director_agent", task="Shoot.")
SCRIPTS = ["## Script\nDawn.", "## Script\nDusk."]


def scenes(request):
    return f"## Scenes\nAt {re.findall('Dawn|Dusk', str(request['messages']))[-1]}."


def team(replies, scripts=SCRIPTS, director=None, others=(), **keys):
    writer = agent("writer", scripts, memory=True, sections="Script")
    director = director or agent("director", scenes, receives="writer")
    keys = {"sections": ["Script", "Scenes"]} | keys
    boss = agent("boss", replies, delegates_to=[writer, director, *others], **keys)
    return Agency(boss), boss


@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize("later", [False, True], ids=["same message", "later message"])
def test_a_stale_step_is_due_again(memory, later):
    director = agent("director", scenes, receives="writer", memory=memory)
    redo = go_on("director") if memory else DIRECT
    replies = [WRITE, DIRECT, *["## Script"] * later, go_on("writer"), redo, "## Script"]
    agency, boss = team(replies, director=director, must_call=["writer", "director"])
    run = agency.run("Go")
    run = agency.run("Darker", run.thread_id) if later else run
    assert (run.state, run.text) == ("done", "## Script\nDusk.\n\n## Scenes\nAt Dusk.")
    assert boss.model.requests[-2]["tool_choice"] == "required"
    assert boss.model.requests[-2]["messages"][-1]["content"].endswith("its last report is out of date.")


def test_an_answer_in_place_of_the_redoing_is_set_aside():
    replies = [WRITE, DIRECT, go_on("writer"), "## Script", '{"task": "Again."}', "## Script"]
    assert team(replies, must_call=["writer", "director"])[0].run("Go").text.endswith("At Dusk.")


@pytest.mark.parametrize("again", [SCRIPTS[0], "It is fine as it is."], ids=["the same", "a remark"])
def test_the_same_report_or_a_remark_makes_nothing_stale(again):
    kept = "## Script\n(unchanged)\n## Scenes\n(unchanged)"
    replies = [WRITE, DIRECT, "## Script", go_on("writer"), kept]
    agency, _ = team(replies, [SCRIPTS[0], again], must_call=["writer", "director"])
    run = agency.run("Sure?", agency.run("Go").thread_id)
    assert (run.state, run.text) == ("done", "## Script\nDawn.\n\n## Scenes\nAt Dawn.")


def test_a_stale_report_is_not_filled_in():
    run = team([WRITE, DIRECT, go_on("writer"), *["## Script"] * 3])[0].run("Go")
    assert (run.state, run.text) == ("incomplete", "## Script\nDusk.")


def test_a_stale_section_cannot_be_kept():
    agency, _ = team([WRITE, DIRECT, "## Script", go_on("writer"), *["## Scenes\n(unchanged)"] * 3])
    run = agency.run("Darker", agency.run("Go").thread_id)
    assert (run.state, run.text) == ("incomplete", "## Script\nDusk.")


def test_a_stale_report_is_not_attached_or_referred_to():
    reader = agent("reader", echo, receives="director")
    calls = [call("call_reader_agent", task=task) for task in ("Read.", "{{report:director}}")]
    replies = [WRITE, DIRECT, go_on("writer"), *calls, "Done."]
    agency, boss = team(replies, others=[reader], sections=[], references=True)
    agency.run("Go")
    [request] = reader.model.requests
    assert "Dawn" not in str(request) and "out of date, because writer has since" in str(request)
    assert "cannot refer to the report from director" in said(boss, "tool")[-1]


def test_a_failed_redoing_leaves_the_run_incomplete_and_without_the_old_text():
    director = agent("director", [scenes, ScriptedModel.reply(refusal="No.")], receives="writer")
    replies = [WRITE, DIRECT, go_on("writer"), DIRECT, "## Script"]
    run = team(replies, director=director, must_call=["writer", "director"])[0].run("Go")
    assert (run.state, run.text) == ("incomplete", "## Script\nDusk.")


def test_what_was_made_from_a_stale_report_is_stale_too():
    costing = agent("costing", lambda _: "## Cost\nCheap.", receives="director")
    replies = [WRITE, DIRECT, call("call_costing_agent", task="Cost."), go_on("writer"), *["## Script"] * 3]
    run = team(replies, others=[costing], sections=["Script", "Cost"])[0].run("Go")
    assert (run.state, run.text) == ("incomplete", "## Script\nDusk.")


def test_a_step_that_was_only_told_of_a_stale_report_is_not_due_for_ever():
    costing, cost = agent("costing", echo, receives="director"), call("call_costing_agent", task="Cost.")
    replies = [WRITE, DIRECT, cost, go_on("writer"), cost, "Done."]
    agency, _ = team(replies, others=[costing], sections=[], must_call=["writer", "costing"])
    assert agency.run("Go").state == "done"


@pytest.mark.parametrize("receives", ["writer", "task"])
def test_a_new_report_that_is_handed_down_makes_a_workers_own_step_due_again(receives):
    plan, planner = call("call_planner_agent", task="Plan."), agent("planner", scenes, receives=receives)
    replies = [plan, "## Scenes", "## Scenes\n(unchanged)", '{"task": "Plan."}', "## Scenes"]
    keys = {"delegates_to": planner, "must_call": "planner", "receives": "writer", "sections": "Scenes"}
    orders = [WRITE, DIRECT, go_on("writer"), go_on("director"), "## Script"]
    assert team(orders, director=agent("director", replies, **keys))[0].run("Go").text.endswith("At Dusk.")


def test_part_of_a_stale_fan_out_does_not_pass_for_the_whole():
    director = agent("director", scenes, receives="writer", memory=True)
    replies = [WRITE, [DIRECT, DIRECT], go_on("writer"), go_on("director"), *["## Script"] * 3]
    assert team(replies, director=director)[0].run("Go").state == "incomplete"


def test_a_writer_and_a_critic_who_receive_each_other_come_to_an_end():
    writer = agent("writer", ["One.", "Two."], memory=True, receives="critic")
    critic, judge = (
        agent("critic", ["Weak.", "Good."], receives="writer"),
        call("call_critic_agent", task="?"),
    )
    keys = {"delegates_to": [writer, critic], "must_call": ["writer", "critic"]}
    run = Agency(agent("boss", [WRITE, judge, go_on("writer"), judge, "Done."], **keys)).run("Go")
    assert run.state == "done" and said(writer, "user")[-1].endswith("Weak.")


def test_the_shipped_films_scenes_follow_a_new_ending():
    agency = studio.Agency.load()
    run = agency.run("Make the ending darker", agency.run("A lighthouse").thread_id)
    last_sentence = re.search(r"## Ending\n.*\. (.*)", run.text)[1]
    assert run.usage.by_agent["scene_planner"].calls == 2 and run.text.count(last_sentence) == 2
