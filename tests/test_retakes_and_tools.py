"""A retake reuses a tool's result only while that still holds, and runs no tool unasked."""

import json
import re
from pathlib import Path

import pytest
from langchain.tools import ToolRuntime
from langgraph.graph import START, MessagesState, StateGraph

import studio
from studio import Agency, Agent, ScriptedModel
from studio.cli import main
from tests.scripts import agent, call, echo
from tests.test_retakes import once

ANN, BO = {"customer": "ann"}, {"customer": "bo"}


@pytest.fixture
def close():
    def close(runtime: ToolRuntime) -> str:
        close.closed.append(runtime.context["customer"])
        return f"Closed {runtime.context['customer']}."

    close.closed = []
    return close


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("run_tools", [False, True])
@pytest.mark.parametrize("guarded", ["close", "closer"])
def test_an_approval_never_carries_over_to_another_context(close, guarded, run_tools, from_file, tmp_path):
    closer = agent("closer", once("close"), tools=close, needs_approval=["close"] * (guarded == "close"))
    keys = {"delegates_to": closer, "needs_approval": ["closer"] * (guarded == "closer")}
    agency = Agency(agent("boss", once("call_closer_agent", task="Close it."), **keys))
    source = agency.resume(agency.run("Close my account", context=ANN).thread_id, approve=True)
    source = source.save(tmp_path / "run.json") if from_file else source
    options = {"run_tools": True} if run_tools else {}
    assert (agency.retake(source, context=BO, **options).state, close.closed) == ("paused", ["ann"])
    for same in ({"context": ANN}, {}):
        assert agency.retake(source, offline=True, **same).text.endswith("Closed ann.")
    assert close.closed == ["ann"]


def test_one_customers_result_is_not_filed_under_another(close):
    agency = Agency(agent("clerk", once("close"), tools=close))
    paused = agency.retake(agency.run("Close it", context=ANN), context=BO)
    assert "retake" in studio.load_run(paused.thread_id).waiting[0].reason and close.closed == ["ann"]
    assert agency.resume(paused.thread_id, approve=True).text == "did Closed bo."


def test_each_message_is_played_with_the_context_that_it_had(close, tmp_path):
    def broken() -> str:
        raise OSError

    broken.__name__ = "close"
    first = Agency(agent("clerk", once("close"), tools=broken))
    thread_id = first.run("One", context=ANN).thread_id
    for context in (None, BO):
        run = first.run("More", thread_id, context=context)
    retake = Agency(agent("clerk", once("close"), tools=close)).retake(thread_id, run_tools=True)
    assert (retake.state, close.closed) == ("done", ["ann", "ann", "bo"])
    assert "customer" not in run.save(tmp_path / "run.json").read_text()


TOOLS = '''
def rate():
    return 2

def price(item: str) -> str:
    """The price."""
    return f"{rate()} euros"

def other():
    return 1
'''


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Writes the team's tools, and loads it."""
    monkeypatch.chdir(tmp_path)
    Path("llm_config").mkdir()
    Path("llm_config/clerk.yml").write_text("system_prompt: Sell.\nmodel: understudy\ntools: tools.py:price")

    def shop(old="", new=""):
        Path("llm_config/tools.py").write_text(TOOLS.replace(old, new))
        return Agency.load()

    return shop


@pytest.mark.parametrize(
    "edit", [('return f"', 'return 1 / 0 + f"'), ("return 2", "return 1 / 0")], ids=["tool", "helper"]
)
def test_an_offline_retake_does_not_pass_on_a_tool_that_was_broken(shop, edit):
    file = shop().run("Tea").save("run.json")
    assert shop("return 1\n", "return 3\n").retake(file, offline=True).state == "done"
    assert shop(*edit).retake(file, offline=True).state == "paused"


def test_a_failure_is_not_replayed_and_the_command_line_can_let_the_tool_run(shop, capsys):
    thread_id = shop("return 2", "return 1 / 0").run("Tea").thread_id
    shop()
    for words, code, told in (([], 3, "Waiting for approval"), (["--run-tools"], 0, "2 euros")):
        with pytest.raises(SystemExit) as end:
            main(["retake", thread_id, *words])
        assert end.value.code == code and told in capsys.readouterr().out


