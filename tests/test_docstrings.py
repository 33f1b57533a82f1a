"""Every class that `studio` exports is documented, with its public methods and fields, and so are the events.

A field's docstring is the text below it, which editors show on hover. Python drops it, so the source is read.
"""

import ast
import inspect
from itertools import pairwise

import pytest

import studio
from studio import events
from studio.evaluation.results import Trial, Verdict
from studio.storage import record
from studio.storage.runs import RunRow
from studio.usage import ModelCall
from studio.views.comparison import Comparison


def classes_in(module):
    return [
        each for each in vars(module).values() if inspect.isclass(each) and is_from(each, module.__name__)
    ]


def is_from(cls, package):
    return f"{cls.__module__}.".startswith(f"{package}.")


EXPORTED = [getattr(studio, name) for name in dir(studio)]
RETURNED = [RunRow, ModelCall, Comparison, Trial, Verdict, *classes_in(record)]  # public calls return these
CLASSES = [*filter(inspect.isclass, EXPORTED), *classes_in(events), *RETURNED]


def members(cls):
    """Yield the name of each method and field in a class's own body, and whether it has a docstring."""
    [definition] = ast.parse(inspect.getsource(cls)).body
    for node, below in pairwise([*definition.body, None]):
        has_text_below = isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node.name, bool(ast.get_docstring(node))
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id, has_text_below
        elif isinstance(node, ast.Assign):
            yield node.targets[0].id, has_text_below


def undocumented(cls):
    """Return the public members that lack a docstring. One that overrides another needs none of its own."""
    inherited = {name for base in cls.__mro__[1:] if is_from(base, "studio") for name, _ in members(base)}
    bare = {name for name, documented in members(cls) if not documented and not name.startswith("_")}
    return sorted(bare - inherited - {"model_config"})


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: f"{cls.__module__}.{cls.__name__}")
def test_a_public_class_and_its_methods_and_fields_are_documented(cls):
    [definition] = ast.parse(inspect.getsource(cls)).body
    assert ast.get_docstring(definition)  # `__doc__` will not do, since a dataclass makes one up
    assert undocumented(cls) == []


def test_every_exported_function_is_documented():
    assert [each.__name__ for each in EXPORTED if inspect.isfunction(each) and not each.__doc__] == []


def test_help_on_agent_describes_every_key():
    for key, field in studio.Agent.model_fields.items():
        assert field.description and f"{key}: {field.description}" in studio.Agent.__doc__


def test_the_docstrings_of_send_messages_fields_are_not_sent_to_models():
    schema = studio.SendMessage.model_json_schema()
    assert {name: each.get("description") for name, each in schema["properties"].items()} == {
        "recipient_agent": None,
        "message": "What you need. The recipient sees nothing else of yours.",
        "additional_instructions": "How to go about it, for this message.",
    }
