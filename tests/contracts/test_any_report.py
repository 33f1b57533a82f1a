"""Random teams, replies and failures over several messages. Each sentence is a word that no other is.

The models log what they write, and for which message. The rules are checked against that log alone.
"""

import os
import random
import re
from dataclasses import dataclass, field

import pytest

import studio
from studio import Agency, RunFailed, ScriptedModel
from tests.exhaustive import sample
from tests.scripts import agent, call

NAMES = ["Alpha", "Beta", "Gamma"]
SENTENCE = re.compile(r"s\d+x")
FIRST_SEED = int(os.environ.get("STUDIO_TEST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("STUDIO_TEST_EXAMPLES", 40)))


@dataclass
class Play:
    """One random team at work."""

    random: random.Random
    message: int = 0
    written_for: dict[str, int] = field(default_factory=dict)  # each sentence, and the number of its message
    replies: list[list[str]] = field(default_factory=list)  # the tasks of each reply that called a worker
    reports: dict[str, str | None] = field(default_factory=dict)  # by task. None if the worker failed.
    workers: dict[str, str] = field(default_factory=dict)  # by task
    answer: str = ""  # the boss's latest, as written

    def sentence(self):
        self.written_for[new := f"s{len(self.written_for)}x"] = self.message
        return new

    def sections(self, names, bodies):
        style = self.random.choice(["## {}\n{}", "# {}\n{}", "**{}:** {}"])
        return "\n".join(style.format(name, self.random.choice(bodies)()) for name in names)

    def some(self, names):
        return [name for name in names if self.random.random() < 0.6]

    def worker(self, names):
        def body():
            return f"{self.sentence()}\n## Aside\n{self.sentence()}"

        def reply(request):
            task = re.findall(r"task\d+", str(request["messages"]))[-1]
            if self.random.random() < 0.2:
                self.reports[task] = None
                return ScriptedModel.reply(refusal="No.")
            self.reports[task] = self.sections(names, [self.sentence, body])
            return self.reports[task]

        return reply

    def boss(self, workers):
        def reply(request):
            last = request["messages"][-1]["content"]
            if "cannot be used" not in last and self.random.random() < 0.55:
                name, calls = self.random.choice(workers), []
                threads = re.findall(rf"Thread id: ([0-9a-f]+-{name}-[0-9a-f]+)", str(request["messages"]))
                for _ in range(self.random.choice([1, 1, 2, 3])):
                    self.workers[task := f"task{len(self.workers)}"] = name
                    thread = (
                        {"thread_id": self.random.choice(threads)}
                        if threads and self.random.random() < 0.4
                        else {}
                    )
                    calls.append(call(f"call_{name}_agent", task=task, **thread))
                self.replies.append([each.arguments["task"] for each in calls])
                return calls
            if "cannot be used" not in last and self.random.random() < 0.4:
                self.replies.append([])
                return call("call_reader_agent", task=f"after{len(self.replies) - 1}")
            bodies = [self.sentence, lambda: "(unchanged)", lambda: "No changes.", str]
            self.answer = self.sections(self.some(NAMES), bodies) or self.sentence()
            return self.answer

        return reply

    def team(self):
        workers = []
        for number in range(self.random.randint(1, 3)):
            names = self.some(NAMES) or NAMES[:1]
            keys = {"memory": self.random.random() < 0.5, "sections": names * (self.random.random() < 0.5)}
            workers.append(agent(f"w{number}", self.worker(names), **keys))
        reader = agent("reader", lambda _: "Read.", receives=workers)
        boss = self.boss([each.name for each in workers])
        return Agency(agent("boss", boss, delegates_to=[*workers, reader], sections=NAMES))

    def last_batch(self, worker, replies):
        return next((tasks for tasks in reversed(replies) if tasks and self.workers[tasks[0]] == worker), [])


def sections_of(report):
    parts = re.split(rf"(?m)^(?:#+ |\*\*)({'|'.join(NAMES)})(?:$|:\*\*)", report)
    return dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))


def check_report(play, report, earlier, first_reply):
    written, delivered = sections_of(play.answer), sections_of(report)
    for name, text in {"": re.split("(?m)^## ", report)[0], **delivered}.items():
        for sentence in SENTENCE.findall(text):
            is_kept = written.get(name) == "(unchanged)" and text == earlier.get(name)
            assert play.written_for[sentence] == play.message or is_kept
    assert set(SENTENCE.findall(play.answer)) <= set(SENTENCE.findall(report))
    assert all(delivered[name] == text for name, text in written.items() if text == "No changes.")
    for worker in set(play.workers.values()):
        batch = play.last_batch(worker, play.replies[first_reply:])
        for name, text in delivered.items():
            parts = [sections_of(play.reports[task] or "").get(name, "") for task in batch]
            assert len({part in text for part in parts if part}) <= 1, "a part of a fan-out is missing"
        if batch and not any(play.reports[task] for task in batch):  # so it hides what came before
            for task in (task for task, name in play.workers.items() if name == worker):
                if (
                    play.written_for.get(
                        first := "".join(SENTENCE.findall(play.reports[task] or "")[:1]), play.message
                    )
                    < play.message
                ):
                    assert first not in report


def check_attachments(play, reader):
    for request in reader.model.requests:
        text = request["messages"][-1]["content"]
        before = play.replies[: int(re.match(r"after(\d+)", text)[1])]
        for worker in set(play.workers.values()):
            for task in play.last_batch(worker, before):
                wanted = SENTENCE.findall(play.reports[task] or "") or [f"call to {worker} that failed"]
                assert all(each in text for each in wanted), "a result of a fan-out is missing"


@pytest.mark.parametrize("seed", sample(SEEDS, *SEEDS[:8]))
def test_each_sentence_is_from_this_task_or_was_kept_and_no_result_of_a_fan_out_is_missing(seed):
    play, earlier = Play(random.Random(seed)), {}
    agency = play.team()
    for play.message in range(4):
        first_reply = len(play.replies)
        try:
            run = agency.run("Go", key=f"any report {seed}")
        except RunFailed as failure:
            assert "has just changed it" in str(failure)
            continue
        check_report(play, run.text, earlier, first_reply)
        assert studio.load_run(run.thread_id).text == run.text
        is_remark = run.text == play.answer and not sections_of(run.text)
        assert (run.state == "done") == (is_remark and run.state == "done" or len(sections_of(run.text)) == 3)
        earlier = earlier if is_remark and run.state == "done" else sections_of(run.text)
    check_attachments(play, agency.agents["reader"])
