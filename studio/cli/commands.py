"""The `studio` command. Only the subcommands that need LangChain import it, so usage prints at once."""

import json
import logging
import sys
import traceback
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import studio
from studio.cli import terminal
from studio.config import settings
from studio.config.text_file import decode, shown
from studio.errors import RunFailed, StudioError, UsageError, explain
from studio.text import MAX_BYTES, first_words, print_line, print_stderr, redacted, typed_answer

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Message = Annotated[str, Argument(metavar="MESSAGE", help="What to ask for; - reads standard input.")]
Thread = Annotated[str, Argument(metavar="THREAD_ID", help="A run's id, as `studio threads` lists it.")]
Source = Annotated[str, Argument(metavar="SOURCE", help="A run's id, or a saved run's file.")]
MaybeThread = Annotated[str | None, Argument(metavar="THREAD_ID", help="Continue this conversation.")]
Config = Annotated[str | None, Option(metavar="DIR", help="The team: a folder of YAML, or FILE.py:NAME.")]
To = Annotated[str | None, Option(metavar="AGENT", help="The entry to address, if the team has several.")]
Key = Annotated[str | None, Option(metavar="TEXT", help="Your own id for the run, such as a ticket number.")]
Context = Annotated[str | None, Option(metavar="JSON", help="Data for the tools, which no model sees.")]
RunTools = Annotated[bool, Option("--run-tools", help="Run a retake's new tool calls without asking.")]
MaxTokens = Annotated[int | None, Option(min=0, metavar="N", help="Stop once the message has used so many.")]


@app.callback(invoke_without_command=True)
def usage(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
    debug: Annotated[bool, Option("--debug", help="Show tracebacks. Also after a command.")] = False,
) -> None:
    """Durable teams of LangGraph agents, and the course that builds them. Start with `studio lab`."""
    if version:
        from importlib import metadata

        print_line(f"studio {metadata.version('supervisor-studio')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print_line(context.get_help())


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Open the course. Further arguments go to JupyterLab."""
    from studio.cli.lab import open_course

    raise typer.Exit(open_course(context.args))


@app.command()
def run(
    message: Message,
    thread_id: MaybeThread = None,
    config: Config = None,
    to: To = None,
    context: Context = None,
    key: Key = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Send the team a message and print its answer."""
    text = read_message(message)
    options = {"recipient_agent": to, "context": from_json(context, "--context"), "key": key}
    terminal.run(load_to_run(config), text, thread_id, config, budget=budget_of(max_tokens), **options)


@app.command()
def resume(
    thread_id: Thread,
    config: Config = None,
    approve: Annotated[bool, Option("--approve", help="Let the waiting call run.")] = False,
    reject: Annotated[str | None, Option(metavar="REASON", help="Refuse it, and tell the model why.")] = None,
    call: Annotated[str | None, Option(metavar="ID", help="Which call, when several wait.")] = None,
    arguments: Annotated[str | None, Option(metavar="JSON", help="With --approve, those to change.")] = None,
    answer: Annotated[str | None, Option(metavar="TEXT", help="Answer a question, in text or JSON.")] = None,
    queue: Annotated[bool, Option("--queue", help="Leave the decision or answer for a worker.")] = False,
    max_tokens: MaxTokens = None,
) -> None:
    """Finish a stopped or paused run, or print a finished one's answer."""
    options = {
        "approve": approve,
        "reject": reject,
        "call": call,
        "answer": typed_answer(answer),
        "arguments": from_json(arguments, "--arguments"),
        "budget": budget_of(max_tokens),
    }
    if queue:
        from studio import workers

        print_line(f"Thread id: {workers.submit(load(config), None, thread_id, None, **options)}")
    else:
        terminal.run(load_to_run(config), None, thread_id, config, **options)


@app.command()
def retake(
    source: Source,
    config: Config = None,
    turns: Annotated[int | None, Option(metavar="N", help="Fork the run after its Nth message.")] = None,
    redo: Annotated[list[str] | None, Option(metavar="AGENT", help="Ask it again in any case.")] = None,
    offline: Annotated[bool, Option("--offline", help="Fail if a model would have to be asked.")] = False,
    run_tools: RunTools = False,
    context: Context = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Play a run again with today's team, and pay only for what has changed."""
    from studio.runner.retakes import Retake

    retake = Retake(source, redo or (), offline, run_tools, turns)
    data = from_json(context, "--context")
    agency = load(config) if offline else load_to_run(config)
    terminal.run(agency, None, None, config, retake=retake, context=data, budget=budget_of(max_tokens))


@app.command()
def evaluate(
    file: Annotated[Path, Argument(metavar="FILE", help="A YAML file with inputs and criteria.")],
    config: Config = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="Fail below this score, from 0 to 1.")
    ] = None,
    baseline: Annotated[Path | None, Option(metavar="DIR", help="Compare with a saved evaluation.")] = None,
    save: Annotated[Path | None, Option(metavar="DIR", help="Save the verdicts and the runs here.")] = None,
    concurrency: Annotated[int, Option(min=1, metavar="N", help="How many runs to work on at once.")] = 4,
    max_tokens: Annotated[int | None, Option(min=0, metavar="N", help="Stop once so many are used.")] = None,
    run_tools: RunTools = False,
) -> None:
    """Run the team on a set of inputs, and score its answers."""
    if min_score is not None and not 0 <= min_score <= 1:
        raise UsageError("--min-score is a share of the runs, from 0 to 1, such as 0.8.")
    options = {"concurrency": concurrency, "budget": budget_of(max_tokens), "run_tools": run_tools}
    earlier = studio.load_evaluation(baseline) if baseline else None
    terminal.evaluate(load_to_run(config), file, save, min_score, baseline=earlier, **options)


