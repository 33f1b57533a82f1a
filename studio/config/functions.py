"""Loads a user's function or LangChain tool: what its model is offered, and what the engine fills in."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, get_args, get_origin, get_type_hints

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from pydantic import BaseModel, Field, TypeAdapter, ValidationError, create_model

from studio.config.fingerprint import fingerprint
from studio.errors import RunFailed
from studio.text import slug

RESERVED = {"args", "kwargs", "callbacks", "run_manager", "config"}  # LangChain would drop or overwrite these
Filler = Callable[[ToolRuntime[Any, Any]], Any]


@dataclass(frozen=True)
class Function:
    """Holds a Python tool that is ready to be offered and run."""

    tool: BaseTool
    """Runs the function."""
    schema: dict[str, Any]
    """Describes the tool to the model, in OpenAI's format."""
    fillers: dict[str, Filler]
    """Gives the value of each argument that the model neither sees nor sets."""
    arguments: type[BaseModel] | None
    """Validates a call, unless the tool does that itself."""
    version: str
    """Holds a digest of the function's source."""

    @property
    def is_async(self) -> bool:
        """Say whether the tool has an async form."""
        # Private: only `_run` and `_arun` show what a subclass of `BaseTool` implements.
        return bool(getattr(self.tool, "coroutine", type(self.tool)._arun is not BaseTool._arun))


def load_function(given: Any) -> Function:
    """Load a tool, or raise an error that says why it cannot be one."""
    tool = given if isinstance(given, BaseTool) else as_tool(given)
    schema = convert_to_openai_tool(tool)
    source = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    parameters = schema["function"]["parameters"]
    offered = parameters.setdefault("properties", {})
    if isinstance(tool, StructuredTool) and "config" in offered:
        raise TypeError("LangChain keeps the parameter name 'config' for itself, so rename it")
    if getattr(tool.args_schema, "model_config", {}).get("extra") == "allow":
        parameters["additionalProperties"] = True

    model: Any = tool.get_input_schema()
    fields = getattr(model, "model_fields", {})
    hints = {name: field.rebuild_annotation() for name, field in fields.items()} | hints_of(source)
    fillers = {}
    for name, hint in hints.items():
        declared = inspect.signature(source).parameters.get(name)
        optional = declared.default is not declared.empty if declared else name not in fields
        if filler := filler_for(name, hint, optional=optional):
            fillers[name] = filler
    if isinstance(source, partial):
        fillers |= {name: partial(lambda it, _: it, value) for name, value in source.keywords.items()}
    for name in fillers.keys() & offered.keys():
        del offered[name]
        parameters["required"] = [other for other in parameters.get("required", ()) if other != name]
    hidden = fillers.keys() & fields.keys()
    if hidden and tool.args_schema:
        # LangChain would serialise these to no purpose, and Pydantic's warning would print the context.
        unchecked: Any = dict.fromkeys(hidden, (Any, Field(None, exclude=True)))
        tool = tool.model_copy(update={"args_schema": create_model(tool.name, __base__=model, **unchecked)})
    version = fingerprint(source, getattr(tool, "coroutine", None), tool._arun)
    return Function(tool, schema, fillers, arguments_of(tool), version)


def arguments_of(tool: BaseTool) -> Any:
    """Return the model that validates a call, unless the tool has its own way with invalid ones."""
    model = tool.tool_call_schema
    typed = tool.args_schema and isinstance(model, type) and issubclass(model, BaseModel)
    return model if typed and not tool.handle_validation_error else None


def hints_of(function: Any) -> dict[str, Any]:
    """Return the type hints of a function or a `partial`."""
    return get_type_hints(getattr(function, "func", function), include_extras=True)


def as_tool(given: Any) -> BaseTool:
    """Wrap a plain function or a `partial` in a LangChain tool."""
    if inspect.isclass(given):
        raise TypeError("it is a class, so give an instance of a LangChain tool, or a function that uses it")
    function = without_bound_arguments(given) if isinstance(given, partial) else given
    hints = hints_of(function)
    for name, parameter in inspect.signature(function).parameters.items():
        is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name in RESERVED and not is_starred and hints.get(name) is not RunnableConfig:
            raise TypeError(f"LangChain keeps the parameter name {name!r} for itself, so rename it")
    name = function.__name__ if function.__name__.isascii() else slug(function.__name__)
    role: Any = {"coroutine" if inspect.iscoroutinefunction(given) else "func": function}
    return StructuredTool.from_function(name=name, description=inspect.getdoc(function) or name, **role)


def without_bound_arguments(given: partial[Any]) -> Any:
    """Make a function that has only the parameters that a `partial` leaves open."""
    function: Any = wraps(given.func)(lambda **arguments: given(**arguments))
    vars(function).update(vars(given))
    function.__name__ = getattr(given, "__name__", function.__name__)
    signature = inspect.signature(partial(given.func, *given.args))
    open_ones = {name: it for name, it in signature.parameters.items() if name not in given.keywords}
    function.__signature__ = signature.replace(parameters=list(open_ones.values()))
    function.__annotations__ = {name: it for name, it in hints_of(given).items() if name in open_ones}
    return function


def filler_for(name: str, hint: Any, *, optional: bool) -> Filler | None:
    """Return the function that fills an injected argument, or None if the model or a default fills it."""
    for mark in marks_in(hint):
        kind = get_origin(mark) or (mark if isinstance(mark, type) else type(mark))
        if kind is ToolRuntime:
            return partial(with_typed_context, next(iter(get_args(mark)), None))
        if kind is InjectedToolCallId:
            return lambda runtime: runtime.tool_call_id
        if kind is InjectedStore:
            return lambda runtime: runtime.store
        field = getattr(mark, "field", None)
        if kind is InjectedState and field in (None, "messages"):
            return lambda runtime: runtime.state[field] if field else runtime.state
        if isinstance(kind, type) and issubclass(kind, InjectedToolArg) and not optional:
            raise TypeError(
                f"nothing here can fill in {name!r}, so give it a default, or read it from runtime.context"
            )
    return None


def marks_in(hint: Any) -> list[Any]:
    """Return a type and all its parts, such as the members of a union and the notes of `Annotated`."""
    return [hint, *(mark for part in get_args(hint) for mark in marks_in(part))]


def with_typed_context(wanted: Any, runtime: ToolRuntime[Any, Any]) -> ToolRuntime[Any, Any]:
    """Turn the run's JSON context into a `Customer` for a parameter of type `ToolRuntime[Customer]`."""
    runtime.context = typed_context(wanted, runtime.context)
    return runtime


def typed_context(wanted: Any, context: Any) -> Any:
    """Return the context as this dataclass or Pydantic model. An error shows none of its values."""
    fields = getattr(wanted, "__dataclass_fields__", None) or getattr(wanted, "model_fields", None)
    if fields is None:
        return context
    try:
        return TypeAdapter(wanted).validate_python(context or {})
    except Exception as error:
        # A validator's message may quote a value, and so may a place below the model's own fields.
        problems = error.errors() if isinstance(error, ValidationError) else []
        places = {problem["loc"][0]: problem["type"] for problem in problems if problem["loc"]}
        wrong = ", ".join(f"{name}: {kind}" for name, kind in places.items() if name in fields)
        raise RunFailed(
            f"The run's context does not fit {wanted.__name__} ({wrong or type(error).__name__}). "
            "Send a new message with a context that does."
        ) from None
