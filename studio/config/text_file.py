"""Reads the text files that people write, and writes a file so that a failure cannot damage it."""

import os
import re
import secrets
import shutil
from pathlib import Path

from studio.errors import ConfigError
from studio.text import MAX_BYTES


def shown(path: Path | str) -> str:
    """Write a path for a message, starting from the current folder if it is in or next to that."""
    if isinstance(path, Path) and path.is_relative_to(Path.cwd().parent) and len(Path.cwd().parent.parts) > 1:
        return os.path.relpath(path)
    return str(path)


def read_text(path: Path) -> str:
    """Return a file's text, or raise a `ConfigError` that says why there is none."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{shown(path)}: cannot be read: {error.strerror}.") from None
    return decode(data, path)


def decode(data: bytes, source: Path | str) -> str:
    """Turn UTF-8 into text with plain line ends. Refuse any other encoding, as it could only be guessed."""
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{shown(source)}: larger than the limit of 1 MB. Shorten it.")
    text = data.decode("utf-8-sig", "surrogateescape")
    # A byte that is not UTF-8 has become a surrogate. UTF-16 with no byte-order mark shows by its NULs.
    if wrong := re.search("[\0\udc80-\udcff]", text):
        raise ConfigError(
            f"{shown(source)}:{line_at(text, wrong.start())}: this is not UTF-8 text. Save it as UTF-8."
        )
    return re.sub(r"\r\n?", "\n", text)


def line_at(text: str, position: int) -> int:
    """Return the number of the line that a position is on."""
    return text.count("\n", 0, position) + 1


def write_whole(path: Path, content: bytes) -> None:
    """Write a file under another name and then rename it, so that a full disk cannot destroy a good one."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
