import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

import studio
from studio import Agency, Agent, ConfigError, RunFailed
from studio.engine.contracts.headings import bodies
from studio.engine.contracts.sections import assemble
from studio.views.html import page
from studio.views.transcript import transcript
from tests.scripts import again, agent, call, results, said

NAMES = ["Title", "Cast", "Verdict"]
WRITE = call("call_writer_agent", task="Write.")
FILM = "## Title\nDusk\n\n## Cast\nAda\n\n## Verdict\nMake it."


def team(replies, writer=("## Title\nDusk\n## Cast\nAda",), **keys):
    boss = agent("boss", replies, delegates_to=agent("writer", writer, memory=True), sections=NAMES, **keys)
    return Agency(boss), boss


def test_the_model_writes_only_what_is_new_and_is_told_so():
    agency, boss = team([WRITE, "## Verdict\nMake it."])
    run = agency.run("Go")
    assert run.text == studio.load_run(run.thread_id).text == agency.resume(run.thread_id).text == FILM
    assert results(boss)[0].endswith("write only ## Verdict")
    assert "write only" not in transcript(run.record)  # it is not stored
    assert "*The engine put in Title, Cast from writer.*" in transcript(run.record)
    assert "Written by the model, as:\n\n> #### Verdict\n> Make it.\n" in transcript(run.record)
    assert "The engine put in Title, Cast from writer." in page(run.record)


def test_the_newest_text_wins_whether_it_is_a_report_or_the_agents_own_answer():
    replies = [
        WRITE,
        "## Title\nDawn\n## Verdict\nYes.",
        "## Verdict\nNo.",
        again("call_writer_agent", "Recast."),
        "Recast.",
    ]
    agency, boss = team(replies, ["## Title\nDusk\n## Cast\nAda", "## Cast\nBo"])
    thread_id = agency.run("Go").thread_id
    assert agency.run("Sure?", thread_id).text == "## Title\nDawn\n\n## Cast\nAda\n\n## Verdict\nNo."
    assert (
        agency.run("Recast", thread_id).text == "Recast.\n\n## Title\nDawn\n\n## Cast\nBo\n\n## Verdict\nNo."
    )
    assert said(boss, "assistant")[2] == "## Verdict\nNo."  # or it would learn to retype


def test_a_section_that_nobody_wrote_goes_back_and_the_users_own_text_does_not_fill_it():
    agency, boss = team([WRITE, "Lovely.", "## Verdict\nMake it."])
    assert agency.run("## Verdict\nBad.").text == FILM
    assert "lacks these sections: ## Verdict" in said(boss, "user")[-1]
    assert said(boss, "user")[-1].endswith("## Verdict and any section that must be put right")
    with pytest.raises(RunFailed, match="lacks these sections: ## Title, ## Cast"):
        team(lambda _: "## Verdict\nMake it.", must_call=[])[0].run("Go")


def test_a_workers_remark_under_another_heading_does_not_replace_that_section():
    writer = agent("writer", ["## Ending\nShe leaves."], sections="Ending")
    director = agent(
        "director", ["## Scenes\n1. Dusk.\n**Ending:** fade out\n## Props\nA lamp."], sections="Scenes"
    )
    replies = [WRITE, call("call_director_agent", task="Plan."), "Here."]
    run = Agency(
        agent("boss", replies, delegates_to=[writer, director], sections=["Ending", "Scenes", "Props"])
    ).run("Go")
    assert (
        run.text
        == "Here.\n\n## Ending\nShe leaves.\n\n## Scenes\n1. Dusk.\n**Ending:** fade out\n\n## Props\nA lamp."
    )


def test_references_are_expanded_first():
    assert team([WRITE, "{{report:writer}}\n## Verdict\nMake it."], references=True)[0].run("Go").text == FILM


@pytest.mark.parametrize(
    "text",
    [
        "## Title: Dusk\n**Cast:**\nAda",
        "**Title:** Dusk\n\n**Cast**: Ada",
        "**Title: Dusk**\n__Cast__\nAda",
        "# TITLE\r\nDusk\r\n\r\n### cast:\r\n\r\nAda\r\n",
        "### **Title**\nDusk\n\n---\n\n### 2. Cast ###\nAda",
        "1. **Title**: Dusk\n2. **Cast**: Ada",
        "```markdown\n## Cast\nAda\n## Title\nDusk\n```",
        "Title: Dusk\n\nCast:\nAda",
        "## Title\nDusk\n## Budget\nSmall\n## Cast\nAda\n## Verdict\n(unchanged)",
        "## Title\nDusk\n## Cast\nAda\n## Verdict\n",
    ],
)
def test_headings_are_read_as_models_write_them(text):
    assert bodies(text, NAMES) == {"Title": "Dusk", "Cast": "Ada"}


@pytest.mark.parametrize(
    "body",
    [
        "### Ada\nA keeper.\n**Bo**\nA pilot.",
        "```sh\n# Title\n## Verdict\n```",
        "- **Title:** Captain\n### Title sequence",
        "**Title** is what she wants.",
        "- Ada\n    - indented",
        "## Ada\nA keeper.\n## Bo\nA pilot.",
        "Ada\nVerdict: guilty",
    ],
)
def test_what_only_looks_like_a_heading_stays_in_its_section(body):
    assert bodies(f"## Cast\n{body}", NAMES) == {"Cast": body}


def test_a_section_of_nothing_but_signs_counts():
    assert bodies("## Verdict\n👍", NAMES) == {"Verdict": "👍"}


LINES = [
    "## Title",
    "**Cast:** x1",
    "# Verdict: x2",
    "## Other x3",
    "### x4",
    "x5",
    "",
    "```",
    "**Title**",
    "## Cast",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=10))
def test_putting_a_report_together_loses_none_of_the_models_words(lines):
    text = "\n".join(lines)
    report = assemble(text, NAMES, dict.fromkeys(NAMES, ("writer", "held")))
    assert all(report.text.count(f"x{n}") == text.count(f"x{n}") for n in range(1, 6))
    assert not report.missing


@pytest.mark.parametrize("sections", [["A", "a"], ["A: B"], [""], ["A\nB"], [3]])
def test_sections_that_cannot_be_headings_are_refused(sections):
    with pytest.raises(ConfigError, match="sections is not valid: list each heading once"):
        Agent("a", "Write.", sections=sections)


def test_sections_and_an_output_type_exclude_each_other():
    with pytest.raises(ConfigError, match="Remove one"):
        Agency(Agent("a", "Write.", sections="A", output_type=type("Empty", (BaseModel,), {})))


@pytest.mark.parametrize(
    ("report", "title"),
    [
        ("## Dusk\n\nCast: Ada", "Dusk"),
        ("# Dusk\n## Cast\nAda", "Dusk"),
        ("# My report\n## Title\nDawn\n## Cast\nAda", "Dawn"),
    ],
)
def test_a_report_that_begins_with_a_heading_of_its_own_gives_a_title_that_nobody_else_wrote(report, title):
    agency, _ = team([WRITE, "## Verdict\nMake it."], writer=[report])
    assert agency.run("Go").text == FILM.replace("Dusk", title)
