"""Running a user's Python tool. Whatever it returns or raises becomes text for the model."""

import asyncio
import traceback
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from studio.engine.results import text_result
from studio.errors import Mistake
from studio.storage.history import PlannedCall
from studio.text import MAX_BYTES, as_text, redacted


async def run_tool(function: BaseTool, call: PlannedCall, arguments: dict[str, Any]) -> ToolMessage:
    try:
        value = await function.ainvoke(arguments)
        text = value.model_dump_json() if isinstance(value, BaseModel) else as_text(value)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (current := asyncio.current_task()) and current.cancelling():
            raise  # the run is being stopped, which is not the tool's doing
        cause = "".join(traceback.format_exception_only(error)).strip()  # `str(error)` could itself raise
        raise Mistake(redacted(f"{function.name} raised {cause}")[:4000]) from None
    if len(text) > MAX_BYTES:
        raise Mistake(f"{function.name} ran, but returned more than 1 MB. Ask it for less.")
    return text_result(call, text)
