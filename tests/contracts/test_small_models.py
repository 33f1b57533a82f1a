"""What a model is told on a revision, once it has had to be asked for its calls as JSON."""

import pytest

from studio import Agency
from tests.scripts import agent, call, said

BRIEF = '{"task": "Go."}'
AS_JSON = ["No call.", BRIEF]


def choose(name):
    return f'{{"call": "{name}"}}'


@pytest.mark.parametrize(
    ("first", "is_offered"), [([call("call_writer_agent", task="Go.")], True), (AS_JSON, False)]
)
def test_a_worker_is_told_to_write_its_revision_out(first, is_offered):
    def is_a_day(report):
        if "Soon" in report:
            raise ValueError("Name a day.")

    writer = agent("writer", ["## Day\nSoon", "## Day\nMonday"], memory=True, sections="Day")
    keys = {"delegates_to": writer, "must_call": "writer", "reviews": {"writer": [is_a_day]}}
    assert Agency(agent("boss", [*first, "Done."], **keys)).run("Go").state == "done"
    assert ("(unchanged)" in said(writer, "user")[-1]) == is_offered


@pytest.mark.parametrize(
    ("revising", "section", "offer"), [("writer", "Story", "Look"), ("painter", "Look", "Story")]
)
def test_the_entry_may_keep_another_workers_section_and_never_its_own(revising, section, offer):
    workers = [
        agent(name, [f"## {heading}\nOld.", f"## {heading}\nNew."], memory=True, sections=heading)
        for name, heading in [("writer", "Story"), ("painter", "Look")]
    ]
    replies = [*AS_JSON, BRIEF, "## Verdict\nYes.", choose(revising), BRIEF, choose("nobody")]
    replies.append(f"## {offer}\n(unchanged)\n## Verdict\nStill yes.")
    keys = {"must_call": ["writer", "painter"], "sections": ["Story", "Look", "Verdict"]}
    boss = agent("boss", replies, delegates_to=workers, **keys)
    agency = Agency(boss)
    run = agency.run("Change it", agency.run("Go").thread_id)

    assert f"## {section}\nNew." in run.text and f"## {offer}\nOld." in run.text
    assert f"You may keep {offer} from" in said(boss, "user")[-1]


def test_a_stale_stateless_step_is_told_the_change_and_not_briefed_again():
    writer = agent("writer", ["She stays.", "She leaves."], memory=True)
    planner = agent("planner", ["1. She stays.", "1. She leaves."], receives="writer")
    replies = [*AS_JSON, BRIEF, "Done.", choose("writer"), BRIEF, BRIEF, choose("nobody"), "Done."]
    boss = agent("boss", replies, delegates_to=[writer, planner], must_call=["writer", "planner"])
    agency = Agency(boss)
    assert agency.run("A new ending", agency.run("Go").thread_id).state == "done"

    asked = [request["messages"][-1]["content"] for request in boss.model.requests]
    first, later = (each for each in asked if "Now call planner" in each)
    assert "Brief it in your own words" in first and "Tell it the change" in later
