import pytest

from studio import Agency, ConfigError, RunFailed
from studio.views.html import page
from studio.views.transcript import transcript
from tests.scripts import again, agent, call, echo, fault, go_on, message, said

WRITE, DIRECT = call("call_writer_agent", task="Write."), call("call_director_agent", task="Shoot it.")
SCRIPT = "Shoot it.\n\nAttached is the report from writer:\n"


def play(replies, writer=("A script.",), director=None, **keys):
    director = director or agent("director", echo, **{"receives": "writer", "memory": True} | keys)
    run = Agency(agent("boss", replies, delegates_to=[agent("writer", writer, memory=True), director])).run(
        "A film"
    )
    return run, director


@pytest.mark.parametrize("memory", [False, True])
def test_the_latest_report_is_attached_whole_and_the_views_say_by_whom(memory):
    long = "Waves {{task}} <b>\x00. " * 5000
    run, director = play(
        [WRITE, again("call_writer_agent", "More."), DIRECT, "Done."], ["First.", long], memory=memory
    )
    assert said(director, "user") == [SCRIPT + long]
    made = run.record.entries[0].messages[-3].calls[0]
    assert (made.arguments, made.task) == ({"task": "Shoot it."}, SCRIPT + long)
    assert "> Shoot it.\n\nAttached by the engine:\n" in transcript(run.record)
    assert "Attached by the engine" in page(run.record) and "Waves {{task}} <b>" not in page(run.record)


def test_a_report_that_the_thread_was_given_is_not_attached_again():
    _, director = play([WRITE, DIRECT, again("call_director_agent", "Slower."), "Done."])
    assert said(director, "user") == [SCRIPT + "A script.", "Slower."]


def test_a_report_that_goes_back_to_an_earlier_version_is_attached_again():
    replies = [WRITE, DIRECT, *[go_on("writer", "Again."), go_on("director", "Shoot it.")] * 2, "Done."]
    _, director = play(replies, ["Dawn.", "Dusk.", "Dawn."])
    assert said(director, "user") == [SCRIPT + script for script in ("Dawn.", "Dusk.", "Dawn.")]


def test_what_max_history_hides_is_attached_again():
    _, director = play([WRITE, DIRECT, again("call_director_agent", "Shoot it."), "Done."], max_history=0)
    assert said(director, "user") == [SCRIPT + "A script."]


def test_a_report_that_is_not_there_yet_is_left_out():
    assert said(play([[WRITE, DIRECT], "Done."])[1], "user") == ["Shoot it."]


@pytest.mark.parametrize("source", ["task", "writer"])
def test_what_a_caller_received_can_be_handed_further_down_also_after_a_stop(source):
    planner = agent("planner", [fault(401), "Scenes."], receives=source)
    replies = [call("call_planner_agent", task="Plan."), "A plan."]
    director = agent("director", replies, receives=["task", "writer"], delegates_to=planner)
    agency = Agency(
        agent("boss", [WRITE, DIRECT, "Done."], delegates_to=[agent("writer", ["A script."]), director])
    )
    with pytest.raises(RunFailed) as stopped:
        agency.run("A film")
    agency.resume(stopped.value.thread_id)
    [told] = said(planner, "user")
    assert said(planner, "user", 0) == [told] and told.count("A script.") == 1
    assert ("A film" in told, "Shoot it." in told) == (source == "task",) * 2


def test_a_message_gets_attachments_too_and_a_tools_result_can_be_one():
    def tide() -> str:
        return "High at six."

    pilot = agent("pilot", echo, receives=["task", "tide"])
    boss = agent("boss", [call("tide"), message("pilot", "Sail?"), "Done."], tools=tide, talks_to=pilot)
    Agency(boss).run("To Brest")
    assert said(pilot, "user")[0].splitlines()[::3] == ["Sail?", "To Brest", "High at six."]
    assert "do not copy: your own task" in boss.model.requests[0]["tools"][1]["function"]["description"]


def test_an_unknown_source_is_refused():
    with pytest.raises(ConfigError, match="director cannot receive from 'writter'. Did you mean 'writer'"):
        play([], receives="writter")
