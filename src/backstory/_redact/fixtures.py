"""Tells which secrets were probably made up for a test or an example. They are masked like any other."""

import re

from backstory._redact import values
from backstory._redact.detector import lazy

_TELLING = lazy(r"(?i)example|dummy|placeholder|sample|foobar|deadbeef|qwerty|abcdef|012345|123456|(.)\1{7}")
_TELLING_WORDS = frozenset(
    b"""abc bad bar baz demo fake foo hunter invalid letmein mock my mypassword mysecret mysql pass passwd password
    postgres secret supersecret test testing token topsecret wrong""".split()
)
_LEET = bytes.maketrans(b"0134@$", b"oieaas")
_TEST_PATH = (
    r"(?i)(?:^|[/\\])(?:_*(?:tests?|mocks?|fixtures?)_*|specs?|testdata|examples?)[/\\]"
    r"|(?:^|[/\\])(?:test_|conftest)[^/\\]*$|[._-](?:test|spec)\.\w+$|\.(?:example|sample|template)$"
)
_EXAMPLE_HOST = r"x@(?:[\w-]+\.)*(?:example\.(?:com|org|net)|example|test|invalid)(?![\w.-])"


def looks_made_up(value: bytes) -> bool:
    """Tell whether a value says of itself that it is no real secret."""
    head = value[: values.JUDGED]
    if len(value) <= 200 and _TELLING().search(head):  # a longer one, such as a key, may hold anything by chance
        return True
    spellings = (head, head.rstrip(b"0123456789!").translate(_LEET))
    return any(values.is_wordy(each) and not _TELLING_WORDS.isdisjoint(values.words(each)) for each in spellings)


def is_test_path(path: str) -> bool:
    return re.search(_TEST_PATH, path) is not None


def is_example_line(masked: str) -> bool:
    """Tell whether a line logs in at a reserved domain, or is one that `grep` found in a test."""
    return re.search(_EXAMPLE_HOST, masked) is not None or is_test_path(masked.partition(":")[0])