def test_a_persons_rejection_is_replayed(close):
    agency = Agency(agent("clerk", once("close"), tools=close, needs_approval=close))
    source = agency.resume(agency.run("Close it", context=ANN).thread_id, reject="Not today.")
    assert agency.retake(source, offline=True).text == source.text


@pytest.mark.parametrize("run_tools", [False, True])
def test_once_a_tool_has_run_live_no_later_result_is_reused(run_tools):
    account = []

    def deposit(amount: int) -> str:
        account.append(amount)
        return "Paid in."

    def balance() -> int:
        return sum(account)

    def team(amount):
        steps = [call("deposit", amount=amount), call("balance"), echo]
        return Agency(
            Agent("clerk", f"Pay in {amount}.", model=ScriptedModel(steps), tools=[deposit, balance])
        )

    source, second = team(100).run("Go"), team(250)
    run = second.retake(source, **{"run_tools": True} if run_tools else {})
    for tool in () if run_tools else ("deposit", "balance"):
        assert [each.tool for each in run.waiting] == [tool]
        run = second.resume(run.thread_id, approve=True)
    assert run.text == "did 350"


@pytest.mark.parametrize("options", [{"redo": "mailer"}, {"context": BO}])
def test_a_graph_that_would_run_again_waits_for_approval_too(options):
    mailed = []

    def mail(state):
        mailed.append(1)
        return {"messages": [("ai", "Sent.")]}

    mailer = Agent("mailer", graph=StateGraph(MessagesState).add_node(mail).add_edge(START, "mail"))
    agency = Agency(agent("boss", once("call_mailer_agent", task="Mail."), delegates_to=mailer))
    source = agency.run("Go", context=ANN)
    first, second = (agency.retake(source, **options) for _ in range(2))
    assert "rejected" in agency.resume(first.thread_id, reject="No.").text and len(mailed) == 1
    assert agency.resume(second.thread_id, approve=True).text.endswith("Sent.") and len(mailed) == 2


def test_an_offline_retake_reads_each_message_a_fixed_number_of_times(monkeypatch, tmp_path):
    from studio.features.retakes import recording

    agency, counts, read = Agency(agent("poet", echo)), [], recording.comparable_text
    monkeypatch.setattr(recording, "comparable_text", lambda message: counts.append(1) or read(message))
    for turn in range(20):
        run = agency.run(f"Verse {turn}", key=str(tmp_path))
    assert agency.retake(run, offline=True).text == "did Verse 19" and len(counts) <= 2 * 40


def test_a_file_from_the_last_release_has_no_version_or_mark_and_is_still_replayed(close, tmp_path):
    agency = Agency(agent("clerk", once("close"), tools=close))
    file = agency.run("Close it", context=ANN).save(tmp_path / "run.json")
    file.write_text(re.sub(r'"(version|context)": "\w+",', "", json.dumps(json.loads(file.read_text()))))
    assert agency.retake(file, offline=True).state == "done"
    assert (agency.retake(file, context=BO).state, close.closed) == ("paused", ["ann"])


@pytest.mark.parametrize(
    "source",
    [
        "def rate(n=2):\n    return n\ndef price() -> int:\n    return rate()",
        "import functools\n@functools.cache\ndef rate():\n    return 2\n"
        "def price() -> int:\n    return rate()",
        "import functools\ndef taxed(f):\n    @functools.wraps(f)\n    def inner():\n        return f() * 2\n"
        "    return inner\n@taxed\ndef price() -> int:\n    return 1",
        "from langchain_core.tools import BaseTool\nclass Price(BaseTool):\n    def _run(self): ...\n"
        "    async def _arun(self):\n        return 2\nprice = Price(name='price', description='Price.')",
    ],
    ids=["default", "cached helper", "decorator", "async method"],
)
def test_an_edit_to_any_part_of_a_tool_is_seen(shop, source):
    run = shop(TOOLS, source).run("Tea")
    assert shop(TOOLS, source).retake(run, offline=True).state == "done"
    assert shop(TOOLS, source.replace("2", "3")).retake(run, offline=True).state == "paused"
