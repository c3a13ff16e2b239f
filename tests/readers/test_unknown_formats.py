"""Checks that the commands say so when an agent has changed its format."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.command import backstory, json_of
from support.reading import discovered
from support.story import LOG_WRITERS, Story


@pytest.mark.parametrize("name", ["claude", "codex", "copilot", "cursor-transcript", "gemini", "pi", "qwen"])
def test_a_log_of_unknown_records_is_named_though_it_has_no_prompt(home, name):
    path = LOG_WRITERS[name](home, Story())
    for other in set(home.rglob("*.jsonl")) - {path}:
        other.unlink()
    path.write_text('{"type": "from_the_future", "text": "Hello"}\n' * 3)
    (reported,) = json_of("doctor")["unreadable"]
    assert path.name in reported
    assert "does not know" in reported
    listed = backstory("list", "--json")  # from the cache
    assert (json.loads(listed.stdout), reported in listed.stderr.decode()) == ([], True)


def test_a_few_unknown_records_are_no_cause_for_a_warning(home):
    with LOG_WRITERS["claude"](home, Story()).open("a") as file:
        file.write('{"type": "from_the_future"}\n' * 3)
    assert backstory("list").stderr == b""


def test_a_session_of_unknown_rows_is_named(home):
    with closing(sqlite3.connect(LOG_WRITERS["opencode"](home, Story()))) as connection, connection:
        connection.execute("""UPDATE message SET data = '{"role": "from_the_future"}'""")
    assert b"does not know" in backstory("list").stderr


@pytest.mark.parametrize("name", ["opencode", "cursor-editor"])
def test_an_unknown_table_of_conversations_is_named(home, name):
    with closing(sqlite3.connect(LOG_WRITERS[name](home, Story()))) as connection:
        connection.executescript("""
            CREATE TABLE session_v9 AS SELECT 1; CREATE TABLE message_v9 (id); CREATE TABLE themes AS SELECT 1;
        """)
    warnings = []
    assert len(discovered(home, warnings.append)) == 1
    assert ["a table session_v9 that" in warning for warning in warnings] == [True]
