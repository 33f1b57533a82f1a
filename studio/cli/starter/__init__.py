"""`studio init`: a copy of `template/`, a small team for a newcomer to make their own."""

import os
import secrets
from pathlib import Path

from studio.config.project import ID_FILE
from studio.errors import UsageError

TEMPLATE = Path(__file__).with_name("template")
# If one of these exists, nothing is written. A project may keep its own README and dotfiles.
ESSENTIAL = ("llm_config", "conftest.py", "test_team.py")


def write_starter(folder: Path) -> dict[Path, bool]:
    """Copy the team into `folder`, and return whether each file was written. None is overwritten."""
    for name in ESSENTIAL:
        if os.path.lexists(folder / name):
            raise UsageError(f"{folder / name} already exists. Nothing was written. Name another folder.")
    sources = [path for path in TEMPLATE.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    written = {}
    try:
        for source in sorted(sources):
            # Dotfiles are stored as `dot.NAME`, so that git and packaging tools do not act on them here.
            target = folder / source.relative_to(TEMPLATE).with_name(source.name.removeprefix("dot"))
            written[target] = not os.path.lexists(target)
            if written[target]:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(source.read_bytes())
        target = folder / "llm_config" / ID_FILE
        target.write_text(f"{secrets.token_hex(8)}\n", encoding="utf-8")
        written[target] = True
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}. Name another folder.") from None
    return written
