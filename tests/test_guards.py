"""A guard covers every path to what it guards, and where it is in doubt it lets nothing through."""

import re
from dataclasses import dataclass

import numpy
import pytest
from langchain.tools import ToolRuntime
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel, field_validator

import studio
from studio import Agency, Agent, RunFailed, ScriptedModel, UsageError
from studio.views.html import page, run_bundle
from studio.workers import submit
from tests.scripts import agent, call, echo, fault, results, said
from tests.test_workers import reaches, working

CARD = "4111 1111 1111 1111"
VERIFY, REFUND, TO_BILLING = call("verify", who="ann"), call("refund"), call("transfer_to_billing")
IMPOSTOR = call("verify", who="eve")


@pytest.fixture
def desk():
    def verify(who: str) -> str:
        if who != "ann":
            raise PermissionError("unknown")
        return "It is Ann."

    def refund() -> str:
        desk.refunds += 1
        return "Refunded."

    def desk(replies, **keys):
        keys = {"must_call": [verify, refund]} | keys
        return Agency(agent("desk", replies, tools=[verify, refund], **keys))

    desk.refunds = 0
    return desk


@pytest.mark.parametrize(
    "replies",
    [
        [IMPOSTOR, REFUND, "No."],
        [[VERIFY, IMPOSTOR], REFUND, "No."],
        [VERIFY, IMPOSTOR, REFUND, "No."],
        [VERIFY, [IMPOSTOR, REFUND], "No."],
    ],
    ids=["raises", "one of two", "the latest", "beside"],
)
def test_no_later_step_runs_after_one_that_failed(desk, replies):
    run = desk(replies).run("Refund me")
    assert (desk.refunds, run.state) == (0, "incomplete")


def test_nor_after_one_that_was_rejected(desk):
    agency = desk([VERIFY, REFUND, "No."], needs_approval="verify")
    assert agency.resume(agency.run("Refund me").thread_id, reject="Not her").state == "incomplete"
    assert desk.refunds == 0


@pytest.mark.parametrize(
    ("replies", "refunds"),
    [
        ([IMPOSTOR, "No.", REFUND, "No."], 0),
        ([VERIFY, REFUND, "Done.", IMPOSTOR, REFUND, "No."], 1),
        ([VERIFY, REFUND, "Done.", [IMPOSTOR, REFUND], "No."], 1),
        ([VERIFY, REFUND, "Done.", call("verify", name="eve"), REFUND, "No."], 1),
    ],
)
def test_nor_on_a_later_message(desk, replies, refunds):
    agency = desk(replies)
    assert agency.run("Refund me anyway", agency.run("Refund me").thread_id).state == "incomplete"
    assert desk.refunds == refunds


def test_once_the_step_succeeds_on_a_later_message_the_rest_is_due_again(desk):
    agency = desk([IMPOSTOR, "No.", VERIFY, "Done, I think.", "{}", "Done."])
    run = agency.run("I am Ann", agency.run("Refund me").thread_id)
    assert (desk.refunds, run.state, run.text) == (1, "done", "Done.")


def test_nor_is_the_user_handed_over(desk):
    billing = agent("billing", ["Refunded."])
    assert (
        desk([IMPOSTOR, TO_BILLING, "No."], must_call="verify", hands_off_to=billing).run("Go").text == "No."
    )


def no_cards(text):
    if re.search(r"(?:\d[ -]?){13,}", text):
        raise ValueError("Leave out the card's number.")


def front_and_billing(front, billing=lambda _: "Billing here.", **keys):
    billing = agent("billing", billing, check_input=no_cards, **keys)
    return Agency(agent("front", front, hands_off_to=billing)), billing


@pytest.mark.parametrize(
    ("message", "reply"), [(f"My card is {CARD}", "Noted."), ("My card?", f"It is {CARD}.")]
)
def test_what_a_guard_refuses_is_left_out_of_the_conversation_that_is_handed_over(message, reply):
    agency, billing = front_and_billing([reply, TO_BILLING])
    assert agency.run("Billing, please", agency.run(message).thread_id).text == "Billing here."
    assert CARD not in str(billing.model.requests) and "is left out" in said(billing, "user")[0]


def test_a_queued_message_is_checked_by_the_agent_that_gets_it(fresh_database, monkeypatch):
    monkeypatch.setenv("STUDIO_HEARTBEAT", "0.2")
    agency, billing = front_and_billing([TO_BILLING])
    thread_id = submit(agency, "Billing, please")
    submit(agency, f"My card is {CARD}", thread_id)
    with working(agency):
        ended = list(studio.watch(thread_id))[-1].run
        assert CARD not in str(billing.model.requests)
        assert ended.state == "failed" and "Leave out the card's number" in ended.record.error
        reaches("done", submit(agency, "Sorry. My invoice?", thread_id))
    assert said(billing, "user")[1:] == ["Sorry. My invoice?"]


