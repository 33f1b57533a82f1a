"""Text files as people's editors save them: any byte-order mark, UTF-16, any line ending."""

import io
import json
import os
import secrets
import shutil
from pathlib import Path

from studio.errors import ConfigError
from studio.text import MAX_BYTES


def shown(path: Path) -> str:
    """A path for a message: from the current folder if it is in or next to it."""
    if path.is_relative_to(Path.cwd().parent) and len(Path.cwd().parent.parts) > 1:
        return os.path.relpath(path)
    return str(path)


def read_text(path: Path) -> str:
    """A file's text, or a ConfigError that says why there is none."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{shown(path)}: cannot be read: {error.strerror}.") from None
    return decode(data, shown(path))


def decode(data: bytes, source: str) -> str:
    """Bytes as text with plain line ends. An older code page is refused, because which one is a guess."""
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{source}: larger than the limit of 1 MB. Shorten it.")
    encoding = json.detect_encoding(data)  # UTF-8, UTF-16 or UTF-32, with or without a byte-order mark
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ConfigError(
            f"{source}:{line}: this is not {encoding.upper()} text. Save it as UTF-8."
        ) from None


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
