import random

import psycopg
import pytest

from studio import Agency
from tests.scripts import agent, echo

TABLES = ("checkpoints", "checkpoint_writes", "checkpoint_blobs", "studio_runs", "studio_prompts")


@pytest.mark.exhaustive
def test_stored_bytes_grow_in_step_with_the_text(fresh_database):
    chance = random.Random(0)
    agency, sizes = Agency(agent("boss", lambda _: chance.randbytes(1024).hex())), {}
    with psycopg.connect(fresh_database, autocommit=True) as connection:
        for turn in range(1, 61):
            agency.get_response_sync("more")
            if turn in (6, 60):
                queries = (f"SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM {table} t" for table in TABLES)
                sizes[turn] = sum(connection.execute(query).fetchone()[0] for query in queries)
    assert sizes[60] <= 12 * sizes[6]
    assert 60 * 2048 < sizes[60] <= 4 * 60 * 2048


def test_a_history_is_read_as_langgraph_reads_it_also_past_a_snapshot(fresh_database, monkeypatch):
    monkeypatch.setattr("langgraph.pregel._checkpoint.DELTA_MAX_SUPERSTEPS_SINCE_SNAPSHOT", 4)
    agency = Agency(agent("boss", echo))
    for number in range(7):
        run = agency.get_response_sync(f"note {number}")
        theirs = agency.graph().get_state({"configurable": {"thread_id": run.thread_id}}).values["messages"]
        ours = [message.text for message in run.record.entries[0].messages]
        assert ours == [message.content for message in theirs] and len(ours) == 2 * (number + 1)
    with psycopg.connect(fresh_database) as connection:
        assert connection.execute("SELECT 1 FROM checkpoint_blobs WHERE channel = 'messages'").fetchall()
