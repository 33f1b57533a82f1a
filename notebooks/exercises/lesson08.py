"""The checks of lesson 08."""

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from exercises import expect


def exercise_1(pause):
    pauses = [pause(attempt, None) for attempt in (1, 2, 3, 4, 5)]
    expect(pauses == [1, 2, 4, 8, 16], f"the first five pauses should be 1, 2, 4, 8 and 16, not {pauses}.")
    expect(pause(6, None) == pause(20, None) == 30, "a pause of your own should stop growing at 30.")
    for told in (7, 45, 0):
        expect(pause(3, told) == told, f"the server said {told} seconds, and you wait {pause(3, told)}.")
    return "Real clients also add a little chance, so that many of them do not come back together."


def exercise_2(book):
    bookings = {}
    first = book(bookings, "pier", "call_1")
    expect(len(bookings) == 1, "the first call should add one entry to bookings.")
    second = book(bookings, "pier", "call_1")
    expect(len(bookings) == 1, "the same call, run again after a crash, booked the pier twice.")
    expect(first and second == first, "the model never saw the first result. Give the repeat the same one.")
    book(bookings, "pier", "call_2")
    expect(len(bookings) == 2, "a new call for the same place was taken for a repeat.")
    expect("pier" in repr(bookings), "store the place, or nobody will know what was booked.")
    return "It may run any number of times, and books once."


def calling(*ids):
    return AIMessage("", tool_calls=[{"name": "scout", "args": {}, "id": each} for each in ids])


def exercise_3(closing):
    finished = [HumanMessage("Go."), calling("a"), ToolMessage("Fine.", tool_call_id="a"), AIMessage("Done.")]
    stopped = [*finished, HumanMessage("More."), calling("b", "c", "d")]
    cases = {
        "three calls are open": (stopped, ["b", "c", "d"]),
        "one of three calls has its result": ([*stopped, ToolMessage("Fine.", tool_call_id="c")], ["b", "d"]),
        "the thread is finished": (finished, []),
        "the thread is new": ([], []),
    }
    for case, (messages, wanted) in cases.items():
        made = closing(list(messages))
        expect(
            isinstance(made, list) and all(isinstance(each, ToolMessage) for each in made),
            f"when {case}, return a list that holds only the new ToolMessages.",
        )
        ids = sorted(each.tool_call_id for each in made)
        expect(set(wanted) <= set(ids), f"when {case}, a call is left open. You closed {ids}, of {wanted}.")
        expect(ids == wanted, f"when {case}, a call gets a second result. You closed {ids}, not {wanted}.")
        expect(all(each.text.strip() for each in made), "say what happened, so that the model can try again.")
    return "Each call has exactly one result, so the thread can go on."
