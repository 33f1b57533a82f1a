"""A model that gives the replies you wrote, faults included, through the real OpenAI client."""

import asyncio
import inspect
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.messages import AIMessage
from pydantic import PrivateAttr

from studio.errors import RunFailed, UsageError
from studio.models.compatible import CompatibleChatOpenAI
from studio.models.network import OWN_CLIENTS
from studio.models.transport import Transport
from studio.models.wire import Fault, Json, Reply, SentCall

END = object()


def as_reply(given: Any) -> Reply | Fault:
    """Turn one entry of a script into what goes on the wire. Raise it if it is an exception."""
    if isinstance(given, BaseException):
        raise given
    if isinstance(given, Reply | Fault):
        return given
    if isinstance(given, str):
        return Reply(given)
    if isinstance(given, SentCall):
        return Reply(calls=[given])
    if isinstance(given, list | tuple) and all(isinstance(call, SentCall) for call in given):
        return Reply(calls=given)
    if isinstance(given, AIMessage):
        calls = [SentCall(call["name"], call["args"], call["id"]) for call in given.tool_calls]
        calls += [SentCall(call["name"] or "", call["args"], call["id"]) for call in given.invalid_tool_calls]
        finish_reason = given.response_metadata.get("finish_reason")
        return Reply(str(given.text), calls, finish_reason, given.additional_kwargs.get("refusal"))
    raise UsageError(
        f"A scripted reply cannot be of type {type(given).__name__}. Give a string, ScriptedModel.call(...), "
        "a list of calls, .reply(...), .fault(...), an AIMessage, an exception or a function of the request."
    )


class Script(Transport):
    """Answers each request with the next reply, or every request with one function."""

    def __init__(self, replies: Any) -> None:
        single = isinstance(replies, str | AIMessage) or not isinstance(replies, Iterable)
        self.always = replies if callable(replies) else None
        self.rest = iter([replies] if single else replies)
        self.requests: list[Json] = []
        self.learned: set[str] = set()
        self.lock = threading.Lock()

    def take(self, request: Json) -> Any:
        """Record a request, and return the script's next entry for it."""
        with self.lock:
            self.requests.append(request)
            number = len(self.requests)
            given = self.always or next(self.rest, END)
        if given is END:
            raise RunFailed(
                f"The scripted model has no reply left for request {number}. Add one to its list."
            )
        return given(request) if callable(given) else given

    def reply(self, request: Json) -> Reply | Fault:
        """Answer a blocking client, running an async entry on a thread of its own."""
        given = self.take(request)
        if inspect.iscoroutine(given):
            with ThreadPoolExecutor(1) as thread:  # this thread may have a running loop, as in a notebook
                given = thread.submit(asyncio.run, given).result()
        return as_reply(given)

    async def areply(self, request: Json) -> Reply | Fault:
        """Answer an async client."""
        given = self.take(request)
        return as_reply(await given if inspect.isawaitable(given) else given)


class ScriptedModel(CompatibleChatOpenAI):
    """Gives `replies` in order, as a chat model, and keeps what it was sent in `requests`.

    ScriptedModel([ScriptedModel.call("search", query="tides"), ScriptedModel.fault(503), "High at six."])
    """

    _script: Script = PrivateAttr()

    def __init__(self, replies: Any, **keys: Any) -> None:
        script = Script(replies)
        defaults: Json = {
            "model": "scripted",
            "api_key": "none",
            "base_url": "http://scripted.invalid/v1",
            **OWN_CLIENTS,
            **script.clients(),
            "max_retries": 0,
            "stream_usage": True,
            "require_finish_signal": True,
            "use_responses_api": False,
        }
        super().__init__(**defaults | keys)
        self._script = script

    @property
    def learned(self) -> set[str]:
        """Return what this model has refused. Scripted models share an address, but not what they learn."""
        return self._script.learned

    @property
    def requests(self) -> list[Json]:
        """Return the JSON body of each request so far."""
        return self._script.requests

    @staticmethod
    def call(tool: str, /, **arguments: Any) -> SentCall:
        """Make a well-formed call to a tool."""
        return SentCall(tool, arguments)

    @staticmethod
    def raw_call(tool: str, arguments: Json | str | None, id: str | None = "") -> SentCall:
        """Make a call whose arguments and id are sent exactly as given."""
        return SentCall(tool, arguments, id)

    @staticmethod
    def reply(text: str = "", calls: Iterable[SentCall] = (), **keys: Any) -> Reply:
        """Make a reply with text and calls together, or with a `finish_reason` or a `refusal`."""
        return Reply(text, tuple(calls), **keys)

    @staticmethod
    def fault(kind: Any, message: str = Fault.message, **keys: Any) -> Fault:
        """Make a failure: a status (with `type`, `code`, `body`, `headers`), or reset, hang, stall or cut."""
        return Fault(kind, message, **keys)

    def __repr__(self) -> str:
        return f"ScriptedModel(requests={len(self.requests)})"

    __str__ = __repr__
