"""The core by itself: no Postgres, no feature, and a chat model that is not ours."""

import asyncio
import re
from collections import Counter

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from studio import Agent
from studio.core.graph import builder, run
from studio.core.hooks import Feature
from studio.core.messages import ModelRetry
from studio.errors import RunFailed

CALLS = {
    "executive_producer": ["screenwriter", "director"],
    "screenwriter": ["story_generator", "character_creator"],
    "director": ["scene_planner"],
    "story_generator": [],
    "character_creator": [],
    "scene_planner": [],
}
TEAM = {name: Agent(name, name, delegates_to=workers) for name, workers in CALLS.items()}


class Crash(Exception):
    pass


class Crew(BaseChatModel):
    """Calls each worker in turn, then answers. A note goes back to the screenwriter's thread."""

    asked: list = []
    crash_at: int | None = None
    thread_id: str | None = None  # to name in place of the one that was given

    @property
    def _llm_type(self):
        return "crew"

    def bind_tools(self, tools):
        return self

    def _generate(self, messages, *_, **__):
        self.asked.append(messages)
        if len(self.asked) == self.crash_at:
            raise Crash
        return ChatResult(generations=[ChatGeneration(message=self.reply(messages[0].text, messages[1:]))])

    def reply(self, name, history):
        results = [each.text for each in history if each.type == "tool"]
        if history[-1].text == "Make it sadder." and name == "executive_producer":
            thread_id = self.thread_id or re.match(r"Thread id: (\S+)", results[0])[1]
            return call("screenwriter", task="Sadder.", thread_id=thread_id)
        if len(results) < len(CALLS[name]):
            return call(CALLS[name][len(results)], task="Go.")
        drafts = sum(each.type == "human" for each in history)
        return AIMessage(f"{name} {drafts} ({results[-1] if results else ''})")


def call(agent, **arguments):
    return AIMessage("", tool_calls=[{"name": f"call_{agent}_agent", "args": arguments, "id": "same"}])


def send(message, model, saver, **keys):
    return asyncio.run(
        run(TEAM, message, thread_id="film", message_id=message, model=model, checkpointer=saver, **keys)
    )


def texts_on(thread_id, saver):
    state = builder.compile(saver).get_state({"configurable": {"thread_id": thread_id}})
    return [each.text for each in state.values["messages"]]


def test_six_agents_make_a_film_and_a_revision_resumes_the_same_conversation():
    model, saver = Crew(), InMemorySaver()
    send("A film.", model, saver)
    assert Counter(request[0].text for request in model.asked) == {
        name: len(workers) + 1 for name, workers in CALLS.items()
    }
    threads = set(saver.storage)
    assert len(threads) == 3

    answer = send("Make it sadder.", model, saver)
    [writers] = [each for each in threads if "screenwriter" in each]
    assert f"Thread id: {writers}\nContent: screenwriter 2" in answer
    assert set(saver.storage) == threads and len(model.asked) == 11 + 3
    assert texts_on(writers, saver)[-3:-1] == ["screenwriter 1 (character_creator 1 ())", "Sadder."]


def test_an_invented_thread_id_goes_back_to_the_model():
    model, saver = Crew(thread_id="film-screenwriter-00000000"), InMemorySaver()
    send("A film.", model, saver)
    assert "is not one of your threads with screenwriter" in send("Make it sadder.", model, saver)
    assert len(saver.storage) == 3


@pytest.mark.parametrize("crash_at", range(1, 12))
def test_a_crash_repeats_only_the_call_in_flight(crash_at):
    model, saver = Crew(crash_at=crash_at), InMemorySaver()
    with pytest.raises(Crash):
        send("A film.", model, saver)
    answer = send("A film.", model, saver)
    assert answer == send("A film.", Crew(), InMemorySaver()) and len(model.asked) == 11 + 1


def test_a_feature_plugs_in_with_no_edit_to_the_core():
    class SecondThoughts(Feature):
        async def acheck_answer(self, answer):
            if answer.text.startswith("scene_planner 1"):
                raise ModelRetry("Think again.")

    model = Crew()
    assert "scene_planner 2" in send("A film.", model, InMemorySaver(), features=[SecondThoughts])
    assert "Think again. Give your whole answer again." in [request[-1].text for request in model.asked]


def test_an_answer_that_is_never_mended_is_a_failure():
    class Never(Feature):
        async def acheck_answer(self, answer):
            if answer.task.parent is None:
                raise ModelRetry("Not good enough.")

    with pytest.raises(RunFailed, match="executive_producer gave no usable answer. Not good enough."):
        send("A film.", Crew(), InMemorySaver(), features=[Never])


def test_a_feature_sees_what_was_planned_before_a_call_in_the_same_reply():
    class OneAtATime(Feature):
        async def awrap_plan(self, request, handler):
            if request.planned:
                raise ModelRetry(f"Wait for {request.planned[0].agent}.")
            return await handler(request)

    class Hasty(Crew):
        def reply(self, name, history):
            if name == "screenwriter" and len(history) == 1:
                return AIMessage(
                    "", tool_calls=[call(each, task="Go.").tool_calls[0] for each in CALLS[name]]
                )
            return super().reply(name, history)

    model = Hasty()
    send("A film.", model, InMemorySaver(), features=[OneAtATime])
    assert "Error: Wait for story_generator." in [request[-1].text for request in model.asked]
    assert "character_creator" not in [request[0].text for request in model.asked]
