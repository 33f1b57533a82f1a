"""Random teams, random replies and random stops. `STUDIO_TEST_EXAMPLES=2000` makes it a longer hunt."""

import asyncio
import json
import os
import re
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from unittest import mock

import psycopg
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from studio import Agency, Agent, DatabaseError, RunFailed, ScriptedModel
from studio.models.wire import Fault, Reply, SentCall
from studio.storage.connection import Connection
from studio.views.transcript import transcript
from tests.durability.stored import turns, whole
from tests.loopback import assert_valid

NAMES = ["a", "b", "c", "d"]
ODD_TEXT = "\0 \ud800 <script> \n## Heading \x1b[2J {{task"
CALLS = ["new"] * 4 + ["again"] * 3 + ["reference"] * 2
CALLS += ["broken", "empty", "unknown tool", "invented id", "object", "same id", "no id", "odd"]
ANSWERS = (
    ["plain"] * 4 + ["reference", "odd", "empty", "cut off", "cut-off call", "refusal"] + ["wrong key"] * 2
)


ACTIONS = ["resume", "resume", "resume", "reject", "message", "other entry"]


@st.composite
def cases(draw):
    """A team, its model's replies, and the user's steps. Hypothesis's own lists would mostly be trivial."""
    random = draw(st.randoms(use_true_random=True))
    names = NAMES[: random.randint(1, len(NAMES))]

    def some(choices, least=0):
        return random.sample(choices, min(random.randint(least, 2), len(choices)))

    team = {"leaf": {"references": random.random() < 0.5}}  # links may form any cycle
    for name in names:
        delegates, talks, tools = some([*names, "leaf"], name == "a"), some(names), some(["note", "fail"])
        team[name] = {
            "entry": name == "a" or random.random() < 0.3,
            "memory": True,
            "delegates_to": delegates,
            "talks_to": talks,
            "tools": tools,
            "needs_approval": some([*delegates, *talks, *tools]) if random.random() < 0.5 else [],
            "references": random.random() < 0.7,
            "max_history": random.choice([None, None, None, 0, 60]),
        }

    def reply():
        calls = [(random.choice(CALLS), random.randrange(12)) for _ in range(random.randint(1, 3))]
        return calls if random.random() < 0.55 else random.choice(ANSWERS), random.choice([0, 0, 0.003, 0.01])

    def stop():
        """The write that fails, the event at which the run is cancelled, or the budget."""
        how = random.choice(["never", "database", "database", "cancel", "cancel", "budget"])
        return how, random.randint(how == "budget", {"cancel": 20, "database": 8}.get(how, 4))

    script = [reply() for _ in range(random.randint(8, 20))]
    steps = [(random.choice(ACTIONS), stop()) for _ in range(random.randint(3, 6))]
    return team, script, steps, random.random() < 0.3


def texts(record):
    return {(each.thread_id, said.id, said.text) for each in record.conversations for said in each.messages}


@dataclass
class Asked:
    messages: list
    worth_storing: bool = False


