"""The checks of lesson 11."""

import re

from exercises import Wrong, expect
from studio import Price, Usage
from studio.usage import ModelCall

FAULTS = {
    "first": "uses an agent's first report. That shows only where one agent has two different reports.",
    "header": "leaves the Thread id line in. That shows only in a test of the whole text, or of its start.",
    "twice": "expands references inside a report. That shows only where one there points to something.",
}


def exercise_1(dearest):
    tokens = [("reader", 9000, 8000, 100), ("writer", 500, 0, 2000), *[("chatter", 100, 0, 10)] * 3]
    usage = Usage(tuple(ModelCall(agent, "any", 0, 0, *counts) for agent, *counts in tokens))
    for price, wanted, why in (
        (Price(input=1, output=10, cached=1), "writer", "when output is dear"),
        (Price(input=1, output=2, cached=1), "reader", "when output is cheap"),
        (Price(input=1, output=2, cached=0.1), "writer", "when the reader's cached input is cheap"),
    ):
        got = dearest(usage, price)
        bills = ", ".join(f"{name} {own.cost(price):.4f}" for name, own in usage.by_agent.items())
        expect(
            got == wanted,
            f"{why}, you returned {got!r}, not {wanted!r}. At {price}, each agent's own bill is: {bills}.",
        )
    return "The answer changes with the prices, so keep them out of the code."


def exercise_2(idle_cast):
    names = ["Ada", "Old Bo", "Cyrus"]
    cast = "- **Ada**, a keeper\n- **Old Bo**, a pilot\n- **Cyrus**, a cook\n"
    for story, ending, notes in (
        ("Ada, Old Bo and Cyrus row out.", "Ada, Old Bo and Cyrus row back.", ""),
        ("Ada and Cyrus row out.", "Ada waves to Old Bo.", ""),
        ("Ada rows out.", "Night falls.", ""),
        ("Ada and Old Bo row out.", "Night falls.", "## Script notes\n- Cut Cyrus's scene.\n"),
    ):
        got = idle_cast(f"## Title\n**Dusk**\n## Story\n{story}\n## Ending\n{ending}\n## Cast\n{cast}{notes}")
        expect(isinstance(got, list | set | tuple), f"return a list of names, not {got!r}.")
        wanted = [name for name in names if name not in story + ending]
        said = f"for the story {story!r} and the ending {ending!r}, you returned {got}, not {wanted}."
        for name in got:
            expect(name in names, f"{said} {name!r} is not one of the names under Cast, which are {names}.")
            under = [heading for heading, text in (("Story", story), ("Ending", ending)) if name in text]
            where = "both headings" if len(under) == 2 else f"{''.join(under)}, and one of the two is enough"
            expect(not under, f"{said} {name} appears under {where}.")
        for name in wanted:
            where = "the cast and the script notes" if name in notes else "the cast"
            expect(name in got, f"{said} {name} is only in {where}.")
        expect(len(got) == len(wanted), f"{said} List each name once.")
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
    calls = []

    def right(text, messages):
        calls.append((text, version()(text, messages)))
        return calls[-1][1]

    try:
        test_expand(right)
    except AssertionError as error:
        last = " It last expanded {!r} to {!r}.".format(*calls[-1]) if calls else ""
        raise Wrong(f"your test fails on the right version.{last}") from error
    expect(calls, "your test never called the expand that it was given.")
    for fault, words in FAULTS.items():
        try:
            test_expand(version(fault))
        except Exception:  # it passed on the right version, so any error is the test noticing the fault
            continue
        raise Wrong(f"your test passes a version that {words}")
    return "Breaking code on purpose, to see whether the tests notice, is called mutation testing."
