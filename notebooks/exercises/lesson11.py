"""The checks of lesson 11."""

import re

from exercises import Wrong, expect
from studio import Price, Usage
from studio.usage import ModelCall

FAULTS = {
    "first": "uses an agent's first report. Give it two reports from one agent.",
    "header": "leaves the Thread id line in. Compare the whole text, with ==.",
    "twice": "expands references inside a report. Put one there that points to something.",
}


def exercise_1(dearest):
    tokens = [("reader", 9000, 100), ("writer", 500, 2000), *[("chatter", 100, 10)] * 3]
    usage = Usage(tuple(ModelCall(agent, "any", 0, 0, read, 0, written) for agent, read, written in tokens))
    for price, wanted, why in (
        (Price(input=1, output=10), "writer", "when output is dear"),
        (Price(input=1, output=2), "reader", "when output is cheap"),
    ):
        got = dearest(usage, price)
        expect(got == wanted, f"{why}, the {wanted} has the largest bill, and you said {got!r}. Use price.")
    return "The answer changes with the prices, so keep them out of the code."


def exercise_2(idle_cast):
    def idle(story, ending, notes=""):
        cast = "- **Ada**, a keeper\n- **Old Bo**, a pilot\n- **Cyrus**, a cook\n" + notes
        found = idle_cast(f"## Title\n**Dusk**\n## Story\n{story}\n## Ending\n{ending}\n## Cast\n{cast}\n")
        expect(isinstance(found, list | set | tuple), f"return a list of names, not {found!r}.")
        return sorted(found)

    got = idle("Ada, Old Bo and Cyrus row out.", "Night falls.")
    expect(not got, f"everyone is in the story, and you returned {got}. Take the names from Cast alone.")
    got = idle("Ada and Cyrus row out.", "Old Bo waves.")
    expect(not got, f"Old Bo appears in the ending, and you returned {got}. Look under both headings.")
    got = idle("Ada rows out.", "Night falls.")
    expect(got == ["Cyrus", "Old Bo"], f"Old Bo and Cyrus are only in the cast, and you returned {got}.")
    got = idle("Ada and Old Bo row out.", "Night falls.", notes="## Script notes\n- Cut Cyrus's scene.\n")
    expect(got == ["Cyrus"], f"a name in the notes is no appearance, and you returned {got}. Cyrus is idle.")
    return "It holds whatever words a model chooses."


def version(fault=None):
    """The lesson's `expand`, with at most one of the FAULTS."""

    def expand(text, messages):
        known = {}
        for message in messages:
            if message.type == "human":
                known["{{task}}"] = message.text
            elif message.type == "tool":
                mark = "{{report:" + message.name.removeprefix("call_").removesuffix("_agent") + "}}"
                body = re.sub(r"^Thread id: \S+\nContent: ", "", message.text)
                if fault != "first" or mark not in known:
                    known[mark] = message.text if fault == "header" else body
        for _ in range(2 if fault == "twice" else 1):
            text = re.sub(r"\{\{.*?\}\}", lambda mark: known.get(mark[0], mark[0]), text)
        return text

    return expand


def exercise_3(test_expand):
    try:
        test_expand(version())
    except AssertionError:
        raise Wrong("your test fails on the right version. Print what it returns, and compare.") from None
    for fault, words in FAULTS.items():
        try:
            test_expand(version(fault))
        except AssertionError:
            continue
        raise Wrong(f"your test passes a version that {words}")
    return "Breaking code on purpose, to see whether the tests notice, is called mutation testing."
