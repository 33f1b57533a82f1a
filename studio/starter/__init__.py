"""`studio init`: a copy of `template/`, a small team for a newcomer to make their own."""

from pathlib import Path

from studio.errors import UsageError

TEMPLATE = Path(__file__).with_name("template")


def write_starter(folder: Path) -> list[Path]:
    """Write the team into `folder`, and return the files written. Nothing that exists is changed."""
    if (folder / "llm_config").exists():
        raise UsageError(
            f"{folder} already holds a team in llm_config/. Nothing was written. Name another folder."
        )
    # Dotfiles are stored as `dot.NAME`, so that git and packaging tools do not act on them here.
    sources = sorted(path for path in TEMPLATE.rglob("*") if path.is_file() and path.suffix != ".pyc")
    copies = {folder / path.relative_to(TEMPLATE).with_name(undot(path.name)): path for path in sources}
    if taken := [str(path) for path in copies if path.exists() or path.is_symlink()]:
        raise UsageError(
            f"That would overwrite {', '.join(taken)}. Nothing was written. Name another folder."
        )
    try:
        for target, source in copies.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(source.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}. Name another folder.") from None
    return list(copies)


def undot(name: str) -> str:
    return name.removeprefix("dot") if name.startswith("dot.") else name
