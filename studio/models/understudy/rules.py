"""The understudy: a stand-in for a model that follows five rules, and knows only what the request holds.

1. Call the tools on offer in order, handing on what has come back. Fill any schema by type.
2. Answer under the headings that the system prompt asks for, building on the words of the task.
3. Where the prompt has a quality bar, or in a review, send a first report back once, on the same thread.
4. Once there is work, take every message as a note on it, and pass it to the matching threads.
   If the note changes nothing, say so.
5. Take phrases from a data file beside the team, where there is one.
"""

import json
import re
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from studio.config import settings
from studio.errors import notify
from studio.models.transport import Transport
from studio.models.understudy import consent
from studio.models.understudy.filling import Filler
from studio.models.understudy.outline import (
    Section,
    asked_headings,
    facts,
    key,
    opening,
    request_in,
    sections,
    sentences,
    stems,
)
from studio.models.understudy.phrases import Phrases, load_phrases
from studio.models.understudy.writer import Writer, recall
from studio.models.wire import Json, Reply, SentCall, text_of
from studio.text import slug

THREAD = re.compile(r"\A(?:Error: .*\n)?Thread id: (\S+)(?:\nContent: ?|$)")
SCHEMA = re.compile(r"Give your final answer as one JSON object[^\n]*\n(\{.*\})\s*$")
QUALITY_BAR = re.compile(r"quality bar\b(?:[^\n:]*:|[^\n]*\n|\W)[\s*-]*(?:\d[.)] )?(\S[^\n]*)", re.I)
STOPS = re.compile(r"(fails|error|rejected)[^.]{0,80}\bstop\b", re.I)
TOGETHER = re.compile(r"in parallel|at the same time", re.I)
REVISE = re.compile(r"(?:please |now )*(?:revise|rewrite|shorten|change|make) (it|your|the \w+)\b", re.I)
SHORTER = re.compile(r"(please )?(make it shorter|shorten it|shorter)(,? please)?[.!]*", re.I)
NO_WORK = re.compile(r"All I was given|only hands your words back|^Earlier you said")  # it wrote nothing new
CANNOT = "The understudy cannot act on {}. A real model would."
TASK_FIELDS = ("task", "message", "request", "brief", "input", "text", "content")
NOT_DONE = "## Not done"
# What the engine writes into a request for an agent with contracts.
SECTIONS = re.compile(r"^The sections of your report are: (.*?)\. Start each", re.M)
REVIEWED = "These agents' reports are reviewed"
ENGINES_OWN = re.compile(
    rf"\{{\{{report:|^(The sections of your report are|Before your first answer|{REVIEWED})"
)
REMINDER = re.compile(
    r"(?:\A|\n\n)Your report (?:already has (.*?), so do not|needs all its).*"
    r"(?:\nYou may keep (.*?) from your .*)?\Z"
)
REMARK = re.compile(
    r"(?:\A|\n\n)(This report is incomplete\. .*|Call .* again, as its last report is out of date\.)\Z"
)
CORRECTION = re.compile(r" Give your whole answer again[^.]*\.\Z")
SENT_BACK = ("Your report is sent back.", "Revise your report.")
BY_SCHEMA = re.compile(
    r"(?:\A|\n\n)(?:Who has work to do on this\?|Now call ).*\nReply (?:in JSON|with its).*", re.S
)
UNCHANGED = "(unchanged)"
ATTACHED = re.compile(r"\n\nAttached is the [^\n]*:\n")


class Understudy(Transport):
    """Answers requests by the five rules.

    `folder` may hold an `understudy.toml`. With `send_back=False`, it accepts every first report.
    """

    def __init__(self, folder: Path | None = None, *, send_back: bool = True, may_call: bool = True) -> None:
        self.folder = folder
        self.send_back = send_back
        self.may_call = may_call

    def delay(self) -> float:
        """Return the seconds that a call takes."""
        return settings.number("STUDIO_UNDERSTUDY_DELAY", 0.15)

    def reply(self, request: Json) -> Reply:
        """Make the calls that are due, or else answer."""
        chat = Chat(request, load_phrases(self.folder))
        if chat.prompt.startswith("You review a colleague's report."):
            return Reply(json.dumps(verdict(chat, self.send_back)), model="understudy")
        if chat.prompt.startswith("You are given the start of an agent's conversation"):
            return Reply(
                "The understudy cannot write a summary, so those messages are left out.", model="understudy"
            )
        calls = hand_off(chat) or next_calls(chat, self.send_back)
        if calls and not self.may_call:
            notice = f"The understudy did not call {calls[0].name}. {consent.HOW}"
            notify(notice)
            return Reply(f"{NOT_DONE}\n{notice}", model="understudy")
        return Reply("" if calls else answer(chat), calls, model="understudy")


