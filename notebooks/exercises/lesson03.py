"""The checks of lesson 03."""

import inspect

from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphRecursionError
from langgraph.graph import END

from exercises import Wrong, expect
from exercises.checking import headline
from handmade import build_graph
from studio.storage.event_loop import block_on


def calling(count=1):
    return AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": f"c{n}"} for n in range(count)])


def results(state):
    calls = state["messages"][-1].tool_calls
    return {"messages": [ToolMessage("Seen.", tool_call_id=call["id"]) for call in calls]}


def exercise_1(counting_schema):
    for total in (3, 1):
        replies = iter([*(calling() for _ in range(total - 1)), AIMessage("Done.")])

        def think(state, replies=replies):
            return {"messages": [next(replies)], "calls": 1}

        schema = counting_schema()
        expect(isinstance(schema, type), f"return the class itself. You return {schema!r}.")
        try:
            state = build_graph(schema, think, results).invoke({"messages": [HumanMessage("Go.")]})
        except (TypeError, ValueError, NotImplementedError) as error:
            wanted = "the reducer must be a function of two numbers, the old count and the update."
            raise Wrong(f"{wanted} With yours, the graph raised {headline(error)}") from None
        got = state.get("calls")
        expect(got != 1 or total == 1, f"after {total} calls the count is 1: each update replaced the last.")
        expect(got == total, f"after {total} calls the count is {got!r}. Add the update to the old value.")
    return "Any function of the old value and the update can be a reducer."


def exercise_2(route):
    def after(rounds, width, last):
        messages = [HumanMessage("Go.")]
        for _ in range(rounds):
            messages += [reply := calling(width), *results({"messages": [reply]})["messages"]]
        got = route({"messages": [*messages, last]})
        got = block_on(got) if inspect.iscoroutine(got) else got
        expect(got != "END", "you return the text 'END'. Return the constant END, with no quotes.")
        return got

    for rounds in (0, 1):
        got = after(rounds, 1, AIMessage("Done."))
        expect(got == END, f"the model has answered in reply {rounds + 1}, and you return {got!r}, not END.")
        got = after(rounds, 1, calling())
        given = f"of {2 * rounds + 2} messages the model wrote {rounds + 1}, and the last calls a tool"
        expect(got == "act", f"{given}. You return {got!r}, not 'act'.")
    expect(
        after(1, 4, calling()) == "act",
        "you stop at reply 2 when reply 1 made four calls. Count only the model's messages.",
    )
    got = after(2, 1, calling())
    expect(got != "act", "you go on after reply 3. Stop at three.")
    expect(got == END, f"after reply 3 you return {got!r}, not END.")
    return "An edge is ordinary Python, so it can enforce what a prompt can only ask for."


def exercise_3(build):
    for rounds in (2, 0):
        ran = steps(build, rounds)
        wanted = [*["think", "act"] * rounds, "think", "polish"]
        expect(ran == wanted, f"the nodes ran as {' → '.join(ran)}, and should run as {' → '.join(wanted)}.")
    return "That is where a reviewer or a formatter goes."


def steps(build, rounds):
    """The nodes that run, in order, when the model calls tools `rounds` times."""
    ran = []

    def think(state):
        ran.append("think")
        return {"messages": [calling() if ran.count("think") <= rounds else AIMessage("Done.")]}

    def act(state):
        ran.append("act")
        return results(state)

    def polish(state):
        ran.append("polish")
        return {"messages": [AIMessage("Polished.")]}

    graph = build(think, act, polish)
    expect(hasattr(graph, "invoke"), "what you return cannot be run. Return graph.compile().")
    try:
        graph.invoke({"messages": [HumanMessage("Go.")]}, {"recursion_limit": 12})
    except GraphRecursionError:
        raise Wrong(f"the run never ends: {' → '.join(ran)} …") from None
    except KeyError as error:
        expect(error.args != (END,), "your edge returns END, which is not among its choices. Go to 'polish'.")
        raise
    return ran