@pytest.mark.parametrize("source", ["task", "look_up"])
def test_a_guard_sees_what_is_attached_to_a_task(source):
    def look_up() -> str:
        return CARD

    billing = agent("billing", echo, check_input=no_cards, receives=source)
    replies = [call("look_up"), call("call_billing_agent", task="Refund."), "Sorry."]
    boss = agent("boss", replies, tools=look_up, delegates_to=billing)
    Agency(boss).run(f"My card is {CARD}")
    assert not billing.model.requests and "billing refused this task" in results(boss)[-1]


def test_a_guard_sees_what_a_person_says_about_a_waiting_call():
    def refund(note: str) -> str:
        return interrupt("Which card?")

    billing = agent(
        "billing", [call("refund", note=""), echo], tools=refund, needs_approval=refund, check_input=no_cards
    )
    agency = Agency(billing)
    thread_id = agency.run("Refund me").thread_id
    for decision in ({"reject": CARD}, {"approve": True, "arguments": {"note": CARD}}):
        with pytest.raises(UsageError, match="card's number"):
            agency.resume(thread_id, **decision)
    agency.resume(thread_id, approve=True)
    with pytest.raises(UsageError, match="card's number"):
        agency.resume(thread_id, answer=CARD)
    assert agency.resume(thread_id, answer="The red one").text == "did The red one"


def test_a_retake_does_not_hand_over_past_a_new_guard():
    agency, billing = front_and_billing([TO_BILLING, "Sorry."])
    first = agency.but(billing={"check_input": None}).run(f"My card is {CARD}")
    assert agency.retake(first).text == "Sorry."


@pytest.mark.parametrize("no", [numpy.False_, numpy.array(False), 0, ""], ids=repr)
def test_a_guard_that_returns_anything_false_refuses(no):
    with pytest.raises(UsageError, match="did not pass"):
        Agency(agent("desk", echo, check_input=lambda text: no)).run("Go")
    writer = agent("writer", ["a", "b"], check_output=lambda text: numpy.True_ if text == "b" else no)
    assert Agency(writer).run("Go").text == "b"


def generator(text):
    yield no_cards(text)


@pytest.mark.parametrize(
    "guard",
    [
        generator,
        lambda text: "It holds a card.",
        lambda text: re.search(r"\d", text),
        lambda text: numpy.array([False, True]),
    ],
)
def test_a_guard_that_says_neither_yes_nor_no_stops_the_run(guard):
    desk = agent("desk", echo, check_input=guard)
    with pytest.raises(RunFailed, match="neither a yes nor a no"):
        Agency(desk).run(CARD)
    assert not desk.model.requests


def streams(agency):
    """The events of a run, as `stream` and then `watch` give them, and its last state."""
    seen = []
    try:
        seen.extend(agency.stream("Go"))
    except RunFailed:
        assert seen
    return seen + list(studio.watch(seen[0].thread_id))


def graph_saying(text):
    builder = StateGraph(MessagesState).add_node("say", lambda state: {"messages": [("ai", text)]})
    return builder.add_edge(START, "say")


@pytest.mark.parametrize("is_entry", [True, False])
@pytest.mark.parametrize("kind", ["model", "graph"])
def test_an_answer_that_was_refused_shows_in_no_stream(kind, is_entry):
    keys = (
        {"graph": graph_saying(CARD)}
        if kind == "graph"
        else {"instructions": "Bill.", "model": ScriptedModel(lambda _: CARD)}
    )
    billing = Agent("billing", memory=True, check_output=no_cards, **keys)
    boss = agent("boss", [call("call_billing_agent", task="Say."), "Sorry."], delegates_to=billing)
    seen = streams(Agency(billing if is_entry else boss))
    assert CARD not in repr(seen) + seen[-1].run.text + str(run_bundle(seen[-1].run.record))


def test_nor_does_a_task_that_was_refused():
    billing = agent("billing", echo, check_input=no_cards)
    seen = streams(
        Agency(agent("boss", [call("call_billing_agent", task=CARD), "Sorry."], delegates_to=billing))
    )
    assert CARD not in repr(seen) and "billing refused this task" in repr(seen)


