"""`studio run`, `studio visualize` and a short `studio check`, as Python functions."""

from pathlib import Path

from studio.agency import Agency
from studio.config import settings
from studio.core.messages import with_thread
from studio.models.client import UNDERSTUDY_NOTICE, describe, has_understudy, is_understudy
from studio.storage import locate
from studio.storage.event_loop import await_on
from studio.storage.rebuild import rebuild
from studio.text import print_stderr
from studio.views import files
from studio.views.captions import describe_unmet
from studio.views.tree import tree


async def run_main_agent(message: str, thread_id: str | None = None) -> str:
    """Send a message to the project's team, and return the two lines that `studio run` prints."""
    agency = Agency.load()
    if has_understudy(agency):
        print_stderr(UNDERSTUDY_NOTICE)
    run = await agency.arun(message, thread_id)
    if run.unmet:
        print_stderr(describe_unmet(run.unmet))
    waiting = [
        f"Waiting for {each.waiting_for}: {each.agent} calls {each.tool} ({each.call_id})"
        for each in run.waiting
    ]
    return with_thread(run.thread_id, "\n".join(waiting) or run.text)


async def visualize_subagents(thread_id: str, out: str | Path | None = None) -> None:
    """Print a run's tree, and write its transcript to `logs/visualizations/` or to `out`."""
    settings.refresh()
    record = await await_on(rebuild(thread_id))
    print(tree(record))
    files.write(record, out or None)


def status(agency: Agency | None = None) -> str:
    """Return two lines that name the models and the database in use, by default for the project's team."""
    settings.refresh()
    agents = (agency or Agency.load()).agents.values()
    models = dict.fromkeys(
        "the understudy, a keyless stand-in that follows rules and is no language model"
        if is_understudy(agent)
        else describe(agent)
        for agent in agents
    )
    return f"Model: {'; '.join(models)}\nDatabase: {locate.describe()}"
