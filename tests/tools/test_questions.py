"""`interrupt()` at any depth, and approval with changed arguments."""

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from studio import Agency, Explorer, UsageError, load_run
from studio.cli import main
from studio.views.html import page
from studio.views.transcript import transcript
from tests.scripts import agent, call, echo, results


def deep(function, replies=None):
    """A team whose worker calls this tool."""
    clerk = agent("clerk", replies or [call(function.__name__), echo], tools=function)
    return Agency(agent("boss", [call("call_clerk_agent", task="Go"), echo], delegates_to=clerk))


def refund() -> str:
    order = interrupt("Which order?")
    return f"{order} {interrupt({'sure about': order})}"


def test_each_question_pauses_the_run_and_gets_its_own_answer():
    agency = deep(refund)
    run = agency.run("Go")
    (first,) = load_run(run.thread_id).waiting
    assert (run.state, first.agent, first.tool, first.question) == (
        "paused",
        "clerk",
        "refund",
        "Which order?",
    )
    assert "Which order?" in transcript(run.record) and "Which order?" in page(run.record)
    assert agency.resume(run.thread_id).waiting == [first]
    (second,) = agency.resume(run.thread_id, answer="A-1002").waiting
    assert second.question == {"sure about": "A-1002"} and agency.resume(run.thread_id).waiting == [second]
    run = agency.resume(run.thread_id, answer=False)
    assert run.text.endswith("did A-1002 False") and run.usage.calls == 4


def test_two_questions_at_once_are_answered_by_id_and_their_sibling_runs_once():
    ran = []

    def ask(about: str) -> str:
        return ran.append(about) or "known" if about == "time" else interrupt(about)

    calls = [call("ask", about=about) for about in ("port", "time", "boat")]
    agency = deep(ask, [calls, "Done."])
    run = agency.run("Go")
    with pytest.raises(UsageError, match="which of the waiting calls"):
        agency.resume(run.thread_id, answer="Brest")
    for waiting in run.waiting:
        agency.resume(run.thread_id, answer=waiting.question.upper(), call=waiting.call_id)
    assert (results(agency.agents["clerk"]), ran) == (["PORT", "known", "BOAT"], ["time"])


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_a_graph_inside_a_tool_can_ask_and_goes_on_from_its_own_checkpoint(kind):
    prepared = []
    steps = [
        ("prepare", lambda _: prepared.append(1)),
        ("ask", lambda _: {"messages": [("ai", f"{interrupt('First?')} {interrupt('Second?')}")]}),
    ]
    graph = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "prepare").compile()

    def inner() -> str:
        return graph.invoke({"messages": [("user", "\x00")]})["messages"][-1].text

    async def inner_async() -> str:
        return (await graph.ainvoke({"messages": []}))["messages"][-1].text

    agency = deep(inner if kind == "sync" else inner_async)
    run = agency.run("Go")
    assert agency.resume(run.thread_id, answer="one").waiting[0].question == "Second?"
    assert agency.resume(run.thread_id, answer="two").text.endswith("one two") and prepared == [1]
    kinds = [message.kind for message in load_run(run.thread_id).record.conversations[1].messages]
    assert kinds == ["task", "calls", "result", "answer"]


def test_a_new_message_in_place_of_an_answer_works():
    agency = Agency(agent("solo", [call("refund"), "Never mind."], tools=refund))
    assert agency.run("Forget it", agency.run("Go").thread_id).text == "Never mind."
    assert results(agency.agents["solo"])[0].startswith("Error: ")


@pytest.fixture
def paid():
    return []


@pytest.fixture
def cashier(paid):
    def pay(whom: str, amount: int) -> str:
        paid.append((whom, amount))
        return "Paid."

    replies = [call("pay", whom="Ada", amount=500), "Done."]
    return Agency(agent("cashier", replies, tools=pay, needs_approval=pay))


