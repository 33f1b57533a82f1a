"""The checks of lesson 01."""

from langchain_core.messages import AIMessage

from exercises import expect
from studio import ScriptedModel


def sent(request):
    return [(each["role"], each["content"]) for each in request["messages"] if each["role"] != "system"]


def exercise_1(follow_up):
    model = ScriptedModel(lambda request: "The lamp goes out.")
    follow_up(model, "Write a film.", AIMessage("The lamp stays lit."), "Darker.")
    expect(model.requests, "the model was never called.")
    text = str(sent(model.requests[-1]))
    parts = {"task": "Write a film.", "draft": "The lamp stays lit.", "note": "Darker."}
    for name, words in parts.items():
        expect(words in text, f"the model was not sent the {name}, and it remembers nothing.")
    expect(text.rindex(parts["note"]) > text.index(parts["draft"]), "the note must come after the draft.")
    if ("assistant", parts["draft"]) not in sent(model.requests[-1]):
        return "But the draft went as your words. Pass `draft` itself, and the model knows that it wrote it."
    return "That list is all the memory that a model has."


def exercise_2(missing):
    cases = [
        ("## Title\nLast Light\n## Ending\nDawn.", [], "has both"),
        ("## Title\nLast Light", ["Ending"], "has no Ending"),
        ("A story.", ["Title", "Ending"], "has neither"),
        ("## Title\nThe Ending of Things", ["Ending"], "has the word Ending, but not as a heading"),
        ("## Title sequence\n## Ending\nDawn.", ["Title"], "has a heading that only starts with Title"),
    ]
    for report, wanted, why in cases:
        got = missing(report, ["Title", "Ending"])
        right = isinstance(got, list | tuple | set) and sorted(got) == sorted(wanted)
        expect(right, f"{report!r} {why}, so the answer is {wanted}. You return {got!r}.")
    return "Lesson 11 runs a check like this over a whole set of ideas."


def exercise_3(insist):
    good, bad = "## Title\nLast Light\n## Ending\nDawn.", "## Title\nFirst Try"

    def attempt(*replies):
        model = ScriptedModel(list(replies))
        return insist(model, "Write a film."), model.requests

    got, requests = attempt(good, good)
    expect(len(requests) == 1, f"the first reply was good, and you made {len(requests)} calls. Make one.")
    expect(got == good, "what you return is not the reply's text. Return its .text.")
    got, requests = attempt(bad, good, good)
    expect(len(requests) == 2, f"the first reply had no Ending, and you made {len(requests)} call(s), not 2.")
    second = sent(requests[1])
    for name, words in (("task", "Write a film."), ("faulty reply", "First Try")):
        expect(words in str(second), f"the second request lacks the {name}. Send the whole conversation.")
    expect("ending" in str(second[-1]).lower(), "end the second request with a note that names the Ending.")
    expect(got == good, "return the text of the second reply.")
    expect(len(attempt(bad, bad, good)[1]) == 2, "you asked a third time. Ask again once: each call costs.")
    return "One chance to mend it, and no endless loop."
