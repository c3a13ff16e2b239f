"""Read the sessions that Entire saved in the repository, which a commit's trailer names.

Anyone who can push can write a checkpoint, so nothing in one is used as a path on this machine.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from backstory._errors import BackstoryError, UnreadableLog
from backstory._readers.agent import Ref, Warn, is_plain_name
from backstory._readers.decoding import moment, parse
from backstory._readers.driver import Log
from backstory._readers.entire import open_compact
from backstory._readers.registry import ENTIRE, all_agents, recognise
from backstory._review.git.changes import changes_between
from backstory._review.git.commits import Commit
from backstory._review.git.repository import Repository, ScratchRepo

_TRAILER = re.compile(r"Entire-Checkpoint:[ \t]*([0-9a-f]{12}|[0-7][0-9a-hjkmnp-tv-z]{25})\b", re.IGNORECASE)
_BRANCH = "entire/checkpoints/v1"
_SESSION = re.compile(r"(\d{1,9})/(?:metadata\.json|full\.jsonl|full\.log|transcript\.jsonl)")
_TASK_LOG = re.compile(r"tasks/([^/]+)/agent-([\w-]{1,100})\.jsonl")
_UNSTATED = ("", "agent")
_UNDATED = datetime.fromtimestamp(0, UTC)

Files = dict[str, str]  # a checkpoint's blobs, by path


class _Saved(Struct):
    """This is one session, as far as it had come at one checkpoint."""

    agent: str
    created: datetime
    full: list[str]  # the blobs of its log's parts
    compact: str
    is_compact_whole: bool
    files: Files


def fetch_command(repository: Repository) -> str:
    """Return the command that fetches every checkpoint, with the content that a partial clone would leave out."""
    remote, options = repository.main_remote, "--refetch --no-filter " if repository.is_partial else ""
    refspecs = f"'refs/entire/*:refs/entire/*' 'refs/heads/entire/*:refs/remotes/{remote}/entire/*'"
    return f"git fetch {options}{remote} {refspecs}"


def named_by(commit: Commit) -> list[str]:
    ids = (id.lower() if len(id) == 12 else id.upper() for id in _TRAILER.findall(commit.message))
    return list(dict.fromkeys(ids))


class Checkpoints:
    """This source holds the sessions in some commits' checkpoints. They open only until `scratch` is closed."""

    is_original = False

    def __init__(self, repository: Repository, scratch: ScratchRepo, commits: list[Commit]) -> None:
        self._scratch = scratch
        self._copies: dict[str, list[_Saved]] = {}  # by session id
        self.sessions: dict[str, list[str]] = {}  # session ids, by the id of each checkpoint that is here
        ids = {id for commit in commits for id in named_by(commit)}
        self.name = " ".join(["checkpoints", *sorted(ids)])
        checkpoints = _listed(repository, scratch, ids) if ids else {}
        wanted = (
            blob for files in checkpoints.values() for path, blob in files.items() if path.endswith("metadata.json")
        )
        documents = {blob: _mapping(parse(data)) for blob, data in scratch.blobs(wanted).items()}
        for id, files in checkpoints.items():
            for session, copy in _copies(id, files, documents):
                self._copies.setdefault(session, []).append(copy)
                self.sessions.setdefault(id, []).append(session)

    def refs(self, warn: Warn) -> Iterator[Ref]:
        for id, copies in self._copies.items():
            copies.sort(key=lambda copy: copy.created)
            version = " ".join(blob for copy in copies for blob in copy.files.values())
            ref = Ref(ENTIRE.source, id, None, max(copies[-1].created.timestamp(), 0), version)
            yield replace(ref, source=self._agent_of(ref, copies[-1].agent))

    def open(self, ref: Ref, *, may_skim: bool = False) -> Log:
        """Readers take files, so the session is written out into the scratch folder."""
        id, copies = ref.run_id, self._copies[ref.run_id]
        try:
            path = self._new_path(id)
            is_full = self._write_full(path, copies)
            if not is_full:
                self._write_compact(path, copies)
            os.utime(path, (0, ref.modified))  # which dates a log that has no times
            log = recognise(path).open(path, None) if is_full else open_compact(path)
        except (BackstoryError, OSError) as error:
            raise UnreadableLog(f"cannot read the checkpoint of session {id[:100]}: {error}") from None
        log.run.id = id
        return log

    def _agent_of(self, ref: Ref, stated: str) -> str:
        """Entire's first releases did not say which agent it was, so then the start of the log has to."""
        if stated.lower() in _UNSTATED:
            with suppress(BackstoryError, OSError):
                if self._write_full(path := self._new_path(ref.run_id), self._copies[ref.run_id]):
                    return recognise(path).source
                return self.open(ref).run.source
        return next((agent.source for agent in all_agents() if _is_named(agent.name, stated)), ENTIRE.source)

    def _new_path(self, id: str) -> Path:
        return Path(mkdtemp(dir=self._scratch.folder), f"{id if is_plain_name(id) else 'session'}.jsonl")

    def _write_full(self, path: Path, copies: list[_Saved]) -> bool:
        """Write the latest copy, which holds the whole session so far. Return False if no reader here knows it."""
        for copy in reversed(copies):
            blobs = self._scratch.blobs(copy.full)
            if copy.full and len(blobs) == len(set(copy.full)):
                path.write_bytes(b"".join(blobs[part].removesuffix(b"\n") + b"\n" for part in copy.full))
                try:
                    reader = recognise(path).name
                except BackstoryError:
                    return False
                # Another agent's log can look like one that is known here.
                is_as_stated = copy.agent.lower() in _UNSTATED or _is_named(reader, copy.agent)
                if is_as_stated or not copy.compact:
                    self._write_subagents(path, copies)
                return is_as_stated or not copy.compact
        return False

    def _write_compact(self, path: Path, copies: list[_Saved]) -> None:
        blobs, parts = self._scratch.blobs(copy.compact for copy in copies if copy.compact), list[bytes]()
        for copy in copies:
            if copy.compact in blobs:
                parts = [*(() if copy.is_compact_whole else parts), blobs[copy.compact].removesuffix(b"\n") + b"\n"]
        if not parts:
            raise UnreadableLog("it holds no log in a known format")
        path.write_bytes(b"".join(dict.fromkeys(parts)))

    def _write_subagents(self, path: Path, copies: list[_Saved]) -> None:
        """Write subagents' logs where their agent would. A task is saved once, so every checkpoint is looked into."""
        tasks = {
            task[2]: (task[1], blob)
            for copy in copies
            for name, blob in copy.files.items()
            if (task := _TASK_LOG.fullmatch(name))
        }
        blobs = self._scratch.blobs(blob for _, blob in tasks.values())
        for agent, (call, blob) in tasks.items():
            first = _mapping(parse(blobs.get(blob, b"").partition(b"\n")[0]))
            if first.get("type") == "session_meta":
                path.with_name(f"rollout-{agent}.jsonl").write_bytes(blobs[blob])
            elif first.get("sessionId") == path.stem:
                (below := path.with_suffix("") / "subagents").mkdir(parents=True, exist_ok=True)
                (below / f"agent-{agent}.jsonl").write_bytes(blobs[blob])
                if is_plain_name(call) and call != agent:
                    (below / f"agent-{agent}.meta.json").write_bytes(f'{{"toolUseId": "{call}"}}'.encode())


