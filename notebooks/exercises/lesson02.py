"""The checks of lesson 02."""

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool

from exercises import Wrong, expect


@tool
def shout(task: str):
    """Upper case."""
    return task.upper()


@tool
def whisper(task: str):
    """Lower case."""
    return task.lower()


def call(name, task, call_id):
    return {"name": name, "args": {"task": task}, "id": call_id, "type": "tool_call"}


def expect_result(result, call_id):
    kind = type(result).__name__
    expect(isinstance(result, ToolMessage), f"a result must be a ToolMessage, and this one is a {kind}.")
    expect(
        result.tool_call_id == call_id, f"the result of call {call_id!r} has the id {result.tool_call_id!r}."
    )


def exercise_1(running_time):
    expect(hasattr(running_time, "invoke"), "this is a plain function. Keep @tool above it.")
    for pages, seconds in ((3, 180), (1.5, 90)):
        got = running_time.invoke({"pages": pages})
        right = str(got).split()[:1] in ([f"{seconds}"], [f"{seconds}.0"])
        expect(right, f"{pages} pages play for {seconds} seconds, and your tool says {got!r}.")
    return "To a model, this and an agent are the same kind of thing."


def exercise_2(run_calls):
    calls = [call("whisper", "Cut", "a"), call("shout", "Action", "b"), call("whisper", "Quiet", "c")]
    results = run_calls(AIMessage("", tool_calls=calls), [shout, whisper])
    expect(isinstance(results, list | tuple), f"return a list, not a {type(results).__name__}.")
    expect(len(results) == 3, f"three calls need three results, and you return {len(results)}.")
    ids = [getattr(result, "tool_call_id", "") for result in results]
    expect(sorted(ids) != ["a", "b", "c"] or ids == ["a", "b", "c"], "keep the results in the calls' order.")
    for each, result, text in zip(calls, results, ["cut", "ACTION", "quiet"], strict=True):
        expect_result(result, each["id"])
        expect(result.text == text, f"{each['name']} should give {text!r}, not {result.text!r}. Go by name.")
    expect(not run_calls(AIMessage("Done."), [shout]), "a reply with no calls has no results.")
    return "That is half of the next lesson's graph."


def exercise_3(run_safely):
    result = run_safely(call("whisper", "Cut", "a"), [shout, whisper])
    expect_result(result, "a")
    expect(result.text == "cut", f"whisper exists and should give 'cut'. You give {result.text!r}.")
    try:
        result = run_safely(call("sing", "La", "b"), [shout, whisper])
    except (LookupError, StopIteration, ValueError) as error:
        expect("tool_call_id" not in str(error), 'a ToolMessage needs tool_call_id=call["id"].')
        raise Wrong(f"an unknown tool raised {type(error).__name__}. Return the error as a result.") from None
    expect_result(result, "b")
    expect("shout" in result.text and "whisper" in result.text, "list the tools' names, so it can try again.")
    return "An error that says what would work is one that a model can recover from."
