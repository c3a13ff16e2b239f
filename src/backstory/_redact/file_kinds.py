"""Tells from a path whether a file is likely to hold secrets, and in which form."""

import functools
import re
from typing import Literal

FileKind = Literal["settings", "pgpass", "netrc", "key", "manifest", "secret manifest"]

_YAML = r"\.ya?ml(?:\.\w+)?"
# The first that matches the end of a path counts.
_PATHS: tuple[tuple[FileKind | None, str], ...] = (
    (None, r"\.pub|/\.?env[^/]*\.(?:example|sample|template|dist|[cm]?[jt]s|py|go|md)|[.-]lock\.ya?ml"),
    ("pgpass", r"/\.?pgpass(?:\.conf)?"),
    ("netrc", r"/[._]netrc"),
    ("key", r"\.(?:pem|key|p8|ppk)|/id_(?:rsa|dsa|ecdsa|ed25519)\w*|/ssh_host_\w+_key"),
    ("secret manifest", rf"(?:secret|credential)[^/]*{_YAML}|/secrets?/[^/]+{_YAML}"),
    ("manifest", _YAML),
    ("settings", r"/\.env(?:[.-][^/]+|rc)?|\.env|/\.dev\.vars|\.tfvars|/\.(?:npmrc|yarnrc|pypirc|s3cfg|my\.cnf)"),
    ("settings", r"/[^/]*(?:secrets?|credentials|password|api[_-]?key)\.(?:json|toml|ini|properties|txt)"),
    ("settings", r"/\.[\w-]*(?:token|secrets?|credentials|password)|/\.aws/credentials|/\.?secrets/[\w-]+(?:\.txt)?"),
)


@functools.lru_cache(maxsize=4096)
def file_kind(path: str) -> FileKind | None:
    """Return the kind of file at this path, or None if the path says nothing about secrets."""
    ending = "/" + path[-200:].replace("\\", "/").lower()
    if not re.search(r"\.(?:py|go|rs|[jt]sx?|md|java|rb|c|h)$", ending):  # most paths need no closer look
        return next((kind for kind, pattern in _PATHS if re.search(f"(?:{pattern})$", ending)), None)
    return None


def is_telling(path: str) -> bool:
    return file_kind(path) is not None


def is_manifest(path: str) -> bool:
    return file_kind(path) in ("manifest", "secret manifest")
