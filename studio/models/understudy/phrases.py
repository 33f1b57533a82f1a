"""Reads `understudy.toml`, the file of phrases beside a team."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from studio.config.text_file import read_text
from studio.errors import ConfigError
from studio.models.understudy.outline import key, opening


def pattern(text: Any) -> str:
    """Return a text if it is a regular expression, and raise `ValueError` if not."""
    try:
        return re.compile(text).pattern
    except (re.error, TypeError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None


Block = Annotated[
    dict[str, str | Annotated[list[str], Field(min_length=1)]],
    AfterValidator(lambda block: block | {"when": pattern(block.get("when", ""))}),
]


class Phrases(BaseModel):
    """Holds a phrase file, as docs/understudy.md describes it."""

    model_config = ConfigDict(extra="forbid")

    allowed: bool = False
    """Lets the understudy run the project's tools, and play in a worker."""
    idea: list[Annotated[str, AfterValidator(pattern)]] = []
    """Lists the regular expressions that find the idea in a message."""
    usual: list[str] = []
    """Lists the headings to write when no prompt asks for any."""
    phrases: list[Block] = []
    """Gives the texts for slots and headings."""
    notes: list[Block] = []
    """Gives the new texts for a draft's headings when a note comes."""

    @property
    def headings(self) -> dict[str, str]:
        """Return the headings that the file has phrases for."""
        return {key(name): f"## {name}" for block in self.phrases for name in block if name[:1].isupper()}

    def idea_in(self, text: str) -> str | None:
        """Return the idea that the first matching pattern finds in a text."""
        found = (re.search(idea, text[:5000], re.I) for idea in self.idea)
        return next((opening(match[match.lastindex or 0]) for match in found if match), None)


@lru_cache(32)
def parse(text: str, path: Path) -> Phrases:
    """Parse a phrase file, or raise a `ConfigError` that says what is wrong with it."""
    try:
        return Phrases(**tomllib.loads(text))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc'][:3]))}: {problem['msg']}"
    except ValueError as error:
        cause = str(error)
    raise ConfigError(f"{path}: {cause}. Correct the file, or delete it to get plain wording.")


def load_phrases(folder: Path | None) -> Phrases:
    """Read a folder's phrase file. It is read on every call, so that an edit shows at once."""
    path = folder / "understudy.toml" if folder else None
    return parse(read_text(path), path) if path and path.is_file() else Phrases()
