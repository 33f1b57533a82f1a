"""The understudy's words: headings from the prompt, and phrases from `understudy.toml` where there is one."""

import json
import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from studio.errors import ConfigError
from studio.text import digest

HEADING = re.compile(r"^(#{1,6} \S.*|\*\*[^*\n]{1,40}\*\*|[A-Z][\w']*(?: [\w']+){0,2}:)$", re.M)
CONTRACT = re.compile(  # headings that organise a prompt, and are not asked of the answer
    r"(your_)?(role|job|task|goal|tools|team|workflow|process|instructions|context|references|quality_bar"
    r"|how_.*|(\w+_)?(format|rules)|report|revisions?)"
)
SMALL_WORDS = (
    "a an and are as at be but by did do for from in is it of on or that the this to was what who with"
)
SLOT = re.compile(r"\{(\w+)(?:\.(title|upper|last|head))?\}")
RANDOM_ID = re.compile(r"\b[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b")
PLAIN = (  # for a heading that has no phrases
    "For “{idea}”, the {heading} should start small and be easy to check.",
    "The {heading} follows from “{idea}”: one clear point first, the detail after it.",
    "Taking “{idea}” at its word, keep the {heading} short and concrete.",
    "What matters most for the {heading} is already in the task: “{idea}”.",
    "Build the {heading} around “{idea}”, and leave out whatever does not serve it.",
)


class Section(NamedTuple):
    heading: str  # the whole line, such as "## Summary"
    body: str


def key(name: str) -> str:
    """`## Next steps` and `NEXT STEPS:` are both `next_steps`."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def stems(text: str) -> set[str]:
    return {
        word.rstrip("s") for word in re.findall(r"[^\W_]+", text.lower()) if word not in SMALL_WORDS.split()
    }


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", text.strip())


def opening(text: str) -> str:
    """A message's first paragraph, on one short line: the request itself, without what is attached."""
    paragraph = HEADING.split(text.strip()[:2000])[0].split("\n\n")[0] or text[:2000].replace("#", "")
    line = " ".join(RANDOM_ID.sub("…", paragraph).split())
    return line if len(line) <= 200 else line[:200].rsplit(" ", 1)[0] + "…"


def sections(*texts: str) -> dict[str, Section]:
    """The parts of some reports, by heading. Different texts under one heading are joined."""
    found: dict[str, Section] = {}
    for parts in map(HEADING.split, texts):
        for heading, body in zip(parts[1::2], map(str.strip, parts[2::2]), strict=True):
            before = found.get(key(heading), Section(heading, body)).body
            found[key(heading)] = Section(heading, before if body in before else f"{before}\n\n{body}")
    return found


def asked_headings(prompt: str) -> list[str]:
    """The headings that a prompt asks for: in Markdown, named in a sentence, or as a list of labels."""
    marked = re.findall(r"(?:^|(?<=[\s`'\"]))#{1,6} \w[\w'’ /&-]*", prompt)
    marked = [re.sub(r"( and| or| then| -.*)? *$", "", heading) for heading in marked]
    named = re.search(r"\b(?:headings|sections)\b:? +([A-Z\"'`][^.\n]+)", prompt)
    names = re.split(r",\s*(?:and )?| and ", named[1]) if named else []
    form = re.split(r"(?i)\b(?:format|headings|sections|exactly)\b", prompt, maxsplit=1)[-1]
    labels = re.findall(r"(?m)^[ \t]*(?:[-*] |\d+[.)] )?\**([A-Z][\w']*(?: [\w']+){0,2})(?::|\*\*|$)", form)
    listed = [f"{label}:" for label in labels] if form != prompt or len(labels) > 1 else []
    for style in (marked, ["## " + name.strip("\"'`* ") for name in names], listed):
        if headings := [heading for heading in style if not CONTRACT.fullmatch(key(heading))]:
            return headings
    return []


def facts(text: str) -> dict[str, Any]:
    """The fields of each JSON object that starts a line. The last one wins."""
    found: dict[str, Any] = {}
    for start in re.finditer(r'(?m)^\{\s*"', text):
        try:
            found |= json.JSONDecoder().raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue
    return found


def pattern(text: Any) -> str:
    try:
        return re.compile(text).pattern
    except (re.error, TypeError) as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None


Block = Annotated[
    dict[str, str | Annotated[list[str], Field(min_length=1)]],
    AfterValidator(lambda block: block | {"when": pattern(block.get("when", ""))}),
]


