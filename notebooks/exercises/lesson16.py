"""The checks of lesson 16."""

import secrets
import tempfile
from pathlib import Path

from exercises import expect
from studio import Agency, Agent, ScriptedModel, delete_run, list_runs

A, B, C = "0123456789abcdef", "fedcba9876543210", "00112233aabbccdd"


def exercise_1(without_ids):
    for one, other, equal, rule in [
        (f"Revise {A}.", f"Revise {B}.", True, "They differ only in an id."),
        (f"Revise {A}.", f"Delete {A}.", False, "Keep all that is not an id."),
        (f"Cut scene 12 of {A}.", f"Cut scene 13 of {A}.", False, "Keep all that is not an id."),
        (
            f"{A}, {B}. Revise {A}.",
            f"{A}, {B}. Revise {B}.",
            False,
            "One revises the first id, and one the second.",
        ),
        (f"{A}, {B}. Revise {A}.", f"{B}, {C}. Revise {B}.", True, "Both revise the id that appears first."),
    ]:
        got = without_ids(one), without_ids(other)
        expect(all(isinstance(each, str) for each in got), f"it returned {got[0]!r}. Return a text.")
        expect(
            (got[0] == got[1]) == equal,
            f"these two should {'be equal' if equal else 'differ'}. {rule}\n"
            f"  {one!r} gave {got[0]!r}\n  {other!r} gave {got[1]!r}",
        )


def exercise_2(what_broke):
    model = ScriptedModel(lambda request: "An ode.")
    poet, task = Agent("poet", "Write.", model=model), f"An ode to {secrets.token_hex(4)}, please"
    try:
        with tempfile.TemporaryDirectory() as folder:
            file = Agency(poet).run(task).save(Path(folder, "ode.json"))
            unchanged = what_broke(Agency(poet), file)
            changed = what_broke(Agency(poet.but(system_prompt="Write in French.")), file)
    finally:
        for row in list_runs(20):  # the answer's retakes have this task too
            if row.title == task:
                delete_run(row.thread_id)
    expect(len(model.requests) == 1, "after an edit to a prompt, a model was asked. Retake the run offline.")
    expect(unchanged is None, f"for a team that has not changed, it returned {unchanged!r} and not None.")
    expect(
        isinstance(changed, str) and "French" in changed,
        f"after an edit to a prompt, it returned {changed!r}. Return the text of the error.",
    )
