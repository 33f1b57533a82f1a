"""Checking a call's arguments against its tool."""

from typing import Any

from pydantic import ValidationError

from studio.config.roles import Role, Tool
from studio.errors import Mistake
from studio.storage.history import Messages
from studio.storage.reports import expand_references

NO_THREAD = {"", "none", "null", "nil", "undefined", "n/a", "new"}  # how models spell a missing id


def check_arguments(
    role: Role, name: str, arguments: dict[str, Any], history: Messages
) -> tuple[Tool, dict[str, Any]]:
    """The tool of this name, and its arguments as they will be delivered. Raises `Mistake` for wrong ones."""
    if (tool := role.tools.get(name)) is None:
        raise Mistake(f"There is no tool {name!r}. Your tools: {', '.join(role.tools) or 'none'}.")
    if tool.agent and str(arguments.get("thread_id")).strip().casefold() in NO_THREAD:
        arguments = {key: value for key, value in arguments.items() if key != "thread_id"}
    try:
        if role.agent.references and not tool.function:
            arguments = expand_references(arguments, history)
        valid = tool.arguments.model_validate(arguments) if tool.arguments else None
    except ValidationError as error:
        raise Mistake(f"{name} was not run. {list_problems(error)} Call it again.") from None
    except Exception as error:  # a bad reference, or a user's own validator
        raise Mistake(f"{name} was not run. {error}") from None
    return tool, valid.model_dump(mode="json") if valid and not tool.function else arguments


def list_problems(error: ValidationError) -> str:
    found = [
        (".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, "))
        for each in error.errors()[:10]
    ]
    return " ".join(f"{where}: {what}." if where else f"{what}." for where, what in found)
