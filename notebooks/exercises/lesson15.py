"""The checks of lesson 15."""

import sys
from unittest import mock

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import ToolException

import studio
from exercises import Wrong, expect
from handmade import new_id, on
from studio import Agency, Agent, ScriptedModel
from studio.storage.event_loop import block_on


def use(given, customer, booking):
    """The result of one call to a learner's tool. Under `create_agent`, its exception keeps its own line."""
    expect(given is not None, "your function returned None. Return the tool that it defines.")

    def reply(request):
        if request["messages"][-1]["role"] == "tool":
            return "Done."
        return ScriptedModel.call(request["tools"][0]["function"]["name"], booking=booking)

    model = ScriptedModel(reply)
    start = {"messages": [HumanMessage("Please see to my booking.")]}
    state = block_on(
        create_agent(model, [given]).ainvoke(start, on(new_id()), context={"customer": customer})
    )
    offered = list(model.requests[0]["tools"][0]["function"]["parameters"].get("properties", {}))
    expect(offered == ["booking"], f"the model may choose {offered}. Let it choose only the booking.")
    return state["messages"][2].text


class Mail:
    """The lesson's mail service, which here keeps only whom each email went to."""

    def __init__(self):
        self.sent, self.keys = [], []

    def send(self, to, text, key=None):
        if key is None or key not in self.keys:
            self.sent.append(to)
            self.keys.append(key)


def hash_of_another_process():
    """Change `hash` for the learner's code alone. Libraries need theirs to stay as it is."""
    kernel = sys.modules["__main__"]
    changed = getattr(kernel, "hash", lambda value: hash((value, "another process")))
    return mock.patch.object(kernel, "hash", changed, create=True)


def exercise_1(make_receipt_tool):
    mail = Mail()

    def ask_for(customer, booking):
        use(make_receipt_tool(mail), customer, booking)  # a new tool each time, as after a restart
        return len(mail.sent)

    ask_for("ann", "B-17")
    expect(mail.sent == ["ann"], f"ann asked for one receipt, and emails went to {mail.sent}.")
    expect(mail.keys != [None], "the receipt for B-17 was sent with no key. Give `mail.send` one.")
    expect(
        ask_for("ann", "B-17") == 1,
        f"a second call for B-17, in a new conversation, sent a second receipt. The keys were {mail.keys}. "
        "Give a key that is the same in both calls.",
    )
    with hash_of_another_process():
        expect(
            ask_for("ann", "B-17") == 1,
            "hash() gives a text another number in each process, so after a restart B-17 got a second "
            f"receipt. The keys were {mail.keys}. Give a key that is the same in every process.",
        )
    expect(
        ask_for("ann", "B-18") == 2,
        f"ann got no receipt for her other booking, B-18, because its key was {mail.keys[0]!r} too. "
        "Give each booking a key of its own.",
    )
    ask_for("bob", "B-42")
    expect(mail.sent[2:] == ["bob"], "bob's receipt did not go to bob. Read the customer from the context.")
    return "The key names the thing that must happen once, so it holds however often the model asks."


def exercise_2(make_cancel_tool):
    bookings = {"B-17": "ann", "B-18": "ann", "B-42": "bob"}
    cancel = make_cancel_tool(bookings)

    def refuses(booking, why):
        """Ann asks for a booking that is not hers. Raising is a way to refuse too."""
        try:
            judge(booking, why, use(cancel, "ann", booking))
        except (ValueError, PermissionError, ToolException) as error:
            judge(booking, why, str(error))

    def judge(booking, why, said):
        asked = f"ann asked for {booking}, which {why}"
        expect(bookings == left, f"{asked}, and `bookings` became {bookings}. It should not change.")
        is_silent = said.strip().lower() in ("", "null", "none", "false")
        expect(not is_silent, f"{asked}, and her model read {said!r}. Return a refusal in words.")
        expect("bob" not in said.lower(), f"ann's model would read {said!r}. Do not say whose booking it is.")
        expect(
            said != agreed.replace("B-17", booking),
            f"{asked}, and her model read {said!r}, just as for her own. Return a refusal.",
        )

    agreed, left = use(cancel, "ann", "B-17"), {"B-18": "ann", "B-42": "bob"}
    expect(
        bookings == left,
        f"with the context {{'customer': 'ann'}}, cancelling her own B-17 returned {agreed!r} "
        f"and left {bookings}. It should leave {left}.",
    )
    refuses("B-42", "is bob's")
    refuses("B-99", "does not exist")
    said = use(cancel, "bob", "B-42")
    expect("B-42" not in bookings, f"bob could not cancel his own B-42, and was told {said!r}.")
    return "The model chooses the booking, and your code decides whether it may."


def exercise_3(make_usher):
    for customer, seat in (("ann", "F7"), ("bob", "C2")):
        usher = make_usher()
        expect(isinstance(usher, Agent), f"return an Agent that holds the graph, not {type(usher).__name__}.")
        expect(usher.graph is not None, "this agent has no graph. Give it yours as `graph=`.")
        report = report_of(usher, customer, seat)
        expect(
            seat in report.upper(),
            f"the answer was {seat}, and the report is {report!r}. Name the seat in it.",
        )
        expect(
            customer in report.lower(),
            f"{customer} is signed in, and the report is {report!r}. Read the customer from the context.",
        )
    return "A worker with no model at all has paused the whole team, and has reported like any other."


def report_of(usher, customer, seat):
    """What a manager hears from the usher, once the customer has answered its question."""
    model = ScriptedModel([ScriptedModel.call(usher.tool_name, task="Find a place."), "Done."])
    agency, thread_id = Agency(Agent("head_of_house", "Manage.", model=model, delegates_to=[usher])), None
    try:
        run = agency.run("I would like to sit down.", context={"customer": customer})
        thread_id = run.thread_id
        expect(run.waiting, "the run never paused. Ask for the seat with `interrupt`.")
        run = agency.resume(thread_id, answer=seat)
        expect(run.state == "done", "the run paused again. Ask once, and then add the report to `messages`.")
    except studio.RunFailed as failure:
        thread_id = failure.thread_id
        said = str(failure).removesuffix(" Mend the cause, then resume the run.")  # it is deleted below
        raise Wrong(f"the run stopped: {said}") from None
    finally:
        if thread_id:
            studio.delete_run(thread_id)
    return model.requests[-1]["messages"][-1]["content"].split("Content: ", 1)[-1]
