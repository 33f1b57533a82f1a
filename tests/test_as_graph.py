import asyncio
import uuid

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, interrupt

import studio
from studio import Agency, RunFailed, ScriptedModel, UsageError
from tests.scripts import agent, call, echo, fault, reply, results, said

APPROVE = {"type": "approve"}


def saying(*texts):
    return {"messages": [HumanMessage(text, id=str(uuid.uuid4())) for text in texts]}


def deciding(*decisions):
    return Command(resume={"decisions": list(decisions)})


@pytest.fixture
def thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}}


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(amount: int, note: str = "") -> str:
        """Pay."""
        paid.append(amount)
        return f"paid {amount}"

    return pay


def graph_of(entry, **keys):
    return Agency(entry).as_graph(checkpointer=InMemorySaver(), **keys)


def test_the_callers_thread_is_one_run_under_that_key(thread):
    lead = agent("lead", echo)
    graph = graph_of(lead)
    graph.invoke(saying("one"), thread)
    state = asyncio.run(graph.ainvoke(saying("two", "three"), thread))

    assert list(state) == ["messages"]
    assert [each.text for each in state["messages"]] == ["one", "did one", "two", "three", "did two\nthree"]
    run = studio.load_run(key=thread["configurable"]["thread_id"])
    assert run.thread_id == state["messages"][-1].response_metadata["studio_run"]["thread_id"]
    assert said(lead, "user") == ["one", "two\nthree"]


def test_with_no_thread_the_messages_lead_back_to_the_run():
    lead = agent("lead", echo)
    graph = Agency(lead).as_graph()
    first = graph.invoke(saying("one"))
    graph.invoke({"messages": [*first["messages"], ("user", "two")]})
    graph.invoke(saying("anew"))
    assert (said(lead, "user", 1), said(lead, "user")) == (["one", "two"], ["anew"])
    with pytest.raises(UsageError, match="no new message"):
        graph.invoke(first)


def test_two_teams_are_nodes_of_one_graph(thread, pay, paid):
    clerk = agent("clerk", [call("pay", amount=5), "Paid."], tools=[pay], needs_approval=[pay])
    builder = StateGraph(MessagesState)
    builder.add_sequence(
        [
            ("lead", Agency(agent("lead", echo)).as_graph()),
            ("clerk", Agency(clerk).as_graph(key_prefix="clerk ")),
            ("after", lambda state: {"messages": [AIMessage(state["messages"][-1].text.upper())]}),
        ]
    )
    graph = builder.add_edge(START, "lead").compile(InMemorySaver())

    assert graph.invoke(saying("one"), thread)["__interrupt__"] and not paid
    state = graph.invoke(deciding(APPROVE), thread)
    assert [each.text for each in state["messages"]] == ["one", "did one", "Paid.", "PAID."]
    assert (said(clerk, "user"), paid) == (["one\ndid one"], [5])


def test_only_the_entrys_words_are_streamed_and_the_answer_has_their_id(thread):
    worker = agent("worker", ["A worker's long report."])
    replies = [reply("Let me ask.", [call("call_worker_agent", task="Go.")]), "The answer, in several words."]
    graph = graph_of(agent("lead", replies, delegates_to=[worker]))
    chunks = [chunk for chunk, _ in graph.stream(saying("one"), thread, stream_mode="messages")]

    answer = graph.get_state(thread).values["messages"][-1]
    own = [chunk.text for chunk in chunks if chunk.id == answer.id]
    assert "".join(own) == answer.text == "The answer, in several words." and len(own) > 1
    assert "".join(chunk.text for chunk in chunks if chunk.id != answer.id) == "Let me ask."


def test_an_incomplete_answer_says_so(thread):
    graph = graph_of(agent("lead", lambda _: "No heading.", sections=["Plan"]))
    answer = graph.invoke(saying("one"), thread)["messages"][-1]
    assert answer.text.endswith("The answer is incomplete.\n- lead: It lacks these sections: ## Plan.")
    assert answer.response_metadata["studio_run"]["state"] == "incomplete"


def test_an_approval_has_the_shape_of_langchains_own(thread, pay):
    guard = HumanInTheLoopMiddleware({"pay": {"allowed_decisions": ["approve", "edit", "reject"]}})
    plain = create_agent(
        ScriptedModel([call("pay", amount=5)]), [pay], middleware=[guard], checkpointer=InMemorySaver()
    )
    team = graph_of(agent("clerk", [call("pay", amount=5)], tools=[pay], needs_approval=[pay]))
    theirs, ours = (each.invoke(saying("Pay."), thread)["__interrupt__"][0].value for each in (plain, team))
    for each in (theirs, ours):
        assert each["action_requests"][0].pop("description")
    assert ours == theirs


def test_calls_that_wait_together_are_approved_edited_and_rejected_in_order(thread, pay, paid):
    clerk = agent(
        "clerk", [[call("pay", amount=n) for n in (1, 2, 3)], "Done."], tools=[pay], needs_approval=[pay]
    )
    graph = graph_of(
        agent("lead", [call("call_clerk_agent", task="Pay."), "All done."], delegates_to=[clerk])
    )
    asked = graph.invoke(saying("Pay."), thread)["__interrupt__"][0].value["action_requests"]
    decisions = {
        1: APPROVE,
        2: {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 20}}},
        3: {"type": "reject", "message": "Too much."},
    }

    state = graph.invoke(deciding(*(decisions[each["args"]["amount"]] for each in asked)), thread)

    assert (sorted(paid), state["messages"][-1].text) == ([1, 20], "All done.")
    assert "Too much." in results(clerk)[2]


