"""The explorer as a learner types and clicks in it, on a laptop's screen and with the kernel at work."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser import Lab, launch, write_notebook

pytestmark = [pytest.mark.browser, pytest.mark.exhaustive]  # test_in_browser.py is in the default run
SET_UP = '''
import asyncio, time
from pathlib import Path
from unittest import mock
from studio import Agency, Agent, Explorer, ScriptedModel

def post(text: str) -> str:
    """Post a text."""
    return "Posted."

async def reply(request):
    last = request["messages"][-1]
    if last["content"] == "Post it":
        return ScriptedModel.call("post", text="A long notice.\\n" * 80)
    while last["content"] == "Wait" and not Path("go").exists():
        await asyncio.sleep(0.05)
    return "Heard: " + last["content"] + " Over."

def stay_busy():
    print("busy", flush=True)
    while not Path("rest").exists():
        time.sleep(0.05)
    Path("rest").unlink()

def slow_list_of_runs():
    while not Path("go").exists():
        time.sleep(0.05)
    return []

team = Agency(Agent("solo", "Be brief.", model=ScriptedModel(reply), tools=post, needs_approval=post))
'''
RUN_CELL = """([place, source]) => {
    const notebook = jupyterapp.shell.currentWidget.content
    notebook.activeCellIndex = place
    notebook.activeCell.model.sharedModel.setSource(source)
    jupyterapp.commands.execute("notebook:run-cell")
}"""


class Notebook:
    """Its first cell holds the explorer, and its second is for keeping the kernel busy."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.panel = page.locator(".st-explorer")
        self.box, self.state = self.panel.locator(".st-ask textarea"), self.panel.locator(".st-pill")
        self.answer = self.panel.locator(".st-answer .st-text").last
        self.printed = page.locator(".jp-Cell-outputArea").nth(1)

    def run(self, place, source):
        self.page.evaluate(RUN_CELL, [place, source])

    def new_explorer(self):
        self.page.evaluate("document.querySelector('.st-explorer')?.classList.remove('st-explorer')")
        self.run(0, "explorer = Explorer(team)\nexplorer")
        expect(self.box).to_be_visible()

    def press(self, name):
        self.panel.get_by_role("button", name=name, exact=True).click()

    def send(self, text):
        self.box.press_sequentially(text)
        self.box.press("Enter")

    def while_busy(self, act):
        self.run(1, "stay_busy()")
        expect(self.printed).to_contain_text("busy")
        try:
            act()
        finally:
            (self.folder / "rest").touch()

    @contextmanager
    def patched(self, name, source):
        """Replace a name of `studio.views.explorer` in the kernel."""
        self.run(1, f"mock.patch('studio.views.explorer.{name}', {source}).start()\nprint('patched')")
        expect(self.printed).to_contain_text("patched")
        try:
            yield
        finally:
            self.run(1, "mock.patch.stopall()\nprint('restored')")
            expect(self.printed).to_contain_text("restored")


@pytest.fixture(scope="module")
def served(chromium, tmp_path_factory):
    with launch(chromium) as browser, Lab(tmp_path_factory.mktemp("typing")) as lab:
        yield browser, lab


def open_notebook(browser, lab, name):
    write_notebook(lab.folder / name, "", "")
    notebook = Notebook(lab.open(browser, name, width=1366, height=768), lab.folder)
    notebook.run(1, SET_UP)
    return notebook


@pytest.fixture(scope="module")
def opened(served):
    """As `studio lab` sets JupyterLab up, and as it comes, when a click must wait for the running cell."""
    ours = open_notebook(*served, "ours.ipynb")
    served[1].setting("apputils-extension/kernels-settings", commsOverSubshells="disabled")
    return {"ours": ours, "plain": open_notebook(*served, "plain.ipynb")}


@pytest.fixture
def notebook(opened, request):
    notebook = opened[getattr(request, "param", "ours")]
    (notebook.folder / "go").unlink(missing_ok=True)
    notebook.new_explorer()
    return notebook


in_any_jupyterlab = pytest.mark.parametrize("notebook", ["ours", "plain"], indirect=True)


