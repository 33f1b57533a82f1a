import re

from IPython.core.formatters import DisplayFormatter

from studio import Agency, Agent, ScriptedModel
from studio.views.captions import UNDERSTUDY
from studio.views.diagrams import sequence, team_graph, team_tree
from tests.views.records import paused, revised


def publish(text: str) -> str:
    """Publish a text."""
    return text


def company():
    ceo = Agent("CEO", "Lead.", talks_to="Dev", delegates_to="Muse", needs_approval="muse")
    dev = Agent("Dev", "Build.", talks_to="CEO", delegates_to="Muse", tools=publish, needs_approval=publish)
    return Agency(ceo, agents=[dev, Agent("Muse", "Dream.")])


def test_a_team_with_a_cycle_is_drawn_once_with_its_tools_and_approvals():
    assert team_tree(company()).splitlines() == [
        "CEO  (entry)",
        "├── Muse  (stateless, needs approval)",
        "└── Dev  (by message)",
        "    ├── Muse  (stateless)",
        "    ├── CEO  (by message, see above)",
        "    └── publish  (tool, needs approval)",
    ]


def test_the_graph_has_one_edge_for_each_link_and_draws_itself():
    graph = team_graph(company())
    names = dict(re.findall(r'(\w+)[(\[/]+"(\w+)"', graph)) | {"user": "user"}
    edges = {
        (names[a], line, names[b]) for a, line, b in re.findall(r"(\w+) (-\S+(?: approval\|)?) (\w+)", graph)
    }
    assert edges == {
        ("user", "-->", "CEO"),
        ("CEO", "-->|needs approval|", "Muse"),
        ("CEO", "-.->", "Dev"),
        ("Dev", "-->", "Muse"),
        ("Dev", "-.->", "CEO"),
        ("Dev", "---|needs approval|", "publish"),
    }
    assert company()._repr_mimebundle_() == {"text/vnd.mermaid": graph, "text/plain": team_tree(company())}


def test_a_sequence_nests_each_task_between_its_call_and_its_report():
    assert sequence(revised("## Plot\ndawn")).plain.splitlines() == [
        UNDERSTUDY,
        "user → boss: dawn",
        "boss → writer: dawn",
        "writer → muse: An idea",
        "muse ⇢ writer: dawn",
        "writer ⇢ boss: dawn",
        "boss → writer: Darker",
        "writer ⇢ boss: midnight",
        "boss ⇢ user: midnight",
    ]


def test_a_reader_without_mermaid_gets_the_plain_form():
    diagram = sequence(revised())
    assert DisplayFormatter().format(diagram)[0] == {"text/vnd.mermaid": diagram, "text/plain": diagram.plain}


def test_an_unfinished_run_has_no_arrow_back():
    assert [line.strip() for line in sequence(paused()).splitlines()[2:]] == [
        "participant a0 as user",
        "participant a1 as CEO",
        "a0->>a1: Go",
        "a1->>a1: publish",
        "a1->>a1: count",
    ]


def test_a_stored_run_with_two_entries_and_a_cycle_is_drawn_in_the_order_it_happened():
    def message(to, text):
        return ScriptedModel.call("send_message", recipient_agent=to, message=text)

    a = Agent("A", "Talk.", model=ScriptedModel([message("B", "ping"), "back", "done", "bye"]))
    b = Agent("B", "Talk.", model=ScriptedModel([message("A", "pong"), "over", "hello"]))
    agency = Agency([a, b, [a, b], [b, a]])
    thread_id = agency.run("one", recipient_agent=a).thread_id
    agency.run("two", thread_id, recipient_agent=b)
    assert sequence(agency.run("three", thread_id, recipient_agent=a).record).plain.splitlines() == [
        *["user → A: one", "A → B: ping", "B → A: pong", "A ⇢ B: back", "B ⇢ A: over", "A ⇢ user: done"],
        *["user → B: two", "B ⇢ user: hello", "user → A: three", "A ⇢ user: bye"],
    ]
