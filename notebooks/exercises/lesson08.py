"""The checks of lesson 08."""

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from exercises import expect
from handmade import brief, new_id


def exercise_1(pause):
    pauses = [pause(attempt, None) for attempt in (1, 2, 3, 4, 5)]
    expect(pauses == [1, 2, 4, 8, 16], f"the first five pauses should be 1, 2, 4, 8 and 16, not {pauses}.")
    for attempt in (6, 20):
        got = pause(attempt, None)
        expect(got == 30, f"after attempt {attempt} you wait {got!r}. A pause should stop growing at 30.")
    for told in (7, 45, 0):
        got = pause(3, told)
        expect(got == told, f"the server said {told} seconds, and you wait {got!r}.")
    return "Real clients also add a little chance, so that many of them do not come back together."


def exercise_2(book):
    bookings, first, second = {}, f"call_{new_id()}", f"call_{new_id()}"

    def leaves(count, call_id, case):
        book(bookings, "pier", call_id)
        wanted = "one entry" if count == 1 else "two entries"
        expect(len(bookings) == count, f"after {case}, bookings should have {wanted}, and is {bookings}.")

    leaves(1, first, "one call for the pier")
    stored = [part for entry in bookings.items() for part in entry]
    readable = repr([(part, getattr(part, "__dict__", None)) for part in stored])
    expect("pier" in readable, f"the place was 'pier', and bookings is {bookings}. Store the place.")
    leaves(1, first, "a repeat of the same call")
    leaves(2, second, "a new call for the same place")
    leaves(2, first, "two calls and a repeat of the first")
    bookings = {}
    book(bookings, "pier", first)
    expect(
        len(bookings) == 1,
        "a crash came before the booking was saved, and the repeat left bookings empty. "
        "Only bookings outlives a crash, so only it can say whether a call was done.",
    )
    return "It may run any number of times, and books once."


def calling(*ids):
    return AIMessage("", tool_calls=[{"name": "scout", "args": {}, "id": each} for each in ids])


def exercise_3(closing):
    finished = [HumanMessage("Go."), calling("a"), ToolMessage("Fine.", tool_call_id="a"), AIMessage("Done.")]
    stopped = [*finished, HumanMessage("More."), calling("b", "c", "d")]
    cases = {
        "the calls 'b', 'c' and 'd' are open": (stopped, ["b", "c", "d"]),
        "the last message is the result of 'c', one of three calls": (
            [*stopped, ToolMessage("Fine.", tool_call_id="c")],
            ["b", "d"],
        ),
        "the thread is finished": (finished, []),
    }
    for case, (messages, wanted) in cases.items():
        made = closing(list(messages))
        expect(
            isinstance(made, list) and all(isinstance(each, ToolMessage) for each in made),
            f"when {case}, you returned {brief(repr(made))}. Return a list of only the new ToolMessages.",
        )
        ids = sorted(each.tool_call_id for each in made)
        said = f"when {case}, you closed {ids}, not {wanted}."
        answered = [message.tool_call_id for message in messages if message.type == "tool"]
        for each in ids:
            expect(each in wanted + answered, f"{said} No call has the id {each!r}.")
            expect(each not in answered, f"{said} A result has the tool_call_id {each!r} already.")
        expect(set(wanted) <= set(ids), f"{said} So a call is left open.")
        expect(ids == wanted, f"{said} So a call gets a second result.")
        expect(all(each.text.strip() for each in made), "a result has no text. Say that it was interrupted.")
    return "Each call has exactly one result, so the thread can go on."
