"""The checks of lesson 12."""

from pathlib import Path
from tempfile import TemporaryDirectory

from exercises import Wrong, expect
from studio import Agency, ConfigError, ScriptedModel, delete_run

TOOLS = '''
def waive_fine(reader: str) -> str:
    """Cancel a reader's fine."""
    return "The fine is waived."
'''


def exercise_1(in_stock):
    def told(food):
        try:
            return str(in_stock(food))
        except Exception as error:  # the engine gives a tool's exception to the model as its result
            return str(error)

    expect(
        "2 kg" in told("rice") and "1 bag" in told("spinach"),
        "'rice' and 'spinach' should give their amounts.",
    )
    expect("1 bag" not in told("rice"), "'rice' gives the whole stock. Answer for the food that was named.")
    expect("2 kg" in told("Rice"), "'Rice' should give 2 kg too. A model does not know your letter case.")
    expect(
        all(food in told("tofu") for food in ("rice", "eggs", "spinach")),
        f"for 'tofu' the model is told only {told('tofu')!r}. List the foods that there are.",
    )
    expect(
        (in_stock.__doc__ or "").strip(), "add a docstring. It is how the model learns what the tool is for."
    )
    return "A model that guesses a wrong name can now put itself right."


def exercise_2(write_library):
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tools.py").write_text(TOOLS, encoding="utf-8")
        write_library(folder)
        try:
            library = Agency.load(folder)
        except ConfigError as error:
            raise Wrong(f"the team does not load: {error}") from None
    expect({"desk", "accounts"} <= set(library.agents), "name the agents desk and accounts.")
    expect(library.entries == ["desk"], "the user should talk to the desk alone.")
    expect(not library.agents["desk"].tools, "the desk holds a tool. Only accounts should.")
    expect("accounts" in library.agents["desk"].delegates_to, "the desk should delegate to accounts.")
    desk = ScriptedModel([ScriptedModel.call("call_accounts_agent", task="Waive Ada's fine."), "Done."])
    accounts = ScriptedModel([ScriptedModel.call("waive_fine", reader="Ada"), "Done."])
    library = library.but(desk={"model": desk}, accounts={"model": accounts})
    run = library.run("Please waive my fine.")
    try:
        if [call.tool for call in run.waiting] == ["call_accounts_agent"]:
            run = library.resume(run.thread_id, approve=True)
        offered = [tool["function"]["name"] for tool in accounts.requests[0].get("tools", ())]
        expect("waive_fine" in offered, "accounts does not hold the tool. Add tools: tools.py:waive_fine.")
        expect(
            run.waiting, "the fine was waived, and nobody was asked about that call. Guard waive_fine itself."
        )
    finally:
        delete_run(run.thread_id)
    return "However the desk is talked round, a person sees the call before it runs."
