"""Writes the home directory as `~`."""

import copy
import functools
import json
import os
import re
from collections.abc import Iterable

_LOOK_BACK = 48
_REACH = 512  # longer than any spelling of a home directory
_PATH_END = r"(?=_{1,3}(?![\w/\\-])|(?![\w-]|[.+@]\w))"  # an underscore may close Markdown's emphasis
_ESCAPE = r"\\[nrt]|\\u00[0-3][0-9a-fA-F]|\[[0-9;?]*[mKGHJh]|\x1b\(B"
_OUTSIDE_PATH = rf"(?:^|[^\w./\\~)}}*%-]|{_ESCAPE})"
# What may stand right before an absolute path: a diff's marker or side, a compiler's flag, Markdown's marks, a URL's
# scheme, `../`.
_PATH_START = (
    rf"(?:{_OUTSIDE_PATH}(?:-|-[A-Za-z]|[ab]/|(?:[*_]|~~)+)?|:/{{2,3}}|:(?:\\+/){{2}}|://(?:localhost|file)|\.\.\."
    r"|\.\.(?:/|\\+)|\w\*\*"
    # Windows' prefix for long paths, Vite's for files, an encoded URL, and prose in a script that has no spaces.
    r"|\\\?\\+|/@fs|%3A%2F%2F|(?:^|[\s\"'])[^\s/\\]*[\u3040-\u9fff])\Z"
)
# After these, the path's first slash is also their separator, and stays: `a/~/x`, `../../~/x`.
_SHARES_SLASH = rf"(?:{_OUTSIDE_PATH}[ab]|(?:^|[^\w.]|{_ESCAPE})\.\.)\Z"
# The folder that holds a user's home on Linux, macOS and Windows (also as Git Bash and WSL write it), and the name.
_USERS_HOME = (
    r"(?:(?:/var|/usr|/export)?/home|(?:(?:/mnt|/cygdrive)?/[a-z])?/Users|[A-Za-z]:[\\/]+(?i:Users))[\\/]+"
    r"(?!(?:Shared|Public)(?:[\\/]|$))[^\\/\0\n]{1,64}(?=[\\/]|$)"
)
_FOLDER_START = rf"(?:^|[^\w.-]|{_ESCAPE})-?\Z"


def user_home() -> str:
    """Return `$HOME` or the platform's equivalent, else the account's home directory, else ""."""
    if os.name == "posix" and not os.environ.get("HOME"):
        import pwd

        try:
            return pwd.getpwuid(os.getuid()).pw_dir
        except KeyError:
            return ""
    home = os.path.expanduser("~")  # noqa: PTH111 (pathlib is slow to import, and raises where this does not)
    return "" if home == "~" else home


@functools.lru_cache(maxsize=256)  # a history's sessions share their folders
def home_of(working_dir: str) -> str:
    """Return the home directory that a working directory lies in, on whatever machine, or "" if it shows none."""
    home = re.match(_USERS_HOME, working_dir)
    if not home:
        return ""
    # Spelled with its drive, a Windows home is recognised in all its forms.
    return re.sub(r"^(?:/mnt|/cygdrive)?/([a-z])/", r"\1:/", home[0])


class Home:
    """Knows this machine's home directory and those of other machines, in every spelling that logs use for them."""

    def __init__(self, path: str) -> None:
        resolved = os.path.realpath(path) if os.path.isabs(path) and "\0" not in path else path  # noqa: PTH117
        self._directories = _longest_first((path, resolved))

    def including(self, paths: Iterable[str]) -> "Home":
        """Return a copy that also knows these homes of other machines, whose links cannot be resolved here."""
        wider = copy.copy(self)
        wider._directories = _longest_first((*paths, *(directory.path for directory in self._directories)))
        return wider

    def abbreviate(self, text: str) -> str:
        """Return the text with `~` wherever a home directory starts a path."""
        for directory in self._directories:
            text = directory.abbreviate(text)
        return text

    def safe_cut(self, text: str, position: int) -> int:
        """Return the nearest place at or before `position` where a cut leaves no part of a home directory behind."""
        start, end = max(position - 2 * _REACH, 0), position + _REACH
        whole = self.abbreviate(text[start:end])
        if whole == text[start:end]:
            return position
        cuts = range(position, max(position - _REACH, -1), -1)
        return next((cut for cut in cuts if whole.startswith(self.abbreviate(text[start:cut]))), position)