@app.command()
def export(thread_id: Thread) -> None:
    """Print a run as JSON. Kept in a file, it can be visualized and retaken anywhere."""
    sys.stdout.buffer.write(studio.load_run(thread_id).record.stored.as_json().encode())


@app.command()
def visualize(
    thread_id: Source,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write here, not in logs/visualizations/.")
    ] = None,
    html: Annotated[bool, Option("--html", help="Also write one self-contained web page.")] = False,
) -> None:
    """Print a run's tree and write its transcript."""
    from studio.views import captions, files, tree

    record = studio.load_run(thread_id).record
    print_line(tree.tree(record))
    if record.unmet:
        print_stderr(captions.describe_unmet(record.unmet))
    if record.understudy:
        print_stderr(captions.UNDERSTUDY)
    for path in files.write(record, out, html):
        print_stderr(f"Wrote {shown(path.absolute())}")


@app.command()
def threads(
    every: Annotated[bool, Option("--all", help="Those of all projects on this database.")] = False,
) -> None:
    """List the project's runs, newest first: id, state, time, first words."""
    rows = studio.list_runs(all_projects=every)
    width = max([len("running"), *(len(row.state) for row in rows)])
    for row in rows:
        time = f"{row.updated.astimezone():%Y-%m-%d %H:%M}"
        print_line(f"{row.thread_id}  {row.state:<{width}}  {time}  {first_words(row.title)}")
    for queue, count in Counter(row.queue for row in rows if row.state == "queued").items():
        print_stderr(f"{count} queued for a worker on the queue {queue}.")
    for row in rows:
        if row.state == "failed" and row.error:
            print_stderr(f"{row.thread_id}: {first_words(row.error, 400)}")
    if not rows:
        print_stderr('No runs yet in this project. Start one with: studio run "MESSAGE"')


@app.command()
def delete(
    thread_id: Annotated[str | None, Argument(metavar="THREAD_ID", help="The run to remove.")] = None,
    before: Annotated[
        str | None, Option(metavar="DATE", help="Remove the runs last changed before it.")
    ] = None,
) -> None:
    """Remove a run and its conversations, or the project's old runs that are not queued or running."""
    if (thread_id is None) == (before is None):
        raise UsageError("Give a THREAD_ID, or --before DATE.")
    if thread_id is not None:
        ids = [thread_id]
    else:
        old = studio.list_runs(before=before)
        ids = [row.thread_id for row in old if row.state not in ("queued", "running")]
    for each in ids:
        studio.delete_run(each)
        print_line(f"Deleted {each}")


@app.command()
def watch(thread_id: Thread) -> None:
    """Follow a run that any process is working on, until it ends or pauses. Ctrl-C does not stop it."""
    terminal.watch(thread_id)


@app.command()
def check(
    config: Config = None,
    ping: Annotated[bool, Option("--ping", help="Have each model call a tool and read its result.")] = False,
) -> None:
    """Validate and draw the team, and name its models and database."""
    from studio.models import client
    from studio.storage import locate
    from studio.views.diagrams import team_tree

    agency = load_to_run(config)
    settings.Limits.read()  # raises if a limit is not valid
    names_by_model: dict[str, list[str]] = {}
    for agent in agency.agents.values():
        if not agent.graph:
            # Building the model finds a missing provider package or a wrong `config`, and sends nothing.
            client.chat_model(agent)
        names_by_model.setdefault(client.describe(agent), []).append(agent.name)
    database = locate.describe()
    print_line(f"Team: {shown(Path(agency.source))}\n{team_tree(agency)}")
    for model, names in names_by_model.items():
        print_line(f"Model: {model} ({', '.join(names)})" if len(names_by_model) > 1 else f"Model: {model}")
    print_line(f"Database: {database}")
    if not ping:
        return
    users: dict[str, list[tuple[studio.Agent, int]]] = {}
    for agent in agency.agents.values():
        for position, model in enumerate(client.labels(agent)):
            users.setdefault(model, []).append((agent, position))
    passed = [passes_ping(model, users[model]) for model in users]
    if not all(passed):
        raise typer.Exit(1)


