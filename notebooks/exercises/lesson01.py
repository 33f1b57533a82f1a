"""The checks of lesson 01."""

from contextlib import suppress

from langchain_core.messages import AIMessage
from pydantic import ValidationError

from exercises import Wrong, expect
from studio import RunFailed, ScriptedModel


def sent(request):
    return [(each["role"], str(each["content"])) for each in request["messages"]]


def exercise_1(follow_up):
    model = ScriptedModel(lambda request: "The lamp goes out.")
    parts = {"task": "Write a film.", "draft": "The lamp stays lit.", "note": "Darker."}
    try:
        follow_up(model, parts["task"], AIMessage(parts["draft"]), parts["note"])
    except ValidationError:
        raise Wrong(
            "a message is made from a text. `task` and `note` are texts, and `draft` is not."
        ) from None
    expect(model.requests, "the model was never called.")
    messages = sent(model.requests[-1])
    text, read = str(messages), f"It read {messages}."
    for name, words in parts.items():
        expect(words in text, f"the model was not sent the {name}, and it remembers nothing. {read}")
    task, draft, note = text.index(parts["task"]), text.index(parts["draft"]), text.rindex(parts["note"])
    expect(note > draft, f"the note must come after the draft. {read}")
    expect(task < draft, f"the task must come before the draft that answers it. {read}")
    asked = " ".join(words for role, words in messages if role != "assistant")
    for name in ("task", "note"):
        expect(parts[name] in asked, f"the {name} went as the model's own words. Make it a HumanMessage.")
    if ("assistant", parts["draft"]) not in messages:
        return "But the draft went as your words. Pass `draft` itself, and the model knows that it wrote it."
    return "That list is all the memory that a model has."


def exercise_2(missing):
    both = ["Title", "Ending"]
    cases = [
        ("## Title\nLast Light\n## Ending\nDawn.", both, [], "has both"),
        ("## Title\nLast Light", both, ["Ending"], "has no Ending"),
        ("A story.", both, both, "has neither"),
        ("## Title\nThe Ending of Things", both, ["Ending"], "has the word Ending, but not as a heading"),
        ("## Title sequence\n## Ending\nDawn.", both, ["Title"], "has a heading that only starts with Title"),
        ("## Title\nSee ## Ending\nDawn.", both, ["Ending"], "has ## Ending, but not as a line of its own"),
        ("## Title\n## Ending\nDawn.", both, [], "has both, though nothing is under Title"),
        ("## Cast\nMara", ["Cast", "Scenes"], ["Scenes"], "has no Scenes"),
    ]
    for report, headings, wanted, why in cases:
        got = missing(report, list(headings))
        right = isinstance(got, list | tuple | set) and sorted(got) == sorted(wanted)
        expect(right, f"{report!r} {why}, so for {headings} the answer is {wanted}. You return {got!r}.")
    return "Lesson 11 runs a check like this over a whole set of ideas."


def exercise_3(insist):
    good, bad = "## Title\nLast Light\n## Ending\nDawn.", "## Title\nFirst Try"

    def attempt(*replies):
        """The messages of the last request, when a right answer uses up exactly these replies."""
        model, got = ScriptedModel(replies), None
        with suppress(RunFailed):  # one call too many, which is reported below
            got = insist(model, "Write a film.")
        case = f"when the model's .text is {' and then '.join(map(repr, replies))}"
        made, wanted = len(model.requests), len(replies)
        again = ["", "a second time", "a third time"][wanted]
        expect(made <= wanted, f"{case}, you ask {again}. Stop there: each call costs.")
        expect(made == wanted, f"{case}, make {wanted} call(s). You make {made}.")
        expect(not isinstance(got, AIMessage), "you return the whole message. Return its .text.")
        expect(got == replies[-1], f"{case}, return {replies[-1]!r}. You return {got!r}.")
        return sent(model.requests[-1])

    attempt(good)
    second = attempt(bad, good)
    for name, words in (("task", "Write a film."), ("faulty reply", "First Try")):
        expect(words in str(second), f"the second request lacks the {name}. Send the whole conversation.")
    note = str(second).rpartition("First Try")[2]
    expect("ending" in note.lower(), f"no note names the Ending after the faulty reply. You sent {second}.")
    attempt(bad, "## Title\nSecond Try")
    return "One chance to mend it, and no endless loop."