@functools.lru_cache(maxsize=64)
def _longest_first(paths: tuple[str, ...]) -> list["_Directory"]:
    stripped = {path.rstrip("/\\") for path in paths}
    ordered = sorted(stripped, key=lambda path: (-len(path), path))
    return [_directory(path) for path in ordered if path[2:] or path[:1] == "/"]


@functools.lru_cache(maxsize=64)  # a history's sessions share a few homes, whose expressions take time to compile
def _directory(path: str) -> "_Directory":
    return _Directory(path)


class _Directory:
    def __init__(self, path: str) -> None:
        self.path = path
        self._is_windows = path[1:2] == ":" or path.startswith("\\\\")
        # Every spelling holds this word, so a text without it needs no closer look.
        word = max(re.findall("[A-Za-z0-9]+", path) or [""], key=len)
        self._word = word.lower() if self._is_windows else word
        self._dashed = re.sub("[^A-Za-z0-9]", "-", path)

    def abbreviate(self, text: str) -> str:
        if self._word not in (text.lower() if self._is_windows else text):
            return text
        for literal, expression in self._spellings:
            if literal in text:
                text = _compiled(expression).sub(_abbreviated_path, text)
        has_folder_name = self._word and (self._is_windows or self._dashed in text)
        return self._folder_name.sub(self._abbreviated_folder, text) if has_folder_name else text

    @functools.cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        """Return each spelling's expression, behind a string that a text must hold for it to be worth compiling."""
        in_json = (
            json.dumps(self.path)[1:-1] if not self._is_windows else json.dumps(self.path.replace("\\", "/"))[1:-1]
        )
        in_url = "".join(char if "!" <= char <= "~" else _percent_encoded(char) for char in self.path)
        forms = dict.fromkeys((self.path, in_url, in_json, in_json.replace("\\", "\\\\")))
        if self._is_windows:
            return [("", "(?i)" + _windows_expression(form, form in (self.path, in_url))) for form in forms]
        slashes = ("\\\\\\/", "\\/", "/", "%2F")
        spellings = [form.replace("/", slash) for slash in slashes for form in forms]
        in_markdown = self.path.replace("_", "\\_")
        return [(spelling, re.escape(spelling)) for spelling in dict.fromkeys((*spellings, in_markdown))]

    @functools.cached_property
    def _folder_name(self) -> re.Pattern[str]:
        return re.compile(re.escape(self._dashed) + r"(?!\w|\.\w)", re.I if self._is_windows else 0)

    def _abbreviated_folder(self, match: re.Match[str]) -> str:
        lead = _lead(match)
        # With a home of `/root`, the folder name is also an option: `--root`.
        is_ambiguous = self._dashed.count("-") == 1
        if is_ambiguous and not lead.endswith(("/", "/-")):
            is_folder = not lead.endswith("-") and match.string.startswith("-", match.end())
            return "~" if is_folder and re.search(_FOLDER_START, lead) else match[0]
        return "~" if re.search(_FOLDER_START, lead) else match[0]


@functools.lru_cache(maxsize=512)
def _compiled(spelling: str) -> re.Pattern[str]:
    return re.compile(spelling + _PATH_END)


def _percent_encoded(char: str) -> str:
    return "".join(f"%{byte:02X}" for byte in char.encode(errors="surrogatepass"))


def _windows_expression(path: str, has_backslashes: bool) -> str:
    """Match either slash, escaped or not, and the drive as URLs, Git Bash and WSL write it."""
    drive, *folders = re.split(r"[\\/]" if has_backslashes else "/", path)
    separator = r"(?:\\{0,3}/|\\{1,8})"
    letter = re.escape(drive[:1])
    root = rf"(?:/?{letter}(?::|%3A)|(?:/mnt|/cygdrive)?/{letter})" if drive else ""
    return root + "".join(separator + re.escape(folder) for folder in folders)


def _lead(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LOOK_BACK) : match.start()]


def _abbreviated_path(match: re.Match[str]) -> str:
    lead = _lead(match)
    if lead[-1:] in ' \n"' or re.search(_PATH_START, lead):
        return "~"
    return "/~" if re.search(_SHARES_SLASH, lead) else match[0]
