"""The checks of lesson 06."""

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


def exercise_1(revisions):
    for thread_id, tasks in (("director", 1), ("writer", 3), ("editor", 1)):
        got = revisions(RUN.__getitem__, thread_id)
        expect(got != tasks, f"a thread with {tasks} task(s) gave {got}. The first task is not a revision.")
        expect(got == tasks - 1, f"a thread with {tasks} task(s) gave {got!r}. Count only the tasks.")
    return "Many revisions on one worker often mean that its contract is unclear."


def exercise_2(who_wrote):
    for word, wanted in (("ghost", ["editor", "writer"]), ("Approved", ["film"]), ("whale", [])):
        got = who_wrote(RUN.__getitem__, "film", word)
        expect(got is not None, "return the thread ids, or an empty list if there are none.")
        got = list(got)
        extra, lacking = sorted(set(got) - set(wanted)), sorted(set(wanted) - set(got))
        expect(not extra, f"{extra} did not write {word!r}. Look only at the agent's own messages.")
        expect(not lacking, f"you miss {lacking}, where {word!r} was written. Look at every depth.")
        expect(len(got) == len(wanted), f"you return {got}. List each thread once.")
    return "The deepest of those threads is the place to start reading."
