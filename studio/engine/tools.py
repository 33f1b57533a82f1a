"""Running a user's Python tool. Whatever it returns or raises becomes text for the model."""

import asyncio
import json
import traceback
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from studio.engine.results import text_result
from studio.errors import Mistake
from studio.storage.history import PlannedCall
from studio.text import MAX_BYTES, redacted


async def run_tool(function: BaseTool, call: PlannedCall, arguments: dict[str, Any]) -> ToolMessage:
    try:
        text = as_text(await function.ainvoke(arguments))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (current := asyncio.current_task()) and current.cancelling():
            raise  # the run is being stopped, which is not the tool's doing
        cause = "".join(traceback.format_exception_only(error)).strip()  # `str(error)` could itself raise
        raise Mistake(redacted(f"{function.name} raised {cause}")[:4000]) from None
    if len(text) > MAX_BYTES:
        raise Mistake(f"{function.name} ran, but returned more than 1 MB. Ask it for less.")
    return text_result(call, text)


def as_text(value: Any) -> str:
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return str(value)