class Play:
    """A team whose one model gives the drawn replies, and then plain answers. Every text is unique."""

    def __init__(self, team, script, streamed):
        self.team, self.script, self.streamed = team, iter(script), streamed
        self.asked, self.invalid, self.noted, self.approved = [], [], [], []
        self.thread_id, self.record, self.sent = None, None, []
        self.numbers, self.first_of_turn = count(), 0

        def note(task: str):
            self.noted.append(task)
            return "Noted."

        self.tools_fail = True

        async def fail(task: str):
            if self.tools_fail:
                raise OSError(ODD_TEXT)

        model, tools = ScriptedModel(self.reply), {"note": note, "fail": fail}
        self.agency = Agency(
            agents=[
                Agent(name, name, model=model, **keys | {"tools": [tools[t] for t in keys.get("tools", ())]})
                for name, keys in team.items()
            ]
        )

    async def reply(self, request):
        number, asked = len(self.asked), Asked(request["messages"])
        self.asked.append(asked)
        try:
            assert_valid(request)
        except AssertionError as problem:
            self.invalid.append((problem, request["messages"]))
        move, delay = next(self.script, ("plain", 0))
        await asyncio.sleep(delay)
        if move == "wrong key":
            return Fault(401)
        # A leaf's replies are stored with its report, so one that goes back for repair can be lost.
        is_leaf, text = request["messages"][0]["content"].startswith("leaf"), f"answer {number}"
        asked.worth_storing = not (is_leaf and move in ("reference", "empty", "cut off", "cut-off call"))
        if isinstance(move, list) and "tools" in request:
            reply = Reply(calls=[self.call(request, *each) for each in move])
        else:
            reply = {
                "reference": Reply(f"{text} {{{{report:{NAMES[number % 2]}}}}} {{{{task}}}}"),
                "odd": Reply(text + ODD_TEXT),
                "empty": Reply(),
                "cut off": Reply(text, finish_reason="length"),
                "cut-off call": Reply(calls=[SentCall("note", '{"task": "cut')], finish_reason="length"),
                "refusal": Reply(refusal="No."),
            }.get(str(move), Reply(text))
        return replace(reply, model=str(number))  # the record then says which replies were stored

    def call(self, request, how, choice):
        tool = request["tools"][choice % len(request["tools"])]["function"]
        name, fields = tool["name"], tool["parameters"]["properties"]
        agent = name.removeprefix("call_").removesuffix("_agent")
        text = f"task {next(self.numbers)}."
        text += {"odd": ODD_TEXT, "reference": f" {{{{report:{agent}}}}}" if choice % 2 else " {{task}}"}.get(
            how, ""
        )
        arguments = {"task": text}
        if name == "send_message":
            recipients = fields["recipient_agent"]["enum"]
            arguments = {"recipient_agent": recipients[choice % len(recipients)], "message": text}
        known = re.findall(rf"Thread id: ([\w-]+-{agent}-\w+)(?![\w-])", json.dumps(request["messages"]))
        if how == "again" and known:
            arguments["thread_id"] = known[choice % len(known)]
        return {
            "broken": SentCall(name, json.dumps(arguments)[:-4]),
            "empty": SentCall(name, [None, "", "{}"][choice % 3]),
            "unknown tool": SentCall("call_composer_agent", arguments),
            "invented id": SentCall(name, arguments | {"thread_id": self.thread_id or "../x"}),
            "object": SentCall(name, {"task": {"description": text}}),
            "same id": SentCall(name, arguments, "call_1"),
            "no id": SentCall(name, arguments, None),
        }.get(how, SentCall(name, arguments))

    def step(self, action, stop=("never", 0)):
        """One `run` or `resume`, stopped as drawn, and then all that must hold after it."""
        how, when = stop
        message, options = None, {"tokens": self.streamed}
        if self.thread_id is None or action in ("message", "other entry"):
            message = f"message {next(self.numbers)}"
            options["recipient_agent"] = self.agency.entries[-1 if action == "other entry" else 0]
        elif self.record.waiting:
            call = self.record.waiting[-1]
            options |= {
                "call": call.call_id,
                **({"reject": "No."} if action == "reject" else {"approve": True}),
            }
            self.approved += [] if action == "reject" else [call]
        write, writes, first = Connection.write, count(), len(self.asked)

        async def failing_write(line, rows):
            if how == "database" and next(writes) >= when:
                raise psycopg.OperationalError("the connection is lost")
            await write(line, rows)

        abrupt = False
        with (
            mock.patch.object(Connection, "write", failing_write),
            mock.patch.dict(os.environ, STUDIO_MAX_CALLS=str(when) if how == "budget" else ""),
            closing(self.agency.stream(message, self.thread_id, **options)) as stream,
        ):
            try:
                for number, event in enumerate(stream):
                    if number == 0 and message:
                        self.thread_id = self.thread_id or event.thread_id
                        self.sent.append(message)
                        self.first_of_turn = first
                    if abrupt := how == "cancel" and number == when:
                        break
            except RunFailed as failure:
                assert re.search("refused the key|budget|no usable answer", str(failure))
            except DatabaseError:
                assert (abrupt := how == "database")
        assert not self.invalid
        if self.thread_id:
            self.check(self.asked[first:], first, abrupt)

    def check(self, new, first, abrupt):
        before, self.record = self.record, whole(self.thread_id)
        stored = [int(call.model) for call in self.record.usage.model_calls]
        earlier = [int(call.model) for call in before.usage.model_calls] if before else []
        assert self.record.state != "running", "the lock was kept"
        assert len(set(stored)) == len(stored) and set(earlier) <= set(stored)

        paid_for = [self.asked[number].messages for number in earlier]
        assert not [asked for asked in new if asked.messages in paid_for], "a stored call was repeated"
        if not abrupt:
            kept = {n for n, asked in enumerate(new, first) if asked.worth_storing}
            assert kept <= set(stored), "an answer was thrown away"

        addressed = [task for entry in self.record.entries for task in turns(entry)]
        assert sorted(addressed) == sorted(self.sent), "a user's message was lost"
        now = {each.thread_id: each for each in self.record.conversations}
        assert not before or texts(before) <= texts(self.record), "a stored message was lost or changed"
        for conversation in now.values():
            self.check_conversation(conversation, now)

    def check_conversation(self, conversation, threads):
        keys, last_request = self.team[conversation.agent], []
        for message in conversation.messages:
            if message.kind != "result" and message.model_calls and keys["max_history"] is None:
                request = self.asked[int(message.model_calls[0].model)].messages
                assert request[: len(last_request)] == last_request, "the history changed between requests"
                last_request = request
            for call in message.calls:
                approved = [each for each in self.approved if each.call_id == call.id]
                if call.result and re.match("Error: .*(interrupted|new message)", call.result.text):
                    assert int(message.model_calls[0].model) < self.first_of_turn, "a resume closed a call"
                ran = call.result and not call.result.failed
                if call.tool == "note" and "note" in keys["needs_approval"] and not approved:
                    assert call.arguments.get("task") not in self.noted, "it ran without approval"
                if ran and call.agent and not {call.agent, call.tool}.isdisjoint(keys["needs_approval"]):
                    assert approved, "it ran without approval"
                    shown = approved[-1].arguments
                    assert call.task == shown.get("task", shown.get("message")), "another text was approved"
                if ran and call.thread_id:
                    assert turns(threads[call.thread_id])[call.task] == call.result.report


