"""A pack comes from someone else, so whatever is wrong with it gets one line that names it and the cause."""

import contextlib
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory import BackstoryError, Graph, Renderer
from backstory._graph.builder import unwrap, wrap
from backstory._packs.convert import to_records, to_run
from backstory._packs.limits import PackLimits
from backstory._packs.merge import merge
from backstory._packs.prompts import by_prompt
from backstory._packs.reader import BadPack, LaterPack, NotAPack, OversizedPack, PackReader, read_frame
from backstory._readers.zstandard import zstd
from backstory._shell.calls import steps_of
from backstory._transcript.ownership import Outline
from support.packs import compressed, records_in, sessions_in, unmasked_pack


def session(id):
    graph = Graph()
    top = graph.add_session(id, source="pi", working_dir="/srv/shop")
    top.add_prompt("Add a discount")
    top.add_tool_call("edit", {"path": "a.py"}, "done", id="c1", verb="edit", diffs={"a.py": "+RATE = 2"})
    top.add_model_call("m", input_tokens=7)
    graph.add_subagent("c1").add_message("Checked.")
    return to_records(unwrap(graph))


SESSIONS = [session("one"), session("two")]
PACK = unmasked_pack(*SESSIONS)
HEADER, *RECORDS = records_in(PACK)


def refusal(data, kind=BadPack, **options):
    with pytest.raises(kind) as raised:
        sessions_in(data, **options)
    assert str(raised.value).startswith("some.pack ")
    return str(raised.value)


def test_it_is_read_from_a_stream_that_cannot_seek():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

        seek = tell = None

    assert sessions_in(Pipe(PACK)) == SESSIONS


def test_one_session_is_read_without_those_before_it():
    listed = PackReader(PACK, "some.pack").header.sessions[1]

    assert read_frame(PACK[-listed.from_end :], "some.pack", listed) == SESSIONS[1]


def test_a_cut_at_any_byte_or_line_is_noticed():
    for size in range(len(PACK)):
        assert "cut short" in refusal(PACK[:size])
    for count in range(len(RECORDS)):
        assert "cut short" in refusal(compressed([HEADER, *RECORDS[:count]]))


def test_no_flipped_bit_changes_what_is_read():
    for place in range(len(PACK)):
        damaged = bytearray(PACK)
        damaged[place] ^= 1 << place % 8
        with contextlib.suppress(BadPack):
            assert sessions_in(bytes(damaged)) == SESSIONS


@pytest.mark.parametrize("data", [b"no pack", b"PACK\0\0\0\2", compressed([{"type": "user"}]), compressed([b"[1]"])])
def test_another_kind_of_file_is_no_pack(data):
    assert "is not a pack" in refusal(data, NotAPack)


def test_a_later_version_is_refused_whatever_else_it_says():
    assert "upgrade backstory" in refusal(compressed([{"format": "backstory-pack", "version": 2}]), LaterPack)


def test_unknown_fields_unknown_records_and_blank_lines_are_ignored():
    lines = [line for record in RECORDS for line in (record | {"mood": [{}]}, {"type": "weather"}, b"\r")]
    header = zstd.decompress(compressed([HEADER | {"mood": 1}])).strip()

    assert sessions_in(compressed([b"\xef\xbb\xbf" + header, *lines])) == SESSIONS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{", "line 4 is not valid JSON"),
        (b'{"type":"message","text":"\xff"}', "line 4 is not valid JSON"),
        (b'{"type":"message"}', "line 4 lacks the field `text`"),
        (b'{"type":"turn","number":1,"kind":"prompt","files":[{"action":"read"}]}', "lacks the field `files[0].path`"),
        (b'["okapi"]', "line 4 is not a JSON object"),
        (b'{"type":"turn","number":1,"kind":" - at `$.okapi`"}', "line 4 has an invalid value in `kind`"),
        (b'{"type":"message","text":"","at":"2026-01-01T00:00:00"}', "line 4 has an invalid value in `at`"),
        (b'{"type":"usage","input_tokens":-1}', "line 4 has an invalid value in `input_tokens`"),
        (b'{"type":"turn","number":1,"kind":"okapi"}', "line 4 has an invalid value in `kind`"),
        (b'{"type":"session","agent":"pi","id":"three"}', "line 4 is out of place"),
        pytest.param(b'{"type":"end","a":' + b"[" * 2_000_000, "line 4 is nested too deeply", id="nested"),
    ],
)
def test_a_wrong_line_is_named_and_not_quoted(line, cause):
    message = refusal(compressed([HEADER, *RECORDS[:2], line, *RECORDS[2:]]))

    assert cause in message
    assert "okapi" not in message


def test_the_header_lists_exactly_the_sessions():
    first, second = HEADER["sessions"]

    assert "more than its header" in refusal(compressed([HEADER | {"sessions": [first]}, *RECORDS]))
    assert "not the session" in refusal(compressed([HEADER | {"sessions": [second, first]}, *RECORDS]))


@pytest.mark.parametrize("limit", [{"pack": 900}, {"session": 300}, {"record": 150}, {"lines": 3}, {"sessions": 1}])
def test_the_writer_and_the_reader_keep_each_limit(limit):
    assert "past the limit" in refusal(PACK, OversizedPack, limits=PackLimits(**limit))
    with pytest.raises(BackstoryError, match="holds"):
        unmasked_pack(*SESSIONS, limits=PackLimits(**limit))


@pytest.mark.parametrize("filler", [b" ", b"\n"])
def test_a_bomb_is_refused_before_it_is_decompressed(filler):
    source = io.BytesIO(compressed([HEADER]) + zstd.compress(filler * 2**24) * 4096)

    refusal(source, OversizedPack, limits=PackLimits(record=2**20))

    assert source.tell() < len(source.getvalue()) / 4


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(st.characters(), max_size=5)
    | st.sampled_from(["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", 2**53, "c1", "aside", "end", "turn"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["path", "action", "kind"]), inner),
    max_leaves=3,
)
NAMES = sorted({name for record in (HEADER, *RECORDS) for name in record} | {"at", "ended_at", "started_at"})
PLACES = st.integers(0, len(RECORDS))


@given(
    st.lists(st.tuples(PLACES, st.sampled_from(NAMES), VALUES), max_size=2),
    st.lists(st.tuples(PLACES, PLACES), max_size=1),
)
def test_a_mutated_pack_is_refused_or_can_be_used(changes, copies):
    records = [dict(record) for record in (HEADER, *RECORDS)]
    for place, name, value in changes:
        records[place][name] = value
    for source, target in copies:
        records.insert(target, records[source])
    try:
        sessions = sessions_in(compressed(records))
    except BadPack:
        return
    for each in sessions:
        run = to_run(merge(SESSIONS[0], each))
        list(steps_of(Outline(run)))
        assert sum(map(len, by_prompt(each).values())) == len(each.turns)
        assert Renderer().render(wrap(run)).startswith(b"{")
