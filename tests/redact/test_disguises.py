"""A secret is found as a reader would see it, whatever lies between its characters."""

import json
import re

import pytest

from backstory._redact import Redactor
from backstory._views.html.markup import prose
from support.secrets import expand, github_token, password

redactor = Redactor()
BODY = github_token()[4:]


@pytest.mark.parametrize(
    "written",
    [
        rf"ghp\_{BODY}",
        f"**ghp_**{BODY}",
        f"`ghp_`{BODY}",
        f"ghp_{BODY[:5]}**{BODY[5:20]}**{BODY[20:]}",
        f"ghp_{BODY[:5]}~~{BODY[5:20]}~~{BODY[20:]}",
        f"ghp\u200b_{BODY[:5]}\u00ad{BODY[5:]}",
        f"gh\x1b[2 qp_{BODY}",
        expand(r"sk\-ant\-api03\-{a50}\_") + BODY,
    ],
)
def test_a_page_cannot_draw_a_token_that_markup_splits(written):
    drawn = re.sub("<[^>]+>", "", prose(redactor.mask(f"use {written} for it")))
    assert not any(BODY[start : start + 4] in drawn for start in range(len(BODY) - 3))
    assert "for it" in drawn


def test_an_address_with_markdown_escapes_is_hidden():
    assert redactor.mask(r"write to first\_last\@shop\.org") == r"write to xxxxx\xxxxx\@xxxx\.xxx"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("wrap", [str, json.dumps])
def test_utf16_that_was_read_as_utf8_is_masked_and_keeps_its_nuls(encoding, wrap):
    def wide(value):
        return wrap(f"PORT=1\r\nDB_PASSWORD={value}\r\nNEXT=1\r\n".encode(encoding).decode())

    assert redactor.mask(wide(password())) == wide("x" * len(password()))


def test_a_lone_nul_still_parts_two_values():
    text = f"USER=dev\0{github_token()}\0DB_PASSWORD={password()}\0TERM=xterm\0"
    assert redactor.mask(text) == text.replace(BODY, "x" * 36).replace(password(), "x" * len(password()))
