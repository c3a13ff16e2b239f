"""Build the addresses of commits and lines on GitHub and GitLab."""

import re
from urllib.parse import quote

from msgspec import Struct

# A host such as "github.com-work" is an alias in SSH's config, and "ssh." and "altssh." serve only SSH.
_PUBLIC = re.compile(r"(?:ssh\.|altssh\.|www\.)?(git(?:hub|lab)\.com)(?:-[\w-]+)?")
_SELF_HOSTED = re.compile(r"git(?:hub|lab)(?:\.[a-z\d-]+){2,}|[a-z\d-]+\.ghe\.com")
# Both draw these as documents, which have no line numbers.
_DRAWN = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".org", ".csv", ".tsv")
_MASKED = "xxxx"


class Forge(Struct, frozen=True):
    """A forge is the website that hosts one repository."""

    project: str  # its address
    is_gitlab: bool

    def commit(self, oid: str) -> str:
        return self._page(f"commit/{oid}")

    def lines(self, oid: str, path: str, start: int, end: int) -> str:
        """Return the address of lines at a commit. It is empty if the path is masked, and so would lead nowhere."""
        if _MASKED in path:
            return ""
        query = "?plain=1" if path.lower().endswith(_DRAWN) else ""
        through = "" if end == start else f"-{end}" if self.is_gitlab else f"-L{end}"
        return f"{self._page(f'blob/{oid}/{path}')}{query}#L{start}{through}"

    def _page(self, path: str) -> str:
        return f"{self.project}{'/-' * self.is_gitlab}/{quote(path, errors='replace')}"


def forge_of(remote: str) -> Forge | None:
    """Recognise a forge by the name of a remote's host. `remote` is the host and the path, without credentials."""
    host, _, path = remote.partition("/")
    if public := _PUBLIC.fullmatch(host):
        host = public[1]
    if not (public or _SELF_HOSTED.fullmatch(host)) or _MASKED in remote:
        return None
    return Forge(f"https://{host}/{quote(path, errors='replace')}", is_gitlab=host.startswith("gitlab."))
