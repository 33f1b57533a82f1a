"""The understudy's rules, seen through ChatOpenAI and plain LangChain agents, with no engine."""

import asyncio
import datetime
import json
import secrets
from enum import Enum
from typing import Literal

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

from studio.config.settings import packaged
from studio.errors import ConfigError
from studio.models import transport, wire
from studio.models.understudy.outline import sections
from studio.models.understudy.rules import Understudy
from tests.loopback import assert_valid

FILM = packaged("llm_config")
IDEA = "Write a short film about a lighthouse keeper"
STORY = "Write a story.\n## Title\n## Concept\n## Story\n## Ending"


def model(folder=None):
    transport = Understudy(folder)
    clients = {
        "http_client": httpx2.Client(transport=transport),
        "http_async_client": httpx2.AsyncClient(transport=transport),
    }
    return ChatOpenAI(model="m", api_key="none", base_url="http://x.invalid", stream_usage=True, **clients)


def say(*texts, prompt=None, folder=FILM, **keys):
    """The answer to the last of several user messages, each sent with the history before it."""
    messages = [{"role": "system", "content": prompt}] if prompt else []
    for text in texts:
        messages.append({"role": "user", "content": text})
        answer = Understudy(folder).reply({"messages": messages, **keys}).text
        messages.append({"role": "assistant", "content": answer})
    return answer


def converse(prompt, tools, *texts):
    agent, messages = create_agent(model(), tools=tools, system_prompt=prompt), []
    for text in texts:
        messages = agent.invoke({"messages": [*messages, ("user", text)]})["messages"]
    return messages


def calls_in(messages):
    return [(call["name"], call["args"]) for m in messages for call in getattr(m, "tool_calls", ())]


def worker(name, report):
    @tool(f"call_{name}_agent", description=name)
    def call(task: str, thread_id: str | None = None):
        return f"Thread id: {thread_id or secrets.token_hex(8)}\nContent: {report}"

    return call


WORKERS = [worker("cook", "## Menu\nSoup."), worker("host", "## Seating\nBy the window.")]


def test_tools_are_called_in_order_and_each_is_handed_what_came_back():
    messages = converse("Plan.\n## Menu\n## Seating", WORKERS, "A dinner")
    assert calls_in(messages) == [
        ("call_cook_agent", {"task": "A dinner"}),
        ("call_host_agent", {"task": "A dinner\n\n## Menu\nSoup."}),
    ]
    assert messages[-1].text == "## Menu\nSoup.\n\n## Seating\nBy the window."


def test_a_prompt_can_ask_for_all_the_calls_at_once():
    assert len(converse("Ask both in parallel.", WORKERS, "A dinner")[1].tool_calls) == 2


def test_a_quality_bar_sends_the_first_report_back_once_on_its_thread():
    messages = converse("Plan.\nQuality bar:\n- No soup. Ever.\n- Cheap.", WORKERS, "A dinner")
    thread_id = messages[2].text.split()[2]
    assert [name for name, _ in calls_in(messages)] == ["call_cook_agent"] * 2 + ["call_host_agent"]
    assert calls_in(messages)[1][1] == {"task": "Revise your report. No soup.", "thread_id": thread_id}


@pytest.mark.parametrize(
    ("note", "names"),
    [("Change the seating", ["host"]), ("A lighter menu", ["cook", "host"]), ("Cheaper", ["cook", "host"])],
)
def test_feedback_goes_to_the_thread_it_mentions_and_those_after_it(note, names):
    messages = converse("Plan.", WORKERS, "A dinner", note)
    threads = {message.name: message.text.split()[2] for message in messages[:5] if message.type == "tool"}
    expected = [(f"call_{name}_agent", threads[f"call_{name}_agent"]) for name in names]
    assert [(name, arguments["thread_id"]) for name, arguments in calls_in(messages)[2:]] == expected


@pytest.mark.parametrize(("prompt", "count"), [("Plan.", 2), ("If a call fails, stop.", 1)])
def test_an_error_is_reported_and_never_retried(prompt, count):
    busy = tool("call_cook_agent", description="Cooks")(lambda task: "Error: the cook is busy.")
    messages = converse(prompt, [busy, WORKERS[1]], "A dinner")
    assert len(calls_in(messages)) == count
    assert messages[-1].text.endswith("## Not done\n- cook: Error: the cook is busy.")


def test_random_ids_change_neither_words_nor_token_counts():
    def play():
        messages = converse("Plan.\n## Toast\nQuality bar: warm.", WORKERS, "A dinner", "Cheaper")
        return [(message.text, message.usage_metadata) for message in messages if message.type == "ai"]

    assert play() == play()


