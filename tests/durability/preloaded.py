"""What the fork server does once, so that the processes forked from it need not each do it."""

import inspect
from contextlib import suppress
from importlib import import_module

IMPORTED_LATE = """pytest tests.durability.processes studio.config studio.views.live studio.workers
rich._emoji_codes httpcore2 anyio._backends._asyncio email.policy langchain_core.tracers.context
openai.resources.chat.completions openai.lib.streaming.chat openai.types.chat
openai._vendor.httpx_aiohttp.transport"""

for name in IMPORTED_LATE.split():
    with suppress(ImportError):  # a library may rename its private modules, which only costs time
        import_module(name)

# Loading a team reads the source of its tools, for which `inspect` first indexes every module's file.
inspect.getmodule((lambda: None).__code__)