class Phrases(BaseModel):
    """A phrase file, as docs/understudy.md describes it."""

    model_config = ConfigDict(extra="forbid")

    idea: list[Annotated[str, AfterValidator(pattern)]] = []
    usual: list[str] = []
    phrases: list[Block] = []
    notes: list[Block] = []

    @property
    def headings(self) -> dict[str, str]:
        return {key(name): f"## {name}" for block in self.phrases for name in block if name[:1].isupper()}

    def idea_in(self, text: str) -> str | None:
        found = (re.search(idea, text[:5000], re.I) for idea in self.idea)
        return next((opening(match[match.lastindex or 0]) for match in found if match), None)


@lru_cache(32)
def parse(data: bytes, path: Path) -> Phrases:
    try:
        return Phrases(**tomllib.loads(data.decode("utf-8-sig")))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc'][:3]))}: {problem['msg']}"
    except ValueError as error:
        cause = str(error)
    raise ConfigError(f"{path}: {cause}. Correct the file, or delete it to get plain wording.")


def load_phrases(folder: Path | None) -> Phrases:
    """Read on every call, so that an edit shows at once."""
    path = folder / "understudy.toml" if folder else None
    return parse(path.read_bytes(), path) if path and path.is_file() else Phrases()


def matching(blocks: Iterable[Block], text: str) -> list[Block]:
    """The blocks whose `when` is found in the text, each with its named groups as further slots."""
    found = ((block, re.search(str(block["when"]), text, re.I)) for block in blocks)
    return [
        {key(name): value for name, value in block.items()}
        | {
            name: value.replace("{", "(").replace("}", ")")
            for name, value in match.groupdict("").items()
            if value
        }
        for block, match in found
        if match
    ]


class Writer:
    """Fills `{slots}` for one answer. Each choice depends on the idea and on `voice`, and on nothing else."""

    def __init__(self, phrases: Phrases, brief: str, voice: str, seen: str, known: dict[str, Any]) -> None:
        self.idea = (phrases.idea_in(brief) or opening(brief)).strip(' .!?。"“”') or "…"
        self.blocks = matching(phrases.phrases, self.idea)
        self.seed, self.seen = digest(RANDOM_ID.sub("", voice) + self.idea), seen
        self.known = known | {"idea": self.idea}
        self.blocks = [block for block in self.blocks if self.slot(str(block.get("needs", "idea")))]

    def shuffled(self, name: str, choices: Sequence[Any]) -> list[Any]:
        return sorted(choices, key=lambda choice: digest(f"{self.seed}{name}{choice}"))

    def phrase(
        self, name: str, blocks: Sequence[Block] | None = None, inside: tuple[str, ...] = ()
    ) -> str | None:
        """The first phrase for `name` whose slots can all be filled."""
        for block in self.blocks if blocks is None else blocks:
            given = block.get(name, [])
            choices = self.shuffled(name, [given] if isinstance(given, str) else given)
            texts = [text for choice in choices if (text := self.fill(choice, (*inside, name)))]
            if texts:
                # What has been said stays, so names agree between agents. A note wants something new.
                stays = blocks is None
                return min(texts, key=lambda text: self.was_said(text) != stays)
        return None

    def was_said(self, text: str) -> bool:
        return text in self.seen and not re.search(r"\w", self.seen.partition(text)[2][:1])

    def slot(self, name: str, inside: tuple[str, ...] = ()) -> Any:
        if name in self.known:
            return self.known[name]
        return None if name in inside else self.phrase(name, inside=inside)

    def fill(self, template: str, inside: tuple[str, ...] = ()) -> str | None:
        def value(slot: re.Match[str]) -> str:
            found = self.slot(slot[1].lower(), inside)
            if found is None:
                raise KeyError(slot[1])
            text = shaped(" ".join(map(str, found)) if isinstance(found, list) else str(found), slot[2])
            return text[:1].upper() + text[1:] if slot[1][0].isupper() else text

        try:
            return SLOT.sub(value, template.strip())
        except KeyError:
            return None

    def section(self, name: str) -> str:
        plain = self.shuffled(name, PLAIN)[0]
        return self.phrase(name) or plain.format(idea=self.idea, heading=name.replace("_", " "))


def shaped(text: str, shape: str | None) -> str:
    match shape:
        case "title":
            words = enumerate(text.split())
            return " ".join(w if n and w in SMALL_WORDS.split() else w[0].upper() + w[1:] for n, w in words)
        case "upper":
            return text.upper()
        case "last":
            return sentences(text)[-1]
        case "head":
            return text.rpartition("\n")[0]
    return text
