"""The checks of lesson 09."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from exercises import expect
from handmade import State, on
from studio import Agency, Agent, Run, ScriptedModel, delete_run


def exercise_1(needs_a_person):
    def asks(to):
        return needs_a_person({"name": "send_email", "args": {"to": to}})

    expect(asks("spy@rival.example"), "an email to spy@rival.example would go out with nobody asked.")
    for ours in ("ada@studio.example", "crew@studio.example"):
        expect(not asks(ours), f"{ours} is one of ours, so there is no need to ask.")
    for fake in ("studio.example@rival.example", "spy@studio.example.rival.example", "spy@notstudio.example"):
        expect(asks(fake), f"{fake} only looks like ours. Compare all that follows the @.")
    story = {"name": "call_story_generator_agent", "args": {"task": "Write."}}
    expect(not needs_a_person(story), "only send_email needs a person, and you asked about a story.")
    return "List what is safe, and ask about all the rest."


def exercise_2(make_booking):
    for answer, wanted in (("yes", 1), ("no", 0), ("Too dear.", 0)):
        paid = []
        graph = StateGraph(State).add_node("book", make_booking(lambda paid=paid: paid.append(1)))
        graph = graph.add_edge(START, "book").compile(checkpointer=InMemorySaver())
        stopped = "__interrupt__" in graph.invoke({"messages": []}, on("booking"))
        expect(stopped, "the node never stopped to ask. Call interrupt with a question.")
        expect(not paid, "it paid before anyone had answered, and would pay again on resume. Ask first.")
        graph.invoke(Command(resume=answer), on("booking"))
        expect(len(paid) == wanted, f"after {answer!r} it paid {len(paid)} time(s), and should pay {wanted}.")
    return "The node ran twice, and paid once."


def exercise_3(settle):
    sent = []

    def send_email(to: str):
        """Send an email."""
        sent.append(to)
        return "Sent."

    first, later = ["spy", "ada"], ["bo"]
    replies = [[ScriptedModel.call("send_email", to=to) for to in names] for names in (first, later)]
    model = ScriptedModel([*replies, "Done."])
    agency = Agency(Agent("clerk", "Send.", model=model, tools=[send_email], needs_approval=["send_email"]))
    run = agency.run("Send the script.")
    try:
        got = settle(agency, run, lambda call: call.arguments["to"] != "spy")
    finally:
        delete_run(run.thread_id)
    expect("spy" not in sent, "the email to the spy was sent. Reject a call that is not allowed.")
    expect("ada" in sent, "the email to ada was allowed, and was never sent. Decide each call by itself.")
    expect(len(model.requests) == 3, "a new call came after the first two. Go on until none is waiting.")
    expect("bo" in sent, "the later email, to bo, was allowed too, and was never sent.")
    expect(isinstance(got, Run) and got.state == "done", "return the run that the last resume gave you.")
    return "Two sent, one refused, and each decided by its own id."
