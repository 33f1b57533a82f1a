"""Text files as people's editors save them: any byte-order mark, UTF-16, any line ending."""

import codecs
import os
from pathlib import Path

from studio.errors import ConfigError

MAX_BYTES = 1_000_000  # of a message, and of a file that a person writes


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
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ConfigError(
            f"{source}:{line}: this is not {encoding.upper()} text. Save it as UTF-8."
        ) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # With no mark, UTF-16 shows in the zero half of each of the first letters.
    if data[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if data[0:4:2] == b"\0\0" else "utf-8"
