"""A message's content: text, or a list of LangChain's content blocks with images and files among them."""

import re
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from studio.text import readable

Content = str | list[Any]
MAX_MEDIA = 20_000_000  # bytes of base64 in one message
MEDIA = ("image", "file", "audio", "video")


def as_content(blocks: list[Any]) -> Content | None:
    """Put any provider's blocks in LangChain's standard form. Returns None for any other list.

    Blocks that hold only text become that text, which every server takes.
    """
    if not blocks or not all(isinstance(block, str | dict) for block in blocks):
        return None
    found: list[Any] = []
    for block in map(dict, HumanMessage(blocks).content_blocks):
        has_data = isinstance(block.get("base64"), str) and block.get("mime_type")
        if block["type"] in ("text", "text-plain") and isinstance(block.get("text"), str):
            found.append({"type": "text", "text": block["text"]})
        elif block["type"] in MEDIA and (has_data or block.get("url") or block.get("file_id")):
            found.append(block)
        else:
            return None
    return found if any(block["type"] in MEDIA for block in found) else readable(found)


def media_size(content: Content) -> int:
    """Count the bytes of base64 in a message's images and files."""
    return 0 if isinstance(content, str) else sum(len(block.get("base64") or "") for block in content)


def images_in(content: Content) -> list[str]:
    """List the `data:` address of each picture that a page can show with no script and no network."""
    blocks = [block for block in content if isinstance(block, dict) and "base64" in block]
    addresses = [f"data:{block.get('mime_type')};base64,{block['base64']}" for block in blocks]
    return [it for it in addresses if re.fullmatch(r"data:image/(png|jpeg|gif|webp);base64,[\w+/=\s]+", it)]


def with_paragraph(content: Content, text: str) -> Content:
    """Add a paragraph below the content."""
    return f"{content}\n\n{text}" if isinstance(content, str) else [*content, {"type": "text", "text": text}]


def with_remark(message: BaseMessage, text: str) -> BaseMessage:
    """Copy a message for one request, with a paragraph from the engine below it."""
    return message.model_copy(update={"content": with_paragraph(message.content, text)})
