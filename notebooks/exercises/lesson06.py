"""The checks of lesson 06."""

from collections.abc import Iterable
from copy import deepcopy

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from exercises import expect


def turn(task, result, answer):
    calling = AIMessage("", tool_calls=[{"name": "help", "args": {}, "id": "c"}])
    return [HumanMessage(task), calling, ToolMessage(result, tool_call_id="c"), AIMessage(answer)]


RUN = {
    "film": {
        "messages": turn("A storm.", "A ghost in a storm.", "Approved."),
        "children": {"writer": "screenwriter", "director": "director"},
    },
    "writer": {
        "messages": [
            *turn("A storm.", "A ghost.", "A ghost in a storm."),
            HumanMessage("Shorter."),
            AIMessage("A ghost."),
            *turn("Sadder.", "Rain.", "Rain."),
        ],
        "children": {"editor": "editor"},
    },
    "editor": {"messages": [HumanMessage("Add something."), AIMessage("A ghost.")]},
    "director": {"messages": turn("A ghost in a storm.", "Shots.", "One night shoot.")},
}


def load(thread_id):
    if thread_id not in RUN:
        raise LookupError(f"There is no thread {thread_id!r}. This run's ids are: {', '.join(RUN)}.")
    return deepcopy(RUN[thread_id])


def exercise_1(revisions):
    for thread_id, wanted in (("director", 0), ("writer", 2), ("editor", 0)):
        got = revisions(load, thread_id)
        kinds = [message.type for message in RUN[thread_id]["messages"]]
        expect(
            got == wanted,
            f"for a thread whose messages are {kinds}, you returned {got!r}, not {wanted}. "
            "Each human message is a task, and the first task is not a revision.",
        )
    return "Many revisions on one worker often mean that its contract is unclear."


def exercise_2(who_wrote):
    shape = "In this run, 'film' has the children 'writer' and 'director', and 'writer' has 'editor'."
    for word, wanted in (("ghost", ["editor", "writer"]), ("Approved", ["film"]), ("whale", [])):
        got = who_wrote(load, "film", word)
        is_many = isinstance(got, Iterable) and not isinstance(got, str)
        expect(is_many, f"for {word!r} you returned {got!r}, not the list of thread ids {wanted}.")
        got = list(got)
        said = f"for {word!r} you returned {got}, not {wanted}."
        for each in got:
            expect(each in list(RUN), f"{said} {each!r} is not a thread id. {shape}")
            told = any(word in message.text for message in RUN[each]["messages"])
            why = "is only in a task or a result" if told else "is in no message"
            expect(each in wanted, f"{said} In {each!r}, the word {why}.")
        for each in wanted:
            expect(each in got, f"{said} The agent of {each!r} wrote it. {shape}")
        expect(len(got) == len(wanted), f"{said} List each thread once.")
    return "The deepest of those threads is the place to start reading."
