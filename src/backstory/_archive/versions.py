"""The version of the archive's format, which the folder and each generation in it state."""

from pathlib import Path

from backstory._errors import UnreadableLog

VERSION = 1


def check_version(path: Path, stated: object) -> None:
    """Refuse a document of a later version, whatever else it holds."""
    version = stated.get("version") if isinstance(stated, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise UnreadableLog(f"{path} is in version {version} of the archive's format; upgrade backstory")
