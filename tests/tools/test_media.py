"""Images and files in a message."""

import pytest

from studio import Agency, RunFailed, UsageError, list_runs, load_run
from studio.views.html import page
from studio.views.transcript import transcript
from tests.scripts import agent, call, echo, fault, said

DATA = "iVBORw0KGgo="
ADDRESS = f"data:image/png;base64,{DATA}"


@pytest.mark.parametrize(
    "image",
    [
        {"type": "image", "base64": DATA, "mime_type": "image/png"},
        {"type": "image_url", "image_url": {"url": ADDRESS}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}},
    ],
    ids=["langchain", "openai", "anthropic"],
)
def test_an_image_reaches_the_entrys_model_also_after_a_stop_and_shows_in_the_views(image):
    writer = agent("writer", echo, receives="task")
    replies = [fault(401), call("call_writer_agent", task="Write."), "A boat."]
    boss = agent("boss", replies, delegates_to=writer)
    with pytest.raises(RunFailed) as stop:
        Agency(boss).run(["What is this?", image])
    record = Agency(boss).resume(stop.value.thread_id).record
    assert said(boss, "user")[0][1] == {"type": "image_url", "image_url": {"url": ADDRESS}}
    assert said(writer, "user")[0].endswith("What is this?\n[image/png]")
    assert f'<img src="{ADDRESS}"' in page(record) and "[image/png]" in transcript(record)
    assert list_runs(1)[0].title == "What is this? [image/png]"


def test_a_file_reaches_the_model_and_a_page_shows_nothing_that_could_run_or_fetch():
    blocks = [
        {"type": "file", "base64": DATA, "mime_type": "application/pdf", "filename": "chart.pdf"},
        {"type": "image", "base64": DATA, "mime_type": "image/svg+xml"},
        {"type": "image", "base64": '"><script>', "mime_type": "image/png"},
        {"type": "image", "url": "https://example.com/boat.png"},
    ]
    solo = agent("solo", ["Seen."])
    shown = page(load_run(Agency(solo).run(blocks).thread_id).record)
    assert said(solo, "user")[0][0]["file"]["filename"] == "chart.pdf"
    assert "chart.pdf" in shown and "<img" not in shown and "<script" not in shown


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ([{"type": "image", "base64": "A" * 20_000_004, "mime_type": "image/png"}], "limit of 20 MB"),
        ([{"type": "image", "base64": b"bytes", "mime_type": "image/png"}], "must be JSON"),
        ([{"type": "image", "path": "boat.png"}], "neither text nor content blocks"),
        ([{"role": "user", "content": "Hello"}], "neither text nor content blocks"),
        ([1, 2], "neither text nor content blocks"),
    ],
    ids=["large", "bytes", "path", "messages", "numbers"],
)
def test_what_is_no_message_is_refused(message, cause):
    with pytest.raises(UsageError, match=cause):
        Agency(agent("solo", echo)).run(message)