@in_any_jupyterlab
def test_the_whole_text_is_sent_while_a_cell_runs(notebook):
    def type_and_click():
        notebook.box.press_sequentially("Make the ending")
        notebook.panel.get_by_text("Explorer", exact=True).click()
        notebook.box.press("End")
        notebook.box.press_sequentially(" happier")
        notebook.press("Run")

    notebook.while_busy(type_and_click)
    expect(notebook.answer).to_have_text("Heard: Make the ending happier Over.")
    expect(notebook.box).to_have_value("")


def test_a_message_keeps_its_lines(notebook):
    notebook.box.fill("One\nTwo")
    notebook.box.press("Shift+Enter")
    notebook.send("Three")
    expect(notebook.answer).to_contain_text("Over.")
    assert notebook.answer.inner_text() == "Heard: One\nTwo\nThree Over."


@in_any_jupyterlab
def test_a_long_call_has_its_buttons_in_sight_and_the_whole_reason_is_sent(notebook):
    notebook.send("Post it")
    for name in ("Approve", "Reject", "Reject all and send"):
        expect(notebook.panel.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)

    def reject():
        notebook.panel.get_by_placeholder("To reject it").press_sequentially("It is far too long")
        notebook.press("Reject")

    notebook.while_busy(reject)
    expect(notebook.answer).to_contain_text("It is far too long Over.")


def test_a_reason_can_be_typed_as_soon_as_its_card_shows(notebook):
    reason = notebook.panel.get_by_placeholder("To reject it")
    with notebook.patched("controller.list_runs", "slow_list_of_runs"):
        notebook.send("Post it")
        expect(notebook.panel.get_by_role("button", name="Reject", exact=True)).to_be_disabled()
        reason.press_sequentially("Too long")
        (notebook.folder / "go").touch()
        notebook.press("Reject")
        expect(notebook.answer).to_contain_text("Over.")
    assert notebook.answer.inner_text().endswith("Their reason: Too long Over.")


RECORD_VALUES = """box => {
    const { get, set } = Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value")
    box.shown = []
    Object.defineProperty(box, "value", { get, set(text) { box.shown.push(text); set.call(box, text) } })
}"""


@pytest.mark.parametrize("notebook", ["plain"], indirect=True)
def test_a_box_never_goes_back_to_older_text_as_the_kernel_catches_up(notebook):
    def type_and_click():
        notebook.box.press_sequentially("Hello")
        notebook.box.evaluate(RECORD_VALUES)
        notebook.press("Run")

    notebook.while_busy(type_and_click)
    expect(notebook.answer).to_have_text("Heard: Hello Over.")
    assert set(notebook.box.evaluate("box => box.shown")) - {"Hello"} == {""}


def test_a_run_is_stopped_while_a_cell_waits_for_it(notebook):
    notebook.send("Wait")
    expect(notebook.state).to_have_text("running")
    notebook.run(1, "print('waiting', flush=True)\nexplorer.wait()")
    expect(notebook.printed).to_contain_text("waiting")
    notebook.press("Stop")
    expect(notebook.state).to_have_text("stopped")


def test_a_run_is_stopped_after_its_explorers_cell_was_run_again(notebook):
    notebook.send("Wait")
    expect(notebook.state).to_have_text("running")
    notebook.new_explorer()
    expect(notebook.panel).to_contain_text("is still going on")
    notebook.press("Stop")
    expect(notebook.panel).not_to_contain_text("is still going on")


def test_a_fold_stays_open_as_the_run_goes_on(notebook):
    notebook.send("Hello")
    expect(notebook.state).to_have_text("done")
    notebook.send("Wait")
    expect(notebook.panel.locator(".st-task").last).to_contain_text("Wait")
    notebook.panel.get_by_text("System prompt").click()
    (notebook.folder / "go").touch()
    expect(notebook.panel.locator(".st-pane")).to_contain_text("Heard: Wait")
    expect(notebook.panel.locator(".st-prompt")).to_have_attribute("open", "")


