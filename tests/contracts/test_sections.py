import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from pydantic import BaseModel

import studio
from studio import Agency, Agent, ConfigError
from studio.core.messages import ModelRetry
from studio.features.sections.headings import closed, split, split_report
from studio.views.html import page
from studio.views.transcript import transcript
from tests.scripts import again, agent, call, said

NAMES = ["Title", "Cast", "Verdict"]
WRITE = call("call_writer_agent", task="Write.")
FILM = "## Title\nDusk\n\n## Cast\nAda\n\n## Verdict\nMake it."


def bodies(text, names):
    return {name: body for name, body in split(text, names).sections.items() if body}


def team(replies, writer=("## Title\nDusk\n## Cast\nAda",), **keys):
    boss = agent("boss", replies, delegates_to=agent("writer", writer, memory=True), sections=NAMES, **keys)
    return Agency(boss), boss


def test_the_model_writes_only_what_is_new_and_is_told_so():
    agency, boss = team([WRITE, "## Verdict\nMake it."])
    run = agency.run("Go")
    assert run.text == studio.load_run(run.thread_id).text == agency.resume(run.thread_id).text == FILM
    assert said(boss, "user")[-1].endswith("write only ## Verdict")
    assert "write only" not in transcript(run.record)  # it is not stored
    assert "*The engine put in Title, Cast from writer.*" in transcript(run.record)
    assert "Written by the model, as:\n\n> #### Verdict\n> Make it.\n" in transcript(run.record)
    assert "The engine put in Title, Cast from writer." in page(run.record)


def test_on_a_later_message_the_model_is_told_what_it_may_keep_and_its_history_stays_short():
    kept = "## Title\n(unchanged)\n## Verdict\nNo."
    replies = [WRITE, "## Title\nDawn\n## Verdict\nYes.", again("call_writer_agent", "Recast."), kept]
    agency, boss = team(replies, ["## Title\nDusk\n## Cast\nAda", "## Cast\nBo"])
    run = agency.run("Recast", agency.run("Go").thread_id)
    assert run.text == "## Title\nDawn\n\n## Cast\nBo\n\n## Verdict\nNo."
    assert run.record.entries[0].messages[-1].filled == {"Title": "", "Cast": "writer"}
    assert "You may keep Title, Cast, Verdict" in said(boss, "user", 2)[-1]
    assert "write only ## Title and ## Verdict\nYou may keep Title, Verdict" in said(boss, "user")[-1]
    assert said(boss, "assistant")[1] == "## Title\nDawn\n## Verdict\nYes."  # or it would learn to retype


def test_a_section_that_nobody_wrote_goes_back_and_the_users_own_text_does_not_fill_it():
    agency, boss = team([WRITE, "Lovely.", "## Verdict\nMake it."])
    assert agency.run("## Verdict\nBad.").text == FILM
    assert "lacks these sections: ## Verdict" in said(boss, "user")[-1]
    assert said(boss, "user")[-1].endswith("## Verdict and any section that must be put right")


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
def test_splitting_a_text_loses_no_word_and_the_report_made_of_it_splits_the_same_way(lines):
    text = "\n".join(lines)
    try:
        intro, sections = split(text, NAMES)
    except ModelRetry:
        reject()
    report = "\n\n".join(map(closed, [intro, *(f"## {name}\n{body}" for name, body in sections.items())]))
    assert all(report.count(f"x{n}") == text.count(f"x{n}") for n in range(1, 6))
    assert split_report(report, NAMES) == {name: closed(body) for name, body in sections.items()}


@pytest.mark.parametrize("sections", [["A", "a"], ["A: B"], [""], ["A\nB"], [3]])
def test_sections_that_cannot_be_headings_are_refused(sections):
    with pytest.raises(ConfigError, match="sections is not valid: list each heading once"):
        Agent("a", "Write.", sections=sections)


def test_sections_and_an_output_type_exclude_each_other():
    with pytest.raises(ConfigError, match="Remove one"):
        Agency(Agent("a", "Write.", sections="A", output_type=type("Empty", (BaseModel,), {})))


def test_a_heading_of_a_workers_own_is_not_taken_for_the_title():
    agency, boss = team([WRITE, "## Title\nDusk\n## Verdict\nMake it."], writer=["# My report\n## Cast\nAda"])
    assert agency.run("Go").text == FILM and said(boss, "user")[-1].endswith(
        "write only ## Title and ## Verdict"
    )


@pytest.mark.parametrize("own", ["", "## Ending\nShe stays.\n"])
@pytest.mark.parametrize(
    "label", ["**Ending**: Keep it open.", "**Ending:** Keep it open.", "**Ending**\nKeep it open."]
)
def test_a_bold_label_inside_a_later_section_is_part_of_that_section(own, label):
    replies = [call("call_writer_agent", task="Write"), f"{own}## Notes\n**Pace**: Slow.\n{label}"]
    boss = agent(
        "boss", replies, delegates_to=agent("writer", ["## Ending\nShe stays."]), sections=["Ending", "Notes"]
    )
    assert Agency(boss).run("Go").text == f"## Ending\nShe stays.\n\n## Notes\n**Pace**: Slow.\n{label}"