class Result(NamedTuple):
    """Holds what came back from a tool or a recipient."""

    source: str
    """Names the tool or the agent."""
    body: str
    """Holds the text, without the line that gives a thread id."""
    thread_id: str | None
    """Identifies the thread on which it can be revised, if there is one."""

    @property
    def failed(self) -> bool:
        """Say whether the result is an error."""
        return re.match(r"Error\b", self.body) is not None


class Chat:
    """Reads one request as a conversation: a brief, perhaps a note on it, and what has come back."""

    def __init__(self, request: Json, phrases: Phrases) -> None:
        self.request = request
        self.phrases = phrases
        offered = [tool["function"] for tool in request.get("tools") or () if "function" in tool]
        self.transfers = [tool["name"] for tool in offered if tool["name"].startswith("transfer_to_")]
        self.tools = [tool for tool in offered if tool["name"] not in self.transfers]

        # `read` fills these in.
        self.prompt = ""
        self.said: list[str] = []  # the user's messages
        self.unattached = ""  # the latest of them, without its attachments
        self.brief_position = 0  # the place in `said` of the message that the work began with
        self.draft = ""  # the latest report on that brief
        self.last_answer = ""
        self.results: list[Result] = []
        self.recent: list[Result] = []  # the results since the latest message
        self.reports: dict[str, Result] = {}  # the latest good result from each source
        self.held: dict[str, Section] = {}  # the latest text of each of the agent's `sections`
        self.answered: dict[str, Section] = {}  # the same, as of its last answer
        self.read(request["messages"])

        # The engine's reminder lists the sections that it will fill in, and those that may be kept.
        reminder = REMINDER.search(text_of(request["messages"][-1]))
        lists = reminder.groups("") if reminder else ("", "")
        self.filled, self.keepable = (set(map(key, names.split(", "))) for names in lists)
        self.message = self.said[-1]
        self.ask = opening(self.message)
        self.brief, *notes = self.said[self.brief_position :] or [self.message]
        self.is_note = bool(notes)
        self.new = {result.source: result for result in self.recent if not result.failed}
        # The engine's paragraphs are left out, so that turning one on does not change the words.
        paragraphs = SCHEMA.sub("", self.prompt).split("\n\n")
        self.contract = "\n\n".join(text for text in paragraphs if not ENGINES_OWN.search(text)).strip()
        self.headings = self.required | {key(heading): heading for heading in asked_headings(self.contract)}
        texts = [self.brief, *notes[:-1], self.draft, self.message, *(r.body for r in self.reports.values())]
        self.writer = Writer(phrases, texts, voice=f"{self.contract}{request.get('temperature') or 0:.2f}")

    @property
    def required(self) -> dict[str, str]:
        """Return the headings of the agent's `sections`."""
        listed = SECTIONS.search(self.prompt)
        return {key(name): f"## {name}" for name in listed[1].split(", ")} if listed else {}

    def read(self, messages: list[Json]) -> None:
        """Go through the messages, and note what was said, what came back and what was answered."""
        sources: dict[str, str] = {}
        for message in messages:
            text = REMARK.sub("", REMINDER.sub("", BY_SCHEMA.sub("", text_of(message))))
            if message["role"] in ("system", "developer"):
                self.prompt += text + "\n"
            elif message["role"] == "user" and ((not text and text_of(message)) or CORRECTION.search(text)):
                continue  # these are the engine's words, and not the user's
            elif message["role"] == "user":
                self.said.append(ATTACHED.sub("\n\n", text))
                self.unattached = ATTACHED.split(text)[0]
                self.recent = []
            elif message["role"] == "tool":
                source = sources.get(message["tool_call_id"], "tool")
                thread = THREAD.match(text)
                body = re.sub(r"\AThread id: \S+\nContent: ?", "", text)
                result = Result(source, body, thread and thread[1])
                self.results.append(result)
                self.recent.append(result)
                if not result.failed:
                    self.reports[source] = result
                    self.hold(result.body)
            elif NO_WORK.search(text) and not self.draft:
                self.brief_position, self.last_answer = len(self.said), text
            elif not (message.get("tool_calls") or text.startswith('{"call"')):  # the latter is no answer
                in_full = re.sub(r"\{\{report:([^{}]+)\}\}", lambda name: self.report_of(name[1]), text)
                self.hold(in_full)
                self.answered = dict(self.held)
                others = {name: it for name, it in sections(in_full).items() if name not in self.required}
                if parts := self.held | others:
                    self.draft = written(parts.values())
            for call in message.get("tool_calls") or ():
                recipient = facts(call["function"]["arguments"] or "").get("recipient_agent")
                sources[call["id"]] = source_of(call["function"]["name"], recipient)
        self.said = self.said or [self.prompt]

    def report_of(self, name: str) -> str:
        """Return the latest report from the agent of this name."""
        return "".join(report.body for report in self.reports.values() if slug(report.source) == slug(name))

    def hold(self, text: str) -> None:
        """Keep a text's version of each of the agent's `sections`."""
        for name, section in sections(text).items():
            if name in self.required and section.body not in ("", UNCHANGED):
                self.held[name] = section

    @property
    def stopped(self) -> bool:
        """Say whether a call has failed under a prompt that says to stop then."""
        failed = any(result.failed or NOT_DONE in result.body for result in self.recent)
        return failed and STOPS.search(self.contract) is not None

    @property
    def shortens(self) -> bool:
        """Say whether the message only asks for a shorter form of an answer that has no headings."""
        return bool(self.last_answer and SHORTER.fullmatch(self.message.strip()))

    @property
    def lacks_draft(self) -> bool:
        """Say whether the message asks to revise something that the conversation does not hold."""
        wanted = REVISE.match(self.ask)
        if self.is_note or sections(self.message) or not wanted or self.writer.found or self.shortens:
            return False
        named = key(wanted[1]).removeprefix("the_")
        return named in {"it", "your", "draft", *self.headings, *self.phrases.headings}


