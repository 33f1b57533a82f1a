"""Thinking, calls written as text, JSON within prose, and streams that repeat themselves."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from pydantic import BaseModel

import studio
from studio import Agency, Agent, events
from studio.models.text_calls import read_reply
from studio.models.text_json import extract_json
from studio.models.tokens import TokenFilter
from tests.models.mocks import USAGE, both_ways, on_screen, pilot, play, raw, spelled, stream_of, tool_call

CALL = '{"name": "tide", "arguments": {"port": "Brest"}}'


class Tide(BaseModel):
    hour: int


def results(server):
    return [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"]


@both_ways
@pytest.mark.parametrize("size", [1, 5, 500])
@pytest.mark.parametrize(
    "text",
    [
        "<think>The moon is full.</think>At six.",
        "\n<think>\n\n</think>\n\nAt six.",
        "<thinking>One.</thinking>\n<thought>Two.</thought> At six.",
        f"<think>I could send <tool_call>{CALL}</tool_call></think>At six.",
    ],
)
def test_thinking_is_in_neither_the_report_nor_the_tokens(server, tide, text, size, streamed):
    server.play([spelled(text, size)])
    run, tokens = play(pilot(server, tools=[tide]), streamed)
    assert (run.text, tokens, tide.asked) == ("At six.", "At six." if streamed else "", [])


@both_ways
@pytest.mark.parametrize("text", ["<think>The moon is full.</think>\n", "<think>The moon is", "<think>"])
def test_a_reply_that_is_only_thinking_goes_back(server, text, streamed):
    server.play([spelled(text), "At six."])
    run, tokens = play(pilot(server), streamed)
    assert (run.text, tokens) == ("At six.", "At six." if streamed else "")
    assert "empty" in server.requests[1]["messages"][-1]["content"]


@both_ways
@pytest.mark.parametrize("text", ["The moon is full.\n</think>\n\nAt six.", "Full moon</think>At six."])
def test_thinking_with_only_a_closing_tag_is_taken_back_once_and_then_never_shown(server, text, streamed):
    server.play(spelled(text))
    agency = pilot(server)
    seen = list(agency.stream("When?", tokens=streamed))
    assert (seen[-1].run.text, on_screen(seen)) == ("At six.", "At six." if streamed else "")
    assert play(agency, streamed)[1] == ("At six." if streamed else "")


@both_ways
@pytest.mark.parametrize(
    "text",
    [
        "Qwen puts its reasoning between <think> and </think>, then answers.",
        "Strip everything up to `</think>`.",
        "It ends with </think> and then the answer follows.",
        "The last tag is </think>",
        "<think> is the tag that opens it.",
        "For example:\n```\nHmm.\n</think>\nYes.\n```",
        "Like this:\n<think>\nHmm.\n</think>\nYes.",
        '{"tag": "a</think>B"}',
        "<b>At six.</b> 1 < 2 [sic] {",
        "A call goes inside <tool_call> tags.",
        'Qwen writes\n```\n<tool_call>{"name": "f", "arguments": {}}</tool_call>\n```\nand waits.',
        json.dumps({"example": f"<tool_call>{CALL}</tool_call>"}),
        '{"name": "Ann", "arguments": {"port": "Brest"}}',
        '{"name": "tide", "height": 6}',
        '{"name": "tide", "parameters": {"port": "string"}, "description": "A tool of mine."}',
        f'{{"example": {CALL}, "valid": true}}',
        '```json\n{"hour": 6}\n```\n',
    ],
)
def test_an_answer_that_is_neither_thinking_nor_a_call_stays_whole(server, tide, text, streamed):
    server.play([spelled(text)])
    run, tokens = play(pilot(server, tools=[tide]), streamed)
    assert (run.text, tokens, tide.asked) == (text, text if streamed else "", [])


@both_ways
def test_a_model_class_of_the_users_own_is_repaired_too(streamed):
    model = GenericFakeChatModel(messages=iter(["<think>The moon is full.</think> At six."]))
    run, tokens = play(Agency(Agent("pilot", "Advise.", model=model)), streamed)
    assert (run.text, tokens) == ("At six.", "At six." if streamed else "")


def test_the_plain_model_leaves_out_thinking(server):
    server.play([spelled("<think>Hm.</think>At six.")] * 2)
    model = studio.chat_model(base_url=server.url)
    assert model.invoke("When?").text == "".join(chunk.text for chunk in model.stream("When?")) == "At six."


BITS = [
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    CALL,
    "```json\n",
    "```",
    "{",
    "<",
    " ",
    "\n",
    "Hi.",
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(BITS), max_size=8).map("".join), st.integers(1, 12), st.booleans())
def test_however_a_reply_is_split_the_tokens_add_up_to_its_text(text, size, wait):
    seen = []
    tokens = TokenFilter(lambda kind, said: seen.append(kind("pilot", "", "", said)), ["tide"], wait=wait)
    for at in range(0, len(text), size):
        tokens.feed(text[at : at + size])
    tokens.finish(text, [])
    assert on_screen(seen).strip() == read_reply(text, ["tide"], [])[0].strip()


def test_an_answer_is_shown_while_it_is_still_coming():
    seen = []
    tokens = TokenFilter(lambda _, text: seen.append(text), ["tide"], wait=False)
    for piece in ("<think>The moon is full.</think>", "High", " tide {{soon}}", " at"):
        tokens.feed(piece)
    assert seen == ["High", " tide {{soon}}", " at"]


@both_ways
@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"[{CALL}]",
        f"```json\n{CALL}\n```",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>{CALL}",
        f"<think>I need the tool.</think><tool_call>{CALL}</tool_call>",
        f"[TOOL_CALLS][{CALL}]",
        '<|python_tag|>{"name": "tide", "parameters": {"port": "Brest"}}',
        '{"name": "Tide", "arguments": "{\\"port\\": \\"Brest\\"}"}',
        '<function=tide>{"port": "Brest"}</function>',
        "<tool_call>\n<function=tide>\n<parameter=port>\nBrest\n</parameter>\n</function>\n</tool_call>",
    ],
)
def test_a_call_written_as_text_is_run_and_not_shown(server, tide, text, streamed):
    server.play([spelled(text), "At six."])
    run, tokens = play(pilot(server, tools=[tide]), streamed)
    assert (run.text, tide.asked, tokens) == ("At six.", ["Brest"], "At six." if streamed else "")
    assert not server.requests[1]["messages"][2]["content"]


@both_ways
@pytest.mark.parametrize(
    "form", ["<tool_call>{}</tool_call>\n<tool_call>{}</tool_call>", "```json\n{}\n{}\n```"]
)
def test_several_calls_in_one_text_all_run(server, tide, form, streamed):
    server.play([spelled(form.format(CALL, CALL.replace("Brest", "Cork"))), "At six."])
    play(pilot(server, tools=[tide]), streamed)
    assert sorted(tide.asked) == ["Brest", "Cork"]


@both_ways
@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('<tool_call>{"name": "tide", "arguments": {"port": "Brest}}</tool_call>', "not a valid JSON"),
        ('{"name": "tide", "arguments": {"port": Brest}}', "not a valid JSON"),
        ("{'name': 'tide', 'arguments': {'port': 'Brest'}}", "not a valid JSON"),
        ('<tool_call>{"port": "Brest"}</tool_call>', "not a valid JSON"),
        ('<function=tide>{"port": </function>', "not a valid JSON"),
        ('{"name": "tide", "arguments": {"port": "Brest", "port": "Cork"}}', "not a valid JSON"),
        ('<tool_call>{"name": "moon", "arguments": {}}</tool_call>', "There is no tool 'moon'"),
        (f"You could send\n```json\n{CALL}\n```\nbut I would not.", "in the middle of your text"),
    ],
)
def test_a_call_in_text_that_cannot_be_run_goes_back(server, tide, text, told, streamed):
    server.play([spelled(text), "At six."])
    assert (play(pilot(server, tools=[tide]), streamed)[0].text, tide.asked) == ("At six.", [])
    assert told in results(server)[0]


@both_ways
def test_a_call_that_is_both_made_and_written_runs_once(server, tide, streamed):
    made = tool_call('{"port": "Brest"}', id="a", index=0)
    server.play([raw({"content": f"<tool_call>{CALL}</tool_call>", "tool_calls": [made]}), "At six."])
    assert (play(pilot(server, tools=[tide]), streamed)[0].text, tide.asked) == ("At six.", ["Brest"])


def test_an_agent_with_no_tools_may_answer_with_a_call(server):
    server.play([f"<tool_call>{CALL}</tool_call>"])
    assert pilot(server).run("Show me a call.").text == f"<tool_call>{CALL}</tool_call>"


@both_ways
@pytest.mark.parametrize(
    "text",
    [
        'Here it is: {"hour": 6}',
        '{"hour": 6}\nI hope that helps {you}.',
        'Sure:\n```JSON\n{"hour": 6}\n```',
        '<think>Is it {"hour": 500}?</think>\n{"hour": 6}',
    ],
)
def test_the_json_in_an_answer_is_read_at_the_first_try(server, text, streamed):
    server.play([spelled(text)])
    assert play(pilot(server, output_type=Tide), streamed)[0].final_output == Tide(hour=6)


def test_a_sound_part_of_broken_json_is_not_taken_for_the_answer():
    with pytest.raises(ValueError, match="a broken one"):
        extract_json('Here: {"name": oops, "tide": {"hour": 6}}')


BREST, CORK = '{"port": "Brest"}', '{"port": "Cork"}'


@pytest.mark.parametrize(
    ("parts", "asked"),
    [
        ([tool_call(piece, index=0, id="a") for piece in ("", '{"port"', ': "Brest"}', "")], ["Brest"]),
        ([tool_call('{"port"', index=0, id="a"), tool_call(': "Brest"}', index=0, id="b")], ["Brest"]),
        ([tool_call("", "ti", index=0, id="a"), tool_call(BREST, "de", index=0)], ["Brest"]),
        ([tool_call('{"port"', id="a"), tool_call(': "Brest"}', None)], ["Brest"]),
        ([tool_call(BREST, index=0, id="a")] * 2, ["Brest"]),
        ([tool_call(BREST, index=0, id="a"), tool_call(CORK, index=0, id="b")], ["Brest", "Cork"]),
        ([tool_call(BREST, id=""), tool_call(CORK, id="")], ["Brest", "Cork"]),
        (
            [tool_call(piece, index=i) for i, piece in [(0, "{"), (1, "{"), (0, BREST[1:]), (1, CORK[1:])]],
            ["Brest", "Cork"],
        ),
    ],
    ids=[
        "name repeated",
        "new ids",
        "name split",
        "no index",
        "sent twice",
        "one index",
        "no ids",
        "interleaved",
    ],
)
def test_the_parts_of_streamed_calls_are_joined(server, tide, parts, asked):
    calls = raw({}, [{"tool_calls": [part]} for part in parts])
    server.play([calls, "At six.", calls])
    agency = pilot(server, tools=[tide])
    play(agency, streamed=True)
    assert sorted(tide.asked) == asked and results(server) == ["06:12"] * len(asked)
    first, *rest = studio.chat_model(agency.agents["pilot"]).stream("When?")
    assert [(call["name"], call["args"]["port"]) for call in (first + rest).tool_calls] == [
        ("tide", port) for port in asked
    ]


def test_usage_and_an_ending_that_a_stream_repeats_count_once(server):
    end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": USAGE}
    text = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "At six."}}]}
    server.play([stream_of(text | {"usage": USAGE | {"completion_tokens": 2, "total_tokens": 22}}, end, end)])
    [call] = [event.call for event in pilot(server).stream("When?") if isinstance(event, events.Usage)]
    assert (call.model, call.input_tokens, call.output_tokens) == ("local", 20, 5)
