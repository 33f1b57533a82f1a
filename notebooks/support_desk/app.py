"""A support desk on the web. This process needs the database, and no model's key.

In this folder, run `uvicorn app:app` and, in a second terminal, `studio worker --config .`
"""

import json
import re
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import JSONResponse, StreamingResponse

import studio
from studio import events
from studio.workers import asubmit

app = FastAPI()
agency = studio.Agency.load(Path(__file__).parent)


def signed_in(x_customer: Annotated[str, Header()]) -> str:
    """A stand-in that believes a header. Put your real sign-in here before anybody else can reach this."""
    return x_customer


Customer = Annotated[str, Depends(signed_in)]


def key_of(customer: Customer, ticket: int) -> str:
    """The customer is part of the key, so nobody can name another's run."""
    return f"{ticket}/{customer}"


def run_of(key: Annotated[str, Depends(key_of)]) -> studio.Run:
    return studio.load_run(key=key)  # FastAPI runs a plain `def` in a thread, so it may block


@app.exception_handler(studio.UsageError)
def refuse(request: Request, error: studio.UsageError) -> JSONResponse:
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, studio.UnknownThread) else 422)


@app.post("/tickets/{ticket}", status_code=202)
async def write(customer: Customer, ticket: int, text: Annotated[str, Body(embed=True)]) -> dict[str, int]:
    await asubmit(agency, text, key=key_of(customer, ticket), context={"customer": customer})
    return {"ticket": ticket}


@app.get("/tickets")
def tickets(customer: Customer) -> list[dict[str, str]]:
    rows = studio.list_runs(50, context={"customer": customer})
    # A run with no key is some other team's, in the same database.
    return [{"ticket": row.key.partition("/")[0], "state": row.state} for row in rows if row.key]


@app.get("/tickets/{ticket}/events")
async def follow(
    run: Annotated[studio.Run, Depends(run_of)], last_event_id: Annotated[str, Header()] = "0"
) -> StreamingResponse:
    if not re.fullmatch("[0-9]{1,18}", last_event_id):  # once the stream has begun, it is too late to refuse
        raise HTTPException(400, "Last-Event-ID must be the id of an event.")
    return StreamingResponse(lines(run.thread_id, int(last_event_id)), media_type="text/event-stream")


async def lines(thread_id: str, after: int) -> AsyncIterator[str]:
    """What a customer may see. Prompts, tools' results and other agents' reports stay on the server."""
    asked, note = set(), ""  # the customer's own messages. To know them all, we read from the start.
    async with aclosing(studio.awatch(thread_id)) as stream:
        async for event in stream:
            shown = {"agent": event.agent}
            if isinstance(event, events.Started) and event.parent_task_id is None:
                asked.add(event.task_id)
            elif isinstance(event, events.Usage) and event.call.model == "understudy":
                note = "Played by the understudy, which is no language model."
            elif isinstance(event, events.Report) and event.task_id in asked and not event.failed:
                shown |= {"text": event.text, "note": note}
            elif isinstance(event, events.Finished):
                shown |= {"state": event.run.state, "text": event.run.text, "note": note}
            if event.position > after:
                yield f"id: {event.position}\nevent: {event.type}\ndata: {json.dumps(shown)}\n\n"