def source_of(tool: str, recipient: object = None) -> str:
    """Name the agent that a call reaches, or else its tool."""
    return str(recipient or re.sub(r"^call_(.+)_agent$", r"\1", tool))


def fields(tool: Json) -> Json:
    """Return the schemas of a tool's arguments."""
    return tool.get("parameters", {}).get("properties", {})


def hand_off(chat: Chat) -> list[SentCall]:
    """Transfer the user to the first agent that they name, unless they have only just been handed here."""
    named = [
        name for name in chat.transfers if stems(name.removeprefix("transfer_to_")) <= stems(chat.unattached)
    ]
    is_new = not chat.recent and "has handed the user over to you" not in chat.message
    return [SentCall(name, {}) for name in named[:1] if is_new]


def next_calls(chat: Chat, send_back: bool) -> list[SentCall]:
    """Return the calls to make now, by rule 1. If there are none, it is time to answer."""
    choice = chat.request.get("tool_choice") or "auto"
    offers = {
        source_of(tool["name"], recipient): tool
        for tool in chat.tools
        if choice != "none" and (isinstance(choice, str) or choice["function"]["name"] == tool["name"])
        for recipient in recipients(tool)
    }
    if owed := re.search(r"(?m)^Before your first answer, call (.*)", chat.prompt):
        offers = dict(sorted(offers.items(), key=lambda offer: f"{owed[1]} {offer[0]}".index(offer[0])))
    note = send_back and criticism(chat)
    if note and (source := chat.recent[-1].source) in offers:
        return [call(chat, source, offers[source], note)]
    due = still_due(chat, offers)
    if not due and choice != "auto":  # the request demands a call
        due = list(offers)[-1:]
    together = TOGETHER.search(chat.contract) and chat.request.get("parallel_tool_calls", True)
    if not together:
        due = due[:1]
    return [call(chat, source, offers[source], task(chat, source, offers[source])) for source in due]


def recipients(tool: Json) -> list[str | None]:
    """List the recipients of a `send_message` tool. Any other tool has one, which is None."""
    field = fields(tool).get("recipient_agent", {})
    return field.get("enum") or [field.get("const")]


def criticism(chat: Chat) -> str | None:
    """Return the note that sends back the first report with a thread, if it has only just come (rule 3)."""
    threaded = [result for result in chat.results if result.thread_id and not result.failed]
    just_came = threaded and chat.recent[-1:] == threaded
    bar = QUALITY_BAR.search(chat.contract) if just_came else None
    if bar and not chat.stopped and REVIEWED not in chat.prompt:
        return f"Revise your report. {sentences(bar[1])[0]}"
    return None


