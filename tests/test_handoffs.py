"""Hand-offs, input guards, and the flows that Agency Swarm's docs describe."""

import pytest
from pydantic import BaseModel

import studio
from studio import Agency, Agent, ConfigError, Handoff, RunFailed, SendMessage, UsageError
from studio.views.diagrams import team_graph, team_tree
from studio.views.html import page
from tests.durability.stored import shape
from tests.scripts import agent, call, echo, message, results, said, sent

TO_BILLING, TO_DESK = call("transfer_to_billing"), call("transfer_to_desk")


def tools_of(who):
    return [tool["function"]["name"] for tool in who.model.requests[0]["tools"]]


def test_the_receiver_reads_the_conversation_answers_and_keeps_the_user_until_it_hands_on():
    billing = agent("billing", ["Refunded.", "Tomorrow.", TO_DESK], hands_off_to="desk")
    desk = agent("desk", ["Hello, Ann.", TO_BILLING, "At nine."], hands_off_to=billing)
    agency = Agency(desk)
    thread_id = agency.run("I am Ann").thread_id
    answers = [agency.run(text, thread_id).text for text in ("I paid twice", "When?", "When do you open?")]
    assert answers == ["Refunded.", "Tomorrow.", "At nine."]
    first, second, _ = said(billing, "user")
    assert first.startswith("I paid twice\n") and "user: I am Ann\n\ndesk: Hello, Ann." in first
    back = said(desk, "user")[-1]
    assert second == "When?" and "billing: Refunded.\n\nuser: When?\n\nbilling: Tomorrow." in back
    assert "I am Ann" not in back and back.count("When do you open?") == 1

    run = studio.load_run(thread_id)
    assert run.text == "At nine." and [it.label for it in run.record.entries] == [
        "user->desk",
        "user->billing",
    ]
    assert "Handed over to billing" in page(run.record) and "by hand-off" in team_tree(agency)
    assert team_graph(agency) and shape(agency.retake(thread_id, offline=True).record) == shape(run.record)


def test_an_image_goes_along_through_two_hand_offs():
    image = {"type": "image", "base64": "aGk=", "mime_type": "image/png"}
    last = agent("last", "Seen.")
    middle = agent("billing", [call("transfer_to_last")], hands_off_to=last)
    Agency(agent("desk", [TO_BILLING], hands_off_to=middle)).run([{"type": "text", "text": "Look"}, image])
    text, picture, attached = sent(last)[-1]["content"]
    assert text["text"] == "Look" and "aGk=" in str(picture) and "billing has handed" in attached["text"]


def test_two_agents_that_hand_back_and_forth_stop_at_the_budget(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_CALLS", "7")
    billing = agent("billing", lambda _: TO_DESK, hands_off_to="desk")
    desk = agent("desk", lambda _: TO_BILLING, hands_off_to=billing)
    with pytest.raises(RunFailed, match="budget of 7"):
        Agency(desk).run("Help")
    assert len(desk.model.requests) + len(billing.model.requests) == 7


def test_a_transfer_is_refused_where_it_cannot_be_made():
    billing, other = agent("billing", "Paid."), agent("other", "No.")
    worker = agent("worker", [TO_BILLING, "Done."], hands_off_to=billing)
    replies = [TO_BILLING, call("call_worker_agent", task="a"), TO_BILLING]
    desk = agent("desk", replies, delegates_to=worker, must_call=worker, hands_off_to=[billing, other])
    run = Agency(desk).run("Go")
    assert run.text == "Paid." and "Call worker first" in results(desk)[0]
    assert "cannot hand the user over" in results(worker)[0] and not other.model.requests
    with pytest.raises(ConfigError, match="itself"):
        Agency(Agent("desk", "Help.", hands_off_to="desk"))


def test_a_transfer_may_need_approval():
    desk = agent(
        "desk", [TO_BILLING], hands_off_to=agent("billing", "Paid."), needs_approval="transfer_to_billing"
    )
    assert Agency(desk).resume(Agency(desk).run("Go").thread_id, approve=True).text == "Paid."


def test_swarms_hand_off_flow_in_each_of_its_spellings():
    class Quiet(Handoff):
        pass

    for flow in (lambda a, b: (a, b, Handoff), lambda a, b: (a > b, Handoff), lambda a, b: (b < a, Quiet)):
        desk, billing = agent("desk", [TO_BILLING]), agent("billing", "Paid.")
        agency = Agency(desk, communication_flows=[flow(desk, billing)])
        assert agency.get_response_sync("Go").final_output == "Paid." and tools_of(desk) == [
            "transfer_to_billing"
        ]


def test_swarms_mixed_flows_and_named_messages():
    class Brief(SendMessage):
        tool_name = "send_message_brief"

        class ExtraParams(BaseModel):
            deadline: str

    brief = call("send_message_brief", recipient_agent="dev", message="Build", deadline="noon")
    desk = agent("desk", [[brief, message("billing", "Ready?")], TO_BILLING])
    dev, billing = agent("dev", echo), agent("billing", ["Yes.", "Paid."])
    flows = [(desk, dev, Brief), (desk, billing), (desk, billing, Handoff)]
    assert Agency(desk, communication_flows=flows).run("Go").text == "Paid."
    assert tools_of(desk) == ["send_message_brief", "send_message", "transfer_to_billing"]
    assert said(dev, "user") == ["Build\n\ndeadline: noon"] and results(desk)[1] == "Yes."


def polite(text):
    if "idiot" in text:
        raise ValueError("Please be polite.")


def test_a_users_message_that_is_refused_is_not_stored_and_reaches_no_model(fresh_database):
    from studio.workers import submit

    desk = agent("desk", echo, check_input=polite)
    agency = Agency(desk)
    for send in (agency.run, lambda *words: submit(agency, *words)):
        with pytest.raises(UsageError, match="^Please be polite.$"):
            send("You idiot")
    assert not studio.list_runs() and not desk.model.requests
    run = agency.run("Hello")
    with pytest.raises(UsageError, match="polite"):
        agency.run("You idiot", run.thread_id)
    assert shape(studio.load_run(run.thread_id).record) == shape(run.record)


def test_a_task_or_a_hand_off_that_is_refused_is_an_error_result():
    billing = agent("billing", echo, check_input=polite)
    replies = [call("call_billing_agent", task="Help this idiot"), TO_BILLING, "Sorry."]
    desk = agent("desk", replies, delegates_to=billing, hands_off_to=billing)
    assert Agency(desk).run("You idiot").text == "Sorry." and not billing.model.requests
    assert results(desk) == ["Error: billing refused this task: Please be polite."] * 2


def test_a_check_that_breaks_lets_nothing_through():
    worker = agent("worker", echo, check_input=lambda text: 1 / 0)
    for agency in (
        Agency(worker),
        Agency(agent("boss", [call("call_worker_agent", task="a")], delegates_to=worker)),
    ):
        with pytest.raises(RunFailed, match="worker's check_input raised ZeroDivisionError"):
            agency.run("Go")
    assert not worker.model.requests
