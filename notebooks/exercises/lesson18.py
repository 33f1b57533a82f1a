"""The checks of lesson 18."""

import reprlib
from collections import Counter

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import SearchOp
from langgraph.store.memory import InMemoryStore

from exercises import Wrong, expect
from handmade import history, on, send
from studio import ScriptedModel
from studio.storage.event_loop import block_on

TALK = ["The idea", "Note 1", "Note 2", "Note 1"]  # a user may say the same thing twice


def look() -> str:
    """Look at the set."""
    return "A result"


def is_async(middleware):
    hooks = ("awrap_model_call", "abefore_model")
    return any(getattr(type(middleware), hook) is not getattr(AgentMiddleware, hook) for hook in hooks)


def talked(*middleware):
    """An agent after four turns on the thread "t", which had one tool call, none, two and none."""
    call = ScriptedModel.call("look")
    model = ScriptedModel([call, "Answer 1", "Answer 2", call, call, "Answer 3", "Answer 4"])
    graph = create_agent(model, [look], middleware=middleware, checkpointer=InMemorySaver())
    for text in TALK:
        if any(map(is_async, middleware)):
            block_on(graph.ainvoke({"messages": [("user", text)]}, on("t")))
        else:
            send(graph, text, "t")
    return graph, model


def exercise_1(middleware):
    expect(isinstance(middleware, AgentMiddleware), "that is no middleware. Keep @wrap_model_call above it.")
    try:
        graph, model = talked(middleware)
    except AttributeError as error:
        if error.obj is None and error.name == "result":  # how LangChain fails when it gets no response
            raise Wrong("your middleware returned None. Return what `handler` returns.") from None
        raise
    call = ["(a tool call)", "A result"]
    turns = [[], call, ["Note 1"], ["Note 2"], ["Note 2", *call], ["Note 2", *call, *call], ["Note 1"]]
    asked = len(model.requests)
    expect(asked == len(turns), f"the model was asked {asked} times, not {len(turns)}.")
    for number, (request, turn) in enumerate(zip(model.requests, turns, strict=True), 1):
        got, wanted = [each["content"] or "(a tool call)" for each in request["messages"]], [TALK[0], *turn]
        expect(
            got == wanted,
            f"in a thread where the user says {TALK}, at call {number} the model was sent {got}, "
            f"not {wanted}.",
        )
    kept, whole = len(history(graph, "t")), 2 * len(turns)
    expect(kept == whole, f"the thread holds {kept} messages, not all {whole}. Change only the request.")
    return "`max_history` does much the same in `studio`."


class WatchedStore(InMemoryStore):
    """Stops a loop that would search for ever, because it deletes nothing of what it finds."""

    def __init__(self):
        super().__init__()
        self.searches = Counter()

    def batch(self, ops):
        ops = list(ops)
        results = super().batch(ops)
        for op, found in zip(ops, results, strict=True):
            if isinstance(op, SearchOp):
                search = (op.namespace_prefix, *((item.namespace, item.key) for item in found))
                self.searches[search] += 1
                expect(
                    self.searches[search] < 100,
                    f"your tool searched {op.namespace_prefix} 100 times and found the same {len(found)} "
                    "items each time, so it was stopped. Delete what it finds, and stop when it finds none.",
                )
        return results

    async def abatch(self, ops):
        return self.batch(ops)


def exercise_2(forget):
    store = WatchedStore()
    others = [("tastes", "bob"), ("tastes", "anna"), ("orders", "ann")]
    for user, count in (("ann", 3), ("cy", 1200), ("dee", 0)):
        for number in range(count):
            store.put(("tastes", user), f"call{number}", {"taste": "no musicals"})
        for namespace in others:
            store.put(namespace, "call0", {"taste": "westerns"})
        name = getattr(forget, "name", None) or forget.__name__
        model = ScriptedModel([ScriptedModel.call(name), "Done."])
        agent, start = create_agent(model, [forget], store=store), {"messages": [("user", "Forget me")]}
        result = block_on(agent.ainvoke(start, context={"user": user}))["messages"][2]
        expect(
            result.status == "success", f"a model called your tool with no arguments, and got: {result.text}"
        )
        left = len(store.search(("tastes", user), limit=count + 1))
        expect(
            not left,
            f"with the context {{'user': {user!r}}}, {left} of that user's {count} tastes are still in the "
            "store. None should be.",
        )
        for namespace in others:
            expect(store.search(namespace), f"forgetting {user} also emptied {namespace}. Leave that alone.")
    return "The conversations still hold what was said. `studio.delete_run` removes those."


def exercise_3(end_of_turn):
    graph, _ = talked()
    newest = graph.get_state(on("t")).config
    for number in range(1, len(TALK) + 1):
        config, asked = end_of_turn(graph, "t", number), f"for turn {number} of {len(TALK)}"
        names = config.get("configurable", {}) if isinstance(config, dict) else {}
        given = (
            reprlib.repr(config) if isinstance(config, dict | str | None) else f"a {type(config).__name__}"
        )
        expect(
            "thread_id" in names and "checkpoint_id" in names,
            f"{asked} it returned {given}. Return a step's whole config, which looks like "
            "{'configurable': {'thread_id': ..., 'checkpoint_id': ...}}.",
        )
        step, wanted = graph.get_state(config), f"Answer {number}"
        texts = [each.text or "(a tool call)" for each in step.values.get("messages", [])]
        last = repr(texts[-1]) if texts else "no message"
        expect(texts[-1:] == [wanted], f"{asked} your step ends with {last}, not {wanted!r}.")
        expect(
            not step.next,
            f"{asked} your step has {step.next} as its `next`, so the following turn has begun. "
            "A turn ends at a step with nothing `next`.",
        )
    expect(graph.get_state(on("t")).config == newest, "the thread has changed. Only read it.")
    return "Give that config to `invoke` with a message, and the thread forks there."
