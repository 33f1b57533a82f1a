import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from studio import Agency, Agent
from studio.config.loading import PACKAGED_NOTICE
from studio.errors import ConfigError

BOSS = """\
name: boss
description: Décide.
temperature: 0.7
config: {prompt_cache_key: boss, max_tokens: 50}
delegates_to: [scene_planner]
system_prompt: |
  Lead.
  Well.
"""
TOOLS = '''
from pydantic import BaseModel
from studio import SendMessage

class Part(BaseModel):
    size: int

class Verdict(BaseModel):
    parts: "list[Part]"

class Briefing(SendMessage):
    deadline: str

def hire_agent() -> str:
    """Hire someone."""
    return "one"
'''


@pytest.fixture
def team(tmp_path, monkeypatch):
    """Writes files into the current project's llm_config/, beside a scene planner, and loads the team."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STUDIO_CONFIG", raising=False)
    folder = tmp_path / "llm_config"
    folder.mkdir()
    (folder / "scene_planner.yaml").write_text("system_prompt: Plan.\n")

    def load(boss=BOSS, others=None):
        for name, text in {"boss.yml": boss, **(others or {})}.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return Agency.load()

    return load


def refusal(load, *arguments):
    with pytest.raises(ConfigError) as caught:
        load(*arguments)
    return str(caught.value)


def test_a_folder_of_yaml_is_a_team(team, tmp_path):
    agency = team(others={"shared_instructions.md": "Be brief.\r\n".encode("utf-8-sig")})
    boss = agency.agents["boss"]
    assert (agency.entries, boss.delegates_to) == (["boss"], ("scene_planner",))
    assert (boss.system_prompt, boss.description, boss.temperature) == ("Lead.\nWell.\n", "Décide.", 0.7)
    assert boss.config == {"prompt_cache_key": "boss", "max_tokens": 50}
    assert boss.folder == Path(agency.source) == tmp_path / "llm_config"
    assert agency.shared_instructions == "Be brief."


SAME = {
    "bom": BOSS.encode("utf-8-sig"),
    "crlf": BOSS.replace("\n", "\r\n"),
    "upper case": re.sub(r"\w+:", lambda key: key[0].upper(), BOSS),
    "other separators": BOSS.replace("system_prompt", "systemPrompt").replace("delegates_to", "delegates-to"),
    "quoted number": BOSS.replace("0.7", '"0.7"'),
    "bare name": BOSS.replace("[scene_planner]", "Scene_Planner"),
    "block list": BOSS.replace("[scene_planner]", "\n  - scene_planner\n  -"),
    "suffixes": BOSS.replace("name: boss", "name: boss_agent").replace("planner]", "planner_AGENT]"),
    "no name": BOSS.replace("name: boss\n", ""),
    "instructions": BOSS.replace("system_prompt", "instructions"),
    "empty values": BOSS + "model:\ntools: ~\nmemory: null\nbase_url: ''\n",
    "document marks": f"---\n{BOSS}---\n",
    "merge": BOSS.replace("temperature: 0.7", "<<: {temperature: 0.7}"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_an_ordinary_variant_reads_as_the_clean_file(team, text):
    assert team(text).agents == team().agents


@pytest.mark.parametrize("name", ["no", "007", "1.10", "2024-01-01", "Risk Analyst", "Réalisateur"])
def test_a_name_is_kept_as_typed(team, name):
    agency = team(
        BOSS.replace("[scene_planner]", f"scene_planner, {name}"), {"x.yml": f"name: {name}\ninstructions: 1"}
    )
    assert agency.agents["boss"].delegates_to == ("scene_planner", name)


def test_a_files_name_matches_a_link_however_its_accents_are_stored(team):
    agency = team(BOSS.replace("planner]", "planner, Zoë]"), {"Zoe\u0308_agent.yml": "instructions: x"})
    assert "Zoë" in agency.agents


def test_config_has_numbers_and_booleans_only_where_they_are_plain(team):
    config = "{A: 1e-3, b: no, c: none, d: 007, e: 2024-01-01, f: '5', g: {X-Id: [1]}, prompt_cache_key: 12}"
    assert team(re.sub("{.*}", config, BOSS)).agents["boss"].config == {
        **{"a": 0.001, "b": False, "c": "none", "d": "007", "e": "2024-01-01", "f": "5"},
        **{"g": {"X-Id": [1]}, "prompt_cache_key": "12"},
    }


def test_hidden_files_droppings_and_subfolders_are_not_agents(team):
    junk = ["._boss.yml", ".#boss.yml", "boss.yml~", "boss.yml.bak", "~$boss.yml", "other/x.yml", "notes.md"]
    assert set(team(others=dict.fromkeys(junk, b"\xff: [")).agents) == {"boss", "scene_planner"}


BOMB = "config:\n  a0: &a0 [x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
WRONG = [
    (BOSS.replace("planner", "planer"), "5: unknown agent 'scene_planer'. Did you mean 'scene_planner'?"),
    (BOSS.replace("[scene_planner]", "\n- scene_planner\n- Nobody_agent"), "7: unknown agent 'Nobody_agent'"),
    (BOSS.replace("temperature", "temprature"), "3: unknown key 'temprature'. Did you mean 'temperature'?"),
    (BOSS + "folder: /\n", "9: unknown key 'folder'"),
    (BOSS + "Temperature: 1\n", "9: duplicate key 'Temperature': it is also on line 3"),
    (BOSS.replace("max_tokens", "PROMPT_CACHE_KEY"), "4: duplicate key"),
    (BOSS + "instructions: Other.\n", "9: give system_prompt or instructions, not both"),
    (BOSS.replace("0.7", "warm"), "3: temperature is not valid"),
    (BOSS.replace("  Lead", "\tLead"), "7: this is not valid YAML (found character '\\t'"),
    (BOSS.replace("  Well", "\tWell"), "8: this is not valid YAML"),
    (BOSS.replace("name: ", "name:\xa0"), "2: this is not valid YAML"),
    (BOSS.replace("temperature: ", "temperature:"), "3: this is not valid YAML"),
    (f"```yaml\n{BOSS}```", "1: this is not valid YAML"),
    (BOSS.replace("Décide.", "Job: decide"), "2: this is not valid YAML"),
    (BOSS.replace("Décide.", '"Decide'), "2: this is not valid YAML"),
    (BOSS.replace("Décide.", "{{task}}"), "2: YAML takes braces for a mapping"),
    (BOSS.replace("Décide.", "!!python/name:print x"), "2: YAML takes a leading '!' for a tag"),
    (BOSS.replace("Well", "\x1b"), "8: remove the control character U+001B"),
    (BOSS.encode("utf-16"), "1: this is not UTF-8 text. Save it as UTF-8."),
    (BOSS.replace("é", "e").encode("utf-16-le"), "1: this is not UTF-8 text"),
    (BOSS.encode("cp1252"), "2: this is not UTF-8 text"),
    (BOSS + "tools: [tools.py: fetch]\n", "9: write tools as a list"),
    (BOSS + "tools: fetch\n", "9: write 'fetch' as FILE.py:NAME"),
    (BOSS + "---\n" + BOSS, "10: a second document"),
    ("name: boss\nsystem_prompt:\n", "2: system_prompt is missing"),
    ("# to do\n", "1: the file is empty"),
    ("- name: boss\n", "1: write one agent as"),
    ("config: &me {me: *me}\n", "1: this is nested too deeply, or an alias holds itself"),
    ("config: " + "[" * 600, "1: this is nested too deeply"),
    (BOMB, "2: with its aliases expanded, this is too large"),
    (BOSS + "  x" * 400_000, " larger than the limit of 1 MB"),
]


@pytest.mark.parametrize(("text", "expected"), WRONG, ids=[expected for _, expected in WRONG])
def test_a_mistake_gets_its_file_line_and_cause(team, text, expected):
    assert refusal(team, text).startswith(f"llm_config/boss.yml:{expected}")


@pytest.mark.parametrize(
    "line", ["api_key_env: sk-secret", "config: {api_key: 'sk-secret}", "api_key: sk-secret"]
)
def test_an_error_never_shows_a_key(team, line):
    assert "secret" not in refusal(team, f"system_prompt: x\n{line}")


def test_two_agents_with_one_name_are_both_pointed_at(team):
    message = refusal(team, BOSS, {"chief.yml": "system_prompt: x\nname: Boss_agent"})
    assert message.startswith("llm_config/chief.yml:2: the name 'Boss' is taken by llm_config/boss.yml:1")


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, len(BOSS)), st.sampled_from([*"\t\n:[]{}&*!|>'\"#%-?, ", "<<: "]))))
def test_any_typing_slip_loads_or_is_a_config_error(team, slips):
    text = BOSS
    for at, slip in slips[:4]:
        text = text[:at] + slip + text[at:]
    try:
        assert len(team(text).agents) == 2
    except ConfigError as error:
        assert str(error).startswith("llm_config")


def test_python_beside_the_yaml_gives_tools_and_types(team):
    keys = "tools: tools.py:hire_agent\noutput_type: tools.py:Verdict\nsend_message: tools.py:Briefing\n"
    keys += "talks_to: scene_planner\nneeds_approval: [hire_agent, scene_planner_agent]\n"
    boss = team(BOSS + keys, {"tools.py": TOOLS}).agents["boss"]
    assert boss.tools[0]() == "one"
    assert boss.output_type(parts=[{"size": 2}]).parts[0].size == 2
    assert "deadline" in boss.send_message.model_fields
    assert len(boss.needs_approval) == 2


def test_each_team_and_each_load_gets_its_own_python(team):
    tools = "from words import WORD\ndef say() -> str:\n    'Say it.'\n    return WORD + '{}'\n"
    files = {"tools.py": tools.format(1), "words.py": "WORD = 'a'"}
    files |= {
        "b/tools.py": tools.format(2),
        "b/words.py": "WORD = 'b'",
        "b/x.yml": "instructions: x\ntools: tools.py:say",
    }
    boss = BOSS + "tools: tools.py:say"
    first, other = team(boss, files), Agency.load("llm_config/b")
    edited = team(boss, {"tools.py": tools.format(3), "words.py": "WORD = 'c'"})
    agents = first.agents["boss"], other.agents["x"], edited.agents["boss"]
    assert [agent.tools[0]() for agent in agents] == ["a1", "b2", "c3"]


@pytest.mark.parametrize(
    ("reference", "source", "expected"),
    [
        ("tool.py:f", "", "there is no tool.py in llm_config. Did you mean 'tools.py'?"),
        ("tools.py:fech", "def fetch(): ...", "defines no fech. Did you mean 'fetch'?"),
        (
            "tools.py:f",
            "\nimport not_here",
            "llm_config/tools.py:2: ModuleNotFoundError: No module named 'not_here'",
        ),
        ("tools.py:f", "\n\ndef f(:", "llm_config/tools.py:3: SyntaxError"),
        ("tools.py:f", "raise SystemExit(0)", "llm_config/tools.py:1: SystemExit"),
    ],
)
def test_python_that_cannot_be_loaded_is_named_with_both_lines(team, reference, source, expected):
    message = refusal(team, f"{BOSS}tools:\n- {reference}\n", {"tools.py": source})
    assert message.startswith("llm_config/boss.yml:10: ") and expected in message


def test_a_team_can_be_defined_in_python(team, tmp_path):
    Path("mine.py").write_text(
        "from studio import Agent, Agency\nsolo = Agent('Solo', 'Work.')\nteam = Agency(solo)"
    )
    agency = Agency.load("mine.py:team")
    assert (agency.entries, agency.source) == (["Solo"], f"{tmp_path}/mine.py:team")
    assert "of type Agent. Name an Agency" in refusal(Agency.load, "mine.py:solo")
    assert "write FILE.py:NAME" in refusal(Agency.load, "mine.py")


def test_the_argument_beats_the_setting_which_beats_the_roots_folder(team, tmp_path, monkeypatch):
    team(others={"a/x.yml": "instructions: x", "b/x.yml": "instructions: x"})
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    assert Agency.load().source == Agency.load("llm_config").source == str(tmp_path / "llm_config")
    monkeypatch.setenv("STUDIO_CONFIG", "llm_config/a")
    assert Agency.load().source == str(tmp_path / "llm_config/a")
    assert Agency.load("../llm_config/b").source == str(tmp_path / "llm_config/b")
    monkeypatch.setenv("STUDIO_CONFIG", "gone")
    assert "no team at gone (from STUDIO_CONFIG)" in refusal(Agency.load)


def test_a_folder_with_no_yaml_is_no_team(team):
    assert "no agent here" in refusal(Agency.load, ".")


def test_with_no_team_of_ones_own_the_packaged_one_is_used_with_a_notice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert Agency.load().entries == ["executive_producer"]
    assert capsys.readouterr() == ("", PACKAGED_NOTICE + "\n")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("receives: [task\nsystem_prompt: |\n  Hi\n", "a.yml:2: this is not valid YAML"),
        ("config: {top_p: 1\nsystem_prompt: Hi\n", "a.yml:2: this is not valid YAML"),
        ("system_prompt: |\n    Write.\n  Be brief.\n", "a.yml:3: the text under '|' starts here"),
        ("system_prompt: |\n    Role: poet\n  Format: ode\n", "a.yml:3: the text under '|' starts here"),
        ("system_prompt: |\nWrite.\n  Be brief.\n", "a.yml:3: the text under '|' starts here"),
        ("system_prompt: |\nRole: poet\n  Be brief.\n", "a.yml:3: the text under '|' starts here"),
        ("system_prompt: |\n  Write.\nmemory true\nentry: true\n", "a.yml:4: this is not valid YAML"),
    ],
)
def test_a_slip_in_yaml_is_named_at_the_line_where_it_began(tmp_path, text, complaint):
    (tmp_path / "a.yml").write_text(f"description: A poet.\n{text}")
    with pytest.raises(ConfigError, match=re.escape(complaint)):
        Agency.load(tmp_path)


def test_a_misspelt_provider_is_named():
    with pytest.raises(ConfigError, match="'opnai' is no provider. Did you mean 'openai'"):
        Agency(Agent("poet", "Write.", model="opnai:gpt-5.4-mini")).run("An ode")
