"""The checks of lesson 10."""

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from exercises import expect
from handmade import on, send
from studio import ScriptedModel


class Desk(MessagesState):
    active: str


class Quote(BaseModel):
    days: int


def exercise_1(newsroom):
    flows = list(newsroom() or ())
    pairs = all(isinstance(flow, tuple | list) and len(flow) == 2 for flow in flows)
    expect(pairs, "return a list of pairs, each (sender, recipient).")
    given = [tuple(flow) for flow in flows]
    wanted = [("editor", "reporter"), ("editor", "checker"), ("checker", "reporter")]
    for sender, recipient in wanted:
        expect((sender, recipient) in given, f"the {sender} cannot message the {recipient} yet.")
    for sender, recipient in given:
        expect(
            (sender, recipient) in wanted,
            f"{sender}->{recipient} is not needed. An answer comes back without a flow of its own.",
        )
    return "The reporter has two threads, and no send_message tool."


def exercise_2(developer):
    graph = StateGraph(Desk).add_node("developer", developer, input_schema=Desk)
    graph.add_node("ceo", lambda state: {"messages": [AIMessage("The CEO here.")]})
    graph.add_conditional_edges(START, lambda state: state.get("active", "developer"))
    desk = graph.compile(checkpointer=InMemorySaver())

    def reaches_the_ceo(message):
        return send(desk, message, "chat") == "The CEO here."

    expect(not reaches_the_ceo("The page is blank."), "the developer should keep a technical question.")
    expect(reaches_the_ceo("Where is my invoice?"), "the CEO did not answer about the invoice. Use goto.")
    active = desk.get_state(on("chat")).values.get("active", "developer")
    expect(active == "ceo", f"the next message would go to {active!r}. Update who is active.")
    return "goto moves this message, and the state moves the ones after it."


def exercise_3(ask_for):
    good, bad, question = '{"days": 3}', '{"days": "soon"}', "How long will it take?"
    model = ScriptedModel([good] * 9)
    expect(ask_for(Quote, model, question) == Quote(days=3), "return a good reply as an instance of schema.")
    expect(len(model.requests) == 1, "the first reply was good, so ask only once.")

    model = ScriptedModel([bad, "Soon, I said.", *[good] * 9])
    got = ask_for(Quote, model, question)
    expect(got == Quote(days=3), f"the third reply was good, and you returned {got!r}.")
    second = str(model.requests[1]["messages"])
    expect("valid integer" in second, "the model was not told what was wrong. Send it the error.")
    expect(question in second, "the second request lost the question. A model remembers nothing.")

    model = ScriptedModel([*[bad] * 9, good])
    got = ask_for(Quote, model, question)
    expect(len(model.requests) == 3, f"stop after three bad replies. You asked {len(model.requests)} times.")
    expect(got is None, f"after three bad replies return None, not {got!r}.")
    return "The model hears what was wrong, and the bill has a limit."