@pytest.mark.parametrize(
    ("resumed", "complaint"),
    [
        ("yes", 'Resume with {"decisions"'),
        ({"decisions": []}, "for each action one"),
        ({"decisions": [{"type": "accept"}]}, "approve, edit or reject"),
        ({"decisions": [{"type": "edit", "edited_action": {"name": "other", "args": {}}}]}, '"name": "pay"'),
        ({"decisions": [{"type": "edit", "edited_action": {"name": "pay", "args": {}}}]}, "lacks amount"),
        (
            {"decisions": [{"type": "edit", "edited_action": {"name": "pay", "args": {"amount": "a lot"}}}]},
            "will not do",
        ),
    ],
)
def test_a_decision_that_cannot_be_taken_is_asked_for_again(thread, pay, paid, resumed, complaint):
    graph = graph_of(agent("clerk", [call("pay", amount=5), "Done."], tools=[pay], needs_approval=[pay]))
    graph.invoke(saying("Pay."), thread)
    again = graph.invoke(Command(resume=resumed), thread)["__interrupt__"][0].value
    assert complaint in again["action_requests"][0]["description"] and not paid
    assert graph.invoke(deciding(APPROVE), thread)["messages"][-1].text == "Done." and paid == [5]


def test_one_approval_is_never_used_for_the_next_call(thread, pay, paid):
    replies = [call("pay", amount=1), fault(400), call("pay", amount=2), "Done."]
    graph = graph_of(agent("clerk", replies, tools=[pay], needs_approval=[pay]))
    graph.invoke(saying("Pay."), thread)
    with pytest.raises(RunFailed):
        graph.invoke(deciding(APPROVE), thread)

    assert graph.invoke(None, thread)["__interrupt__"][0].value["action_requests"][0]["args"] == {"amount": 2}
    assert paid == [1]


def test_a_new_message_rejects_a_waiting_call(thread, pay, paid):
    graph = graph_of(agent("clerk", [call("pay", amount=5), "Stopped."], tools=[pay], needs_approval=[pay]))
    graph.invoke(saying("Pay."), thread)
    assert graph.invoke(saying("No, wait."), thread)["messages"][-1].text == "Stopped." and not paid


def test_a_tools_question_is_an_interrupt_with_its_own_value(thread):
    def ask() -> str:
        """Ask."""
        return f"{interrupt('Which day?')} at {interrupt({'choose': 'a time'})}"

    clerk = agent("clerk", [call("ask"), "Booked."], tools=[ask])
    graph = graph_of(clerk)
    assert graph.invoke(saying("Book."), thread)["__interrupt__"][0].value == "Which day?"
    assert graph.invoke(Command(resume="Monday"), thread)["__interrupt__"][0].value == {"choose": "a time"}
    assert graph.invoke(Command(resume=9), thread)["messages"][-1].text == "Booked."
    assert results(clerk) == ["Monday at 9"]


def test_a_node_that_is_run_again_resumes_and_pays_nothing_twice(thread):
    worker = agent("worker", ["Report."])
    lead = agent("lead", [call("call_worker_agent", task="Go."), fault(400), "Done."], delegates_to=[worker])
    graph = graph_of(lead)
    with pytest.raises(RunFailed):
        graph.invoke(saying("one"), thread)
    assert graph.invoke(None, thread)["messages"][-1].text == "Done."
    assert said(lead, "user") == ["one"] and len(worker.model.requests) == 1


def test_going_back_in_the_graph_is_refused_since_the_run_cannot(thread):
    lead = agent("lead", echo)
    graph = graph_of(lead)
    graph.invoke(saying("one"), thread)
    after_one = graph.get_state(thread).config
    graph.invoke(saying("two"), thread)
    before_one = [each.config for each in graph.get_state_history(thread) if each.next == ("team",)][-1]

    for given, config in [(saying("other"), after_one), (None, before_one)]:
        with pytest.raises(UsageError, match=r"retake\(run, turns=N\)"):
            graph.invoke(given, config)
    assert len(lead.model.requests) == 2


def test_a_refused_message_does_not_spoil_the_thread(thread):
    lead = agent("lead", echo, check_input=lambda text: "rude" not in text)
    graph = graph_of(lead)
    with pytest.raises(UsageError):
        graph.invoke(saying("rude"), thread)
    assert graph.invoke(saying("sorry"), thread)["messages"][-1].text == "did sorry"


@pytest.mark.parametrize(("pick", "stored"), [(None, None), (lambda given: given["customer"], 7)])
def test_only_the_context_that_is_picked_is_passed_on(thread, pick, stored):
    def whose(runtime: ToolRuntime) -> str:
        """Say whose run it is."""
        return str(runtime.context)

    clerk = agent("clerk", [call("whose"), "Done."], tools=[whose])
    graph_of(clerk, context=pick).invoke(saying("Who?"), thread, context={"customer": 7, "token": "s3cret"})
    assert results(clerk) == [str(stored)]
