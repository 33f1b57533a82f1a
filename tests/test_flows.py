import asyncio
from typing import Literal

import pytest

from studio import Agency, ConfigError, SendMessage, UsageError
from tests.scripts import agent, call, echo, message, results, said, sent


def labels(run):
    return [conversation.label for conversation in run.record.conversations]


def relay(*recipients):
    """A model that messages at once, and answers after any result."""

    def model(request):
        last = request["messages"][-1]
        return (
            f"heard: {last['content']}"
            if last["role"] == "tool"
            else [message(to, "ping") for to in recipients]
        )

    return model


def test_each_directed_pair_has_one_lasting_thread_of_its_own():
    ceo = agent("CEO", [message("dev", "one"), message("VA", "book"), "ok", message("DEV", "two"), "ok"])
    dev = agent("Dev", [message("va", "look up"), "built one", "built two"], description="Writes code.")
    va = agent("VA", echo)
    chart = [ceo, dev, [ceo, dev], [ceo, va], [dev, va]]
    run = Agency(chart).run("start")
    run = Agency(chart).run("more", run.thread_id)
    assert labels(run) == ["user->CEO", "CEO->Dev", "Dev->VA", "CEO->VA"]
    assert said(dev, "user") == ["one", "two"]
    assert said(va, "user") == ["book"]
    assert "tools" not in va.model.requests[0]
    (tool,) = ceo.model.requests[0]["tools"]
    assert "- Dev: Writes code.\n- VA" in tool["function"]["description"]


def test_a_recipient_outside_the_flows_is_an_error_for_the_model():
    a, b, c = agent("A", [message("C", "hi"), "ok"]), agent("B", []), agent("C", [])
    Agency(a, communication_flows=[(a, b), (b, c)]).run("go")
    assert results(a) == ["Error: You cannot message 'C'. You can message: B."]


def test_a_second_entry_has_its_own_thread_in_the_same_run():
    a, b, c = agent("A", echo), agent("B", echo), agent("C", echo)
    agency = Agency(a, b, communication_flows=[(a, c)])
    first = agency.get_response_sync("to b", recipient_agent=b)
    second = asyncio.run(agency.get_response("to a", recipient_agent="a"))
    assert first.thread_id == second.thread_id == agency.thread_id
    assert labels(second) == ["user->B", "user->A"]
    assert said(a, "user") == ["to a"]
    with pytest.raises(UsageError, match="'C' is not an entry"):
        agency.get_response_sync("hi", recipient_agent=c)
    with pytest.raises(UsageError, match=f"use {first.thread_id}"):
        agency.run("hi", second.record.entries[1].thread_id)


def test_a_cycle_ends_with_an_error_for_the_last_sender():
    a, b = agent("A", relay("B")), agent("B", relay("A"))
    run = Agency(a, communication_flows=[(a, b), (b, a)]).run("go")
    assert labels(run) == ["user->A", "A->B", "B->A"]
    assert run.final_output.startswith("heard: heard: heard: Error: A->B is busy")


def test_parallel_branches_that_wait_on_each_other_end():
    a, b, c = agent("A", relay("B", "C")), agent("B", relay("C")), agent("C", relay("B"))
    run = Agency([a, [a, b], [a, c], [b, c], [c, b]]).run("go")
    assert sorted(labels(run)) == ["A->B", "A->C", "B->C", "C->B", "user->A"]
    assert all(each.messages[-1].kind == "answer" for each in run.record.conversations)


def test_a_thread_that_waits_for_approval_is_not_taken_by_another_caller():
    def pay() -> str:
        return "paid"

    asked = asyncio.Event()

    def ask(request):
        asked.set()
        return call("pay")

    async def clerk_model(request):
        if request["messages"][-1]["content"] == "second":
            await asked.wait()
            await asyncio.sleep(0.1)
        return relay("bank")(request)

    bank = agent("bank", [ask, "receipt"], tools=pay, needs_approval=pay)
    clerk = agent("clerk", clerk_model, talks_to=bank)
    both = [call("call_clerk_agent", task=task) for task in ("first", "second")]
    boss = agent("boss", [both, "done"], delegates_to=clerk)
    run = Agency(boss).run("go")
    Agency(boss).resume(run.thread_id, approve=True)
    assert "heard: receipt" in results(boss)[0] and "busy" in results(boss)[1]


def test_extra_fields_and_shared_instructions_reach_the_recipient():
    class Urgent(SendMessage):
        priority: Literal["low", "high"]

    script = [
        message("B", "fix"),
        message("B", "fix", priority="high", additional_instructions="Be brief."),
        "ok",
    ]
    a, b = agent("A", script), agent("B", echo)
    Agency([a, [a, b]], send_message_tool_class=Urgent, shared_instructions="We are Acme.").run("go")
    assert "priority: Field required" in results(a)[0]
    assert said(b, "user") == ["fix\n\nadditional_instructions: Be brief.\npriority: high"]
    assert sent(b)[0]["content"] == "We are Acme.\n\nYou are B."


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: Agency(), "at least one Agent"),
        (lambda: Agency(42), "Expected an Agent"),
        (lambda: Agency(agent("a", []), agent("A", [])), "same name"),
        (lambda: Agency(agent("a", [], talks_to="bob"), agents=[agent("bobby", [])]), "Did you mean 'bobby'"),
        (lambda: Agency(agents=[agent("a", []), agent("b", [])]), "nobody calls a, b"),
        (lambda: Agency(communication_flows=[agent("a", [])]), "must be a pair"),
        (lambda: Agency(agent("a", [], needs_approval="pay")), "no tool or agent 'pay'"),
        (lambda: Agency(agent("a", [], tools=[42])), "cannot be a tool"),
        (lambda: Agency(agent("a", [], tools=lambda args: args)), "parameter name 'args'"),
        (lambda: agent("a", [], temprature=1), "Did you mean 'temperature'"),
    ],
)
def test_a_wrong_team_is_refused_with_the_cause(make, told):
    with pytest.raises(ConfigError, match=told):
        make()
