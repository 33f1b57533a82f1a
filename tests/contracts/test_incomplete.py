"""A run whose answer lacks a required call or a section is `incomplete`, wherever one looks."""

import pytest
from pydantic import BaseModel

import studio
from studio import Agency, Explorer, ScriptedModel, events
from studio.cli import main
from studio.views.html import page, run_bundle
from studio.views.transcript import transcript
from studio.views.tree import tree
from studio.workers import submit
from tests.scripts import again, agent, call, results
from tests.test_workers import reaches, working

REFUSAL = ScriptedModel.reply(refusal="<b>No</b>.")
WRITE = call("call_writer_agent", task="Write.")
FILM = """
from studio import Agency, ScriptedModel
failing = {"model": ScriptedModel(lambda _: ScriptedModel.reply(refusal="No."))}
agency = Agency.load("%s").but(%s=failing)
"""


def team(replies, writer=(REFUSAL,), **keys):
    keys = {"must_call": "writer"} | keys
    return Agency(agent("boss", replies, delegates_to=agent("writer", writer, memory=True), **keys))


def command(capfd, *words):
    with pytest.raises(SystemExit) as end:
        main(list(words))
    return end.value.code, *capfd.readouterr()


@pytest.mark.parametrize("failing", ["screenwriter", "story_generator", "director", "scene_planner"])
def test_the_shipped_film_is_incomplete_when_a_part_of_it_fails(failing, tmp_path, capfd):
    (tmp_path / "film.py").write_text(FILM % (studio.Agency.load().source, failing))
    config = "--config", f"{tmp_path}/film.py:agency"
    code, out, err = command(capfd, "run", "A lighthouse keeper", *config)
    assert code == 4 and "Content: " in out
    thread_id = out.split()[2]
    for words in (["resume", thread_id, *config], ["watch", thread_id]):
        code, _, err = command(capfd, *words)
        assert code == 4 and "The answer is incomplete." in err
        assert f"It must call {failing}, and that call failed" in err
    assert f"{thread_id}  incomplete" in command(capfd, "threads")[1]


def test_it_has_its_answer_and_every_view_says_what_is_wanting(tmp_path):
    agency = team([WRITE, "Sorry."], sections="Story")
    seen = list(agency.stream("Go"))
    run = seen[-1].run
    assert (run.state, run.text, run.final_output) == ("incomplete", "Sorry.", "Sorry.")
    assert [(each.agent, each.reason) for each in run.unmet] == [
        (
            "boss",
            "It must call writer, and that call failed: writer gave no report: The model refused: <b>No</b>.",
        ),
        ("boss", "It lacks these sections: ## Story."),
    ]
    watched = list(studio.watch(run.thread_id))
    for other in (
        studio.load_run(run.thread_id),
        studio.load_run(run.save(tmp_path / "run.json")),
        watched[-1].run,
    ):
        assert (other.state, other.text, other.unmet) == (run.state, run.text, run.unmet)
    for stream in (seen, watched):
        assert [list(each.unmet) for each in stream if isinstance(each, events.Report)] == [[], run.unmet]
    assert run.thread_id in [row.thread_id for row in studio.list_runs(state="incomplete")]
    explorer = Explorer(agency, run.thread_id)
    assert "incomplete" in explorer.panel.status.value and "incomplete" in tree(run.record)
    for html in (page(run.record), run_bundle(run.record)["text/html"], explorer.panel.notices.value):
        assert "It lacks these sections" in html and "<b>No" not in html
    assert "It lacks these sections" in transcript(run.record).partition("## boss")[0]
    retake = agency.retake(run, offline=True)
    assert (retake.state, retake.unmet) == (run.state, run.unmet)


def test_a_section_that_three_tries_leave_out_makes_it_incomplete_and_the_caller_is_told():
    writer = agent("writer", lambda _: "## Story\nTides.", sections=["Story", "Cast"])
    boss = agent("boss", [WRITE, "Here it is."], delegates_to=writer)
    run = Agency(boss).run("Go")
    assert run.state == "incomplete" and list(map(str, run.unmet)) == [
        "writer: It lacks these sections: ## Cast."
    ]
    assert results(boss) == [
        "## Story\nTides.\n\nThis report is incomplete. writer: It lacks these sections: ## Cast."
    ]
    assert Agency(boss).retake(run, offline=True).unmet == run.unmet


def test_a_typed_answer_is_still_given():
    class Outcome(BaseModel):
        paid: bool

    run = team([WRITE, '{"paid": false}'], output_type=Outcome).run("Go")
    assert (run.state, run.final_output) == ("incomplete", Outcome(paid=False))


@pytest.mark.parametrize(
    "retry", [WRITE, call("call_writer_agent", task="Please."), again("call_writer_agent", "Please.")]
)
def test_a_shortfall_that_is_mended_in_the_turn_does_not_count(retry):
    run = team([WRITE, retry, "Here."], [REFUSAL, "## Story\nTides."], sections="Story").run("Go")
    assert (run.state, run.unmet, run.text) == ("done", [], "Here.\n\n## Story\nTides.")


def test_one_failed_call_of_a_fan_out_counts_until_that_very_call_is_mended():
    def writer(request):
        return REFUSAL if request["messages"][-1]["content"] == "A" else "Fine."

    both = [call("call_writer_agent", task=task) for task in "AB"]
    assert (
        team([both, again("call_writer_agent", "B again"), "Done."], writer).run("Go").state == "incomplete"
    )


def test_a_new_message_goes_on_as_usual():
    agency = team(
        [WRITE, "Sorry.", "It refused.", WRITE, "Done.", WRITE, "Sorry."], [REFUSAL, "A story.", REFUSAL]
    )
    thread_id = agency.run("Go").thread_id
    runs = [agency.run(text, thread_id) for text in ("Why?", "Try again", "Another")]
    assert [(run.state, len(run.unmet)) for run in runs] == [("done", 0), ("done", 0), ("incomplete", 1)]


def test_a_call_that_the_limit_on_depth_rules_out_is_unmet(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_DEPTH", "0")
    assert list(map(str, team(["Alone."]).run("Go").unmet)) == ["boss: It must call writer, and has not."]


def test_a_worker_leaves_it_incomplete_and_takes_the_next_message(fresh_database, monkeypatch):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.2")
    agency = team([WRITE, "Sorry.", WRITE, "Done."], [REFUSAL, "A story."])
    with working(agency):
        reaches("incomplete", thread_id := submit(agency, "Go"))
        reaches("done", submit(agency, "Again", thread_id))
    assert len(agency.agents["boss"].model.requests) == 4


def verify(who: str = "") -> str:
    if who != "ann":
        raise PermissionError("unknown")
    return "It is Ann."


@pytest.mark.parametrize(
    ("replies", "keys"),
    [
        ([call("verify"), "Could not."], {"must_call": "verify"}),
        (["## Visit\nFine."] * 3, {"sections": ["Visit", "Dose"]}),
    ],
)
def test_sending_an_incomplete_report_back_mends_nothing_by_itself(replies, keys):
    writer = agent("writer", [*replies, "Looks fine."], tools=verify, **keys)
    boss = agent("boss", [WRITE, again("call_writer_agent", "Again."), "Done."], delegates_to=writer)
    assert [each.agent for each in Agency(boss).run("Go").unmet] == ["writer"]


def test_one_success_does_not_make_up_for_two_calls_that_failed():
    replies = [[call("verify", who="a"), call("verify", who="b")], call("verify", who="ann"), "All clean."]
    assert Agency(agent("boss", replies, tools=verify, must_call=verify)).run("Go").state == "incomplete"