@seed(int(os.environ.get("STUDIO_TEST_SEED", 1)))
@settings(
    max_examples=int(os.environ.get("STUDIO_TEST_EXAMPLES", 25)),
    deadline=None,
    database=None,
    phases=[Phase.generate],  # parallel calls race, so a smaller example may not fail again
    suppress_health_check=list(HealthCheck),
)
@given(cases())
def test_any_team_with_any_replies_and_stops_ends_with_nothing_lost_or_repeated(case):
    team, script, steps, streamed = case
    play = Play(team, script, streamed)
    for action, stop in steps:
        play.step(action, stop)
    for _ in range(4 * len(script)):  # each reply can fail once, or ask for three approvals
        play.step("resume")
        if play.record.state == "done":
            break
    assert play.record.state == "done"
    assert any(turns(entry).get(play.sent[-1]) for entry in play.record.entries)
    assert play.sent[-1] in transcript(play.record)


@seed(int(os.environ.get("STUDIO_TEST_SEED", 2)))
@settings(
    max_examples=int(os.environ.get("STUDIO_TEST_EXAMPLES", 25)),
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(cases())
@pytest.mark.exhaustive
def test_an_unchanged_retake_of_any_team_equals_its_source(case):
    team, script, steps, streamed = case
    play, chance = Play(team, script, streamed), iter(steps * 40)
    play.tools_fail = False  # a retake never takes a failure for granted
    for recipient in ("message", "other entry"):
        play.step(recipient)
        while play.record.state != "done":
            play.step("reject" if next(chance)[0] == "reject" else "resume")
    asked, noted = len(play.asked), len(play.noted)
    retake = play.agency.retake(play.thread_id, offline=True)
    assert as_compared(retake.record) == as_compared(play.record)
    assert (len(play.asked), len(play.noted), retake.usage.calls) == (asked, noted, 0)


def as_compared(record):
    messages = [
        (each.label, said.kind, said.text, said.failed, [(call.tool, call.arguments) for call in said.calls])
        for each in record.conversations
        for said in each.messages
    ]
    return record.state, re.sub("[0-9a-f]{8,}", "ID", json.dumps(messages, indent=0)).splitlines()