def test_changed_arguments_are_run_and_the_model_is_told(cashier, paid):
    run = cashier.resume(cashier.run("Go").thread_id, approve=True, arguments={"amount": "50"})
    assert paid == [("Ada", 50)] and "a person changed" in results(cashier.agents["cashier"])[0]
    assert "A person changed these arguments" in transcript(run.record)


@pytest.mark.parametrize(
    "decision",
    [
        {"approve": "false"},
        {"approve": {"amount": 50}},
        {"reject": False},
        {"arguments": {"amount": 50}},
        {"approve": True, "arguments": {"amount": "lots"}},
        {"approve": True, "arguments": {"amout": 50}},
        {"approve": True, "arguments": [50]},
        {"answer": "yes"},
    ],
    ids=str,
)
def test_a_decision_that_does_not_fit_is_refused_and_the_call_still_waits(cashier, paid, decision):
    run = cashier.run("Go")
    with pytest.raises(UsageError):
        cashier.resume(run.thread_id, **decision)
    assert (paid, load_run(run.thread_id).waiting) == ([], run.waiting)


def test_a_question_cannot_be_approved():
    agency = deep(refund)
    with pytest.raises(UsageError, match="Give an answer"):
        agency.resume(agency.run("Go").thread_id, approve=True)


def test_a_delegations_task_can_be_changed_but_not_where_it_goes():
    writer = agent("writer", echo, memory=True)
    replies = [call("call_writer_agent", task="Be rude."), "{{report:writer}}"]
    agency = Agency(agent("boss", replies, delegates_to=writer, needs_approval=writer, references=True))
    run = agency.run("Go")
    with pytest.raises(UsageError, match="Where a call goes"):
        agency.resume(run.thread_id, approve=True, arguments={"thread_id": "other"})
    assert agency.resume(run.thread_id, approve=True, arguments={"task": "Be kind."}).text == "did Be kind."


def test_the_explorer_takes_answers_and_changed_arguments(cashier, paid):
    def fill_and_press(explorer, text):
        assert explorer.wait(60) and not explorer.error
        _, field, *_, button = explorer.panel.approvals.children[0].children
        field.value = text
        button.click()
        assert explorer.wait(60)

    (explorer := Explorer(deep(refund))).ask("Go")
    fill_and_press(explorer, "1002")
    fill_and_press(explorer, "false")
    assert explorer.record.answer.endswith("1002 False")
    (explorer := Explorer(cashier)).ask("Go")
    fill_and_press(explorer, "amount: 5")
    assert "not JSON" in explorer.error and paid == []
    explorer.error = ""
    fill_and_press(explorer, '{"amount": 5}')
    assert paid == [("Ada", 5)]


TOOLS = """
from langchain.tools import ToolRuntime
from langgraph.types import interrupt

def refund(amount: int, runtime: ToolRuntime) -> str:
    return f"Refunded {amount} to {runtime.context['customer']} for {interrupt('Which order?')}."
"""


def test_the_command_line_takes_context_changed_arguments_and_an_answer(tmp_path, monkeypatch, capsys):
    (tmp_path / "tools.py").write_text(TOOLS)
    (tmp_path / "clerk.yml").write_text(
        "system_prompt: Refund.\nmodel: understudy\ntools: tools.py:refund\nneeds_approval: refund"
    )
    monkeypatch.setenv("STUDIO_CONFIG", str(tmp_path))

    def studio(*arguments):
        with pytest.raises(SystemExit) as end:
            main(list(arguments))
        return end.value.code, "".join(capsys.readouterr())

    code, said = studio("run", "Go", "--context", "{customer: ann}")
    assert code == 2 and "--context is not JSON" in said
    thread_id = studio("run", "Refund 500", "--context", '{"customer": "ann"}')[1].split()[2]
    code, said = studio("resume", thread_id, "--approve", "--arguments", '{"amount": 50}')
    assert code == 3 and "Which order?" in said and f"studio resume {thread_id} --answer" in said
    code, said = studio("resume", thread_id, "--answer", "A-1002")
    assert code == 0 and "Refunded 50 to ann for A-1002." in said
