import io

from rich.console import Console

from studio import events
from studio.views.live import LiveTree
from tests.views.records import model_call

BOSS, MUSE = ("boss", "ab", "u1"), ("muse", "ab", "c1")
OPENING = [
    events.Started(*BOSS, "Go", None, False),
    events.ToolCall(*BOSS, "c1", "call_muse_agent", {}),
    events.Started(*MUSE, "An [red]idea\x1b[2J", "u1", True),
    events.Tokens(*MUSE, "Once upon\n"),
    events.Tokens(*MUSE, "a [b]time\x1b"),
]


def fed(stream, **console):
    tree = LiveTree(Console(file=io.StringIO(), _environ={}, **console))
    for event in stream:
        tree.feed(event)
    return tree


def test_without_a_terminal_each_step_is_a_plain_line_on_standard_error(capsys):
    with LiveTree() as tree:
        for event in [
            events.Waiting(*BOSS),
            *OPENING,
            events.Retry(*MUSE, "status 503"),
            events.Usage(*MUSE, model_call("muse", 0)),
            events.Report(*MUSE, "A ship", False),
            events.Paused(*BOSS, "c2", "publish", {}),
        ]:
            tree.feed(event)
    out, err = capsys.readouterr()
    assert out == ""
    assert err.splitlines() == [
        "Another writer holds this run. Waiting for it to finish.",
        "boss: started: Go",
        r"  muse: started: An [red]idea\x1b[2J",
        "  muse: trying again: status 503",
        "  muse: done, 120 tokens",
        "boss: waits for approval to call publish",
    ]


def test_a_terminal_shows_the_tail_of_what_each_agent_writes():
    boss, muse = fed(OPENING, force_terminal=True).draw().plain.splitlines()
    assert boss.endswith(" boss  waits for muse")
    assert muse.startswith("└── ") and muse.endswith(r" muse  Once upon a [b]time\x1b")


def test_a_terminal_says_when_the_understudy_plays():
    stream = [*OPENING, events.Usage(*BOSS, model_call("boss", 0))]
    assert "boss  (understudy)" in fed(stream, force_terminal=True).draw().plain


def test_a_retry_discards_the_tokens_so_far():
    assert "Once" not in fed([*OPENING, events.Retry(*MUSE, "reset")], force_terminal=True).draw().plain


def test_a_tree_taller_than_the_terminal_keeps_those_at_work():
    workers = [(f"worker{n}", "ab", f"c{n}") for n in range(60)]
    stream = [OPENING[0], *(events.Started(*who, "Go", "u1", True) for who in workers)]
    stream += [events.Report(*who, "Done", False) for who in workers[:-1]]
    _, worker, rest = fed(stream, force_terminal=True, width=80, height=24).draw().plain.splitlines()
    assert "worker59" in worker and rest == "… and 59 other tasks"


def test_a_stopped_run_leaves_no_spinner_and_a_pipe_keeps_its_output(capsys):
    with fed(OPENING, force_terminal=True) as tree:
        print("Thread id: ab")
    assert tree.draw().plain == "■ boss  stopped\n└── ■ muse  stopped"
    assert capsys.readouterr().out == "Thread id: ab\n"
