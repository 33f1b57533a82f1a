"""The understudy: a stand-in for a model that follows five rules, and knows only what the request holds.

1. Call the tools on offer in order, handing on what has come back. Fill any schema by type.
2. Answer under the headings that the system prompt asks for, building on the words of the task.
3. Where the prompt has a quality bar, send a first report back once, on the same thread.
4. Pass a user's feedback to the matching threads.
5. Take phrases from a data file beside the team, where there is one.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from studio import settings
from studio.models.filling import Filler
from studio.models.wire import Call, Json, Reply, Transport, text_of
from studio.models.wording import (
    HEADING,
    Phrases,
    Section,
    Writer,
    asked_headings,
    facts,
    key,
    load_phrases,
    matching,
    opening,
    sections,
    sentences,
    stems,
)

THREAD = re.compile(r"Thread id: (\S+)\nContent: ?(.*)", re.S)
SCHEMA = re.compile(r"Give your final answer as one JSON object[^\n]*\n(\{.*\})\s*$")
QUALITY_BAR = re.compile(r"quality bar\b(?:[^\n:]*:|[^\n]*\n|\W)[\s*-]*(?:\d[.)] )?(\S[^\n]*)", re.I)
REVISE = re.compile(r"(?:please |now )*(?:revise|rewrite|shorten|change|make) (it|that|your|the \w+)\b", re.I)
QUESTION = re.compile(r"(?:^|[.,] )(what|who|which|where|when|why|how|do you|did)\b(?! if).*\?$", re.I)
TASK_FIELDS = ("task", "message", "request", "brief", "input", "text", "content")
NOT_DONE = "## Not done"


class Understudy(Transport):
    """`folder` may hold an `understudy.toml`. With `send_back=False` it accepts every first report."""

    def __init__(self, folder: Path | None = None, *, send_back: bool = True) -> None:
        self.folder, self.send_back = folder, send_back

    def delay(self) -> float:
        return settings.number("STUDIO_UNDERSTUDY_DELAY", 0.15)

    def reply(self, request: Json) -> Reply:
        turn = Turn(request, load_phrases(self.folder))
        calls = turn.calls(self.send_back)
        return Reply("" if calls else turn.answer(), calls, model="understudy")


@dataclass(frozen=True)
class Result:
    """What came back from a tool or a recipient, after user message number `turn`."""

    source: str
    turn: int
    body: str
    thread_id: str | None

    @property
    def failed(self) -> bool:
        return re.match(r"Error\b", self.body) is not None


def source_of(tool: str, recipient: object = None) -> str:
    return str(recipient or re.sub(r"^call_(.+)_agent$", r"\1", tool))


class Turn:
    """One request, read as a conversation: a brief, perhaps a note on it, and what has come back."""

    def __init__(self, request: Json, phrases: Phrases) -> None:
        self.request, self.phrases = request, phrases
        self.prompt, self.draft = "", ""
        self.said: list[str] = []
        self.results: list[Result] = []
        self.read(request["messages"])
        self.message = self.said[-1]
        self.ask = opening(self.message)
        # A later message is a note on the brief, unless it brings an idea of its own.
        start = next(
            (n for n in range(len(self.said) - 1, 0, -1) if phrases.idea_in(opening(self.said[n]))), 0
        )
        self.brief, self.is_note = self.said[start], start < len(self.said) - 1
        self.now = [result for result in self.results if result.turn == len(self.said)]
        self.new = {result.source: result for result in self.now if not result.failed}
        self.reports = {r.source: r for r in self.results if r.turn > start and not r.failed}
        # The paragraph on references is left out, so that turning them on does not change the words.
        self.contract = "\n\n".join(p for p in SCHEMA.sub("", self.prompt).split("\n\n") if "{{" not in p)
        self.headings = {key(heading): heading for heading in asked_headings(self.contract)}
        self.draft = self.draft if self.is_note else ""
        texts = [self.brief, self.draft, self.message, *(report.body for report in self.reports.values())]
        known = {name: part.body for text in texts for name, part in sections(text).items()}
        seen, voice = "\n".join(texts), f"{self.contract.strip()}{float(request.get('temperature') or 0)}"
        self.writer = Writer(phrases, self.brief, voice, seen, known | facts(seen))

    def read(self, messages: list[Json]) -> None:
        sources: dict[str, str] = {}
        latest: dict[str, str] = {}
        for message in messages:
            text = text_of(message)
            if message["role"] in ("system", "developer"):
                self.prompt += text + "\n"
            elif message["role"] == "user":
                self.said.append(text)
            elif message["role"] == "tool":
                thread_id, body = found.groups() if (found := THREAD.match(text)) else (None, text)
                result = Result(sources.get(message["tool_call_id"], "tool"), len(self.said), body, thread_id)
                self.results.append(result)
                latest |= {} if result.failed else {result.source: body}
            elif not message.get("tool_calls"):
                self.draft = re.sub(r"\{\{report:(.+?)\}\}", lambda name: latest.get(name[1], ""), text)
            for call in message.get("tool_calls") or ():
                recipient = facts(call["function"]["arguments"] or "").get("recipient_agent")
                sources[call["id"]] = source_of(call["function"]["name"], recipient)
        self.said = self.said or [self.prompt]

    # Rules 1, 3 and 4: whom to call next.

    def calls(self, send_back: bool) -> list[Call]:
        offers: dict[str, Json] = {}
        for tool in (tool["function"] for tool in self.request.get("tools") or () if "function" in tool):
            recipients = fields(tool).get("recipient_agent", {})
            for recipient in recipients.get("enum") or [recipients.get("const")]:
                offers[source_of(tool["name"], recipient)] = tool
        choice = self.request.get("tool_choice")
        if isinstance(choice, dict):
            offers = {
                source: tool for source, tool in offers.items() if tool["name"] == choice["function"]["name"]
            }
        if not offers or choice == "none":
            return []
        if send_back and (note := self.criticism()) and (source := self.now[-1].source) in offers:
            return [self.call(source, offers[source], note)]
        due = self.due(offers) or ([] if choice in (None, "auto") else list(offers)[-1:])
        together = re.search(r"in parallel|at the same time", self.contract, re.I)
        due = due if together and self.request.get("parallel_tool_calls", True) else due[:1]
        return [self.call(source, offers[source], self.task_for(source)) for source in due]

    def criticism(self) -> str | None:
        """The note for the first report that came with a thread, if it has only just come."""
        threaded = [result for result in self.results if result.thread_id]
        bar = QUALITY_BAR.search(self.contract)
        if bar and len(threaded) == 1 and self.now[-1:] == threaded and not threaded[0].failed:
            return f"Revise your report. {sentences(bar[1])[0]}"
        return None

    def due(self, offers: dict[str, Json]) -> list[str]:
        """Each tool gets one try for each user message, so an error is never retried and every turn ends."""
        stop = re.search(r"(fails|error|rejected)[^.]*\bstop\b", self.contract, re.I)
        if self.lacks_draft() or (stop and any(result.failed for result in self.now)):
            return []
        skip = {result.source for result in self.now}
        if sum(opening(text) == self.ask for text in self.said) > 2:  # it is going round in circles
            skip |= {source for source, tool in offers.items() if "recipient_agent" in fields(tool)}
        if self.is_note:
            # The work stands up to the first thread whose name or headings the note mentions.
            threads = [source for source, report in self.reports.items() if report.thread_id]
            about = [stems(" ".join([source, *sections(self.reports[source].body)])) for source in threads]
            first = next((n for n, words in enumerate(about) if words & stems(self.ask)), 0)
            skip |= set(threads if QUESTION.search(self.ask) else threads[:first])
            skip |= {s for s in self.reports if s not in threads and "task" in fields(offers.get(s, {}))}
        return [source for source in offers if source not in skip]

    def task_for(self, source: str) -> str:
        """The user's words and the reports so far. One who has already answered gets only what is new."""
        if self.is_note and source not in self.reports:
            return "\n\n".join([self.brief, self.message, *(r.body for r in self.reports.values())])
        return "\n\n".join([self.message, *(report.body for report in self.new.values())])

    def call(self, source: str, tool: Json, task: str) -> Call:
        schema = {"type": "object"} | tool.get("parameters", {})
        arguments = Filler(schema, self.writer, self.ask, optional=False).fill(schema)
        if "recipient_agent" in fields(tool):
            arguments["recipient_agent"] = source
        texts = [name for name, field in fields(tool).items() if field.get("type") == "string"]
        if field := next((name for name in TASK_FIELDS if name in texts), None):
            to_agent = source != tool["name"]
            arguments[field] = self.shortened(task) if to_agent else task
        if "thread_id" in fields(tool):
            ids = [
                result.thread_id for result in self.results if result.source == source and result.thread_id
            ]
            if ids or "thread_id" in arguments:
                arguments["thread_id"] = ids[-1] if ids else "" if "thread_id" in texts else None
        return Call(tool["name"], arguments)

    def shortened(self, text: str) -> str:
        """Where the prompt explains references, point to a text in place of retyping it."""
        if "{{report:" not in self.prompt:
            return text
        task, rest = ("{{task}}", text[len(self.message) :]) if text.startswith(self.message) else ("", text)
        tools = {tool["function"]["name"] for tool in self.request.get("tools") or ()}
        for report in sorted(self.reports.values(), key=lambda report: -len(report.body)):
            if report.source not in tools and len(report.body) > 40:
                rest = rest.replace(report.body, f"{{{{report:{report.source}}}}}")
        return task + rest

    # Rules 2 and 5: what to answer.

    def answer(self) -> str:
        form, stated = self.request.get("response_format") or {}, SCHEMA.search(self.prompt)
        if schema := form.get("json_schema", {}).get("schema") or (stated and json.loads(stated[1])):
            return json.dumps(
                Filler(schema, self.writer, self.ask, optional=True).fill(schema), ensure_ascii=False
            )
        text = self.prose()
        return json.dumps({"answer": text}) if form.get("type") == "json_object" else self.shortened(text)

    def lacks_draft(self) -> bool:
        """Is this a request to revise something that the conversation does not hold?"""
        if len(self.said) > 1 or sections(self.message) or not (wanted := REVISE.match(self.ask)):
            return False
        named = key(wanted[1]).removeprefix("the_")
        return " " not in wanted[1] or named in {"report", "draft", *self.headings, *self.phrases.headings}

    def prose(self) -> str:
        if self.lacks_draft():
            return f"{NOT_DONE}\nI have no earlier draft here. All I was given is: “{self.ask}”"
        problems = [f"- {r.source}: {opening(r.body)}" for r in self.now if r.failed]
        ending = ["\n".join([NOT_DONE, *problems])] if problems else []
        if self.now and not self.headings:
            bodies = [
                r.body if sections(r.body) else f"From {r.source}: {r.body}" for r in self.reports.values()
            ]
            return "\n\n".join(bodies + ending)
        asks = QUESTION.search(self.ask) and not self.now and not self.phrases.idea_in(self.ask)
        headings = self.headings or self.implied_headings()
        if not headings or (asks and (self.is_note or not self.headings)):
            return self.recall()
        parts = self.report(headings, failed=bool(problems))
        return "\n\n".join([f"{part.heading}\n{part.body}" for part in parts] + ending)

    def implied_headings(self) -> dict[str, str]:
        """With none in the prompt: the draft's, and those of the phrase file that are mentioned."""
        draft = {name: part.heading for name, part in sections(self.draft).items()}
        known, has_idea = self.phrases.headings, self.phrases.idea_in(self.brief)
        for text in (self.ask, self.contract) if has_idea or self.contract else ():
            if named := {name: line for name, line in known.items() if stems(name) <= stems(text)}:
                return draft | named
        return draft or {key(name): f"## {name}" for name in self.phrases.usual if has_idea}

    def report(self, headings: dict[str, str], failed: bool) -> list[Section]:
        """Under each heading: what came back, else the draft as the note changes it, else new words."""
        came = sections(*(report.body for report in self.new.values()))
        revising = self.is_note or REVISE.match(self.ask)
        draft = sections(self.draft or self.message) if revising else {}
        if revising and not came.keys() & headings.keys():
            draft = self.revised({name: part for name, part in draft.items() if name in headings})
        failed = failed or key(NOT_DONE) in came
        parts = {}
        for name, heading in headings.items():
            if part := came.get(name) or draft.get(name):
                parts[name] = Section(heading, part.body)
            elif not failed:
                parts[name] = Section(heading, self.writer.section(name))
                self.writer.known[name] = parts[name].body
        # What the phrase file did not foresee is someone's own work, and is passed on.
        foreseen = self.phrases.headings
        extra = {name: part for name, part in came.items() if name not in parts and name not in foreseen}
        if not headings.keys() <= foreseen.keys():
            extra |= {s: Section(f"## From {s}", r.body) for s, r in self.new.items() if not sections(r.body)}
        return [*parts.values(), *extra.values()]

    def revised(self, draft: dict[str, Section]) -> dict[str, Section]:
        notes, changed = matching(self.phrases.notes, self.ask), dict[str, Section]()
        self.writer.blocks += notes
        self.writer.known["note"] = self.ask
        for name, part in draft.items():
            if (body := self.writer.phrase(name, notes)) and body != part.body:
                changed[name] = Section(part.heading, body)
                self.writer.known |= {name: body, "changed": " and ".join(changed).replace("_", " ")}
        if (
            draft
            and not changed
            and not (sections(self.message) and draft.keys() <= self.phrases.headings.keys())
        ):
            name = max(draft, key=lambda name: len(stems(name) & stems(self.ask)))
            changed[name] = Section(
                draft[name].heading, f"{draft[name].body} Revised for the note “{self.ask}”"
            )
        return draft | changed

    def recall(self) -> str:
        """With nothing to write, show what the conversation holds, and so what a model could remember."""
        wanted, draft = stems(self.ask), sections(self.draft)
        if not self.said[1:]:
            gap = "I cannot tell" if QUESTION.search(self.ask) else "Noted"
            return f"{gap}. All I have been given in this conversation is: “{self.ask}”"
        if named := [part.body for name, part in draft.items() if stems(name) <= wanted]:
            return f"Earlier I wrote: {named[0]}"
        lines = [f"you said: “{opening(text)}”" for text in self.said[:-1]]
        lines += [f"I wrote: “{line}”" for line in sentences(HEADING.sub("", self.draft)) if draft]
        earlier = max(lines, key=lambda line: len(stems(line.partition(":")[2]) & wanted))
        return f"Earlier {earlier}" if QUESTION.search(self.ask) else f"Noted: “{self.ask}” Earlier {earlier}"


def fields(tool: Json) -> Json:
    return tool.get("parameters", {}).get("properties", {})
