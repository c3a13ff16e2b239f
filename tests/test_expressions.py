import ast
import re
from pathlib import Path

import pytest

import backstory

SOURCE = Path(backstory.__file__).parent


def texts_in(file):
    """Each string in the file, with a letter in the place of whatever an f-string fills in."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            yield node.value if isinstance(node.value, str) else node.value.decode("latin-1")


def possessive_groups(expression):
    """The first three characters of each group that is repeated possessively."""
    bare, starts = re.sub(r"\\.|\[(?:\\.|[^\]\\])+\]", "x", expression), []
    for bracket in re.finditer(r"\(|\)(?P<possessive>(?:[*+?]|\{[\d,]+\})\+)?", bare):
        if bracket[0] == "(":
            starts.append(bare[bracket.start() :][:3])
        elif starts and (start := starts.pop()) and bracket["possessive"]:
            yield start


@pytest.mark.parametrize(
    ("expression", "found"),
    [(r"(?:a(b)[)]\))*+", ["(?:"]), (r"(?>ab){1,9}+(?:c)*", ["(?>"]), (r"(a*+)\)++", [])],
)
def test_possessive_groups_are_found(expression, found):
    assert list(possessive_groups(expression)) == found


def test_only_atomic_groups_are_repeated_possessively():
    """Before 3.11.5, as in Debian 12, `(?:ab)*+` keeps the `a` of a round that failed. `(?>ab)*+` does not.

    See https://github.com/python/cpython/issues/100061.
    """
    unsound = [
        (file.name, text)
        for file in SOURCE.rglob("*.py")
        for text in texts_in(file)
        if set(possessive_groups(text)) - {"(?>"}
    ]
    assert unsound == []
