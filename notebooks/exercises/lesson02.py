"""The checks of lesson 02."""

import re

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool

from exercises import Wrong, expect
from studio.storage.event_loop import block_on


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
    expect(
        isinstance(result, ToolMessage),
        f"a result must be a ToolMessage, and this one is {result!r}. "
        "A tool makes one when it is given the whole call, or you can make your own.",
    )
    expect(
        result.tool_call_id == call_id, f"the result of call {call_id!r} has the id {result.tool_call_id!r}."
    )


def exercise_1(running_time):
    expect(hasattr(running_time, "invoke"), "this is a plain function. Keep @tool above it.")
    for pages, seconds in ((3, 180), (1.5, 90)):
        if getattr(running_time, "coroutine", None):
            got = block_on(running_time.ainvoke({"pages": pages}))
        else:
            got = running_time.invoke({"pages": pages})
        right = seconds in map(float, re.findall(r"\d+(?:\.\d+)?", str(got)))
        expect(right, f"{pages} pages play for {seconds} seconds, and your tool says {got!r}.")
    return "To a model, this and an agent are the same kind of thing."


def exercise_2(run_calls):
    calls = [call("whisper", "Cut", "a"), call("shout", "Action", "b"), call("whisper", "Quiet", "c")]
    results = run_calls(AIMessage("", tool_calls=calls), [shout, whisper])
    expect(isinstance(results, list | tuple), f"return a list. You return {results!r}.")
    given = "the tools are shout and whisper, and the calls go to whisper, shout and whisper"
    expect(len(results) == 3, f"{given}. That makes three results, and you return {len(results)}.")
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
    given = "whisper is the second of two tools"
    expect(result.text == "cut", f"{given}, and should give 'cut'. You give {result.text!r}.")
    try:
        result = run_safely(call("sing", "La", "b"), [shout, whisper])
    except (LookupError, StopIteration, ValueError) as error:
        expect("tool_call_id" not in str(error), 'a ToolMessage needs tool_call_id=call["id"].')
        raise Wrong(f"an unknown tool raised {type(error).__name__}. Return the error as a result.") from None
    expect_result(result, "b")
    listed = "shout" in result.text and "whisper" in result.text
    expect(listed, f"list the tools' names, shout and whisper. For 'sing' you give {result.text!r}.")
    return "An error that says what would work is one that a model can recover from."
