"""The checks of lesson 12."""

import inspect
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_core.tools import BaseTool

from exercises import Wrong, expect
from studio import Agency, ConfigError, RunFailed, ScriptedModel, delete_run
from studio.storage.event_loop import block_on

STOCK = {"rice": "2 kg", "eggs": "6", "spinach": "1 bag"}
TOOLS = '''
def waive_fine(reader: str) -> str:
    """Cancel a reader's fine."""
    return "The fine is waived."
'''


def exercise_1(in_stock):
    is_tool = isinstance(in_stock, BaseTool)

    def answer(food):
        found = in_stock.ainvoke(food) if is_tool else in_stock(food)
        return block_on(found) if inspect.iscoroutine(found) else found

    def lists_the_foods(told):
        expect(
            all(food in str(told).lower() for food in STOCK),
            f"for 'tofu' the model is told only {told!r}. List the foods that there are.",
        )

    for food, amount in STOCK.items():
        got = answer(food)
        expect(amount in str(got), f"for {food!r} it returned {got!r}. The amount is {amount!r}.")
    got = answer("rice")
    expect("1 bag" not in str(got), f"'rice' gives the whole stock, {got!r}. Answer for that food alone.")
    for food in ("Rice", "RICE"):
        got = answer(food)
        expect(
            "2 kg" in str(got) and "1 bag" not in str(got),
            f"for {food!r} it returned {got!r}. In any letter case, the amount is '2 kg'.",
        )
    try:
        got = answer("tofu")
    except NameError:  # never meant for the model
        raise
    except Exception as error:  # the engine gives a tool's exception to the model as its result
        lists_the_foods(str(error))
    else:
        lists_the_foods(got)
    expect(
        ((in_stock.description if is_tool else in_stock.__doc__) or "").strip(),
        "add a docstring. It is how the model learns what the tool is for.",
    )
    return "A model that guesses a wrong name can now put itself right."


def calls(tool, **arguments):
    """A model that makes this call, and then has nothing more to say."""
    call = ScriptedModel.call(tool, **arguments)
    return ScriptedModel(
        lambda request: "Done." if any("tool_calls" in m for m in request["messages"]) else call
    )


def exercise_2(write_library):
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tools.py").write_text(TOOLS, encoding="utf-8")
        write_library(folder)
        try:
            library = Agency.load(folder)
        except ConfigError as error:
            said = str(error).replace(f"{folder.resolve()}{os.sep}", "")
            raise Wrong(f"the team does not load: {said}") from None
    names = sorted(library.agents)
    expect({"desk", "accounts"} <= set(names), f"the agents are {names}. Name them desk and accounts.")
    expect(library.entries == ["desk"], f"the user talks to {library.entries}, and not to the desk alone.")
    expect(not library.agents["desk"].tools, "the desk holds a tool. Only accounts should.")
    expect("accounts" in library.agents["desk"].delegates_to, "the desk should delegate to accounts.")
    desk, accounts = calls("call_accounts_agent", task="Waive Ada's fine."), calls("waive_fine", reader="Ada")
    library, thread_id = library.but(desk={"model": desk}, accounts={"model": accounts}), None
    try:
        run = library.run("Please waive my fine.")
        thread_id = run.thread_id
        if [call.tool for call in run.waiting] == ["call_accounts_agent"]:
            library.resume(thread_id, approve=True)
    except RunFailed as failure:
        thread_id = failure.thread_id
        if not accounts.requests:
            raise Wrong(f"the run stopped before accounts was asked: {failure}") from None
    finally:
        if thread_id:
            delete_run(thread_id)
    offered = [tool["function"]["name"] for tool in accounts.requests[0].get("tools", ())]
    expect("waive_fine" in offered, "accounts does not hold the tool. Add tools: tools.py:waive_fine.")
    expect(
        len(accounts.requests) == 1,  # a second request brings the tool's result
        "the fine was waived, and nobody was asked about that call. Guard waive_fine itself.",
    )
    return "However the desk is talked round, a person sees the call before it runs."
