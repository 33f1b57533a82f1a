"""The state that middleware sees and changes: its own copy of the messages, and any fields that it adds.

The thread's history is never changed. Each reply's note says what the middleware changed in that step, and
replaying those notes gives the state:

    values  the fields that have a new value
    edit    the new list of messages: a range `[start, end]` of the old list, or a message, for each part
"""

import json
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.channels import UntrackedValue
from langgraph.graph import add_messages
from langgraph.types import Command

from studio.config.middleware import channels_of
from studio.core.messages import Messages, kind_of, note_of
from studio.features.shared.responses import is_preparation
from studio.storage.saved import message_as_data, message_from_data
from studio.text import storable


class MiddlewareState:
    """The state of one agent's middleware, during one step."""

    def __init__(self, middleware: Iterable[Any], history: Messages, messages: Messages) -> None:
        """`messages` are the history as the other features present it."""
        self.history = history
        self.channels = {key: it for each in middleware for key, it in channels_of(each.state_schema).items()}
        self.stored_values: dict[str, Any] = {}
        self.stored_messages: list[BaseMessage] = []
        presented = {message.id: message for message in messages}
        for stored in history:
            self.replay(stored, presented.get(stored.id))
        empty = {key: it.get() for key, it in self.channels.items() if it.is_available()}
        self.values = deepcopy(empty | self.stored_values)
        # These are copies, since a hook may change a message in place.
        self.messages = [message.model_copy() for message in self.stored_messages]

    def replay(self, stored: BaseMessage, presented: BaseMessage | None) -> None:
        """Take in one message of the history, and what was changed in the step that it ended."""
        if kind_of(stored) == "task":  # what LangGraph would not store lasts for one task
            lasting = (key for key, it in self.channels.items() if not isinstance(it, UntrackedValue))
            self.stored_values = {
                key: self.stored_values[key] for key in lasting if key in self.stored_values
            }
        messages, changes = self.stored_messages, note_of(stored).get("middleware", {})
        is_answered = getattr(stored, "tool_call_id", None) in answered_calls(messages)
        if presented and not is_preparation(stored) and not is_answered:
            messages.append(presented)
        self.stored_values |= changes.get("values", {})
        if "edit" in changes:
            parts = (
                messages[slice(*it)] if isinstance(it, list) else [self.load(it)] for it in changes["edit"]
            )
            self.stored_messages = [message for part in parts for message in part]

    def load(self, data: dict[str, Any]) -> BaseMessage:
        """Make a message of an edit. A changed form of a stored one gets that one's id and note."""
        message = message_from_data({key: value for key, value in data.items() if key != "position"})
        if "position" in data:
            stored = self.history[data["position"]]
            message.id, message.response_metadata = stored.id, stored.response_metadata
        return message

    def as_dict(self) -> dict[str, Any]:
        """Return the state as a hook gets it."""
        return {**self.values, "messages": list(self.messages)}

    def update(self, returned: Any) -> str | None:
        """Apply what a hook has returned, and say where it wants to jump."""
        if isinstance(returned, Command) and (returned.goto or returned.graph):
            raise TypeError("a Command cannot go to a node here, so return jump_to in its place")
        update = (returned.update if isinstance(returned, Command) else returned) or {}
        if "messages" in update:
            self.messages = add_messages(self.messages, update["messages"])  # type: ignore[arg-type,assignment]
        for key in update.keys() & self.channels.keys():
            channel = self.channels[key].copy()
            if channel.is_available():  # it has a reducer, whose empty value a copy would share
                channel = channel.from_checkpoint(self.values[key])
            elif key in self.values:
                channel.update([self.values[key]])
            channel.update([update[key]])
            self.values[key] = channel.get()
        return update.get("jump_to")

    def changes(self, reply: BaseMessage | None = None) -> dict[str, Any]:
        """Return what has changed in this step, as JSON data. `reply` is about to be stored."""
        values = {key: it for key, it in self.values.items() if it != self.stored_values.get(key)}
        changes: dict[str, Any] = (
            {"values": json.loads(json.dumps(values, allow_nan=False))} if values else {}
        )
        before = [*self.stored_messages, *filter(None, [reply])]
        places = {message.id: at for at, message in enumerate(before)}
        positions = {message.id: at for at, message in enumerate(self.history)}
        edit: list[Any] = []
        for message in self.messages:
            at = places.get(message.id, -1)
            if at < 0 or message != before[at]:
                link = {"position": positions[message.id]} if message.id in positions else {}
                edit.append(message_as_data(message) | {"note": {}} | link)
            elif edit and isinstance(edit[-1], list) and edit[-1][1] == at:
                edit[-1][1] += 1
            else:
                edit.append([at, at + 1])
        return storable(changes if edit == [[0, len(before)]] else changes | {"edit": edit})


def answered_calls(messages: Messages) -> dict[str, BaseMessage]:
    """Return the results at the end of a list of messages, by the ids of their calls."""
    results = {}
    for message in reversed(messages):
        if not (call_id := getattr(message, "tool_call_id", None)):
            break
        results[call_id] = message
    return results
