"""`kill -9` after each write of a task that is summarised as it goes, and a budget across processes."""

import json
import re

import pytest

from studio import Agency, Budget, list_runs, load_run, workers
from tests.durability.processes import dying_after_write, until
from tests.exhaustive import sample
from tests.long_work.limited import Limited
from tests.scripts import call

PARTS = '''
import studio
from langchain.agents.middleware import SummarizationMiddleware

summaries = SummarizationMiddleware(studio.chat_model(), trigger=("messages", 5), keep=("messages", 2))

def note(number: int, text: str) -> str:
    """Note something."""
    return "Noted."
'''


def reply(request):
    if "tools" not in request:
        return "A summary."
    calls = [each for message in request["messages"] for each in message.get("tool_calls", ())]
    done = json.loads(calls[-1]["function"]["arguments"])["number"] if calls else 0
    return call("note", number=done + 1, text="word " * 400) if done < 6 else "Done."


def as_compared(requests):
    return [re.sub(r"call_[0-9a-f]+|Summary \d+", "ID", json.dumps(each["messages"])) for each in requests]


@pytest.mark.parametrize(
    ("whose", "write"),
    sample(
        [(it, n) for it in ("middleware", "engine") for n in range(1, 17)], ("middleware", 6), ("engine", 10)
    ),
)
def test_with_summaries_on_a_kill_at_any_step_repeats_no_stored_call(whose, write, solo, server, start):
    (solo.parent / "parts.py").write_text(PARTS)
    keys = (
        "middleware: parts.py:summaries"
        if whose == "middleware"
        else "config: {profile: {max_input_tokens: 2500}}"
    )
    solo.write_text(f"system_prompt: Take notes.\ntools: parts.py:note\n{keys}")
    server.play(Limited(reply))
    clean = Agency.load().run("Go")
    expected = as_compared(server.requests)
    assert sum(each.prepares for each in clean.record.entries[0].messages) >= 2

    start(write, "run", "Go", through=dying_after_write).wait(-9)
    thread_id = list_runs(1)[0].thread_id
    run = Agency.load().resume(thread_id)
    assert thread_id != clean.thread_id and (run.text, run.usage.calls) == ("Done.", len(expected))
    assert as_compared(server.requests) == expected * 2


def test_a_budget_holds_after_a_kill_and_max_tokens_raises_it(solo, server, start):
    (solo.parent / "parts.py").write_text(PARTS)
    solo.write_text("system_prompt: Take notes.\ntools: parts.py:note")
    server.play(reply)
    start(4, "run", "Go", "--max-tokens", "2000", through=dying_after_write).wait(-9)
    thread_id = list_runs(1)[0].thread_id
    assert "budget of 2,000 tokens. solo spent the most" in start("resume", thread_id).wait(1).err
    assert len(server.requests) == 3
    assert "Done." in start("resume", thread_id, "--max-tokens", "99000").wait().out


def test_a_budget_goes_through_the_queue(solo, server, start):
    thread_id = workers.submit(Agency.load(), "Go", budget=Budget(calls=0))
    start("worker")
    until(lambda: load_run(thread_id).state == "failed", "the stop")
    assert "budget of 0 model calls" in load_run(thread_id).record.error and server.requests == []
