import cProfile
import pstats
from html.parser import HTMLParser

import pytest

from studio.storage.record import Record
from studio.views.captions import UNDERSTUDY
from studio.views.html import page, prose, run_bundle
from studio.views.transcript import transcript
from tests.views.records import HOSTILE, paused, revised


def summary(record):
    return run_bundle(record)["text/html"]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("view", [page, summary])
@pytest.mark.parametrize("record", [revised(HOSTILE, HOSTILE, HOSTILE), paused(HOSTILE, HOSTILE)])
def test_text_and_names_stay_text_and_nothing_is_fetched(view, record):
    found = Parsed(view(record))
    assert not found.tags & {"script", "img", "link"}
    assert not [key for key, _ in found.attributes if key.startswith("on") or key == "src"]
    assert all(value.startswith("#") for key, value in found.attributes if key == "href")
    assert "<script>window.hacked = 1</script>" in found.text
    assert not set("\x1b\x00\r") & set(found.text)


def test_the_page_holds_prompts_conversations_tokens_the_diff_and_the_sequence():
    html = page(revised())
    assert "You are the muse." in html and "6. writer final answer" in html and UNDERSTUDY in html
    assert "<td>all</td><td></td><td>7</td><td>700</td><td>0</td><td>140</td>" in html
    assert "<del>dawn.</del><ins>midnight.</ins>" in html
    assert ">Darker</text>" in html
    assert "left: 28.57%; width: 14.29%" in html  # the muse's call: from 1 s to 1.5 s of 3.5 s


def test_a_prompt_is_shown_again_only_where_it_changed():
    record = revised()
    assert page(record).count("<summary>System prompt") == 3
    object.__setattr__(record.entries[0].messages[-1].model_calls[0], "system_prompt", "Be brief.")
    assert page(record).count("<summary>System prompt, changed <span>Be brief.") == 1


@pytest.mark.parametrize("view", [page, summary])
def test_a_run_with_no_message_yet_is_drawn_with_its_error(view):
    assert "The key was refused." in view(Record("ab", "failed", [], error="The key was refused."))


def test_markdown_and_json_are_laid_out_and_deep_nesting_loses_nothing():
    assert "<li><strong>Ada</strong></li>" in prose("- **Ada**")
    assert Parsed(prose('{"risk":"élevé"}')).text == '{\n  "risk": "élevé"\n}'
    assert "bottom" in prose("> " * 40 + "bottom")


@pytest.mark.parametrize("view", [page, transcript])
def test_ten_times_the_turns_take_at_most_twelve_times_the_function_calls(view):
    def work(turns):
        record = revised()
        for conversation in record.conversations:
            conversation.messages *= turns
        with cProfile.Profile() as profile:
            view(record)
        return pstats.Stats(profile).total_calls

    work(1)  # compiles the templates
    assert 5 * work(3) < work(30) <= 12 * work(3)


def test_a_runs_display_has_the_tree_the_answer_and_the_usage():
    assert run_bundle(revised())["text/plain"].split("\n\n") == [
        f"Run ab: done. {UNDERSTUDY}",
        "boss  [thread: ab]  (6 messages)\n"
        "└── writer  [thread: ab-writer-12]  (6 messages)\n"
        "    └── muse  (stateless, 1 call)",
        "The ship sinks at midnight.",
        "Usage(calls=7, input_tokens=700, cached_tokens=0, output_tokens=140)",
    ]
    assert "The ship sinks at midnight." in summary(revised())
    assert 'Waiting for approval: CEO → publish {"note": "Ship it"' in run_bundle(paused())["text/plain"]


def test_a_runs_display_does_not_depend_on_the_clock():
    slow = revised()
    for call in slow.usage.model_calls:
        object.__setattr__(call, "end", call.end + 7)
    assert run_bundle(slow) == run_bundle(revised())
    assert page(slow) != page(revised())
