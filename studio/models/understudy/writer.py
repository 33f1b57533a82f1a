"""Writes the understudy's words: a team's phrases with their slots filled, or else plain ones."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from studio.models.understudy.outline import (
    RANDOM_ID,
    SMALL_WORDS,
    Section,
    facts,
    key,
    opening,
    sections,
    sentences,
    stems,
)
from studio.models.understudy.phrases import Block, Phrases
from studio.text import digest

SLOT = re.compile(r"\{(\w+)(?:\.(title|upper|inline|sentence|last|head))?\}")
PLAIN = (  # for a heading that has no phrases
    "For “{idea}”, the {heading} should start small and be easy to check.",
    "The {heading} follows from “{idea}”: one clear point first, the detail after it.",
    "Taking “{idea}” at its word, keep the {heading} short and concrete.",
)


class Writer:
    """Fills `{slots}` for one answer. `texts` are what has been said, with the brief first.

    Each choice among phrases depends on the idea and on `voice`, and never on chance.
    """

    def __init__(self, phrases: Phrases, texts: Sequence[str], voice: str) -> None:
        self.phrases = phrases
        self.seen = "\n".join(texts)
        self.found = phrases.idea_in(texts[0])
        self.idea = (self.found or opening(texts[0])).strip(' .!。"“”') or "…"
        self.seed = digest(RANDOM_ID.sub("", voice) + self.idea)
        given = {name: part.body for text in texts for name, part in sections(text).items()}
        self.known: dict[str, Any] = given | facts(self.seen) | {"idea": self.idea}
        self.blocks: list[Block] = []
        self.add(phrases.phrases, self.idea)

    def add(self, blocks: Iterable[Block], text: str) -> list[Block]:
        """Bring in the blocks whose `when` is found in the text, with its named groups as further slots."""
        before = len(self.blocks)
        for block in blocks:
            where = str(self.known.get(str(block["within"]), "")) if "within" in block else text
            match = re.search(str(block["when"]), where, re.I)
            if match and self.slot(str(block.get("needs", "idea"))):
                groups = {name: value for name, value in match.groupdict().items() if value}
                self.blocks.append({key(name): value for name, value in block.items()} | groups)
        return self.blocks[before:]

    def shuffled(self, name: str, choices: Sequence[Any]) -> list[Any]:
        """Put choices in an order that depends on the idea, and never on chance."""
        return sorted(choices, key=lambda choice: digest(f"{self.seed}{name}{choice}"))

    def choices(self, name: str, blocks: Sequence[Block], inside: tuple[str, ...] = ()) -> list[str]:
        """Return the phrases for `name` from the first block that can fill their slots."""
        for given in (block[name] for block in blocks if name in block and name not in inside):
            templates = self.shuffled(name, [given] if isinstance(given, str) else given)
            texts = [self.fill(template, (*inside, name)) for template in templates]
            if any(texts):
                return list(filter(None, texts))
        return []

    def phrase(self, name: str, inside: tuple[str, ...] = ()) -> str | None:
        """Choose a phrase. One that was said already is kept, so that names agree, unless the idea has it."""
        choices = self.choices(name, self.blocks, inside)
        return max(choices, key=lambda text: (text not in self.idea, self.was_said(text)), default=None)

    def was_said(self, text: str) -> bool:
        """Say whether the conversation holds this text as whole words."""
        return text in self.seen and not self.seen.partition(text)[2][:1].isalnum()

    def slot(self, name: str, inside: tuple[str, ...] = ()) -> Any:
        """Return a slot's value. `inside` lists the slots being filled, so that none fills itself."""
        return self.known[name] if name in self.known else self.phrase(name, inside)

    def fill(self, template: str, inside: tuple[str, ...]) -> str | None:
        """Fill a template's slots, or return None if one has no value."""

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
        """Write new words for a heading. Later phrases can use them as a slot."""
        plain = self.shuffled(name, PLAIN)[0].format(idea=self.idea, heading=name.replace("_", " "))
        self.known[name] = self.phrase(name) or plain
        return self.known[name]

    def implied_headings(self, ask: str, prompt: str, draft: str) -> dict[str, str]:
        """Choose headings where the prompt asks for none: the draft's, and the phrase file's if mentioned."""
        kept = {name: part.heading for name, part in sections(draft).items()}
        for text in (ask.replace(self.idea, "", bool(self.found)), prompt) if self.found or prompt else ():
            known = self.phrases.headings.items()
            if named := {name: line for name, line in known if stems(name) <= stems(text)}:
                return kept | named
        return kept or {key(name): f"## {name}" for name in self.phrases.usual if self.found}

    def revise(self, draft: dict[str, Section], note: str) -> dict[str, Section]:
        """Return the sections that the phrase file changes for a note."""
        self.known |= {name: part.body for name, part in draft.items()} | {"note": note}
        notes = self.add(self.phrases.notes, note)
        changed: dict[str, Section] = {}
        for name, part in draft.items():
            if body := next((text for text in self.choices(name, notes) if text != part.body), None):
                changed[name] = Section(part.heading, body)
                self.known |= {name: body, "changed": " and ".join(changed).replace("_", " ")}
        return changed


def shaped(text: str, shape: str | None) -> str:
    """Apply the form that follows a slot's name, as in `{slot.title}`."""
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
    if len(said) == 1:
        if is_question:
            return f"I cannot tell. All I was given is: “{ask}”"
        return f"{shaped(ask, 'sentence')} (The understudy only hands your words back.)"
    lines = [("you said", opening(text)) for text in said[:-1]]
    lines += [("I wrote", f"{name}: {opening(part.body)}") for name, part in sections(draft).items()]
    who, line = max(lines, key=lambda pair: len(stems(pair[1]) & stems(ask)))
    return f"Earlier {who}: “{line}”" + ("" if is_question else f" Now you add: “{ask}”")
