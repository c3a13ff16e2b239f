"""Turn a masked session into the rows that store and index it. This is the slow part of a push, and needs no lock."""

from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256

from msgspec import Struct, msgpack

from backstory._graph.model import FileEdit
from backstory._index.extractors import OpenedSession
from backstory._index.fulltext import PASSAGES
from backstory._index.projects import guessed_name
from backstory._index.summaries import file_keys, filter_key
from backstory._index.usage.extract import usage_extractor
from backstory._packs.convert import to_run
from backstory._packs.format import PackedSession, Repository
from backstory._packs.prompts import by_prompt
from backstory._readers.agent import Ref
from backstory._readers.driver import Snapshot
from backstory._render import Sealer
from backstory._shell.calls import steps_of
from backstory._sources.source import SessionKey
from backstory._story.chart import bars
from backstory._story.problems import warnings
from backstory._team.store.reading import Overview
from backstory._team.store.tables import to_blob, to_name, to_time
from backstory._team.store.words import words_of
from backstory._transcript.options import NO_META
from backstory._transcript.ownership import Outline
from backstory._transcript.prices import list_price

_EDITED = 0x45444954  # turns the key of a file that was touched into that of one that was edited


class PreparedPassage(Struct):
    data: bytes  # its four columns, and its prompt's time
    words: list[str]  # of each column


class Prepared(Struct, kw_only=True):
    """This holds all the rows of one session, for a transaction to write."""

    columns: dict[str, object]  # of its row in `sessions`
    version: str
    turns: dict[int, bytes]  # by ordinal
    repositories: list[Repository]
    filter_keys: set[int]
    passages: list[PreparedPassage]  # one for each prompt
    extracts: dict[str, bytes]  # by extractor: those that a page needs of every session


def prepare(
    key: SessionKey, session: PackedSession, repositories: list[Repository], sealer: Sealer, pushed_at: datetime
) -> Prepared:
    """Return a session's rows. `pushed_at` gives its position in the list if its log has no times."""
    facts, turns = to_blob(session.facts), {ordinal: to_blob(each) for ordinal, each in by_prompt(session).items()}
    version = sha256(to_blob((key, repositories)) + facts)
    for ordinal in sorted(turns):
        version.update(turns[ordinal])
    run = to_run(session)
    run.user_email = key.user
    ref = Ref(key.agent, key.run_id, None, 0, version.hexdigest()[:32], user=key.user)
    opened = OpenedSession(ref, Snapshot(lambda: run, lambda: ref.version), Outline(run), sealer.for_sessions(run))
    overview = _overview(opened)
    summary = overview.session
    active = summary.ended_at or pushed_at
    project = next((each.project for each in repositories if each.project), "")
    columns: dict[str, object] = {
        "agent": key.agent,
        "run_id": key.run_id,
        "project": to_name(project or guessed_name(summary.working_dir)),
        "branch": to_name(summary.git_branch),
        "started": to_time(summary.started_at or active),
        "active": to_time(active),
        "overview": to_blob(overview),
        "version": ref.version,
        "facts": facts,
    }
    return Prepared(
        columns=columns,
        version=ref.version,
        turns=turns,
        repositories=repositories,
        filter_keys=set(_filter_keys(opened.outline)),
        passages=_passages(opened),
        extracts=_extracts(opened),
    )


def masked_repository(repository: Repository | None, sealer: Sealer) -> Repository | None:
    """Return a repository as it is stored, or None if nothing names it."""
    if repository is None or repository == Repository():
        return None
    masked = sealer.seal(repository).value
    return Repository(to_name(masked.remote), to_name(masked.root_commit))


def extract_version(session_version: str, derived_by: str) -> str:
    return f"{session_version} {derived_by}"


def edited_key(file_key: int) -> int:
    return file_key ^ _EDITED


def branch_part_key(part: str) -> int:
    return filter_key("branch part", part.lower())


def _overview(opened: OpenedSession) -> Overview:
    outline = opened.outline
    shaper = opened.sealer.shaper(outline, price=list_price)
    session = shaper.session(NO_META)
    overview = Overview(
        session=session,
        is_cut=shaper.has_cut,
        bars=bars(outline.prompts),
        warnings=warnings(outline),
        deepest=outline.deepest,
        is_reduced=outline.run.is_reduced,
    )
    return opened.sealer.seal(overview).value


def _extracts(opened: OpenedSession) -> dict[str, bytes]:
    usage = usage_extractor()
    try:
        return {usage.name: msgpack.encode(usage.extract(opened))}
    except OverflowError:  # no real session has so many tokens, and this one can still be read
        return {}


def _filter_keys(outline: Outline) -> Iterator[int]:
    yield from map(branch_part_key, outline.run.branch.split("/", 64))
    touches = [touch for work in outline.works for touch in work.touches]
    edited = {touch.path for touch in touches if isinstance(touch, FileEdit)}
    edited |= {edit.path for step in steps_of(outline) for edit in step.ran.edits}
    for path in edited | {touch.path for touch in touches}:
        yield from file_keys(path)
    for path in edited:
        yield from map(edited_key, file_keys(path))


def _passages(opened: OpenedSession) -> list[PreparedPassage]:
    found = PASSAGES.extract(opened)
    columns = [[each.title, each.prompt, each.replies, each.actions] for each in found]
    words = iter(words_of([text for texts in columns for text in texts]))
    return [
        PreparedPassage(to_blob((texts, passage.at)), [next(words) for _ in texts])
        for passage, texts in zip(found, columns, strict=True)
    ]
