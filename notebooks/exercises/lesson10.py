"""The checks of lesson 10."""

from collections.abc import Iterable

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from exercises import Wrong, expect
from handmade import brief, on
from studio import ScriptedModel
from studio.storage.event_loop import block_on


class Desk(MessagesState):
    active: str


class Quote(BaseModel):
    days: int


def exercise_1(newsroom):
    flows, names = newsroom(), ("editor", "reporter", "checker")
    expect(isinstance(flows, Iterable), f"you returned {flows!r}, not a list of flows.")
    given = []
    for flow in flows:
        is_pair = isinstance(flow, tuple | list) and len(flow) == 2
        expect(is_pair, f"{flow!r} is not a pair (sender, recipient).")
        for name in flow:
            expect(name in names, f"nobody is called {name!r}. The names are {', '.join(names)}.")
        expect(tuple(flow) not in given, f"{flow!r} is listed twice.")
        given.append(tuple(flow))
    wanted = [("editor", "reporter"), ("editor", "checker"), ("checker", "reporter")]
    for sender, recipient in wanted:
        expect(
            (sender, recipient) in given,
            f"the {sender} cannot message the {recipient} with {given}. A flow is (sender, recipient).",
        )
    for sender, recipient in given:
        expect(
            (sender, recipient) in wanted,
            f"{sender}->{recipient} is not needed. An answer comes back without a flow of its own.",
        )
    return "The reporter has two threads, and no send_message tool."


def exercise_2(developer):
    graph = StateGraph(Desk).add_node("developer", developer, input_schema=Desk)
    graph.add_node("ceo", lambda state: {"messages": [AIMessage("The CEO here.")]})
    desk = graph.add_edge(START, "developer").compile(checkpointer=InMemorySaver())

    def after(message):
        """The last words, and who is active, once the developer has had a message. It may be async."""
        state = block_on(desk.ainvoke({"messages": [message], "active": "developer"}, on("chat")))
        return state["messages"][-1].text, state["active"]

    last, active = after("The page is blank.")
    kept = last != "The CEO here." and active == "developer"
    expect(kept, "'The page is blank.' mentions no invoice, and the developer gave the user away.")
    last, active = after("Where is my invoice?")
    expect(
        last == "The CEO here.",
        f"the CEO did not answer about the invoice: the last message is {last!r}. "
        "A Command's goto names the next node, here 'ceo'.",
    )
    expect(active == "ceo", f"active is {active!r}, not 'ceo', so the CEO would not get the next message.")
    return "goto moves this message, and the state moves the ones after it."


def exercise_3(ask_for):
    good, bad, question = '{"days": 3}', '{"days": "soon"}', "How long will it take?"

    def attempt(*replies):
        """What the answer returned, and the text of each request that it made."""
        model = ScriptedModel(replies)
        got = ask_for(Quote, model, question)
        texts = [[str(message["content"]) for message in each["messages"]] for each in model.requests]
        return got, texts

    got, requests = attempt(*[good] * 9)
    if len(requests) > 1:
        raise Wrong(
            f"the first reply, {good}, was good, and you asked {len(requests)} times. "
            f"Your second request ended: {brief(requests[1][-1], 300)}"
        )
    expect(got == Quote(days=3), f"for the reply {good} you returned {got!r}, not an instance of schema.")

    got, requests = attempt(bad, "Soon, I said.", *[good] * 9)
    expect(
        got == Quote(days=3) and len(requests) == 3,
        f"the third reply was the first good one. You asked {len(requests)} time(s), and returned {got!r}.",
    )
    errors = [("Input should be a valid integer", "int_parsing"), ("Invalid JSON", "json_invalid")]
    for which, request, (words, kind) in zip(("second", "third"), requests[1:], errors, strict=True):
        text = " ".join(request)
        said = f"It was: {brief(text, 200)}"
        expect(words in text or kind in text, f"the {which} request lacks the error, {words!r}. {said}")
        expect(question in text, f"the {which} request lost the question, which a model forgets. {said}")

    got, requests = attempt(*[bad] * 9, good)
    expect(len(requests) == 3, f"stop after three bad replies. You asked {len(requests)} times.")
    expect(got is None, f"after three bad replies return None, not {got!r}.")
    return "The model hears what was wrong, and the bill has a limit."
