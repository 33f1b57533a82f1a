from studio.views.charts import diff, revisions, timeline
from tests.views.records import model_call, revised


def test_a_week_between_two_messages_is_cut_from_the_timeline():
    clock = timeline(tuple(model_call("a", start) for start in [100, 100.25, 101, 604_900]))
    assert clock.starts == {100: 0, 100.25: 0.25, 101: 1, 604_900: 1.5}
    assert (clock.cuts, clock.length) == ([1.5], 2)


def test_a_revision_is_a_later_report_on_the_same_thread():
    [(agent, _, task, before, after)] = revisions(revised())
    assert (agent, task) == ("writer", "Darker")
    assert list(diff(before, after)) == [
        [("same", "The ship sinks at "), ("del", "dawn."), ("ins", "midnight."), ("same", "\n")]
    ]


def test_a_failed_answer_is_no_revision():
    record = revised()
    record.conversations[1].messages[-1].failed = True
    assert list(revisions(record)) == []


def test_a_diff_keeps_one_line_around_a_change():
    assert list(diff("a\nb\nc\nd\ne", "a\nb\nnew\nd\ne")) == [
        [("same", "b\n"), ("del", "c"), ("ins", "new"), ("same", "\n"), ("same", "d\n")]
    ]
    assert list(diff("same", "same")) == []


def test_reports_too_long_to_match_are_shown_whole():
    before = "\n".join(map(str, range(3000)))
    after = before.replace("7", "seven")
    assert list(diff(before, after)) == [[("del", before + "\n"), ("ins", after)]]
