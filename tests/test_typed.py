"""What people type, and teams that they edit between two messages."""

import pytest
from pydantic import BaseModel

import studio
from studio import Agency, Agent, ConfigError, SendMessage
from tests.scripts import agent, call, echo, results, said

PROMPT = "name: poet\nsystem_prompt: |\n  Role: write.\n\n  ## Title\n  One line.\n"


def load(folder, text):
    (folder / "poet.yml").write_text(text, encoding="utf-8")
    return Agency.load(folder)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (f"{PROMPT}# Tagline\n  Short.\n", "8: this is not valid YAML"),
        (f"{PROMPT}Keep it short.\n  And sweet.\n", "7: this is not valid YAML"),
        ("system_prompt: You write.\n  Quality bar: high.\n", "2: this is not valid YAML"),
        ("baker:\n  role: Baker\n  goal: Bake\ncook:\n  role: Cook\n", "1: unknown key 'baker'"),
        (
            "name: poet\nrole: Poet\ngoal: Write\n",
            "2: unknown key 'role'.",
        ),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, text, told):
    with pytest.raises(ConfigError) as error:
        load(tmp_path, text)
    assert f"poet.yml:{told}" in str(error.value)


def test_a_thread_id_with_anything_around_it_is_unknown_and_is_shown_as_it_was_given():
    agency = Agency(agent("poet", echo))
    thread_id = agency.run("one").thread_id
    for use in (agency.resume, studio.load_run, studio.delete_run):
        with pytest.raises(studio.UnknownThread, match=f"'`{thread_id}`.'"):
            use(f"`{thread_id}`.")


def test_a_send_message_may_have_a_name_of_its_own_and_a_flow_may_be_an_arrow():
    class Brief(SendMessage):
        tool_name = "send_brief"
        mood: str

    dev = agent("dev", echo)
    brief = call("send_brief", recipient_agent="dev", message="Build", mood="calm")
    ceo = agent("ceo", [brief, brief, "Done."])
    run = Agency(ceo, communication_flows=[ceo > dev], send_message_tool_class=Brief).run("Go")
    assert said(dev, "user") == ["Build\n\nmood: calm"] * 2 and results(ceo)[0] == "did Build\n\nmood: calm"
    assert [each.label for each in run.record.conversations] == ["user->ceo", "ceo->dev"]
    aide = agent("aide", echo)
    chained = Agency(ceo, communication_flows=[aide < ceo > dev > aide]).agents
    assert [chained[name].talks_to for name in ("ceo", "dev", "aide")] == [("aide", "dev"), ("aide",), ()]
    assert Agency(ceo, communication_flows=[ceo > aide]).agents.keys() == {"ceo", "aide"}


def test_a_prompt_that_names_a_file_gets_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    Agency(Agent("poet", "./instructions.md"), Agent("odd", "\0" + "é" * 290))
    assert not caplog.messages
    (tmp_path / "instructions.md").touch()
    Agency(Agent("poet", instructions="./instructions.md"), shared_instructions="instructions.md")
    assert ["is the name of a file" in each for each in caplog.messages] == [True, True]


def test_a_finished_run_resumes_after_its_entry_is_given_an_output_type():
    class Poem(BaseModel):
        title: str

    poet = agent("poet", echo)
    assert Agency(poet.but(output_type=Poem)).resume(Agency(poet).run("one").thread_id).text == "did one"
