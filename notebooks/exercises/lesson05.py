"""The checks of lesson 05. They use a checkpointer in memory, so practice leaves no rows behind."""

import inspect

from langgraph.checkpoint.memory import InMemorySaver

from exercises import Wrong, expect
from handmade import build_worker, history, send
from studio import Agent, ScriptedModel
from studio.storage.event_loop import block_on


def graph_with(*thread_ids):
    writer = Agent("writer", "Write.", model=ScriptedModel(lambda request: "A draft."))
    graph = build_worker(writer, [], InMemorySaver())
    for thread_id in thread_ids:
        send(graph, "Write.", thread_id)
    return graph


def exercise_1(continue_thread):
    graph = graph_with("film")
    try:
        continue_thread(graph, "Darker.", "film")
    except LookupError:
        raise Wrong("you refused a thread that exists: the graph that you are given has 'film'.") from None
    expect(len(history(graph, "film")) == 4, "a thread that exists should get the task, once.")
    try:
        continue_thread(graph, "Darker.", "flim")
    except LookupError as error:
        if type(error) in (KeyError, IndexError) and "flim" not in str(error):  # Python's own, and no refusal
            raise Wrong("the error for the unknown id 'flim' should be your own, and name the id.") from None
        expect(not history(graph, "flim"), "you refused the unknown id, but only after writing to it.")
        return "A slip of the finger now costs an error, and not a film."
    raise Wrong("the unknown id 'flim' was accepted. LangGraph gives it a state with no messages in it.")


def exercise_2(forget):
    family, others = ["f1", "f1-writer-0a", "f1-writer-0a-editor-0b"], ["f2", "f2-writer-f1", "f10"]
    graph = graph_with(*family, *others)
    try:
        if inspect.iscoroutine(forgetting := forget(graph.checkpointer, "f1")):
            block_on(forgetting)
    except RuntimeError as error:
        expect("during iteration" not in str(error), "you delete while still listing. Collect the ids first.")
        raise
    left = [thread_id for thread_id in family if history(graph, thread_id)]
    expect(not left, f"after forgetting 'f1', these are still stored: {left}.")
    lost = [thread_id for thread_id in others if not history(graph, thread_id)]
    expect(not lost, f"forgetting 'f1' also deleted {lost}. A child's id starts with 'f1-'.")
    return "The film and its children are gone, and its neighbours are not."
