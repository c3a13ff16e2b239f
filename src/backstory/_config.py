"""The user's config file, which the `Library` applies."""

from pathlib import Path

import msgspec
from msgspec import Struct, field
from platformdirs import user_config_path

from backstory._errors import BackstoryError
from backstory._redact import Rules


class _Redaction(Struct, forbid_unknown_fields=True):
    patterns: list[str] = []
    exceptions: list[str] = []


class _Logs(Struct, forbid_unknown_fields=True):
    folders: list[str] = []


class _Archive(Struct, forbid_unknown_fields=True):
    auto: bool = False


# A misspelt key is an error, since ignoring it would show what the user meant to hide.
class _File(Struct, forbid_unknown_fields=True):
    redaction: _Redaction = field(default_factory=_Redaction)
    logs: _Logs = field(default_factory=_Logs)
    archive: _Archive = field(default_factory=_Archive)


class Config(Struct, frozen=True):
    rules: Rules = field(default_factory=Rules)
    folders: tuple[Path, ...] = ()  # more places to look for logs
    path: Path = Path("config.toml")
    auto_archive: bool = False  # each command also archives


def config_path() -> Path:
    return user_config_path("backstory", appauthor=False) / "config.toml"


def load_config(path: Path) -> Config:
    try:
        file = msgspec.toml.decode(path.read_text("utf-8-sig"), type=_File)
        folders = tuple(path.parent / Path(folder).expanduser() for folder in file.logs.folders)
        return Config(Rules(file.redaction.patterns, file.redaction.exceptions), folders, path, file.archive.auto)
    except (FileNotFoundError, NotADirectoryError):
        return Config(path=path)
    except UnicodeDecodeError:
        raise BackstoryError(f"the config file {path} is not UTF-8; save it in that encoding") from None
    except (OSError, RuntimeError, msgspec.MsgspecError, BackstoryError) as error:
        # Between double quotes TOML reads `\d` as an escape, and its own message does not say what to do.
        advice = "; put text with a backslash between single quotes" if "Unescaped" in str(error) else ""
        raise BackstoryError(f"cannot use the config file {path}: {error}{advice}") from None
