"""`specimen-1.pack` was written by the first release that had packs. It must open for ever, so never write it anew."""

import json
import re
from pathlib import Path

from msgspec import Struct

from backstory import Library, read
from backstory._graph.builder import unwrap
from backstory._packs import format
from backstory._packs.convert import to_records, to_run
from backstory._packs.writer import lines_of
from support.packs import records_in, sessions_in

SPECIMEN = Path(__file__).with_name("specimen-1.pack")


def test_a_whole_session():
    session = Library().read(SPECIMEN).session
    first, second = session.prompts

    assert (session.run_id, session.source, session.title) == ("whole-1", "claude_code", "Discounts")
    assert (session.tokens, session.estimated_tokens, session.outcome) == (1343, 1000, "committed")
    assert (first.text, first.tokens, second.text) == ("Implement the plan ✓", 343, "/cost")
    assert [reply.text for reply in first.replies] == ["I will ask first.", "The discount is in."]
    effects = first.effects
    assert (effects.tool_calls, effects.failed_calls, effects.added_lines, effects.files_read) == (5, 1, 2, 1)
    assert session.unattributed.execute_calls == 1


def test_a_sessions_reasons():
    run = unwrap(read(SPECIMEN, session="reasons"))

    assert [turn.text for turn in run.root.turns] == ["[…]", "/fees add them"]
    assert run.root.turns[1].events[0].shell_edits[0].diff.endswith("+FEE = 3")
    assert (run.is_reduced, run.packing.authors, run.packing.root_commits) == (True, ["A. Author"], ["ab" * 20])


def test_every_field_is_still_read_and_written_under_its_name():
    sessions = [to_records(to_run(session)) for session in sessions_in(SPECIMEN.read_bytes())]

    written = [json.loads(line) for session in sessions for line in lines_of(session)]

    assert written == records_in(SPECIMEN.read_bytes())[1:]


def test_the_docs_name_every_field():
    shapes = [each for each in vars(format).values() if isinstance(each, type) and issubclass(each, Struct)]
    names = {name for shape in shapes if not shape.__name__.startswith("Packed") for name in shape.__struct_fields__}
    docs = (Path(__file__).parents[2] / "docs" / "packs.md").read_text("utf-8")

    assert names - set(re.findall(r"`(\w+)`", docs)) == set()
