import pytest
from pydantic import BaseModel

import studio
from studio import Agency, ConfigError, RunFailed, events
from tests.scripts import agent, call, results, said


def no_spoilers(text):
    if "butler" in text:
        raise ValueError("Leave the butler out.")


async def no_spoilers_async(text):
    no_spoilers(text)


@pytest.mark.parametrize("check", [no_spoilers, no_spoilers_async])
def test_a_refused_answer_goes_back_with_the_message_and_is_never_streamed(check):
    writer = agent("writer", ["The butler did it.", "Who did it?"], check_output=check)
    seen = list(Agency(writer).stream("Go"))
    assert [event.text for event in seen if isinstance(event, events.Tokens | events.Report)] == [
        "Who did it?"
    ] * 2
    assert "Leave the butler out." in said(writer, "user")[-1]


def test_a_check_that_returns_false_refuses_too():
    assert Agency(agent("writer", ["a", "ab"], check_output=lambda text: "b" in text)).run("Go").text == "ab"


def test_after_two_repairs_the_caller_gets_an_error_and_not_the_text():
    writer = agent("writer", lambda _: "The butler did it.", check_output=no_spoilers)
    boss = agent("boss", [call("call_writer_agent", task="Write."), "Sorry."], delegates_to=writer)
    Agency(boss).run("Go")
    assert len(writer.model.requests) == 3
    assert results(boss)[0].startswith("Error: writer gave no report") and "did it" not in results(boss)[0]


def test_the_check_gets_the_answer_as_the_user_will():
    class Score(BaseModel):
        value: int

    got, writer = [], agent("writer", ["## A\none"])
    replies = [call("call_writer_agent", task="Write."), "## B\ntwo"]
    Agency(agent("boss", replies, delegates_to=writer, sections=["A", "B"], check_output=got.append)).run(
        "Go"
    )
    Agency(agent("judge", ['{"value": 3}'], output_type=Score, check_output=got.append)).run("Go")
    assert got == ["## A\none\n\n## B\ntwo", Score(value=3)]


@pytest.mark.parametrize("memory", [False, True])
def test_a_fault_in_the_check_itself_stops_the_run_and_is_not_blamed_on_the_model(memory):
    writer = agent("writer", ["One.", "Two."], memory=memory, check_output=lambda text: {}["hero"])
    agency = Agency(agent("boss", [call("call_writer_agent", task="Write."), "Done."], delegates_to=writer))
    with pytest.raises(RunFailed, match="writer's check_output raised KeyError: 'hero'") as stopped:
        agency.run("Go")
    assert len(writer.model.requests) == 1 and studio.load_run(stopped.value.thread_id).state == "failed"
    assert agency.but(writer={"check_output": no_spoilers}).resume(stopped.value.thread_id).text == "Done."


def test_contracts_are_read_from_yaml_and_a_slip_is_given_its_line(tmp_path):
    (tmp_path / "checks.py").write_text("LIMIT = 3\ndef short(text): ...\n")
    (tmp_path / "writer.yml").write_text("system_prompt: Write.\nreceives: Task\n")
    keys = "system_prompt: Lead.\ndelegates_to: writer\nmust-call: Writer_agent\nsections: Title, 2024\n"
    (tmp_path / "boss.yml").write_text(f"{keys}check_output: checks.py:short\n")
    agency = Agency.load(tmp_path)
    assert (agency.roles["boss"].agent.must_call, agency.agents["boss"].sections) == (
        ("writer",),
        ("Title", "2024"),
    )
    assert (agency.agents["writer"].receives, agency.agents["boss"].check_output.__name__) == (
        ("task",),
        "short",
    )
    for slip in ("check_output: checks.py:LIMIT", "check_output: checks.py:long", "receives: nobody"):
        (tmp_path / "boss.yml").write_text(f"{keys}{slip}\n")
        with pytest.raises(ConfigError, match="boss.yml:5: "):
            Agency.load(tmp_path)


def test_a_section_that_a_refusal_names_is_asked_for_again():
    def named_hero(text):
        if "Ada" not in text:
            raise ValueError("Name the hero under ## Story.")

    replies = [
        call("call_writer_agent", task="Write."),
        "## Verdict\nGood.",
        "## Story\nAda.\n## Verdict\nOk.",
    ]
    writer = agent("writer", ["## Story\nShe sails."])
    boss = agent("boss", replies, delegates_to=writer, sections=["Story", "Verdict"], check_output=named_hero)
    assert Agency(boss).run("Go").text == "## Story\nAda.\n\n## Verdict\nOk."
    before, after = (boss.model.requests[at]["messages"][-1]["content"].splitlines()[-1] for at in (1, 2))
    assert "## Story" not in before and "## Story" in after


def test_a_checks_own_pydantic_model_is_not_taken_for_the_answers_schema():
    class Price(BaseModel):
        euros: int

    writer = agent("writer", ["ten", "10"], check_output=lambda text: Price(euros=text))
    assert Agency(writer).run("Go").text == "10"
    assert "euros: Input should be a valid integer" in said(writer, "user")[-1]
    assert "schema" not in said(writer, "user")[-1]
