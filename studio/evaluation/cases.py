"""The inputs and criteria of an evaluation, from Python or a YAML file. All are checked before any run."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from studio.agent import Criterion, as_tuple
from studio.config.loading import FUNCTION, at_place
from studio.config.python_file import find
from studio.config.yaml_file import YamlFile
from studio.errors import ConfigError, UsageError, did_you_mean
from studio.runner.request import Request
from studio.storage.content import Content
from studio.text import first_words, readable, storable

INPUT_KEYS = ("message", "context", "recipient_agent")
FILE_KEYS = ("inputs", "criteria", "repeat", "judge")
MAX_RUNS = 10_000


@dataclass(frozen=True)
class Case:
    """One input: a message, and what is sent with it."""

    message: Content
    context: Any
    recipient_agent: str | None

    @property
    def text(self) -> str:
        """The message as text."""
        return readable(self.message)

    @property
    def id(self) -> str:
        """A digest that equal inputs share, in any evaluation."""
        return long_digest(self.message, self.context, self.recipient_agent)


def long_digest(*parts: Any) -> str:
    """Digest JSON data, with enough digits that no two of many thousands are the same."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def cases_in(inputs: Any, context: Any, repeat: int) -> list[Case]:
    """Return a case for each run that is to be made. `context` is for the inputs that have none."""
    if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
        inputs = []
    if not (inputs := list(islice(inputs, MAX_RUNS + 1))):
        raise ConfigError("inputs must be a list of at least one message.", key="inputs")
    if type(repeat) is not int or repeat < 1:
        raise ConfigError("repeat must be a whole number, and at least 1.", key="repeat")
    if len(inputs) * repeat > MAX_RUNS:
        raise ConfigError(f"That is over the limit of {MAX_RUNS:,} runs. Give fewer inputs.", key="inputs")
    cases = []
    for number, given in enumerate(inputs, 1):
        try:
            cases += [case_of(given, context)] * repeat
        except UsageError as error:
            raise ConfigError(f"Input {number}: {error}", key="inputs") from None
    return cases


def case_of(given: Any, context: Any) -> Case:
    """Make a case of a message, or of a mapping that has one."""
    keys = given if isinstance(given, Mapping) else {"message": given}
    for key in keys:
        if key not in INPUT_KEYS:
            raise UsageError(
                f"{first_words(str(key))!r} is none of its keys, which are {', '.join(INPUT_KEYS)}. "
                "In YAML, put a message in quotes if it has a colon."
            )
    request = Request(keys.get("message") or "", context=keys.get("context", context))
    assert request.message
    recipient = keys.get("recipient_agent")
    return Case(request.message, request.context, getattr(recipient, "name", recipient))


def criteria_in(given: Any) -> list[Criterion]:
    """Return the criteria as a list, each a sentence or a function."""
    criteria = [storable(each) for each in as_tuple(given)]
    if not criteria or not all(callable(it) or (isinstance(it, str) and it.strip()) for it in criteria):
        raise ConfigError(
            "criteria must be a list of at least one sentence or function. "
            "In YAML, write a function as checks.py:NAME, and put a sentence in quotes if it has a colon.",
            key="criteria",
        )
    return criteria


def read_evaluation(path: Path) -> dict[str, Any]:
    """Return the arguments for `evaluate` that a YAML file gives. An error names its line."""
    file, modules = YamlFile(path, FILE_KEYS, holds="evaluation"), dict[Path, ModuleType]()
    keys = file.values(typed="")
    if re.fullmatch("[0-9]{1,9}", str(keys.get("repeat"))):
        keys["repeat"] = int(keys["repeat"])
    try:
        for key in keys:
            if key not in FILE_KEYS:
                raise ConfigError(f"unknown key {key!r}. {did_you_mean(key, FILE_KEYS)}", key=key)
        # A message stays text even if it is a number, and the data in a context has its types.
        typed = file.values(typed="inputs").get("inputs")
        for given, with_types in zip(as_tuple(keys.get("inputs")), as_tuple(typed), strict=True):
            if isinstance(given, dict) and "context" in given:
                given["context"] = with_types["context"]
        cases_in(keys.get("inputs"), None, keys.get("repeat", 1))
        written = criteria_in(keys.get("criteria"))
    except ConfigError as error:
        raise at_place(error, file.place(error.key)) from None
    try:
        criteria = [find(path.parent, it, modules) if FUNCTION.fullmatch(str(it)) else it for it in written]
        return keys | {"criteria": criteria_in(criteria)}
    except ConfigError as error:
        raise at_place(error, file.place("criteria", str(error))) from error.__cause__
