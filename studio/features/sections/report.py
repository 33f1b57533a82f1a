"""Putting a report together, from what its model wrote or kept and what its workers gave for this task."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from studio.core.messages import Messages, ModelRetry, delivered, find_last, note_of, succeeded, text_in
from studio.core.roles import Role
from studio.features.sections import headings
from studio.features.sections.headings import UNCHANGED, says_unchanged
from studio.features.sections.quotes import quoted_spans, with_quotes
from studio.features.shared import sources
from studio.features.shared.attachments import as_quote
from studio.features.shared.stale import Stale, without_stale
from studio.storage.reports import expand_references, without_attached

WRITE_OUT = (
    "Your last report was written before this task. "
    "Write it again, changed so that every section agrees with the task."
)
OWN_ANSWER = ""  # in place of a worker's name, as the source of a section that the model kept


class Offer(NamedTuple):
    """A worker's text for one section."""

    source: str  # the worker's name
    text: str  # without its heading


class Assembled(NamedTuple):
    """A report that has been put together."""

    text: str  # as its reader gets it
    filled: dict[str, str]  # the sections that the engine put in, and whose they are
    missing: list[str]  # the sections that it lacks
    is_remark: bool = False  # it has none of the headings, and only remarks on an earlier report


class ReportParts:
    """What an agent's answer to the task in hand can be completed with."""

    def __init__(
        self, role: Role, roles: Mapping[str, Role], history: Messages, stale: Mapping[str, Stale]
    ) -> None:
        self.names, self.history, self.references = role.agent.sections, history, role.agent.references
        self.in_hand = history[find_last(history, "task") :]
        self.stale = stale  # by the id of the call that gave the report
        workers = (*role.agent.delegates_to, *role.agent.talks_to)
        self.declared = {name: roles[name].agent.sections for name in workers}
        self.reported: list[tuple[str, Offer]] = []  # each text that a worker has given for a section
        self.offers = self._offers()
        answers = [
            at for at, it in enumerate(history) if succeeded(it, "answer") and "hands_to" not in note_of(it)
        ]
        self.is_later = bool(answers)
        self.earlier = self._earlier(answers)
        # The sections that it has left to a worker, or kept, in any report so far.
        self.put_in = {name for at in answers for name in note_of(history[at]).get("filled", ())}

    def _sections_from(self, source: str, attempt: sources.Attempt) -> dict[str, str]:
        """Find our sections in a worker's report. It has none if it can be read in two ways."""
        if attempt.result is None or attempt.failed or attempt.is_remark:
            return {}
        quoted = note_of(attempt.result).get("quoted", ())
        if theirs := self.declared[source]:
            # It may add a section of ours that no worker has as its own, but never another worker's.
            owned = {headings.plain(name) for names in self.declared.values() for name in names}
            free = [name for name in self.names if headings.plain(name) not in owned and not quoted]
            found = headings.split_report(attempt.text, [*theirs, *free])
        else:
            text = with_quotes(attempt.text, quoted)
            try:
                found = headings.split(text, self.names).sections
            except ModelRetry:
                return {}
        ours = {headings.plain(name): name for name in self.names}
        return {ours[key]: text for name, text in found.items() if (key := headings.plain(name)) in ours}

    def _offers(self) -> dict[str, Offer]:
        """Find the sections for which this task's reports give just one text. The model writes the rest."""
        offers: dict[str, list[Offer | None]] = {}
        for source in self.declared:
            found = [each for each in sources.attempts(self.in_hand, source) if not each.mended]
            reports = {
                each: {} if each.call.id in self.stale else self._sections_from(source, each)
                for each in without_stale(found, self.stale)
            }
            self.reported += [
                (name, Offer(source, text)) for it in reports.values() for name, text in it.items()
            ]
            for name in self.names:
                if any(sections.get(name) for sections in reports.values()):
                    text = joined(name, reports)
                    offers.setdefault(name, []).append(Offer(source, text) if text else None)
        return {
            name: first
            for name, (first, *others) in offers.items()
            if first and all(other and other.text == first.text for other in others)
        }

    def _earlier(self, answers: list[int]) -> dict[str, str]:
        """Return the last report's sections, except stale ones and those of a worker that fell short."""
        reports = (at for at in reversed(answers) if "remark" not in note_of(self.history[at]))
        if (at := next(reports, None)) is None:
            return {}
        hidden = set()
        for source in self.declared:
            fell_short = sources.shortfalls(sources.latest_attempts(self.history, source))
            calls = [each for batch in sources.batches(self.history, source) for each in batch]
            if fell_short or any(each.call.id in self.stale for each in calls):
                last_given = {name: each for each in calls for name in self._sections_from(source, each)}
                hidden |= {name for name, it in last_given.items() if fell_short or it.call.id in self.stale}
        found = headings.split_report(delivered(self.history[at]), self.names)
        return {name: text for name, text in found.items() if name not in hidden}

    def assemble(self, answer: str) -> Assembled:
        """Put the report together in order. Raises `ModelRetry` if the answer can mean two things."""
        task = text_in(without_attached(self.in_hand[0]))
        if answer.strip() != task.strip():
            answer = with_quotes(answer, quoted_spans(answer, [task], self.names))
        intro, written = headings.split(answer, self.names)  # before any reference can bring in a heading
        if self._repeats_offers(intro):
            intro = ""
        elif self.is_later and not written:
            return Assembled(self._expanded(answer), {}, [], is_remark=True)
        texts, filled = {}, {}
        for name in self.names:
            own, offer = written.get(name, ""), self.offers.get(name)
            if says_unchanged(own) and name in self.earlier:
                self._check_kept(name)
                texts[name], filled[name] = self.earlier[name], OWN_ANSWER
            elif own and not says_unchanged(own):
                if any(map(says_unchanged, own.splitlines())):
                    raise ModelRetry(
                        f"Under ## {name}, {UNCHANGED} stands beside other text. "
                        "Leave that line out, and write the whole section."
                    )
                texts[name] = self._expanded(own)
            elif offer:
                texts[name], filled[name] = self._fitted(offer.text), offer.source
        parts = [self._expanded(intro), *(f"## {name}\n{text}" for name, text in texts.items())]
        missing = [name for name in self.names if name not in texts]
        return Assembled("\n\n".join(map(headings.closed, filter(None, parts))), filled, missing)

    def _check_kept(self, name: str) -> None:
        """Refuse to keep a section that a worker has just changed."""
        for section, offer in self.reported:
            if (
                section == name
                and offer.text not in ("", self.earlier[name])
                and not says_unchanged(offer.text)
            ):
                fix = (
                    "Leave that heading out to have the new text put in, or write"
                    if name in self.offers
                    else "Write"
                )
                raise ModelRetry(
                    f"It calls {name} unchanged, but {offer.source} has just changed it. {fix} it yourself."
                )

    def _fitted(self, text: str) -> str:
        """Quote a worker's section if a reader would take one of its lines for a heading of ours."""
        lines = text.split("\n")
        has_ours = any(headings.MARKED.match(lines[at]) for at in headings.headings_in(lines, self.names))
        return as_quote(text).strip() if has_ours else text

    def _expanded(self, text: str) -> str:
        """Fill in the references. One that holds a heading of ours is set as a quote."""
        if not self.references:
            return text
        return expand_references(text, self.history, self._quoted_if_needed).strip()

    def _quoted_if_needed(self, text: str) -> str:
        return as_quote(text) if headings.needs_quoting(text, self.names) else text

    def _repeats_offers(self, text: str) -> bool:
        """Say whether a text only refers to a report whose sections are put in anyway."""
        if not self.references:
            return False
        try:
            above, sections = headings.split(expand_references(text, self.history), self.names)
        except ModelRetry:
            return False
        offered = {name: offer.text for name, offer in self.offers.items()}
        return bool(sections) and not above and sections.items() <= offered.items()

    def reminder(self, correction: str, *, is_small: bool) -> str:
        """Say what is left to write. This ends a request, because a small model heeds little else.

        `correction` is what the model was told about its last draft. A `## Section` in it is asked for again.
        """
        done = [name for name in self.names if name in self.offers and f"## {name}" not in correction]
        left = [name for name in self.names if name not in done]
        words = [f"Your report already has {', '.join(done)}, so do not repeat them."] if done else []
        if done and left:
            is_vague = correction and len(done) == len(self.offers)
            others = " and any section that must be put right" if is_vague else ""
            words.append(f"When you answer, write only {listed(left, ' and ')}{others}")
        elif done and correction:
            words.append("Write only the sections that must be put right, each under its heading.")
        elif done:
            words.append(f"To deliver it as it is, answer with this one line: ## {done[0]}")
        elif self.earlier:
            words.append(f"Your report needs all its headings again: {listed(left)}")
        keepable = [name for name in left if name in self.earlier]
        if is_small:  # Offered `(unchanged)`, it keeps the very section that it should change.
            if keepable and not self.offers:
                return f"{' '.join(words)}. {WRITE_OUT}"
            keepable = [name for name in keepable if name in self.put_in]
        if keepable:
            return (
                f"{' '.join(words)}\nYou may keep {', '.join(keepable)} from your last report: "
                f"under a heading whose text needs no change, write only {UNCHANGED}. "
                "Write out each section that changes."
            )
        return " ".join(words)


def joined(name: str, reports: dict[sources.Attempt, dict[str, str]]) -> str:
    """Return one worker's text for a section. After a fan-out, that is each call's text under its task.

    It is empty if a later call may or may not have been meant to replace an earlier one, or if a report has
    none of the headings, and so may hold what belongs here.
    """
    given = [each for each, sections in reports.items() if each.failed or name in sections]
    unread = [each for each, sections in reports.items() if not (each.failed or sections)]
    texts = ["This call failed." if each.failed else reports[each][name] for each in given]
    if unread or len({each.first_asked for each in given}) > 1 or any(map(says_unchanged, texts)):
        return ""
    if len(given) == 1:
        return texts[0]
    parts = (
        f"### Task: {each.task}\n{headings.closed(text)}" for each, text in zip(given, texts, strict=True)
    )
    return "\n\n".join(parts)


def listed(names: Sequence[str], between: str = ", ") -> str:
    """List sections as their headings."""
    return between.join(f"## {name}" for name in names)