def test_a_plain_tool_gets_names_and_numbers_from_the_message():
    @tool
    def book(city: str, guests: int, nights: int):
        """Book a hotel."""
        return "Booked."

    messages = converse("Help.", [book], "Book Paris for 2 people and 5 nights", "And in Oslo, 1 for 3?")
    assert [arguments for _, arguments in calls_in(messages)] == [
        {"city": "Paris", "guests": 2, "nights": 5},
        {"city": "Oslo", "guests": 1, "nights": 3},
    ]
    assert messages[-1].text == "From book: Booked."


def test_tool_choice_is_obeyed():
    def chosen(choice):
        return calls_in([model().bind_tools(WORKERS, tool_choice=choice).invoke("A dinner")])

    assert chosen("none") == []
    assert chosen("call_host_agent") == [("call_host_agent", {"task": "A dinner"})]


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


class Part(BaseModel):
    size: Size
    parts: list["Part"]
    spare: "Part | None"


class Order(BaseModel):
    kind: Literal["only"]
    code: str = Field(pattern=r"^[A-Z]{4}$")
    short: str = Field(max_length=5)
    long: str = Field(min_length=400)
    share: float = Field(gt=0, lt=1)
    count: int = Field(gt=10, le=11)
    debt: int = Field(lt=-5)
    boxes: int = Field(ge=7, multiple_of=6)
    due: datetime.date
    pair: tuple[int, str]
    tags: set[str] = Field(min_length=3)
    extra: dict[str, int]
    urgent: bool
    part: Part


@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_any_schema_is_filled_validly(method):
    schema = Order.model_json_schema()
    filled = model().with_structured_output(schema, method=method).invoke("A large order for ACME")
    order = Order.model_validate(filled)
    assert (order.code, order.part.size) == ("ACME", Size.LARGE)


@pytest.mark.parametrize(
    ("prompt", "headings"),
    [
        (
            "## Role\nPlan.\n## Report format\n## Menu\n## Wine list\n## Quality bar",
            ["## Menu", "## Wine list"],
        ),
        ("Use `## Menu` and `## Wine list`.", ["## Menu", "## Wine list"]),
        ("Use these headings: Menu, Toast and Wine list. Be brief.", ["## Menu", "## Toast", "## Wine list"]),
        ("Role: plan.\nFormat:\nMENU: the food\nWINE: the drink", ["MENU:", "WINE:"]),
    ],
)
def test_the_answer_has_the_headings_that_the_prompt_asks_for(prompt, headings):
    parts = [part.split("\n") for part in say("A dinner for six", prompt=prompt, folder=None).split("\n\n")]
    assert [heading for heading, _ in parts] == headings
    assert all("A dinner for six" in body for _, body in parts)


def test_the_idea_the_prompt_and_the_temperature_each_change_the_words():
    answers = [
        say(IDEA, prompt=STORY, temperature=0.9),
        say(IDEA, prompt=STORY, temperature=0.8),
        say(IDEA, prompt="Be bold. " + STORY, temperature=0.9),
        say("A robot who learns to paint", prompt=STORY, temperature=0.9),
    ]
    assert len(set(answers)) == 4
    assert say(IDEA, prompt=STORY, temperature=0.9) == answers[0]


def test_it_remembers_only_the_history_that_it_is_given():
    assert "Ada" in say("I like tea.", "My name is Ada.", "What is my name?")
    assert "cannot tell" in say("What is my name?")
    assert "no earlier draft" in say("Make the ending darker")
    first, second = say(IDEA), say(IDEA, "Make the ending darker")
    assert first.split("## Ending")[0] == second.split("## Ending")[0]
    assert first != second


@pytest.mark.parametrize(
    "note",
    [
        "Change the ending to one where the dog saves him",
        "Make it a comedy about friendship",
        "Write a short film about two kids who find a map",
        "What is the title?",
    ],
)
def test_a_message_after_a_draft_is_a_note_whatever_its_words(note):
    first, second = (sections(say(IDEA, *notes, prompt=STORY)) for notes in ([], [note, "Darker"]))
    assert second["concept"] == first["concept"] and second["ending"] != first["ending"]


@pytest.mark.parametrize("before", ["Make the ending darker", "Hello."])
def test_a_message_after_one_that_led_to_no_work_is_the_brief(before):
    assert say(before, IDEA) == say(IDEA)


@pytest.mark.parametrize("idea", ["climate change", "a penguin that never learns to fly", "雨の日の本屋"])
def test_the_plot_and_the_ending_quote_the_idea(idea):
    film = sections(say(idea, prompt=STORY))
    assert f"“{idea}”" in film["story"].body and f"“{idea}”" in film["ending"].body