@app.command()
def init(folder: Annotated[Path, Argument(metavar="DIR", help="A new or existing folder.")]) -> None:
    """Write a small working team, with a tool and a test."""
    from studio.cli.starter import write_starter

    for path, written in write_starter(folder).items():
        print_line(f"Wrote {path}" if written else f"Kept your {path}")
    print_stderr('In that folder, try: studio run "Order A-1002 has not arrived"')


@app.command()
def db(action: Annotated[Literal["start", "stop", "status", "url"], Argument()]) -> None:
    """Start, stop or locate the private Postgres cluster."""
    from studio.storage.cluster import Cluster

    settings.refresh()
    cluster = Cluster()
    if action in ("start", "url"):
        cluster.start()
    elif action == "stop":
        cluster.stop()
    if action == "url":
        print_line(cluster.url())
    else:
        print_line("running" if cluster.running() else "stopped")


@app.command()
def submit(
    message: Message,
    thread_id: MaybeThread = None,
    config: Config = None,
    to: To = None,
    context: Context = None,
    key: Key = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Queue a message for a worker, and print its thread id."""
    from studio import workers

    text = read_message(message)
    options = {"context": from_json(context, "--context"), "key": key, "budget": budget_of(max_tokens)}
    print_line(f"Thread id: {workers.submit(load(config), text, thread_id, to, **options)}")


@app.command()
def worker(
    config: Config = None,
    concurrency: Annotated[int, Option(min=1, metavar="N", help="How many runs to work on at once.")] = 8,
) -> None:
    """Work through a team's queue until stopped."""
    from studio import workers

    with redirect_stdout(sys.stderr):
        workers.work(load_to_run(config), concurrency=concurrency)


def load(config: str | None) -> "studio.Agency":
    """Load the team. What its own Python prints goes to standard error, since it is not a result."""
    with redirect_stdout(sys.stderr):
        return studio.Agency.load(config)


def load_to_run(config: str | None) -> "studio.Agency":
    """Load the team, and say so if the understudy is to play any part."""
    from studio.models import client

    agency = load(config)
    if client.has_understudy(agency):
        print_stderr(client.UNDERSTUDY_NOTICE)
    return agency


def budget_of(max_tokens: int | None) -> "studio.Budget | None":
    """Make the budget that `--max-tokens` stands for, if it was given."""
    return None if max_tokens is None else studio.Budget(tokens=max_tokens)


def from_json(text: str | None, option: str) -> Any:
    """Parse the value of an option that takes JSON, if the option was given."""
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise UsageError(f"""{option} is not JSON ({error}). Write it as '{{"name": "value"}}'.""") from None


def read_message(message: str) -> str:
    """Return the message, which is read from standard input if it is `-`."""
    if message == "-":
        if sys.stdin.isatty():
            print_stderr(
                f"Type the message, then end it with Ctrl-{'Z' if sys.platform == 'win32' else 'D'}."
            )
        return decode(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input").rstrip("\n")
    return message


def passes_ping(model: str, users: "list[tuple[studio.Agent, int]]") -> bool:
    """Ping a model once for each key that it is used with, and return whether it suits its agents.

    `users` holds each of those agents, with the position of this model in the agent's list of models.
    """
    from studio.models.ping import ping

    try:
        by_key = {agent.api_key_env: (agent, position) for agent, position in users}
        called = all(ping(agent, position) for agent, position in by_key.values())
    except RunFailed as error:
        print_stderr(f"Ping failed: {error}")
        return False
    callers = [
        agent.name
        for agent, _ in users
        if agent.tools or agent.mcp_servers or agent.delegates_to or agent.talks_to or agent.hands_off_to
    ]
    if called:
        print_line(f"Ping: {model} answered, and can call tools.")
    else:
        fix = f"Choose another model for {', '.join(callers)}." if callers else "Its agents need none."
        print_line(f"Ping: {model} answered, but did not call the tool. {fix}")
    return called or not callers


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Any error ends it with one sentence and an exit code, and `--debug` shows where."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # `--debug` may stand anywhere, except after the command `lab` (JupyterLab's) or after `--` (text).
    debug = False
    kept: list[str] = []
    for word in arguments:
        if word == "--debug" and kept[:1] != ["lab"] and "--" not in kept:
            debug = True
        else:
            kept.append(word)
    terminal.prepare()
    if debug:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("studio").setLevel(logging.INFO)
    try:
        app(kept, prog_name="studio", windows_expand_args=False)
    except Exception as error:
        print_stderr(redacted(traceback.format_exc()) if debug else explain(error))
        sys.exit(error.exit_code if isinstance(error, StudioError) else 1)