REFUNDS = '''
from langgraph.types import interrupt
refunded = []

def refund(amount: int) -> str:
    """Refund."""
    refunded.append(amount)
    return "Refunded."

def ask() -> str:
    """Ask."""
    return "They said " + interrupt("Which order?")

def clerk(request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        return f"{last['content']} {refunded}"
    if last["content"] == "Ask":
        return ScriptedModel.call("ask")
    return [ScriptedModel.call("refund", amount=amount) for amount in (100, 500, 900)]

model = ScriptedModel(clerk)
desk = Agency(Agent("clerk", "Refund.", model=model, tools=[refund, ask], needs_approval=refund))
explorer = Explorer(desk)
explorer
'''


@pytest.fixture
def desk(notebook):
    notebook.page.evaluate("document.querySelector('.st-explorer').classList.remove('st-explorer')")
    notebook.run(0, REFUNDS)
    notebook.cards = notebook.panel.locator(".st-approvals > .st-notice")
    return notebook


def click_twice(notebook, target, moved):
    """Click twice at one point of the screen. In between, `moved` waits for another button to get there."""
    with notebook.patched("panel.DOUBLE_CLICK", 600):  # so that a slow machine makes no two clicks of it
        target.hover()
        box = target.bounding_box()
        point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        notebook.page.mouse.click(*point)
        moved()
        notebook.page.mouse.click(*point)


def test_what_a_card_shows_is_what_is_sent_after_another_is_decided_and_after_a_reload(desk):
    def changes(place):
        return desk.cards.nth(place).get_by_placeholder("To change arguments")

    desk.send("Refund")
    expect(desk.cards).to_have_count(3)
    changes(1).press_sequentially('{"amount": 7777}')
    changes(2).press_sequentially('{"amount": 9}')
    desk.cards.first.get_by_role("button", name="Approve").click()
    expect(desk.cards).to_have_count(2)
    expect(changes(0)).to_have_value('{"amount": 7777}')
    desk.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    desk.page.reload()
    expect(changes(0)).to_have_value('{"amount": 7777}')
    expect(changes(1)).to_have_value('{"amount": 9}')
    changes(0).fill("")
    for left in (1, 0):
        desk.cards.first.get_by_role("button", name="Approve").click()
        expect(desk.cards).to_have_count(left)
    expect(desk.answer).to_contain_text("[100, 500, 9]")


def test_a_slow_double_click_on_approve_is_one_decision(desk):
    approve = desk.cards.first.get_by_role("button", name="Approve")

    def next_card_is_first():
        expect(desk.cards).to_have_count(2)
        expect(approve).to_be_enabled()

    desk.send("Refund")
    expect(desk.cards).to_have_count(3)
    expect(approve).to_be_enabled()
    click_twice(desk, approve, next_card_is_first)
    desk.run(1, "explorer.wait()\nprint('Refunded', refunded)")
    expect(desk.printed).to_contain_text("Refunded [100]")
    expect(desk.cards).to_have_count(2)


def test_a_slow_double_click_on_run_does_not_press_stop(notebook):
    run, stop = (notebook.panel.get_by_role("button", name=name, exact=True) for name in ("Run", "Stop"))
    notebook.box.fill("Wait")
    click_twice(notebook, run, expect(stop).to_be_visible)
    (notebook.folder / "go").touch()
    expect(notebook.answer).to_have_text("Heard: Wait Over.")


def test_an_empty_answer_is_refused_and_the_question_still_waits(desk):
    desk.send("Ask")
    desk.press("Answer")
    expect(desk.panel).to_contain_text("The answer is empty")
    desk.panel.get_by_placeholder("Your answer").fill("A-1")
    desk.press("Answer")
    expect(desk.answer).to_contain_text("They said A-1")


def test_another_teams_run_cannot_be_retaken(desk):
    desk.run(1, "explorer.show(team.run('Hello').thread_id)")
    expect(desk.panel).to_contain_text("belongs to another team")
    expect(desk.panel.get_by_role("button", name="Retake", exact=True).first).to_be_disabled()
    desk.run(1, "explorer.retake()")
    expect(desk.panel).to_contain_text("Open it with its own team")
