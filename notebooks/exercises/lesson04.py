"""The checks of lesson 04."""

from collections.abc import Iterable
from contextlib import suppress

from langgraph.checkpoint.memory import InMemorySaver

from exercises import expect
from handmade import brief, build_worker, on, worker_tool
from studio import Agent, RunFailed, ScriptedModel

DRAFTS = 8  # more than a right answer asks for, and an end to a loop that has none


def scripted_writer():
    """An agent whose reports are "Draft 1", "Draft 2" and so on, and its graph."""
    model = ScriptedModel(f"Draft {number + 1}" for number in range(DRAFTS))
    agent = Agent("writer", "Write.", model=model)
    return agent, build_worker(agent, [], InMemorySaver())


def conversations(agent):
    """What the agent's model was sent at each call, without the system prompt."""
    return [[message["content"] for message in each["messages"][1:]] for each in agent.model.requests]


def threads(graph):
    return {each.config["configurable"]["thread_id"] for each in graph.checkpointer.list(None)}


def exercise_1(send_back):
    agent, graph = scripted_writer()
    call = worker_tool(agent, graph)
    result = call.invoke({"task": "Write."}, on("film"))
    [wanted] = threads(graph)
    send_back(call, result, "Darker.", on("film"))
    expect(len(conversations(agent)) == 2, "call the tool once, with the note.")
    used = min(threads(graph) - {wanted}, default=wanted)
    expect(used != "film", "that is the caller's own thread. Take the id from result.")
    expect(
        used == wanted,
        f"the report came from {wanted!r}, and the note went to {used!r}. Pass the id and nothing around it.",
    )
    last = conversations(agent)[1][-1]
    expect("Darker." in last, f"the note is 'Darker.', and the writer was sent {last!r}.")
    return "The writer read the note below its own draft."


def exercise_2(two_takes):
    agent, graph = scripted_writer()

    def texts():
        got = two_takes(graph, "Write.")
        if isinstance(got, str) or not isinstance(got, Iterable):
            return [got]
        return list(got.values() if isinstance(got, dict) else got)

    reports, read = texts(), conversations(agent)
    expect(len(read) == 2, f"two takes are two model calls, and you made {len(read)}.")
    expect(
        len(threads(graph)) == 2,
        f"both takes went to {min(threads(graph), default=None)!r}. Give each a thread of its own.",
    )
    for take in read:
        expect("Write." in str(take), f"the task is 'Write.', and a take read {take}.")
    right = all(isinstance(each, str) for each in reports) and all(
        f"Draft {n}" in str(reports) for n in (1, 2)
    )
    expect(right, f"return the text of both reports, 'Draft 1' and 'Draft 2'. You return {brief(reports)}.")
    texts()
    expect(len(threads(graph)) == 4, "called again, it went back to the old threads. Make new ids.")
    return "One graph, and as many separate conversations as you have ids."


def exercise_3(supervise):
    for good, wanted in (("Draft 1", 1), ("Draft 2", 2), (None, 3)):
        agent, graph = scripted_writer()
        case, reviewed, got = f"{good} is good" if good else "no report is good", [], None

        def review(report, good=good, case=case, reviewed=reviewed):
            expect(isinstance(report, str), f"review takes a report's text, and you give it {brief(report)}.")
            reviewed.append(report)
            expect(reviewed.count(report) < 100, f"when {case}, you review {report!r} over and over.")
            return None if report == good else f"Mend {report}."

        with suppress(RunFailed):  # the drafts ran out, which is reported below
            got = supervise(graph, "Write.", review)
        read = conversations(agent)
        asked = f"You asked for {len(read)}" if len(read) <= DRAFTS else "Your loop never stops"
        expect(len(read) == wanted, f"when {case}, ask for {wanted} report(s). {asked}.")
        for number, messages in enumerate(read[1:], 1):
            draft, note = f"Draft {number}", f"Mend Draft {number}."
            expect(draft in messages, "the revision did not see its draft. Keep one id.")
            expect(
                note in messages[-1],
                f"the writer was not sent the note that review returned, {note!r}, but {messages[-1]!r}.",
            )
        expect(got == f"Draft {wanted}", f"when {case}, return 'Draft {wanted}', not {got!r}.")
    supervise(graph, "Again.", lambda report: None)
    expect(
        "Draft 1" not in conversations(agent)[-1], "a new task went to an old thread. Make a new id for it."
    )
    return "This supervisor costs no tokens, and never loses count."
