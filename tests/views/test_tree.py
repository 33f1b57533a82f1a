from studio.storage.record import Conversation, Leaf, Message, Record
from studio.views.tree import rows, tree
from tests.views.records import revised


def test_the_tree_shows_threads_and_stateless_agents_with_their_counts():
    record = revised()
    writer = record.entries[0].children[0]
    writer.children.append(Leaf("critic", writer.children[0].calls * 2))
    record.entries[0].children.append(
        Conversation("VA", "boss->VA", "ab-va-34", [Message("task", "c9", "Hello", 4)], [])
    )
    assert tree(record).splitlines() == [
        "boss  [thread: ab]  (6 messages)",
        "├── writer  [thread: ab-writer-12]  (6 messages)",
        "│   ├── muse  (stateless, 1 call)",
        "│   └── critic  (stateless, 2 calls)",
        "└── boss->VA  [thread: ab-va-34]  (1 message)",
    ]


def test_a_name_cannot_add_a_line_or_an_escape():
    assert tree(revised(worker="a\nb\x1b[2J\u2028")).splitlines()[1].startswith(r"└── a\nb\x1b[2J\u2028  [")


def test_each_model_call_belongs_to_one_row():
    assert [[call.agent for call in row.model_calls] for row in rows(revised())] == [
        ["boss"] * 3,
        ["writer"] * 3,
        ["muse"],
    ]


def test_a_queued_run_has_an_empty_tree():
    assert tree(Record("ab", "queued", [])) == ""
