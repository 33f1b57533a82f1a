import sys

import pytest
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from studio import Agency, RunFailed
from tests.scripts import agent, call, reply, results, said


class Risk(BaseModel):
    score: int = Field(ge=1, le=10)
    note: str = ""


UNUSABLE = [
    (reply("Once upon a", finish_reason="length"), "cut off"),
    (reply(" \n"), "empty"),
    (reply(refusal="I cannot help."), "refused: I cannot help."),
    (reply("So", finish_reason="content_filter"), "refused"),
]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize(("answer", "told"), UNUSABLE)
def test_an_unusable_answer_is_never_passed_up_as_a_report(answer, told, memory, streamed):
    worker = agent("worker", lambda _: answer, memory=memory)
    boss = agent("boss", [call("call_worker_agent", task="a"), "done"], delegates_to=worker)
    list(Agency(boss).stream("go", tokens=streamed))
    assert results(boss)[0].startswith("Error: worker gave no report") and told in results(boss)[0]


def test_an_entry_with_no_usable_answer_fails_and_resume_asks_again():
    boss = agent("boss", ["", "", "", "at last"])
    with pytest.raises(RunFailed, match="no usable answer") as stop:
        Agency(boss).run("go")
    assert Agency(boss).resume(stop.value.thread_id).final_output == "at last"


def test_structured_output_is_repaired_and_returned_as_an_instance():
    analyst = agent(
        "analyst", ["high", '{"score": 11}', 'Here:\n```JSON\n{"score": 7}\n```'], output_type=Risk
    )
    run = Agency(analyst).run("go")
    assert run.final_output == Agency(analyst).resume(run.thread_id).final_output == Risk(score=7)
    assert "score: Input should be less than or equal to 10" in said(analyst, "user")[-1]


def test_repair_is_bounded():
    analyst = agent("analyst", lambda _: "no JSON", output_type=Risk)
    with pytest.raises(RunFailed, match="does not fit the schema"):
        Agency(analyst).run("go")
    assert len(analyst.model.requests) == 3


def test_output_type_str_is_plain_text():
    assert Agency(agent("a", ["plain"], output_type=str)).run("go").final_output == "plain"


def test_a_stateless_agent_that_keeps_calling_tools_is_given_up_on():
    leaf = agent("leaf", lambda _: call("search"))
    boss = agent("boss", [call("call_leaf_agent", task="a"), "done"], delegates_to=leaf)
    assert Agency(boss).run("go").usage.by_agent["leaf"].calls == 3
    assert results(boss)[0].startswith("Error: leaf gave no report")


def test_plain_async_and_langchain_tools_run_and_a_failing_one_leaves_the_others_alone(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "hunter2hunter2")

    def add(a: int, b: int) -> dict:
        return {"sum": a + b}

    async def assess(risk: Risk) -> Risk:
        return risk.model_copy(update={"note": "seen"})

    @tool
    def shout(text: str) -> str:
        """Shout."""
        return text.upper()

    def broken() -> str:
        raise KeyError("bad key hunter2hunter2")

    def leave() -> str:
        sys.exit(3)

    def flood() -> str:
        return "x" * 2_000_000

    calls = [call("add", a=1, b="2"), call("assess", risk={"score": 2}), call("shout", text="hi")]
    calls += [call("broken"), call("leave"), call("flood"), call("add", a=1)]
    boss = agent("boss", [calls, "done"], tools=[add, assess, shout, broken, leave, flood])
    Agency(boss).run("go")
    assert results(boss) == [
        '{"sum": 3}',
        '{"score":2,"note":"seen"}',
        "HI",
        "Error: broken raised KeyError: 'bad key [hidden]'",
        "Error: leave raised SystemExit: 3",
        "Error: flood ran, but returned more than 1 MB of text or 20 MB of files. Ask for less.",
        "Error: add was not run. b: Field required. Call it again.",
    ]
