import pytest
from pydantic import BaseModel

from studio import Agency
from tests.scripts import agent, call, echo, results, said, thread_in

WRITE, READ = "call_writer_agent", "call_reader_agent"


def team(report, *replies, **keys):
    writer, reader = agent("writer", report, memory=True), agent("reader", lambda _: "read")
    return agent("boss", replies, delegates_to=[writer, reader], **{"references": True, **keys}), reader


def test_a_report_is_handed_on_whole_for_the_same_few_tokens_at_any_size():
    spent = []
    for size in (2_000, 200_000):
        report = ' é\\1 {{task}} {{report:writer}}\n"' + "x" * size
        script = call(WRITE, task="{{task}}"), call(READ, task="<{{report:Writer}}>"), "{{report:writer}}"
        boss, reader = team([report], *script)
        run = Agency(boss).run("a brief with {{report:reader}}")
        assert said(reader, "user") == [f"<{report}>"] and run.final_output == report
        root, child = run.record.conversations
        assert child.messages[0].text == "a brief with {{report:reader}}"
        assert (root.messages[3].calls[0].task, root.messages[-1].text) == (f"<{report}>", report)
        assert root.messages[-1].written == "{{report:writer}}"
        spent.append(run.usage.by_agent["boss"].output_tokens)
    assert spent[0] == spent[1] < 60


def test_a_thread_id_chooses_among_several_reports():
    def quote_first(request):
        return "{{report:%s}} and {{report:writer}}" % thread_in({"messages": request["messages"][:4]})  # noqa: UP031

    boss, _ = team(echo, call(WRITE, task="a"), call(WRITE, task="b"), quote_first)
    assert Agency(boss).run("go").final_output == "did a and did b"


def test_a_missing_report_goes_back_to_the_model():
    boss, reader = team([], call(READ, task="{{report:writer}}"), "{{report:nobody}}", "sorry")
    assert Agency(boss).run("go").final_output == "sorry"
    assert (
        "no report from 'writer'" in results(boss)[0] and "no report from 'nobody'" in said(boss, "user")[1]
    )
    assert reader.model.requests == []


def test_after_a_failed_call_the_name_no_longer_stands_for_the_last_good_report():
    replies = call(WRITE, task="a"), call(WRITE, task="b"), "{{report:writer}}", "sorry"
    boss, _ = team(["good", "", "", ""], *replies)
    assert Agency(boss).run("go").final_output == "sorry" and "writer failed" in said(boss, "user")[1]


def test_references_cannot_multiply_past_the_size_limit():
    boss, _ = team(["x" * 200_000], call(WRITE, task="a"), call(READ, task="{{report:writer}}" * 6), "ok")
    Agency(boss).run("go")
    assert "more than 1 MB" in results(boss)[1]


@pytest.mark.parametrize("text", ["{{task}}", "{{report:writer}}"])
def test_braces_stay_as_they_are_when_references_are_off(text):
    assert Agency(team([], text, references=False)[0]).run("go").final_output == text


def test_a_reference_inside_a_structured_answer_stays_valid_json():
    class Package(BaseModel):
        script: str

    boss, _ = team(
        ['a "quoted"\nline'], call(WRITE, task="a"), '{"script": "{{report:writer}}"}', output_type=Package
    )
    assert Agency(boss).run("go").final_output == Package(script='a "quoted"\nline')


@pytest.mark.parametrize("written", ["Risk Analyst", "risk_analyst", "Risk_Analyst_agent"])
def test_an_agent_is_found_under_any_spelling_that_the_model_has_seen(written):
    analyst = agent("Risk Analyst_agent", ["low"], description=None, config=None)
    script = [call("call_Risk_Analyst_agent", task="a"), "{{report:" + written + "}}"]
    boss = agent("boss", script, delegates_to=analyst, references=True)
    assert Agency(boss, communication_flows=None).run("go").final_output == "low"
    assert boss.model.requests[0]["tools"][0]["function"]["name"] == "call_Risk_Analyst_agent"
