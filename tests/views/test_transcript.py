import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from studio import Agency, Agent, ScriptedModel
from studio.views.captions import UNDERSTUDY
from studio.views.transcript import transcript
from tests.views.records import HOSTILE, paused, revised

READER = MarkdownIt("commonmark").enable("table")  # as GitHub reads it, with HTML on
PIECES = [
    *"#>-=`~\n\r\t a1.*[]()!<|\\\x0c\x85\u2028",
    "## ",
    "```",
    "\n---",
    "<b>",
    "<!--",
    "![a](b)",
    "[a]: b",
]


def grepped(text):
    return [line for line in text.splitlines() if line.startswith("#")]


def test_the_outline_has_every_message_in_delegation_order():
    assert grepped(transcript(revised())) == [
        "# Run `ab`",
        "## boss — thread `ab` (6 messages)",
        "### [1] Task given to boss",
        "### [2] boss delegates → call_writer_agent",
        "### [3] Result from call_writer_agent",
        "### [4] boss delegates → call_writer_agent",
        "### [5] Result from call_writer_agent",
        "### [6] boss final answer",
        "## writer — thread `ab-writer-12` (6 messages)",
        "### [1] Task given to writer",
        "### [2] writer delegates → call_muse_agent",
        "### [3] Result from call_muse_agent",
        "### [4] writer final answer",
        "### [5] Task given to writer",
        "### [6] writer final answer",
    ]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join))
@example(HOSTILE)
@example("\t# after a tab")
@example("> " * 30 + "# deep")
def test_no_text_or_name_can_break_the_outline_or_add_html(text):
    written = transcript(revised(text, worker=f"w{text}", tool=f"t{text}"))
    tokens = READER.parse(written)
    outline = [token for token in tokens if token.type == "heading_open" and token.tag <= "h3"]
    assert len(grepped(written)) == 15
    assert [token.level for token in outline] == [0] * 15
    kinds = {inner.type for token in tokens for inner in [token, *(token.children or [])]}
    assert not kinds & {"html_block", "html_inline", "image"}


def test_a_report_keeps_its_headings_below_the_outline():
    html = READER.render(transcript(revised("## Plot\nOne\nTwo\n```\n# a comment\n```")))
    assert html.count("<h4>Plot</h4>\n<p>One<br />\nTwo</p>\n<pre><code># a comment\n") == 9


def test_names_read_as_they_were_typed():
    html = READER.render(transcript(revised(worker="*R&D* <b> _x_ #")))
    assert "<h3>[1] Task given to *R&amp;D* &lt;b&gt; _x_ #</h3>" in html


def test_control_characters_are_spelt_out():
    written = transcript(revised("a\x1b[2J\x00b\rc"))
    assert r"a\x1b[2J\x00b\rc" in written and not set("\x1b\x00\r") & set(written)


def test_nothing_is_cut_short():
    assert transcript(revised("word " * 40_000)).count("word") == 9 * 40_000


def test_references_are_shown_as_delivered_and_as_written():
    script = ScriptedModel([ScriptedModel.call("call_writer_agent", task="{{task}}"), "{{report:writer}}"])
    writer = Agent("writer", "Write.", model=ScriptedModel(["It sinks at midnight."]))
    boss = Agent("boss", "Lead.", model=script, delegates_to=writer, references=True)
    written = transcript(Agency(boss).run("The ship sinks at dawn.").record)
    assert "> {{task}}\n\nDelivered as:\n\n> The ship sinks at dawn." in written
    assert "at midnight.\n\nWritten with references, as:\n\n> {{report:writer}}" in written


def test_an_unfinished_run_shows_each_open_call_with_all_its_arguments():
    written = transcript(paused())
    assert "## user->CEO — thread `ab` (2 messages)" in written
    assert "Waiting for approval: CEO → publish (call `c1`)." in written
    assert "> Ship it\n\nArgument **copies**:\n\n> [1, 2]\n\n*Waiting for approval.*" in written
    assert written.endswith("### [2] CEO delegates → count\n\n*No arguments.*\n\n*No result yet.*\n")


@pytest.mark.parametrize("model", ["understudy", "gpt-5.4-mini"])
def test_it_says_so_only_when_the_understudy_played(model):
    assert (UNDERSTUDY in transcript(revised(model=model))) == (model == "understudy")
