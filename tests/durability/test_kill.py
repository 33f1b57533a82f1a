"""`kill -9` and Ctrl-C at every point of a run, in real processes."""

import json
import re
import shutil
import signal
from itertools import count

import pytest

from studio import Agency, delete_run, list_runs, load_run
from studio.config.settings import packaged
from studio.models.understudy.rules import Understudy
from studio.models.wire import Fault
from tests.durability.processes import command, dying_after_write, streamed, until
from tests.durability.stored import shape, turns, whole
from tests.exhaustive import sample
from tests.loopback import unwilling

IDEA, NOTE = "Create a short film about a lighthouse keeper", "Make the ending darker"
CALLS = {"film": 17, "parallel": 9, "company": 7, "unwilling": 14}
clean_runs = {}


class Team:
    """A shipped team on the loopback server, and what its run looks like when nothing goes wrong."""

    def __init__(self, name, server, tmp_path, monkeypatch):
        folder = packaged("llm_config") / ("company" if name == "company" else "")
        if name == "parallel":
            folder = shutil.copytree(folder, tmp_path / "team")
            for file in ("executive_producer.yml", "screenwriter.yml"):
                prompt = (folder / file).read_text().replace(
                    "Quality bar:", "Check:"
                ) + "  Work in parallel.\n"
                (folder / file).write_text(
                    re.sub(r"(must_call|check_output|reviews):.*(\n  .*)*", "", prompt)
                )
        monkeypatch.setenv("STUDIO_CONFIG", str(folder))
        self.server, self.agency = server, Agency.load()
        self.model = unwilling if name == "unwilling" else Understudy(folder).reply
        if name not in clean_runs:
            self.answered = []
            self.answer()
            run = self.agency.run(IDEA)
            clean_runs[name] = run.text, shape(run.record), sorted(self.answered)
        self.text, self.shape, self.requests = clean_runs[name]
        assert len(self.requests) == CALLS[name]
        self.answered, self.in_flight = [], []
        self.answer()

    def answer(self, only=None):
        """Answer `only` so many requests. Later ones get no answer, or half a stream."""
        numbers = count()

        def reply(request):
            masked = re.sub(r"[0-9a-f]{8,}", "ID", json.dumps(request["messages"]))
            if only is not None and next(numbers) >= only:
                self.in_flight.append(masked)
                return Fault("stall" if request.get("stream") else "hang")
            self.answered.append(masked)
            return self.model(request)

        self.server.play(reply)

    def stuck_at(self, number, start, *arguments, **how):
        """A process whose model call of this number is in flight, and whose answered calls are stored."""
        self.answer(only=number - 1)
        process = start(*arguments, **how)
        until(lambda: self.in_flight, "the call")
        until(lambda: len(load_run(process.thread_id).usage.model_calls) == len(self.answered), "storing")
        return process

    def resumes(self, thread_id, tokens=False):
        self.answer()
        run = list(self.agency.stream(None, thread_id, tokens=tokens))[-1].run
        assert (run.text, shape(whole(thread_id))) == (self.text, self.shape)


@pytest.fixture
def team(request, server, tmp_path, monkeypatch):
    return Team(getattr(request, "param", "film"), server, tmp_path, monkeypatch)


def each_call(**sampled):
    """Try each model call of the teams named. The default run tries the one whose number is given."""
    points = [(name, number) for name in sampled for number in range(1, CALLS[name] + 1)]
    return pytest.mark.parametrize(("team", "number"), sample(points, *sampled.items()), indirect=["team"])


@each_call(film=9, parallel=5, company=3, unwilling=6)
@pytest.mark.parametrize("tokens", [False, True], ids=["whole", "streamed"])
def test_after_a_kill_at_any_call_resume_repeats_only_the_calls_in_flight(team, number, tokens, start):
    arguments, how = ([IDEA], streamed) if tokens else (["run", IDEA], command)
    process = team.stuck_at(number, start, *arguments, through=how)
    assert bool(team.server.requests[-1].get("stream")) == tokens
    process.kill()
    team.resumes(process.thread_id, tokens)
    assert sorted(team.answered) == team.requests


@each_call(parallel=3, company=5, unwilling=9)
def test_after_a_kill_at_any_call_a_new_message_works(team, number, start):
    process = team.stuck_at(number, start, "run", IDEA)
    process.kill()
    before = {each.thread_id for each in whole(process.thread_id).conversations}
    team.answer()
    run = team.agency.run(NOTE, process.thread_id)

    record = whole(run.thread_id)
    assert turns(record.entries[0]) == {IDEA: None, NOTE: run.text}
    assert before <= {each.thread_id for each in record.conversations}
    assert len(record.usage.model_calls) == len(team.answered)


@pytest.mark.parametrize("team", sample(["film", "company", "unwilling"], "company"), indirect=True)
@pytest.mark.exhaustive
def test_a_run_that_is_killed_between_calls_after_every_single_write_pays_for_nothing_twice(team, start):
    """Each life stores the run's row, then one step more, and dies."""
    start(1, "run", IDEA, through=dying_after_write).wait(-signal.SIGKILL)
    thread_id, lives = list_runs(1)[0].thread_id, count()
    while whole(thread_id).state != "done":
        assert next(lives) < 60, "the run makes no headway"
        start(2, "resume", thread_id, through=dying_after_write).wait(-signal.SIGKILL)
    team.resumes(thread_id)
    assert sorted(team.answered) == team.requests


@pytest.mark.exhaustive
def test_the_studio_command_is_killed_listed_as_stopped_and_resumed(team, start):
    process = team.stuck_at(5, start, "run", IDEA, through=None)
    assert load_run(process.thread_id).state == "running"
    process.kill()
    until(lambda: load_run(process.thread_id).state == "stopped", "the lock to be freed")
    assert f"{process.thread_id}  stopped" in start("threads").wait().out

    team.answer()
    resumed = start("resume", process.thread_id, through=None).wait()
    assert resumed.out == f"Thread id: {process.thread_id}\nContent: {team.text}\n"
    assert sorted(team.answered) == team.requests


@pytest.mark.parametrize(
    ("team", "number", "how"),
    sample(
        [("film", 1, command), ("film", 3, None), ("parallel", 5, command), ("company", 3, command)],
        ("parallel", 5, command),
    ),
    indirect=["team"],
)
def test_ctrl_c_exits_with_130_and_says_how_to_go_on(team, number, how, start):
    process = team.stuck_at(number, start, "run", IDEA, through=how).interrupt()
    assert f"studio resume {process.thread_id}" in process.err
    team.resumes(process.thread_id)
    assert sorted(team.answered) == team.requests


@pytest.mark.exhaustive
def test_a_retake_that_is_killed_after_every_write_ends_as_its_source_did_though_that_is_gone(team, start):
    source = team.agency.run(NOTE, team.agency.run(IDEA).thread_id)
    expected, paid = (source.text, shape(source.record)), len(team.answered)
    arguments = ["retake", source.thread_id, "--redo", "scene_planner"]
    start(1, *arguments, through=dying_after_write).wait(-signal.SIGKILL)
    thread_id, lives = list_runs(1)[0].thread_id, count()
    delete_run(source.thread_id)
    while whole(thread_id).state != "done":
        assert next(lives) < 100, "the run makes no headway"
        start(2, "resume", thread_id, through=dying_after_write).wait(-signal.SIGKILL)
    retake = load_run(thread_id)
    assert (retake.text, shape(retake.record)) == expected
    assert len(team.answered) - paid == retake.usage.calls == source.usage.by_agent["scene_planner"].calls
