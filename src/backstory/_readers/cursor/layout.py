"""Find which files of Cursor's three stores belong to one conversation."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory._readers.agent import Warn, is_plain_name, matching
from backstory._readers.files import modified_at

_TRANSCRIPTS = "agent-transcripts"
_SUFFIXES = (".jsonl", ".txt")  # the richer first


def transcripts(projects: Path, warn: Warn | None = None) -> dict[str, Path]:
    """Return the top-level transcripts of all projects, by id."""
    by_id: dict[str, Path] = {}
    for entry in matching(projects, f"*/{_TRANSCRIPTS}/*", warn):
        id = entry.stem if entry.suffix in _SUFFIXES else entry.name
        if id not in by_id and (path := _transcript_in(entry.parent, id)):
            by_id[id] = path
    return by_id


def transcript_of(home: Path | None, id: str) -> Path | None:
    folders = matching(home, f"projects/*/{_TRANSCRIPTS}") if home and is_plain_name(id) else ()
    return next((path for folder in folders if (path := _transcript_in(folder, id))), None)


def _transcript_in(folder: Path, id: str) -> Path | None:
    paths = (place / f"{id}{suffix}" for suffix in _SUFFIXES for place in (folder / id, folder))
    return next((path for path in paths if modified_at(path)), None)


def store_of(transcript: Path) -> Path | None:
    """Return the command-line agent's database for the same conversation."""
    folder = _transcripts_folder(transcript)
    if folder is None or not is_plain_name(transcript.stem):
        return None
    return next(matching(folder.parent.parent.parent, f"chats/*/{transcript.stem}/store.db"), None)


def home_near(database: Path) -> Path | None:
    """Return the folder with the transcripts that go with a database, if the database is where Cursor put it."""
    above = database.parents
    if len(above) > 3 and above[2].name == "chats":
        return above[3]
    if len(above) > 5 and above[2].name == "Cursor":
        return next((home / ".cursor" for home in above[4:6] if modified_at(home / ".cursor")), None)
    return None


def subagent_logs(transcript: Path, suffix: str = "") -> list[Path]:
    """Return the subagents' logs, oldest first: only their age tells which of two equal tasks each was given."""
    folder = transcript.parent if transcript.parent.name == transcript.stem else transcript.with_suffix("")
    return sorted(matching(folder / "subagents", f"*{suffix}"), key=modified_at)


def files_of(transcript: Path | None) -> Iterator[Path]:
    if transcript:
        yield from (transcript, *subagent_logs(transcript))


def parent_id(transcript: Path) -> str:
    return transcript.parent.parent.name if transcript.parent.name == "subagents" else ""


def project_slug(transcript: Path) -> str:
    folder = _transcripts_folder(transcript)
    return slug(folder.parent.name) if folder else ""


def slug(directory: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", directory.lower()).strip("-")


def _transcripts_folder(transcript: Path) -> Path | None:
    return next((folder for folder in transcript.parents[:3] if folder.name == _TRANSCRIPTS), None)