def verdict(chat: Chat, send_back: bool) -> Json:
    """Answer the engine's question about a report by rule 3, without reading the report."""
    question = text_of(chat.request["messages"][-1])
    criterion = chat.prompt.partition("\n- ")[2].partition("\n")[0]
    sends_back = send_back and "The report:" in question.splitlines()  # and not "The revised report:"
    return {
        "summary": "The understudy does not judge.",
        "contradiction": f"Make sure of this: {criterion}" if sends_back else "nothing",
        "decision": "send back" if sends_back else "approve",
    }


def still_due(chat: Chat, offers: dict[str, Json]) -> list[str]:
    """List the tools that are yet to be tried. Each gets one try for each message, so every turn ends."""
    if chat.lacks_draft or chat.stopped:
        return []
    skip = {result.source for result in chat.recent}
    if sum(opening(text) == chat.ask for text in chat.said) > 2:  # the message is going round in circles
        skip |= {source for source, tool in offers.items() if "recipient_agent" in fields(tool)}
    if chat.is_note:
        # Rule 4: the work stands up to the first thread whose name or headings the note mentions.
        threads = [source for source, report in chat.reports.items() if report.thread_id]
        about = [stems(" ".join([source, *sections(chat.reports[source].body)])) for source in threads]
        first = next((n for n, words in enumerate(about) if words & stems(chat.ask)), 0)
        skip.update(threads[:first])
        if not chat.new:  # a stateless agent would only say the same again
            skip |= {s for s in chat.reports if s not in threads and "task" in fields(offers.get(s, {}))}
    return [source for source in offers if source not in skip]


def task(chat: Chat, source: str, tool: Json) -> str:
    """Write a task from the user's words and the reports so far, without what the recipient will have."""
    listed = re.findall(rf"(?m)^- {re.escape(source)}:.*", tool.get("description", ""))  # as a recipient
    about = "".join(listed) or fields(tool).get("task", {}).get("description", "")
    attached = about.partition("Attached for you")[2]
    is_new = chat.is_note and source not in chat.reports
    unseen = (chat.reports if is_new else chat.new).values()
    reports = [report.body for report in unseen if f"from {report.source}" not in attached]
    return "\n\n".join([*[chat.brief] * is_new, chat.unattached if attached else chat.message, *reports])


def call(chat: Chat, source: str, tool: Json, text: str) -> SentCall:
    """Make a call whose task is `text`, and fill its other arguments by type."""
    schema = {"type": "object"} | tool.get("parameters", {})
    asks_anew = chat.is_note and chat.phrases.idea_in(chat.ask)  # a tool is asked about what a note names
    writer = Writer(chat.phrases, [chat.message], voice="") if asks_anew else chat.writer
    arguments = Filler(schema, writer, chat.ask, optional=False).fill(schema)
    if any(recipients(tool)):
        arguments["recipient_agent"] = source
    strings = [name for name, field in fields(tool).items() if field.get("type") == "string"]
    if field := next((name for name in TASK_FIELDS if name in strings), None):
        arguments[field] = text if source == tool["name"] else with_references(chat, text)
    ids = [result.thread_id for result in chat.results if result.source == source and result.thread_id]
    if ids and "thread_id" in fields(tool):
        arguments["thread_id"] = ids[-1]
    elif not ids and "thread_id" in arguments:
        arguments["thread_id"] = "" if "thread_id" in strings else None
    return SentCall(tool["name"], arguments)


def with_references(chat: Chat, text: str) -> str:
    """Where the prompt explains references, point to a text in place of retyping it."""
    if "{{report:" not in chat.prompt:
        return text
    listed = re.search(r"NAME is one of: (.*)\.", chat.prompt)
    names = {slug(name): name for name in listed[1].split(", ")} if listed else {}
    start = "{{task}}" if chat.message and text.startswith(chat.message) else ""
    rest = text.removeprefix(chat.message)
    for report in sorted(chat.reports.values(), key=lambda report: -len(report.body)):
        name = names.get(slug(report.source))
        if name and len(report.body) > 40:
            rest = rest.replace(report.body, "{{report:" + name + "}}")
    return start + rest


