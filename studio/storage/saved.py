"""All that is stored of a run, in memory and as one JSON file. The file is data: reading it runs no code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from studio.config.text_file import write_whole
from studio.core.messages import Messages, ModelRetry, note_of
from studio.errors import UsageError, list_problems
from studio.storage.runs import FORMAT
from studio.storage.upgrade import upgrade
from studio.text import CONTROL, storable

MAX_FILE = 100_000_000  # bytes
CLASSES = {"human": HumanMessage, "ai": AIMessage, "tool": ToolMessage, "system": SystemMessage}
KEPT = ("model_name", "model_provider", "output_version")  # the rest of a reply's metadata may hold headers
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]  # it may become a file's name


class SavedModelCall(TypedDict):
    """The fields of a `ModelCall`. Here `system_prompt` and `setup` are keys of `prompts`."""

    agent: str
    model: str
    start: float
    end: float
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    system_prompt: str
    trimmed: NotRequired[int]
    setup: NotRequired[str]
    cache_write_tokens: NotRequired[int]
    took: NotRequired[float]


class SavedUnmet(TypedDict):
    """The fields of an `events.Unmet`."""

    agent: str
    reason: str


class SavedPause(TypedDict):
    """The fields of an `events.Paused`."""

    agent: str
    thread_id: str
    task_id: str
    call_id: str
    tool: str
    arguments: dict[str, Any]
    question: NotRequired[Any]
    reason: NotRequired[str]
    attached: NotRequired[str]


class SavedNote(TypedDict, total=False):
    """The fields of a message's note that the views show. docs/architecture.md has them all."""

    kind: Literal["task", "calls", "result", "draft", "correction", "answer"]
    at: float
    label: str
    fault: str
    delivered: str
    filled: dict[str, str]
    unmet: list[SavedUnmet]
    edited: dict[str, Any]
    model_calls: list[SavedModelCall]
    dropped: list[int]
    changed: list[int]


class SavedMessage(TypedDict):
    """The fields of a message that LangChain's own classes do not check."""

    type: Literal["human", "ai", "tool"]
    id: Id
    note: SavedNote


class SavedRun(TypedDict):
    """The shape that a saved run's file must have. docs/retakes.md describes its keys."""

    thread_id: Id
    state: Literal["queued", "running", "paused", "stopped", "failed", "incomplete", "done"]
    error: str | None
    entries: dict[str, Id]
    waiting: list[SavedPause]
    source: Id | None
    prompts: dict[str, str]
    threads: dict[Id, list[SavedMessage]]


@dataclass
class StoredRun:
    """A run's row, prompts and messages as they are stored. Every view and every retake starts from this."""

    thread_id: str
    """The run's id."""
    state: str
    """The run's state, as in `RunRow`."""
    error: str | None
    """Why the run failed, if it did."""
    entries: dict[str, str]
    """The thread of each entry that was addressed."""
    waiting: list[dict[str, Any]]
    """The calls that wait for a person, each as the fields of an `events.Paused`."""
    source: str | None = None
    """The id of the run that this is a retake of, if it is one."""
    prompts: dict[str, str] = field(default_factory=dict)
    """Each system prompt and each agent's settings, by digest."""
    threads: dict[str, Messages] = field(default_factory=dict)
    """The messages of each thread, by its id."""
    project: str | None = None
    """The id of its project. It is not saved, so that a file can be opened in any project."""
    contexts: dict[str, Any] = field(default_factory=dict, repr=False)
    """Each context, by the id of the user's message that gave it. Contexts are never saved."""

    def as_json(self) -> str:
        """Return the text of a saved run's file."""
        threads = {thread: list(map(message_as_data, history)) for thread, history in self.threads.items()}
        data = {"studio_run": FORMAT, **vars(self), "threads": threads}
        del data["contexts"], data["project"]
        text = json.dumps(data, indent=1, ensure_ascii=False)
        return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"  # safe to print, too

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> "StoredRun":
        """Read the text of a saved run's file. Errors call the file `name`."""
        try:
            data = storable(json.loads(text, parse_constant=int))
            version = data["studio_run"]
            if version > FORMAT:
                raise UsageError(f"{name} is in format {version}, from a newer studio. Upgrade to open it.")
            fields: Any = TypeAdapter(SavedRun).validate_python(data, strict=True)
            threads = {key: list(map(message_from_data, said)) for key, said in data["threads"].items()}
            for history in threads.values():
                upgrade(history)
            return cls(**fields | {"threads": threads})
        except UsageError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, ModelRetry) as error:
            raise damaged(name, error) from None


def damaged(name: str, error: Exception) -> UsageError:
    """Return the error for a file that cannot be read as a saved run."""
    cause = list_problems(error) if isinstance(error, ValidationError) else f"{type(error).__name__}: {error}"
    return UsageError(f"{name} is damaged, or is no saved run ({cause[:200]}). Save or export the run again.")


def message_as_data(message: BaseMessage) -> dict[str, Any]:
    """Return a message as JSON data, with its note and without its empty fields."""
    data = message.model_dump(exclude_defaults=True, exclude={"usage_metadata", "response_metadata"})
    data["response_metadata"] = {key: it for key, it in message.response_metadata.items() if key in KEPT}
    kept = {key: value for key, value in data.items() if value or key in ("content", "tool_call_id")}
    return to_jsonable_python({"type": message.type, **kept, "note": note_of(message)}, fallback=str)


def message_from_data(data: dict[str, Any]) -> BaseMessage:
    """Make a message from what `message_as_data` gave."""
    fields = {key: value for key, value in data.items() if key != "note"}
    fields["response_metadata"] = {**data.get("response_metadata", {}), "studio": data["note"]}
    return CLASSES[data["type"]](**fields)


def is_path(source: object) -> bool:
    """Whether a source names a saved run's file. Only its form decides, so no file can hide a thread id."""
    return isinstance(source, Path) or str(source).lower().endswith(".json")


def read_file(path: str | Path) -> StoredRun:
    """Read a saved run from its file."""
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(MAX_FILE + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"Cannot read {path} ({cause}). Give a saved run's file, or a thread id.") from None
    if len(content) > MAX_FILE:
        raise UsageError(f"{path} is over the limit of 100 MB for a saved run. Use the run's id instead.")
    return StoredRun.from_json(content, str(path))


def write_file(stored: StoredRun, path: str | Path) -> Path:
    """Write a run to a file, whole or not at all, and return the file's path."""
    target = Path(path).expanduser()
    content = stored.as_json().encode()
    if len(content) > MAX_FILE:
        raise UsageError(f"Run {stored.thread_id} is over the limit of 100 MB for a saved run. Keep its id.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, content)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    return target
