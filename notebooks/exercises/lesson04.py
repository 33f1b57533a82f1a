"""The checks of lesson 04."""

from langgraph.checkpoint.memory import InMemorySaver

from exercises import expect
from handmade import build_worker, on, worker_tool
from studio import Agent, ScriptedModel


def scripted_writer():
    """An agent whose reports are "Draft 1", "Draft 2" and so on, and its graph."""
    model = ScriptedModel(f"Draft {number}" for number in range(1, 20))
    agent = Agent("writer", "Write.", model=model)
    return agent, build_worker(agent, [], InMemorySaver())


def conversations(agent):
    """What the agent's model was sent at each call, without the system prompt."""
    return [[message["content"] for message in each["messages"][1:]] for each in agent.model.requests]


def exercise_1(send_back):
    agent, graph = scripted_writer()
    call = worker_tool(agent, graph)
    result = call.invoke({"task": "Write."}, on("film"))
    send_back(call, result, "Darker.", on("film"))
    expect(len(conversations(agent)) == 2, "call the tool once, with the note.")
    expect(
        not graph.get_state(on("film")).values, "that is the caller's own thread. Take the id from result."
    )
    read = conversations(agent)[1]
    expect(
        read == ["Write.", "Draft 1", "Darker."],
        f"the writer read only {read}, so this was a new thread. Pass the id and nothing around it.",
    )
    return "The writer read the note below its own draft."


def exercise_2(two_takes):
    agent, graph = scripted_writer()
    reports = two_takes(graph, "Write.")
    read = conversations(agent)
    expect(len(read) == 2, f"two takes are two model calls, and you made {len(read)}.")
    expect(read == [["Write."]] * 2, f"the second take read {read[1]}. Give each a thread of its own.")
    expect(sorted(map(str, reports or ())) == ["Draft 1", "Draft 2"], "return the text of both reports.")
    two_takes(graph, "Write.")
    expect(conversations(agent)[2:] == read, "called again, it went back to the old threads. Make new ids.")
    return "One graph, and as many separate conversations as you have ids."


def exercise_3(supervise):
    for good, wanted in (("Draft 1", 1), ("Draft 2", 2), (None, 3)):
        agent, graph = scripted_writer()

        def review(report, good=good):
            return None if report == good else f"Mend {report}."

        got = supervise(graph, "Write.", review)
        read, case = conversations(agent), f"{good} is good" if good else "no report is good"
        expect(len(read) == wanted, f"when {case}, ask for {wanted} report(s). You asked for {len(read)}.")
        if wanted > 1:
            expect(read[1][:2] == ["Write.", "Draft 1"], "the revision did not see its draft. Keep one id.")
            expect("Mend Draft 1." in read[1][-1], "the writer was not sent the note that review returned.")
        expect(got == f"Draft {wanted}", f"when {case}, return 'Draft {wanted}', not {got!r}.")
    supervise(graph, "Again.", lambda report: None)
    expect(conversations(agent)[-1] == ["Again."], "a new task went to an old thread. Make a new id for it.")
    return "This supervisor costs no tokens, and never loses count."
