"""The checks of lesson 16."""

import tempfile
from pathlib import Path

from exercises import expect
from studio import Agency, Agent, ScriptedModel

A, B, C = "0123456789abcdef", "fedcba9876543210", "00112233aabbccdd"


def exercise_1(without_ids):
    def same(one, other):
        found = without_ids(one), without_ids(other)
        expect(all(isinstance(each, str) for each in found), f"it returned {found[0]!r}. Return a text.")
        return found[0] == found[1]

    expect(same(f"Revise {A}.", f"Revise {B}."), "two texts that differ only in an id still differ.")
    expect(not same(f"Revise {A}.", f"Delete {A}."), "'Revise' and 'Delete' came out equal. Keep the words.")
    expect(
        not same(f"{A}, {B}. Revise {A}.", f"{A}, {B}. Revise {B}."),
        "revising the first thread and revising the second came out equal. Give each id its own number.",
    )
    expect(
        same(f"{A}, {B}. Revise {A}.", f"{B}, {C}. Revise {B}."),
        "two runs that both revise their first thread still differ. Number the ids in order of appearance.",
    )


def exercise_2(what_broke):
    model = ScriptedModel(lambda request: "An ode.")
    poet = Agent("poet", "Write.", model=model)
    with tempfile.TemporaryDirectory() as folder:
        file = Agency(poet).run("An ode, please").save(Path(folder, "ode.json"))
        unchanged = what_broke(Agency(poet), file)
        changed = what_broke(Agency(poet.but(system_prompt="Write in French.")), file)
    expect(len(model.requests) == 1, "a model was asked. A test must cost nothing, so forbid that.")
    expect(unchanged is None, f"for a team that has not changed, it returned {unchanged!r} and not None.")
    expect(
        isinstance(changed, str) and "French" in changed,
        f"after an edit to a prompt, it returned {changed!r}. Return the text of the error.",
    )
