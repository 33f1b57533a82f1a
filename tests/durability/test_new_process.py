"""What one process leaves unfinished, the next takes up from stored state alone."""

import asyncio
import shutil
from itertools import chain, repeat
from unittest import mock

import pytest

import studio
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.models.wire import Fault
from studio.storage import event_loop
from tests.durability.stored import turns, whole
from tests.scripts import tasks_in

IDEA = "Create a short film about a lighthouse keeper"
FILM = Understudy(packaged("llm_config")).reply


@pytest.mark.parametrize(
    ("fault", "told"),
    [(Fault(401), "check OPENAI_API_KEY"), (Fault(429, type="insufficient_quota"), "add credit")],
    ids=["wrong key", "empty quota"],
)
def test_a_hopeless_failure_costs_one_request_and_one_sentence_and_resume_goes_on(server, start, fault, told):
    server.play(chain([FILM] * 4, repeat(fault)))
    failed = start("run", IDEA).wait(1)
    *_, sentence, way_on = failed.err.splitlines()
    assert told in sentence and sentence.endswith(".") and ". " not in sentence
    assert way_on == f"To go on: studio resume {failed.thread_id}"
    assert failed.out == f"Thread id: {failed.thread_id}\n"
    assert len(server.requests) == 5

    server.play()
    assert "lighthouse" in start("resume", failed.thread_id).wait().out
    assert server.requests[5] == server.requests[4]
    assert len(whole(failed.thread_id).usage.model_calls) == len(server.requests) - 1 == 17


def test_after_a_context_overflow_max_history_lets_resume_go_on(solo, server, start):
    def small_model(request):
        too_long = len(str(request["messages"])) > 3000
        return Fault(400, code="context_length_exceeded") if too_long else "Noted."

    server.play(small_model)
    thread_id = start("run", "old " * 500).wait().thread_id
    said = start("run", "new " * 500, thread_id).wait(1).err
    assert f"solo (thread {thread_id})" in said and "max_history" in said

    solo.write_text(solo.read_text() + "max_history: 100\n")
    start("resume", thread_id).wait()
    assert list(turns(whole(thread_id).entries[0]).values()) == ["Noted.", "Noted."]
    assert len(server.requests) == 3


def test_a_pause_two_levels_down_is_approved_from_a_new_process_and_repeats_no_call(
    server, start, tmp_path, monkeypatch
):
    team = shutil.copytree(packaged("llm_config"), tmp_path / "team")
    (team / "director.yml").write_text(
        "needs_approval: scene_planner\n" + (team / "director.yml").read_text()
    )
    monkeypatch.setenv("STUDIO_CONFIG", str(team))

    paused = start("run", IDEA).wait(3)
    assert "director calls call_scene_planner_agent" in paused.out
    so_far = len(server.requests)
    assert start("resume", paused.thread_id).wait(3).out == paused.out
    assert len(server.requests) == so_far

    start("resume", paused.thread_id, "--approve").wait()
    planner = studio.Agency.load().agents["scene_planner"]
    assert server.requests[so_far]["messages"][0]["content"] == planner.system_prompt.strip()
    assert len(whole(paused.thread_id).usage.model_calls) == len(server.requests) == 17


def test_the_developers_second_message_sees_the_first_in_a_new_process(server, start, monkeypatch):
    company = packaged("llm_config") / "company"
    monkeypatch.setenv("STUDIO_CONFIG", str(company))
    server.play(Understudy(company).reply)
    thread_id = start("run", "Build a booking page for a ferry").wait().thread_id
    start("run", "Change the plan: add payments", thread_id, "--to", "CEO").wait()

    developers = [
        r["messages"] for r in server.requests if "company's developer" in r["messages"][0]["content"]
    ]
    first, second = tasks_in(developers[-1])
    assert "ferry" in first and "payments" in second and "ferry" not in second
    labels = [each.label for each in whole(thread_id).conversations]
    assert labels == ["user->CEO", "CEO->Developer", "Developer->VirtualAssistant", "CEO->VirtualAssistant"]


def test_asyncio_run_works_twice_in_one_process_over_real_http(solo):
    first = asyncio.run(studio.run_main_agent("one"))
    thread_id = first.split()[2]
    assert asyncio.run(studio.run_main_agent("two", thread_id)) == f"Thread id: {thread_id}\nContent: did two"


def test_the_packages_loop_suits_psycopg_whatever_the_platforms_default_is():
    """Windows' default cannot watch a socket, and neither can this one."""
    with mock.patch("asyncio.events.get_event_loop_policy") as policy:
        policy.return_value.new_event_loop = asyncio.BaseEventLoop
        made = event_loop.start_loop.__wrapped__("studio-test", 0)
    assert isinstance(made, asyncio.SelectorEventLoop)