@pytest.mark.parametrize(
    ("task", "names"),
    [
        ("Mia and her dog", ["Mia"]),
        ("Nora runs a bakery. One day Tom walks in.", ["Nora", "Tom"]),
        ("Nguyen Thi Lan and Carlos swap suitcases in Lisbon", ["Nguyen Thi Lan", "Carlos"]),
        ("A taxi driver named Oluwaseun picks up a judge", ["Oluwaseun"]),
        ("Priya and her grandfather Venkat fix a radio", ["Priya", "Venkat"]),
        ("Farid, Noor and Yasmin move north, and Ramadan falls in the dark", ["Farid", "Noor"]),
        ("## Story\nA thaw.\n## Cast\n- **Elara** wants spring.\n- **Finn** skates.", ["Elara", "Finn"]),
    ],
)
def test_the_cast_has_the_names_that_it_was_given(task, names):
    assert say(task, prompt="## Cast").split("**")[1::2][: len(names)] == names


@pytest.mark.parametrize("idea", ["A monk called Anselm finds a typo", "They never score. Today, they do."])
def test_no_two_parts_share_a_name_and_no_small_word_is_one(idea):
    hero, *others = say(say(idea, prompt=STORY), prompt="## Cast").split("**")[1::2]
    assert hero not in (*others, "Today", "They")


def test_a_note_that_no_phrase_fits_is_said_not_to_be_taken():
    first, second = (say("A dinner", *notes, prompt="## Wine", folder=None) for notes in ([], ["Less wine"]))
    assert second == f"The understudy cannot act on the note “Less wine”. A real model would.\n\n{first}"


def test_a_stream_is_the_same_reply_with_the_delay_spread_over_it(monkeypatch):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    async def collect():
        return [chunk async for chunk in model(FILM).astream(IDEA)]

    whole = model(FILM).invoke(IDEA)
    monkeypatch.setenv("STUDIO_UNDERSTUDY_DELAY", "3")
    monkeypatch.setattr(transport.asyncio, "sleep", sleep)
    first, *rest = asyncio.run(collect())
    summed = sum(rest, first)
    assert (summed.text, summed.usage_metadata) == (whole.text, whole.usage_metadata)
    assert whole.response_metadata["model_name"] == "understudy"
    assert sum(pauses) == pytest.approx(3)
    assert max(pauses) < 0.5


def test_an_edit_to_the_phrase_file_shows_at_once(tmp_path):
    for dish in ("Soup", "Stew"):
        (tmp_path / "understudy.toml").write_text(f'[[phrases]]\nMenu = "{dish} for {{idea.inline}}."')
        assert say("A dinner", prompt="## Menu", folder=tmp_path) == f"## Menu\n{dish} for a dinner."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[phrases]", "line 1"),
        ("[[phrase]]", "phrase: Extra"),
        ('[[phrases]]\nwhen = "("', "not a regular expression"),
        ("[[notes]]\nMenu = 3", "notes.0.Menu"),
    ],
)
def test_a_broken_phrase_file_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "understudy.toml").write_text(text)
    with pytest.raises(ConfigError, match=f"understudy.toml: .*{cause}"):
        say("A dinner", folder=tmp_path)


def test_a_phrase_that_refers_to_itself_falls_back_to_plain_words(tmp_path):
    (tmp_path / "understudy.toml").write_text('[[phrases]]\nMenu = "{dish}"\ndish = "{menu}"')
    assert "A dinner" in say("A dinner", prompt="## Menu", folder=tmp_path)


BITS = [
    "## Title",
    "## Not done",
    "\n",
    "\n\n",
    " ",
    "{hero}",
    "{{task}}",
    '{"a": ',
    "Error: ",
    "?",
    "“",
    "”",
]
BITS += [
    "Thread id: 1\nContent: ",
    "Make it darker",
    "a film about ",
    "Quality bar:",
    "in parallel",
    "雪",
    "\\",
]
TEXT = st.lists(st.sampled_from(BITS) | st.text(max_size=5), max_size=6).map("".join)


@pytest.mark.exhaustive
@settings(max_examples=100, derandomize=True, deadline=None)
@given(prompt=TEXT, said=st.lists(TEXT, min_size=1, max_size=3), result=TEXT, count=st.integers(0, 2))
def test_every_turn_ends_in_an_answer_whatever_the_texts(prompt, said, result, count):
    tools = model().bind_tools(WORKERS).kwargs["tools"][:count]
    request = {"messages": [{"role": "system", "content": prompt}], "tools": tools}
    for text in said:
        request["messages"].append({"role": "user", "content": text})
        for _ in range(count + 2):  # each tool, one sending back, and the answer
            message = wire.completion(Understudy(FILM).reply(request), request)["choices"][0]["message"]
            request["messages"].append(message)
            if not (calls := message.get("tool_calls")):
                break
            request["messages"] += [
                {"role": "tool", "tool_call_id": c["id"], "content": result} for c in calls
            ]
        assert message["content"]
        assert_valid(json.loads(json.dumps(request)))
