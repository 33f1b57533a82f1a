"""The explorer with no browser: its real widgets are clicked, on a real database."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from studio import (
    Agency,
    Agent,
    ConfigError,
    Explorer,
    ScriptedModel,
    UnknownThread,
    UsageError,
    list_runs,
    load_run,
)
from studio.views.captions import UNDERSTUDY
from studio.views.diagrams import sequence
from studio.views.html import page, run_bundle
from tests.durability.processes import until

call = ScriptedModel.call


def solo(replies, **keys):
    return Agency(Agent("solo", "Answer briefly.", model=ScriptedModel(replies), **keys))


def send(explorer, text):
    explorer.panel.message.value = text
    press(explorer, explorer.panel.send)


def press(explorer, button):
    assert not button.disabled and button.layout.display is None
    button.click()
    assert explorer.wait(60)


def pane(explorer, tab=None):
    if tab:
        explorer.panel.tabs.value = tab
    return explorer.panel.pane.children[0].value


def test_feedback_continues_the_run_and_shows_as_a_diff():
    explorer = Explorer(solo(["It ends at dawn", "It ends at night", "Another"]))
    send(explorer, "A story")
    first = explorer.record.thread_id
    assert explorer.panel.message.value == "" and "Answer briefly." in pane(explorer)
    send(explorer, "Darker")
    assert explorer.record.thread_id == explorer.panel.picker.value == first
    assert "It ends at <del>dawn</del><ins>night</ins>" in pane(explorer, "Revisions")
    assert UNDERSTUDY not in explorer.panel.status.value
    press(explorer, explorer.panel.new)
    send(explorer, "A poem")
    assert explorer.record.thread_id != first and load_run(first).text == "It ends at night"


def test_raw_text_shows_the_very_characters():
    explorer = Explorer(solo(["## Plot\n**bold**"]))
    send(explorer, "Go")
    assert "<strong>bold</strong>" in pane(explorer)
    explorer.panel.raw.value = True
    assert "## Plot\n**bold**" in pane(explorer)


def test_a_silent_model_blocks_nothing_and_can_be_stopped_and_resumed():
    asked = threading.Event()

    async def silence(request):
        asked.set()
        await asyncio.Event().wait()

    explorer = Explorer(solo([silence, "At last"]))
    explorer.ask("Go")
    assert asked.wait(60) and not explorer.wait(0)
    explorer.ask("Again")
    assert "Still working" in explorer.panel.notices.value
    press(explorer, explorer.panel.stop)
    assert (explorer.record.state, explorer.error) == ("stopped", "")
    press(explorer, explorer.panel.resume)
    assert [message.text for message in explorer.record.entries[0].messages] == ["Go", "At last"]


def test_a_message_that_is_refused_before_the_run_has_started_is_still_said_to_be():
    refused, lit = threading.Event(), threading.Event()
    model = ScriptedModel([ScriptedModel.fault("stall")])
    explorer = Explorer(Agency(Agent("solo", "Answer.", model=model, check_input=lambda _: refused.wait(60))))
    explorer.panel.tree.observe(lambda change: "st-tail" in change.new and lit.set(), "value")
    explorer.ask("Go")
    explorer.ask("Again")
    refused.set()
    try:
        assert lit.wait(60) and "Still working" in explorer.panel.notices.value
    finally:
        press(explorer, explorer.panel.stop)


def test_a_run_that_is_at_work_elsewhere_is_followed_to_its_end():
    asked, released = threading.Event(), threading.Event()

    async def held(request):
        asked.set()
        await asyncio.to_thread(released.wait, 60)
        return "Done elsewhere"

    agency = solo([held])
    with ThreadPoolExecutor() as pool:
        pool.submit(agency.run, "Go")
        try:
            assert asked.wait(60)
            explorer = Explorer(agency, list_runs()[0].thread_id)
            assert explorer.wait(60) and explorer.record.state == "running"
        finally:
            released.set()
    until(lambda: explorer.record.state == "done" and "Done elsewhere" in pane(explorer), "the answer")


def test_a_leafs_tokens_show_in_the_tree_before_it_has_finished():
    muse = Agent("muse", "Dream.", model=ScriptedModel([ScriptedModel.fault("stall")]))
    boss = Agent("boss", "Lead.", model=ScriptedModel([call("call_muse_agent", task="Ships")]))
    explorer, lit = Explorer(Agency(boss.but(delegates_to=muse))), threading.Event()
    explorer.panel.tree.observe(lambda change: "st-tail" in change.new and lit.set(), "value")
    explorer.ask("Go")
    try:
        assert lit.wait(60)
        explorer.select("muse")
        assert "<b>muse</b>" in explorer.panel.writing.value and "Task given to muse" in pane(explorer)
    finally:
        press(explorer, explorer.panel.stop)
    assert explorer.panel.writing.value == ""


def test_each_waiting_call_is_decided_by_itself():
    paid = []

    def pay(whom: str) -> str:
        """Pay someone."""
        paid.append(whom)
        return "Paid."

    agency = solo([[call("pay", whom="Ada"), call("pay", whom="Eve")], "Done"], tools=pay, needs_approval=pay)
    explorer = Explorer(agency)
    send(explorer, "Pay them")
    cards = {"Ada" in card.children[0].value: card.children for card in explorer.panel.approvals.children}
    (*_, approve), (*_, reason, reject, _) = cards[True], cards[False]
    reason.value = "Not Eve."
    press(explorer, approve)
    assert paid == ["Ada"] and len(explorer.panel.approvals.children) == 1
    press(explorer, reject)
    assert paid == ["Ada"] and explorer.record.state == "done" and not explorer.panel.approvals.children
    assert "Not Eve." in agency.agents["solo"].model.requests[-1]["messages"][-1]["content"]


def test_a_cards_boxes_take_text_while_its_buttons_wait_for_the_explorer(monkeypatch):
    explorer, listed = Explorer(*waiting_on_an_email()), threading.Event()
    monkeypatch.setattr("studio.views.explorer.controller.list_runs", lambda: listed.wait(60) and [])
    explorer.refresh()
    _, changes, reason, reject, approve = explorer.panel.approvals.children[0].children
    disabled = [control.disabled for control in (changes, reason, reject, approve)]
    listed.set()
    assert disabled == [False, False, True, True]
    assert explorer.wait(60) and not reject.disabled


def test_a_failure_shows_in_the_panel_and_the_run_can_be_resumed():
    explorer = Explorer(solo([ScriptedModel.fault(401), "Fine"]))
    send(explorer, "Go")
    assert explorer.record.state == "failed" and "401" in explorer.panel.notices.value
    press(explorer, explorer.panel.resume)
    assert explorer.record.state == "done" and explorer.panel.notices.value == ""


def test_a_refused_message_stays_in_the_box(monkeypatch):
    monkeypatch.setenv("STUDIO_MAX_CALLS", "many")
    explorer = Explorer(solo([]))
    send(explorer, "My long idea")
    assert "STUDIO_MAX_CALLS" in explorer.panel.notices.value
    assert explorer.panel.message.value == "My long idea"


def test_a_message_goes_to_the_chosen_entry():
    explorer = Explorer(Agency(*(Agent(name, "Answer.", model=ScriptedModel([name])) for name in "AB")))
    explorer.panel.recipient.value = "B"
    send(explorer, "Who?")
    assert load_run(explorer.record.thread_id).text == "B"


def test_any_stored_run_opens_and_another_teams_is_read_only():
    theirs = Agency(Agent("stranger", "Answer.")).run("Their idea")
    explorer = Explorer(solo([]))
    explorer.panel.picker.value = theirs.thread_id
    assert explorer.wait(60)
    assert "Their idea" in pane(explorer) and UNDERSTUDY in explorer.panel.status.value
    assert explorer.panel.send.disabled and "another team" in explorer.panel.notices.value


def test_the_projects_team_is_read_again_for_each_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "llm_config").mkdir()
    file = tmp_path / "llm_config/poet.yml"
    file.write_text("system_promt: Rhyme.")
    explorer = Explorer()
    assert "poet.yml:1" in explorer.panel.notices.value and explorer.panel.send.disabled
    file.write_text("system_prompt: Rhyme.")
    press(explorer, explorer.panel.refresh)
    file.write_text("system_prompt: Never rhyme.")
    send(explorer, "Rain")
    assert "Never rhyme." in pane(explorer)


def test_its_static_form_is_the_runs_display_under_a_stable_name():
    agency = solo(["Hello"])
    run = agency.run("Go")
    bundle = Explorer(agency, run.thread_id)._repr_mimebundle_()
    assert bundle["text/html"] == run_bundle(run.record)["text/html"]
    assert bundle["text/plain"] == Explorer(agency)._repr_mimebundle_()["text/plain"]
    assert "application/vnd.jupyter.widget-view+json" in bundle


def test_wrong_arguments_are_refused_with_the_fix():
    with pytest.raises(UsageError, match="thread_id=ID"):
        Explorer("0123456789abcdef")
    with pytest.raises(UnknownThread, match="studio threads"):
        Explorer(solo([]), "0123456789abcdef")


def send_email(to: str) -> str:
    """Send an email."""
    return "Sent."


def waiting_on_an_email():
    team = solo([call("send_email", to="Ada"), "Done"], tools=send_email, needs_approval=send_email)
    return team, team.run("Write to Ada").thread_id


def test_a_call_to_a_tool_which_this_team_lacks_can_be_rejected_and_not_approved():
    explorer = Explorer(solo(["Not sent."]), waiting_on_an_email()[1])
    *_, reject, approve = explorer.panel.approvals.children[0].children
    press(explorer, approve)
    assert "which this team lacks" in explorer.panel.notices.value
    press(explorer, reject)
    assert explorer.record.answer == "Not sent."


@pytest.mark.parametrize("decision", [{"approve": True}, {}])
def test_the_engine_keeps_such_a_call_waiting_for_its_own_team(decision):
    team, thread_id = waiting_on_an_email()
    with pytest.raises(ConfigError, match="send_email, which this team lacks"):
        solo(["Done"]).resume(thread_id, **decision)
    assert team.resume(thread_id, approve=True).record.entries[0].messages[2].text == "Sent."


def test_such_a_call_can_still_be_rejected():
    assert solo(["Not sent"]).resume(waiting_on_an_email()[1], reject="No.").text == "Not sent"


def test_the_sequence_marks_a_rejected_call():
    team, thread_id = waiting_on_an_email()
    run = team.resume(thread_id, reject="No.")
    assert "✗ rejected: send_email" in sequence(run.record).plain
    assert '<g style="--hue: 255" class="st-failed">' in page(run.record)


def test_feedback_on_a_reopened_run_goes_to_the_agent_that_was_addressed():
    team = Agency(*(Agent(name, "Answer.", model=ScriptedModel([name] * 2)) for name in ("CEO", "Developer")))
    thread_id = team.run("Hello", recipient_agent="Developer").thread_id
    explorer = Explorer(team)
    explorer.panel.picker.value = thread_id
    assert explorer.wait(60)
    send(explorer, "Again")
    assert [entry.agent for entry in explorer.record.entries] == ["Developer"]


def test_feedback_goes_to_the_agent_who_was_handed_the_user():
    billing = Agent("billing", "Bill.", model=ScriptedModel(["Which bill?", "Refunded"]))
    desk = Agent("desk", "Greet.", model=ScriptedModel([call("transfer_to_billing")]), hands_off_to=billing)
    explorer = Explorer(Agency(desk, Agent("other", "Wait.")))
    send(explorer, "My bill")
    send(explorer, "The last one")
    assert explorer.record.answer == "Refunded"


def test_the_agent_whose_model_failed_is_marked_in_the_tree():
    muse = Agent("muse", "Dream.", model=ScriptedModel([ScriptedModel.fault(401)]))
    explorer = Explorer(solo([call("call_muse_agent", task="Ships")], delegates_to=muse))
    send(explorer, "Go")
    first, second = explorer.panel.tree.value.split("</a>")[:2]
    assert "st-failed" in second and "st-failed" not in first


def test_refresh_reads_a_loaded_team_and_its_env_file_again(tmp_path, monkeypatch):
    (tmp_path / "poet.yml").write_text("system_prompt: Rhyme.")
    monkeypatch.setenv("STUDIO_ENV_FILE", str(env := tmp_path / "own.env"))
    env.touch()
    explorer = Explorer(Agency.load(tmp_path))
    assert UNDERSTUDY in explorer.panel.status.value
    (tmp_path / "poet.yml").rename(tmp_path / "bard.yml")
    env.write_text("OPENAI_BASE_URL=http://model.invalid/v1")
    press(explorer, explorer.panel.refresh)
    assert "bard" in pane(explorer) and UNDERSTUDY not in explorer.panel.status.value


def test_the_answer_comes_first_in_the_explorer_and_on_the_page():
    explorer = Explorer(solo(["At dawn", "At night"]))
    send(explorer, "A story")
    send(explorer, "Darker")
    for html in (pane(explorer), page(explorer.record)):
        assert html.index("At night") < html.index("At dawn")


def test_going_back_to_a_message_forks_the_run_and_the_fork_names_its_source_when_reopened():
    explorer = Explorer(solo(["First", "Second", "Third", "Other"]))
    send(explorer, "One")
    assert explorer.panel.fork.layout.display == "none"
    send(explorer, "Two")
    send(explorer, "Three")
    source = explorer.record.thread_id
    assert explorer.panel.earlier.options == (("1. One", 1), ("2. Two", 2))

    explorer.panel.earlier.value = 1
    press(explorer, explorer.panel.go_back)
    assert explorer.record.answer == "First" and explorer.record.thread_id != source
    send(explorer, "Another")
    assert (explorer.record.answer, load_run(source).text) == ("Other", "Third")

    reopened = Explorer(explorer.agency, explorer.record.thread_id)
    assert source in pane(reopened, "Retake") and "<th>reused</th>" in pane(reopened)
    assert all(title.endswith(key) for title, key in reopened.panel.picker.options[1:])


def test_a_file_that_is_shown_later_is_read_only_too(tmp_path):
    agency = solo(["First"])
    explorer = Explorer(agency)
    explorer.show(str(agency.run("One").save(tmp_path / "film.json")))
    assert explorer.wait(60) and "in a file" in explorer.read_only


def paused_explorer(paid):
    def pay(amount: int) -> str:
        """Pay."""
        paid.append(amount)
        return "paid"

    explorer = Explorer(solo([call("pay", amount=5), "Done."], tools=[pay], needs_approval=[pay]))
    send(explorer, "Pay")
    return explorer, *next(iter(explorer.panel.cards.values())).children[1:]


def test_broken_json_in_the_arguments_is_named_and_the_call_still_waits():
    explorer, changes, _, _, approve = paused_explorer(paid := [])
    changes.value = "{amount: 3}"
    press(explorer, approve)
    assert "not JSON" in explorer.error and explorer.record.state == "paused" and not paid


def test_enter_in_the_reason_box_rejects_with_that_reason_and_an_empty_one_does_nothing():
    explorer, _, reason, _, _ = paused_explorer(paid := [])
    for typed, state in [(" ", "paused"), ("Too dear", "done")]:
        reason.value = typed
        reason.submit()
        assert explorer.wait(60) and explorer.record.state == state
    assert "Too dear" in pane(explorer) and not paid


def test_the_answer_of_a_second_entry_comes_into_sight():
    first, second = (
        Agent(name, "Answer.", model=ScriptedModel([f"I am {name}."])) for name in ("ann", "bob")
    )
    explorer = Explorer(Agency(first, second))
    send(explorer, "Who?")
    explorer.panel.recipient.value = "bob"
    send(explorer, "And you?")
    assert "I am bob." in pane(explorer)


def test_folded_tasks_are_numbered_in_order_though_their_words_are_the_same():
    agency = solo(["Yes"] * 4)
    for _ in range(4):
        run = agency.run("Again", key="four tasks")
    assert re.findall(r"<summary>Task (\d+)", page(run.record).partition("<article")[2]) == ["1", "2", "3"]


def test_the_page_folds_each_task_but_the_last():
    agency, key = solo([f"Answer {number}" for number in range(3)]), "three tasks"
    for number in range(3):
        run = agency.run(f"Note {number}", key=key)
    *folded, last = page(run.record).partition("<article")[2].split("<summary>Task ")[1:]
    assert len(folded) == 1 and "Answer 0" in folded[0]
    assert last.index("Answer 1") < last.index("</details>") < last.index("Answer 2")
