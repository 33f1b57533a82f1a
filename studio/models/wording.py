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
SMALL_WORDS = set(re.split(" ", "a an and are as at by for from in is it of on or the to was what with"))
SLOT = re.compile(r"\{(\w+)(?:\.(title|upper|inline|sentence|last|head))?\}")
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
    return {word.rstrip("s") for word in re.findall(r"[^\W_]+", text.lower()) if word not in SMALL_WORDS}


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", text.strip())


def opening(text: str) -> str:
    """A message's first paragraph, on one short line: the request itself, without what is attached."""
    paragraph = HEADING.split(text.strip()[:2000])[0].split("\n\n")[0] or text[:2000].replace("#", "")
    line = " ".join(RANDOM_ID.sub("…", paragraph).split())
    line = line.replace("{", "(").replace("}", ")")  # quoted back, it must not be a slot or a reference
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
    """The fields of the latest JSON objects that start a line. The last one wins."""
    found: dict[str, Any] = {}
    for start in list(re.finditer(r'(?m)^\{\s*"', text))[-50:]:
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


class Writer:
    """Fills `{slots}` for one answer. `texts` are what has been said, with the brief first.

    Each choice among phrases depends on the idea and on `voice`, and never on chance.
    """

    def __init__(self, phrases: Phrases, texts: Sequence[str], voice: str) -> None:
        self.phrases, self.seen, self.found = phrases, "\n".join(texts), phrases.idea_in(texts[0])
        self.idea = (self.found or opening(texts[0])).strip(' .!。"“”') or "…"
        self.seed = digest(RANDOM_ID.sub("", voice) + self.idea)
        self.given = {name: part.body for text in texts for name, part in sections(text).items()}
        self.known: dict[str, Any] = self.given | facts(self.seen) | {"idea": self.idea}
        self.blocks: list[Block] = []
        self.add(phrases.phrases, self.idea)

    def add(self, blocks: Iterable[Block], text: str) -> list[Block]:
        """Bring in the blocks whose `when` is found in the text, with its named groups as further slots."""
        before = len(self.blocks)
        for block in blocks:
            match = re.search(str(block["when"]), text, re.I)
            if match and self.slot(str(block.get("needs", "idea"))):
                groups = {name: value for name, value in match.groupdict().items() if value}
                self.blocks.append({key(name): value for name, value in block.items()} | groups)
        return self.blocks[before:]

    def shuffled(self, name: str, choices: Sequence[Any]) -> list[Any]:
        return sorted(choices, key=lambda choice: digest(f"{self.seed}{name}{choice}"))

    def choices(self, name: str, blocks: Sequence[Block], inside: tuple[str, ...] = ()) -> list[str]:
        """The phrases for `name` from the first block that can fill their slots."""
        for given in (block[name] for block in blocks if name in block and name not in inside):
            templates = self.shuffled(name, [given] if isinstance(given, str) else given)
            if texts := [text for template in templates if (text := self.fill(template, (*inside, name)))]:
                return texts
        return []

    def phrase(self, name: str, inside: tuple[str, ...] = ()) -> str | None:
        """A choice that has been said already stays, so that names agree between agents."""
        return max(self.choices(name, self.blocks, inside), key=self.was_said, default=None)

    def was_said(self, text: str) -> bool:
        return text in self.seen and not self.seen.partition(text)[2][:1].isalnum()

    def slot(self, name: str, inside: tuple[str, ...] = ()) -> Any:
        return self.known[name] if name in self.known else self.phrase(name, inside)

    def fill(self, template: str, inside: tuple[str, ...]) -> str | None:
        def value(slot: re.Match[str]) -> str:
            if (found := self.slot(slot[1].lower(), inside)) is None:
                raise KeyError(slot[1])
            text = shaped(" ".join(map(str, found)) if isinstance(found, list) else str(found), slot[2])
            return text[:1].upper() + text[1:] if slot[1][0].isupper() else text

        try:
            return SLOT.sub(value, template.strip())
        except KeyError:
            return None

    def section(self, name: str) -> str:
        """New words for a heading. Later phrases can use them as a slot."""
        plain = self.shuffled(name, PLAIN)[0].format(idea=self.idea, heading=name.replace("_", " "))
        going_by = [f"Going by: {opening(body)}" for body in list(self.given.values())[:1]]
        self.known[name] = self.phrase(name) or " ".join([plain, *going_by])
        return self.known[name]

    def implied_headings(self, ask: str, prompt: str, draft: str) -> dict[str, str]:
        """For a prompt that asks for none: the draft's, and those of the phrase file that are mentioned."""
        kept = {name: part.heading for name, part in sections(draft).items()}
        for text in (ask.replace(self.idea, "", bool(self.found)), prompt) if self.found or prompt else ():
            if named := {
                name: line for name, line in self.phrases.headings.items() if stems(name) <= stems(text)
            }:
                return kept | named
        return kept or {key(name): f"## {name}" for name in self.phrases.usual if self.found}

    def revise(self, draft: dict[str, Section], note: str, *, must: bool) -> dict[str, Section]:
        """The sections that a note changes. If one must and no phrase fits, the nearest quotes the note."""
        self.known["note"] = note
        notes, changed = self.add(self.phrases.notes, note), dict[str, Section]()
        for name, part in draft.items():
            if body := next((text for text in self.choices(name, notes) if text != part.body), None):
                changed[name] = Section(part.heading, body)
                self.known |= {name: body, "changed": " and ".join(changed).replace("_", " ")}
        if must and draft and not changed:
            name = max(draft, key=lambda name: len(stems(name) & stems(note)))
            changed[name] = Section(draft[name].heading, f"{draft[name].body} Revised for the note “{note}”")
        return changed


def shaped(text: str, shape: str | None) -> str:
    match shape:
        case "title":
            words = enumerate(text.split())
            return " ".join(w if n and w in SMALL_WORDS else w[0].upper() + w[1:] for n, w in words)
        case "upper":
            return text.upper()
        case "inline":
            return text[:1].lower() + text[1:].removesuffix(".")
        case "sentence":
            return text if text.endswith((".", "?", "!", "…")) else text + "."
        case "last":
            return sentences(text)[-1]
        case "head":
            return text.rpartition("\n")[0]
    return text


def recall(said: Sequence[str], draft: str, is_question: bool) -> str:
    """With nothing to write, show what the conversation holds, and so what a model could remember."""
    ask = opening(said[-1])
    wanted, parts = stems(ask), sections(draft)
    if len(said) == 1:
        return f"{'I cannot tell' if is_question else 'Noted'}. All I have been given here is: “{ask}”"
    if named := [part.body for name, part in parts.items() if stems(name) <= wanted]:
        return f"Earlier I wrote: {named[0]}"
    lines = [("you said", opening(text)) for text in said[:-1]]
    lines += [("I wrote", line) for part in parts.values() for line in sentences(part.body)]
    who, line = max(lines, key=lambda pair: len(stems(pair[1]) & wanted))
    return f"Earlier {who}: “{line}”" + ("" if is_question else f" Now you add: “{ask}”")