def answer(chat: Chat) -> str:
    """Answer by rule 2, or with JSON where the request or the prompt gives a schema."""
    form = chat.request.get("response_format") or {}
    stated = SCHEMA.search(chat.prompt)
    schema = form.get("json_schema", {}).get("schema") or (stated and json.loads(stated[1]))
    if schema:
        filled = Filler(schema, chat.writer, chat.ask, optional=True).fill(schema)
        return json.dumps(filled, ensure_ascii=False)
    text = prose(chat)
    return json.dumps({"answer": text}) if form.get("type") == "json_object" else with_references(chat, text)


def prose(chat: Chat) -> str:
    """Write an answer in words, under headings if there are any."""
    if chat.lacks_draft:
        return f"{NOT_DONE}\nI have no earlier draft here. All I was given is: “{chat.ask}”"
    problems = [f"- {result.source}: {opening(result.body)}" for result in chat.recent if result.failed]
    not_done = ["\n".join([NOT_DONE, *problems])] if problems else []
    if chat.recent and not chat.headings:
        reports = chat.reports.values()
        bodies = [r.body if sections(r.body) else f"From {r.source}: {r.body}" for r in reports]
        return "\n\n".join(bodies + not_done)
    headings = chat.headings or chat.writer.implied_headings(chat.ask, chat.contract, chat.draft)
    if chat.shortens and not headings:
        return sentences(chat.last_answer)[0]
    asks = chat.ask.endswith("?")
    if not headings or (asks and chat.is_note and not chat.headings):
        return recall(chat.said, chat.draft, asks)
    parts = report(chat, headings)
    new = []
    for part, below in zip_longest(parts, parts[1:]):
        # A heading that is not among the agent's `sections` is part of the section above it.
        has_more = below and key(below.heading) not in chat.required
        if short := part if has_more else shortened(chat, part):
            new.append(short)
    return "\n\n".join(filter(None, [admission(chat, parts), written(new), *not_done])) or written(parts[-1:])


def admission(chat: Chat, parts: list[Section]) -> str:
    """Say that a note has changed nothing, here or with the first agent that it was passed to."""
    before = sections(chat.draft or chat.message) if chat.is_note or REVISE.match(chat.ask) else {}
    is_same = before and all(before.get(key(part.heading), part).body == part.body for part in parts)
    owner = chat.recent[0].body if chat.is_note and chat.recent else ""
    if chat.stopped or not (is_same or owner.startswith(CANNOT.partition("{")[0])):
        return ""
    said = CANNOT.format("a review" if chat.ask.startswith(SENT_BACK) else f"the note “{chat.ask}”")
    return f"{said} For a new idea, start a new run." if chat.phrases.idea_in(chat.ask) else said


def shortened(chat: Chat, part: Section) -> Section | None:
    """Leave out a section that the engine fills in, and write one word for a section that may be kept."""
    name = key(part.heading)
    if (name in chat.filled or chat.stopped) and name in chat.held and chat.held[name].body == part.body:
        return None
    if name in chat.keepable and name in chat.answered and chat.answered[name].body == part.body:
        return Section(part.heading, UNCHANGED)
    return part


def written(parts: Iterable[Section]) -> str:
    """Join sections into a report."""
    return "\n\n".join(f"{part.heading}\n{part.body}" for part in parts)


def report(chat: Chat, headings: dict[str, str]) -> list[Section]:
    """Put under each heading what came back, or else the revised draft, or else new words."""
    fresh = (chat.new if chat.draft else chat.reports).values()
    came = sections(*(result.body for result in fresh))
    foreseen = chat.phrases.headings
    plain = "\n".join(f"From {result.source}: {result.body}" for result in fresh if not sections(result.body))
    free = [name for name in headings if name not in came and name not in foreseen]
    if plain and free:
        came[free[0]] = Section(headings[free[0]], plain)
    draft = {}
    if chat.is_note or REVISE.match(chat.ask):
        draft = sections(chat.draft or chat.message)
        theirs = sections(*(result.body for result in chat.reports.values())) if came else {}
        mine = {name: draft[name] for name in headings if name in draft and name not in theirs}
        draft |= chat.writer.revise(mine, request_in(chat.unattached))
    parts = {}
    for name, heading in headings.items():
        if part := came.get(name) or draft.get(name):
            parts[name] = Section(heading, part.body)
        elif not chat.stopped:
            parts[name] = Section(heading, chat.writer.section(name))
    # A section that the phrase file did not foresee is a worker's own idea, and is passed on.
    draft.pop(key(NOT_DONE), None)
    return [*parts.values(), *(part for name, part in (draft | came).items() if name not in parts | foreseen)]
