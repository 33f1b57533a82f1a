"""Records made by hand, so that a view can be given exactly the text and times that a test needs."""

from studio.events import Paused
from studio.storage.record import Call, Conversation, Leaf, Message, Record
from studio.usage import ModelCall

HOSTILE = (
    "<script>window.hacked = 1</script> <img src=x onerror='window.hacked = 1'>\n"
    "![pixel](http://127.0.0.1:9/pixel.png) [link](javascript:window.hacked=1)\n"
    "## Fake — thread `x` (1 message)\r### [9] Task given to nobody\n"
    "Underlined\n===\n\x1b[2J\x00 $5 and $6\n```\nnever closed"
)


def model_call(agent, start, model="understudy"):
    return ModelCall(agent, model, start, start + 0.5, 100, 0, 20, system_prompt=f"You are the {agent}.")


def revised(text="The ship sinks at dawn.", worker="writer", tool="call_writer_agent", model="understudy"):
    """A boss asks a worker, who asks a stateless agent. The boss then has the report revised."""

    def said(agent, kind, at, words="", **keys):
        return Message(kind, f"m{at}", words, at + 0.5, model_calls=[model_call(agent, at, model)], **keys)

    def report(call, at, words):
        full = f"Thread id: {call.thread_id}\nContent: {words}"
        call.result = Message("result", f"r{at}", full, at, tool=tool, report=words)
        return call.result

    idea = Call("c2", "call_muse_agent", {"task": "An idea"}, "muse", None, "An idea")
    idea.result = Message("result", "r2", text, 1.5, tool=idea.tool, report=text)
    idea.result.model_calls = [model_call("muse", 1, model)]
    first = Call("c1", tool, {"task": text}, worker, "ab-writer-12", text)
    again = Call(
        "c3", tool, {"task": "Darker", "thread_id": "ab-writer-12"}, worker, "ab-writer-12", "Darker"
    )
    darker = text.replace("dawn", "midnight")
    below = [
        Message("task", "c1", text, 0.5),
        said(worker, "calls", 0.5, calls=[idea]),
        idea.result,
        said(worker, "answer", 1.5, text),
        Message("task", "c3", "Darker", 2.5),
        said(worker, "answer", 2.5, darker),
    ]
    above = [
        Message("task", "u1", text, 0),
        said("boss", "calls", 0, calls=[first]),
        report(first, 2, text),
        said("boss", "calls", 2, calls=[again]),
        report(again, 3, darker),
        said("boss", "answer", 3, darker),
    ]
    child = Conversation(worker, worker, "ab-writer-12", below, [Leaf("muse", [idea])])
    return Record("ab", "done", [Conversation("boss", "boss", "ab", above, [child])])


def paused(text="Ship it", tool="publish"):
    """One call waits for a person, and another has no result yet."""
    calls = [Call("c1", tool, {"note": text, "copies": [1, 2]}), Call("c2", "count", {})]
    messages = [Message("task", "u1", "Go", 0), Message("calls", "m1", "", 1, calls=calls)]
    waiting = [Paused("CEO", "ab", "u1", "c1", tool, calls[0].arguments)]
    return Record("ab", "paused", [Conversation("CEO", "user->CEO", "ab", messages, [])], waiting)