def _is_named(agent: str, stated: str) -> bool:
    return agent.split()[0].lower() in re.findall(r"[a-z]+", stated.lower())


def _listed(repository: Repository, scratch: ScratchRepo, ids: set[str]) -> dict[str, Files]:
    refs = repository.refs("refs/entire/checkpoints", f"refs/heads/{_BRANCH}", f"refs/remotes/*/{_BRANCH}")
    own = {ref.rpartition("/")[2].lower(): oid for ref, oid in refs.items() if ref.startswith("refs/entire/")}
    branches = [oid for ref, oid in refs.items() if ref.endswith(_BRANCH)]
    places = {
        id: [f"{own[id.lower()]}:"] if id.lower() in own else [f"{tip}:{id[:2]}/{id[2:]}" for tip in branches]
        for id in sorted(ids)
    }
    found = scratch.trees(name for names in places.values() for name in names)
    trees = {id: tree for id, names in places.items() if (tree := next(filter(None, map(found.get, names)), None))}
    listed = changes_between(scratch, ((scratch.empty_tree, tree) for tree in trees.values()), names_only=True)
    return {
        id: {change.path: change.new_blob for change in listed[scratch.empty_tree, tree] if change.new_blob}
        for id, tree in trees.items()
    }


def _copies(id: str, files: Files, documents: dict[str, dict[str, Any]]) -> Iterator[tuple[str, _Saved]]:
    stated = documents.get(files.get("metadata.json", ""), {}).get("sessions")
    entries = dict(enumerate(map(_mapping, stated))) if isinstance(stated, list) else {}
    numbers = {int(found[1]) for path in files if (found := _SESSION.fullmatch(path))}
    # The first releases kept their one session at the top.
    for number in sorted(numbers | entries.keys()) or [-1]:
        find = partial(_path_of, id, files, entries.get(number, {}), f"{number}/" if number >= 0 else "")
        metadata = documents.get(files.get(find("metadata", "metadata.json"), ""), {})
        log, compact = find("transcript", "full.jsonl", "full.log"), find("compact_transcript", "transcript.jsonl")
        parts = sorted(path for path in files if log and re.fullmatch(r"(\.\d+)?", path.removeprefix(log)))
        session = metadata.get("session_id")
        copy = _Saved(
            agent=str(metadata.get("agent") or ""),
            created=moment(metadata.get("created_at")) or _UNDATED,
            full=[files[part] for part in parts],
            compact=files.get(compact, ""),
            is_compact_whole="compact_transcript_start" in metadata,
            files=files,
        )
        yield session if session and isinstance(session, str) else f"{id}-{max(number, 0)}", copy


def _path_of(id: str, files: Files, entry: dict[str, Any], folder: str, key: str, *usual: str) -> str:
    """Return the stated path if the checkpoint has it, or else the usual one."""
    stated = str(entry.get(key)).removeprefix("/").removeprefix(f"{id[:2]}/{id[2:]}/")
    return next((path for path in (stated, *(folder + name for name in usual)) if path in files), "")


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
