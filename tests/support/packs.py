"""Making packs, taking them apart, and generating graphs to put in them."""

import json
from datetime import UTC, datetime

from hypothesis import strategies as st

from backstory._graph import model
from backstory._packs.format import PackedSession
from backstory._packs.reader import PackReader
from backstory._packs.writer import Label, write_pack
from backstory._readers.zstandard import zstd
from backstory._sealed import Sealed


def unmasked_pack(*sessions: PackedSession, label=None, **options):
    """A pack as a careless or hostile program would write it."""
    return write_pack(Sealed(label or Label()), map(Sealed, sessions), **options)


def sessions_in(data, **options):
    return list(PackReader(data, "some.pack", **options).sessions())


def records_in(data):
    return [json.loads(line) for line in zstd.decompress(data).splitlines()]


def compressed(records):
    """A pack of these records or lines, in one frame, so that its header's hints are wrong."""
    lines = (record if isinstance(record, bytes) else json.dumps(record).encode() for record in records)
    return zstd.compress(b"".join(line + b"\n" for line in lines))


def runs(texts=None):
    """Any run, with a value in every field."""
    texts = texts or st.text(max_size=8) | st.sampled_from(["[…]", " ", "yes"])
    times = st.none() | st.datetimes(datetime(2020, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
    counts, ids = st.integers(0, 10**9), st.sampled_from(["", "a", "b", "c"])
    by_type = {str: texts, int: counts, bool: st.booleans(), datetime | None: times}

    def filled(shape, **given):
        rest = {name: by_type[kind] for name, kind in shape.__annotations__.items() if name not in given}
        return st.builds(shape, **rest, **given)

    def few(strategy):
        return st.lists(strategy, max_size=3)

    edit = filled(model.FileEdit, diff=texts)
    touches, usage = few(filled(model.FileRead) | edit), few(filled(model.ModelCall))
    call = filled(
        model.ToolCall,
        id=ids,
        verb=st.from_type(model.Verb),
        status=st.from_type(model.Status),
        input=texts,
        output=st.none() | texts,
        whole_output=st.none() | texts,
        touches=touches.map(tuple),
        commits=few(st.tuples(texts, texts)).map(tuple),
        steering=few(filled(model.Steering, kind=st.from_type(model.SteeringKind))).map(tuple),
        shell_edits=few(edit).map(tuple),
        shell_commits=st.none() | few(filled(model.ShellCommit)).map(tuple),
    )
    events = few(filled(model.Message) | call)
    turns = few(filled(model.Turn, kind=st.sampled_from(model.Input), events=events, usage=usage, touches=touches))
    thread = filled(model.Thread, aliases=few(ids), turns=turns)
    return filled(
        model.Run,
        checkouts=few(filled(model.Checkout)),
        root=st.none() | thread,
        subagents=st.dictionaries(ids, thread, max_size=3),
        spawns=st.dictionaries(ids, ids),
        session_usage=usage,
        # The two flags are about files on this machine, and only their notes are packed.
        problems=filled(model.Problems, notes=few(texts), was_cut_short=st.just(False), is_damaged=st.just(False)),
        user_email=st.just(""),
        is_reduced=st.just(False),
        packing=st.none(),
    )
