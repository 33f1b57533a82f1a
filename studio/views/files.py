"""A run's transcript and page, written to disk."""

from pathlib import Path

from studio.config.settings import project_root
from studio.config.text_file import write_whole
from studio.errors import UsageError
from studio.storage.record import Record
from studio.views.html import page
from studio.views.transcript import transcript


def write(record: Record, out: str | Path | None = None, html: bool = False) -> list[Path]:
    """Write `ID.md`, and with `html` also `ID.html`, in `out` or the project's `logs/visualizations`."""
    folder = project_root() / "logs" / "visualizations" if out is None else Path(out).expanduser()
    # A deeply nested thread's id can be too long for a file's name. Its end is the part that is unique.
    stem = record.thread_id[-200:]
    texts = {folder / f"{stem}.md": transcript(record)}
    if html:
        texts[folder / f"{stem}.html"] = page(record)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            write_whole(path, text.encode())
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {error.strerror}. Choose another with --out.") from error
    return list(texts)
