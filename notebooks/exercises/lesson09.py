"""The checks of lesson 09."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from exercises import Wrong, expect
from handmade import State, brief, on
from studio import Agency, Agent, Run, ScriptedModel, delete_run
from studio.storage.event_loop import block_on

MOST_RESUMES = 12


def exercise_1(needs_a_person):
    def asks(to):
        return needs_a_person({"name": "send_email", "args": {"to": to}})

    got = asks("spy@rival.example")
    expect(got, f"for spy@rival.example you returned {got!r}, so that email would go out with nobody asked.")
    for ours in ("ada@studio.example", "crew@studio.example"):
        got = asks(ours)
        expect(not got, f"you returned {got!r} for {ours}, who is one of ours, so there is no need to ask.")
    for fake in ("studio.example@rival.example", "spy@studio.example.rival.example", "spy@notstudio.example"):
        got = asks(fake)
        expect(got, f"you returned {got!r} for {fake}, which only looks like ours. A domain follows the @.")
    got = needs_a_person({"name": "call_story_generator_agent", "args": {"task": "Write."}})
    expect(
        not got, f"you returned {got!r} for a call to the story generator. Only send_email needs a person."
    )
    return "List what is safe, and ask about all the rest."


def exercise_2(make_booking):
    for answer, wanted in (("yes", 1), ("no", 0), ("Too dear.", 0)):
        paid = []
        node = make_booking(lambda paid=paid: paid.append(1))
        expect(node is not None, "make_booking returned None. It should return the node.")
        graph = StateGraph(State).add_node("book", node).add_edge(START, "book").compile(InMemorySaver())
        state = block_on(graph.ainvoke({"messages": []}, on("booking")))  # so that a node may be async
        expect("__interrupt__" in state, "the node ran to its end, and no interrupt stopped the graph.")
        expect(not paid, "it paid before anyone had answered, and would pay again on resume. Ask first.")
        state = block_on(graph.ainvoke(Command(resume=answer), on("booking")))
        expect("__interrupt__" not in state, f"after {answer!r} the node asked again. Call interrupt once.")
        expect(len(paid) == wanted, f"after {answer!r} it called pay() {len(paid)} time(s), not {wanted}.")
    return "The node ran twice, and paid once."


class Watched(Agency):
    """An agency that stops a loop which is getting nowhere, and says why."""

    def start(self):
        self.latest, self.decided, self.resumes = self.run("Send the script."), [], 0
        return self.latest

    def resume(self, thread_id, **options):
        waiting, call = [each.call_id for each in self.latest.waiting], options.get("call")
        self.resumes += 1
        expect(self.resumes <= MOST_RESUMES, f"you resumed {self.resumes} times, for three decisions.")
        expect(
            call not in self.decided,
            f"you decided the call {call} twice. A Run never changes, so its waiting list goes stale: "
            "go on with the new run that resume returns.",
        )
        expect(
            call in waiting or (call is None and len(waiting) < 2),
            f"you resumed with call={call!r}. Give the call_id of a waiting call: one of {waiting}.",
        )
        self.latest = super().resume(thread_id, **options)
        self.decided += set(waiting) - {each.call_id for each in self.latest.waiting}
        return self.latest


def exercise_3(settle):
    sent = []

    def send_email(to: str):
        """Send an email."""
        sent.append(to)
        return "Sent."

    first, later = ["spy", "ada"], ["bo"]
    replies = [[ScriptedModel.call("send_email", to=to) for to in names] for names in (first, later)]
    model = ScriptedModel([*replies, "Done."])
    agency = Watched(Agent("clerk", "Send.", model=model, tools=[send_email], needs_approval=["send_email"]))
    run = agency.start()
    try:
        got = settle(agency, run, lambda call: call.arguments["to"] != "spy")
    finally:
        delete_run(run.thread_id)
    expect("spy" not in sent, "the email to the spy was sent, though allowed(call) was false for it.")
    if waiting := agency.latest.waiting:
        to = waiting[0].arguments["to"]
        came = ", which came after the first two were decided," if to in later else ""
        raise Wrong(f"the email to {to}{came} is still waiting. Go on until none is waiting.")
    for to in ("ada", "bo"):
        expect(to in sent, f"the email to {to} was rejected, though allowed(call) was true for it.")
    shown = f"a run that is {got.state}" if isinstance(got, Run) else brief(repr(got))
    finished = isinstance(got, Run) and got.state == "done"
    expect(finished, f"you returned {shown}. Return the run that the last resume gave you.")
    return "Two sent, one refused, and each decided by its own id."
