"""Small scripted teams, for tests of the engine."""

import re

from studio import Agent, ScriptedModel
from studio.models.understudy.rules import REMINDER
from tests.loopback import assert_valid

call, raw_call, reply, fault = (
    ScriptedModel.call,
    ScriptedModel.raw_call,
    ScriptedModel.reply,
    ScriptedModel.fault,
)


def agent(name, replies, **keys):
    return Agent(name, f"You are {name}.", model=ScriptedModel(replies), **keys)


def echo(request):
    return f"did {request['messages'][-1]['content']}"


def sent(who, number=-1):
    """The messages of one of an agent's requests, all of which must be valid."""
    for request in who.model.requests:
        assert_valid(request)
    return who.model.requests[number]["messages"]


def said(who, role, number=-1):
    return [message["content"] for message in sent(who, number) if message["role"] == role]


def tasks_in(messages):
    """The user's messages of a request, without the reminders that the engine has put in or below them."""
    texts = (REMINDER.sub("", message["content"]) for message in messages if message["role"] == "user")
    return list(filter(None, texts))


def results(who, number=-1):
    return said(who, "tool", number)


def thread_in(request):
    """The thread id in the last report that a request holds."""
    reports = "\n".join(m["content"] for m in request["messages"] if m["role"] == "tool")
    return re.findall(r"Thread id: (\S+)", reports)[-1]


def again(tool, *tasks):
    """A reply that continues the last thread, once for each task."""
    return lambda request: [call(tool, task=task, thread_id=thread_in(request)) for task in tasks]


def go_on(name, task="Again."):
    """A reply that continues the first thread with this agent."""

    def reply(request):
        thread_id = re.search(rf"Thread id: (\S+-{name}-\w+)", str(request))[1]
        return call(f"call_{name}_agent", task=task, thread_id=thread_id)

    return reply


def message(recipient, text, **fields):
    return call("send_message", recipient_agent=recipient, message=text, **fields)