class Customer(BaseModel):
    id: int
    limits: dict[str, int] = {}

    @field_validator("id")
    @classmethod
    def is_known(cls, value):
        if value > 100:
            raise ValueError(f"{value} is not known")
        return value


@dataclass
class Account:
    id: int


def for_customer(runtime: ToolRuntime[Customer]) -> str:
    return f"Customer {runtime.context.id}"


def for_account(runtime: ToolRuntime[Account]) -> str:
    return f"Customer {runtime.context.id}"


@pytest.mark.parametrize(
    ("tool", "context"),
    [
        (for_customer, {"id": "s3cret-987654"}),
        (for_customer, {"token": "s3cret-987654"}),
        (for_customer, {"id": 987654}),
        (for_customer, {"id": 1, "limits": {"987654": "none"}}),
        (for_account, {"id": ["987654"]}),
    ],
)
def test_a_context_that_does_not_fit_stops_the_run_and_none_of_it_is_shown(tool, context, tmp_path):
    clerk = agent("clerk", [call(tool.__name__), call(tool.__name__), echo], tools=tool)
    with pytest.raises(RunFailed, match="context does not fit") as stop:
        Agency(clerk).run("Go", context=context)
    run = studio.load_run(stop.value.thread_id)
    assert "987654" not in str(stop.value) + run.save(tmp_path / "run.json").read_text() + page(run.record)
    assert Agency(clerk).run("Again", run.thread_id, context={"id": 7}).text == "did Customer 7"


def test_nor_is_one_that_does_not_fit_a_graph():
    graph = (
        StateGraph(MessagesState, context_schema=Customer)
        .add_node("say", lambda state: {})
        .add_edge(START, "say")
    )
    with pytest.raises(RunFailed, match=r"does not fit Customer \(id: int_parsing\)") as stop:
        Agency(Agent("clerk", graph=graph)).run("Go", context={"id": "s3cret"})
    assert "s3cret" not in str(stop.value)


def test_nor_one_that_a_tool_validates_itself():
    def look(runtime: ToolRuntime) -> str:
        return str(Customer(**runtime.context))

    clerk = agent("clerk", [call("look"), "Sorry."], tools=look)
    Agency(clerk).run("Go", context={"id": "s3cret"})
    assert "s3cret" not in results(clerk)[0] and "id: Input should be a valid integer" in results(clerk)[0]


@pytest.mark.parametrize("stop", ["approval", "question", "failure", "failure of the helper"])
def test_a_hand_off_that_is_resumed_hands_on_what_it_would_have_without_the_stop(stop):
    def ask() -> str:
        return interrupt("Sure?") if stop == "question" else "Yes."

    clerk = agent("clerk", [fault(401)] * (stop == "failure of the helper") + ["Booked."], receives="task")
    replies = [
        call("ask"),
        *[fault(401)] * (stop == "failure"),
        call("call_clerk_agent", task="Book."),
        "Done.",
    ]
    guarded = ["clerk"] * (stop == "approval")
    agency, _ = front_and_billing(
        ["Hello.", TO_BILLING], replies, tools=ask, delegates_to=clerk, needs_approval=guarded
    )
    thread_id = agency.run("I am Ann").thread_id
    try:
        assert agency.run("Billing, please", thread_id).state == "paused"
    except RunFailed:
        assert "failure" in stop
    agency.resume(thread_id, **{"approval": {"approve": True}, "question": {"answer": "Yes."}}.get(stop, {}))
    assert said(clerk, "user") == [
        "Book.\n\nAttached is the task that billing was given:\nBilling, please\n\n"
        "Attached is the conversation before this message:\n"
        "user: I am Ann\n\nfront: Hello.\n\n(front has handed the user over to you.)"
    ]


@pytest.mark.parametrize(
    "changes", [{"amount": 5000}, {"amount": 5}, {"to": "eve"}, {"amount": 1, "to": "bo"}]
)
def test_a_tools_question_shows_the_arguments_that_it_runs_with(changes):
    def refund(amount: int, to: str = "ann") -> str:
        return f"{interrupt('Sure?')}: {amount} to {to}"

    agency = Agency(agent("clerk", [call("refund", amount=50), echo], tools=refund, needs_approval=refund))
    run = agency.resume(agency.run("Go").thread_id, approve=True, arguments=changes)
    shown = {"amount": 50} | changes
    assert run.waiting[0].arguments == studio.load_run(run.thread_id).waiting[0].arguments == shown
    assert f"{shown['amount']} to {shown.get('to', 'ann')}" in agency.resume(run.thread_id, answer="Yes").text
