"""What Anthropic's models need: a mark that turns caching on, and no thinking that has lost its place.

Claude signs each block of thinking together with the prompt, tools and messages before it, and refuses the
block once any of them has changed. So each reply keeps a digest of what came before it.
"""

import hashlib
import json
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from studio.core.messages import Messages

CACHING = {"cache_control": {"type": "ephemeral"}}
PREFIX = "studio_prefix"  # the digest's key in a reply's `response_metadata`


def is_claude(model: BaseChatModel) -> bool:
    """Say whether a model is Anthropic's, without needing that package."""
    return any(kind.__name__ == "ChatAnthropic" for kind in type(model).__mro__)


def with_valid_thinking(request: Messages, tools: Any) -> tuple[Messages, str]:
    """Return a request without the thinking that Claude would refuse, and the digest for its reply.

    Thinking may be left out only from the start, so all of it goes, up to the last block that must.
    """
    so_far, first_valid = hashlib.sha256(json.dumps(tools, sort_keys=True, default=str).encode()), 0
    bare = list(map(without_thinking_blocks, request))
    for at, (message, plain) in enumerate(zip(request, bare, strict=True)):
        if plain is not message and message.response_metadata.get(PREFIX) != so_far.hexdigest()[:16]:
            first_valid = at + 1
        said = [plain.type, plain.content, getattr(plain, "tool_calls", None)]
        so_far.update(json.dumps(said, sort_keys=True, default=str).encode())
    return [*bare[:first_valid], *request[first_valid:]], so_far.hexdigest()[:16]


def without_thinking_blocks(message: BaseMessage) -> BaseMessage:
    """Return a reply without its thinking. A message that has none is returned as it is."""
    blocks = message.content if isinstance(message.content, list) else []
    kinds = ("thinking", "redacted_thinking", "reasoning")  # the last is LangChain's standard name
    kept = [block for block in blocks if isinstance(block, str) or block.get("type") not in kinds]
    return message.model_copy(update={"content": kept}) if len(kept) < len(blocks) else message
