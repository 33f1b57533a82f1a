"""Whether a call's arguments fit its tool. None is dropped in silence: a misspelt one may be `dry_run`."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from studio.config.roles import Role, Tool
from studio.core.messages import Messages
from studio.engine.contracts.references import check_references
from studio.errors import ModelRetry, did_you_mean, list_problems
from studio.storage.reports import expand_references, references_in
from studio.text import first_words

NO_THREAD = {"", "none", "null", "nil", "undefined", "n/a", "new"}  # how models spell a missing id


def check_arguments(
    role: Role, name: str, arguments: dict[str, Any], history: Messages
) -> tuple[Tool, dict[str, Any]]:
    """The tool of this name, and its arguments as they will be delivered."""
    if role.agent.references and name in role.tools:
        try:
            if role.tools[name].function and any(references_in(arguments)):
                raise ModelRetry(
                    "A reference works only in a task for an agent. Give this tool the text itself."
                )
            check_references(arguments, role, history)
            arguments = expand_references(arguments, history)
        except ModelRetry as mistake:
            raise ModelRetry(f"{name} was not run. {mistake}") from None
    return validate_arguments(role, name, arguments)


def validate_arguments(role: Role, name: str, arguments: dict[str, Any]) -> tuple[Tool, dict[str, Any]]:
    if (tool := role.tools.get(name)) is None:
        raise ModelRetry(f"There is no tool {name!r}. Your tools: {', '.join(role.tools) or 'none'}.")
    if tool.agent and str(arguments.get("thread_id")).strip().casefold() in NO_THREAD:
        arguments = {key: value for key, value in arguments.items() if key != "thread_id"}  # so it is None
    if tool.function and (
        unknown := next(unknown_keys(arguments, tool.schema["function"]["parameters"]), None)
    ):
        raise ModelRetry(f"{name} was not run. {unknown} Call it again.")
    try:
        valid = tool.arguments.model_validate(arguments) if tool.arguments else None
    except ValidationError as error:
        raise ModelRetry(f"{name} was not run. {list_problems(error)} Call it again.") from None
    except Exception as error:  # from a user's own validator
        raise ModelRetry(f"{name} was not run. {error}") from None
    return tool, valid.model_dump(mode="json") if valid and not tool.function else arguments


def unknown_keys(value: Any, schema: Any) -> Iterator[str]:
    """A sentence for each key, at any depth, that a JSON schema does not know."""
    options = schema.get("anyOf") or schema.get("oneOf") or [schema] if isinstance(schema, dict) else []
    if isinstance(value, list):
        for item in value:
            yield from unknown_keys(item, {"anyOf": [it["items"] for it in options if "items" in it]})
    objects = [it for it in options if isinstance(it, dict) and it.get("type", "object") == "object"]
    is_closed = objects and all("properties" in it and not it.get("additionalProperties") for it in objects)
    if isinstance(value, dict) and is_closed:
        known = {key: part for it in objects for key, part in it["properties"].items()}
        for key, item in value.items():
            if key not in known:
                yield f"It has no argument {first_words(key)!r}. {did_you_mean(key[:100], known)}"
            elif len(objects) == 1:
                yield from unknown_keys(item, known[key])
