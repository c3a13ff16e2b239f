"""A log that is truncated while it is read gives a warning, and never a smaller count in silence."""

import gzip
import os
import random

import pytest

from backstory import BackstoryError
from backstory._readers.decoding import Decoder
from backstory._readers.zstandard import zstd
from support.archive import library
from support.story import LOG_WRITERS, Story

SAVED_AS = {"plain": bytes, "gzip": gzip.compress, "zstd": zstd.compress}


@pytest.fixture(params=[(agent, form) for agent in ("claude", "codex", "qwen") for form in SAVED_AS], ids="-".join)
def log(request, home, monkeypatch):
    """A log that loses its second half as soon as its first lines are decoded."""
    agent, form = request.param
    chance = random.Random(1)
    story = Story(prompts=(chance.randbytes(100_000).hex(), chance.randbytes(500_000).hex()))
    path = LOG_WRITERS[agent](home, story)
    kept, decode = path.write_bytes(SAVED_AS[form](path.read_bytes())) // 2, Decoder.lines

    def decode_and_truncate(decoder, data):
        os.truncate(path, kept)
        return decode(decoder, data)

    monkeypatch.setattr(Decoder, "lines", decode_and_truncate)
    return path


def test_showing_it_warns(log):
    assert [warning for warning in library().open(log).presenter().warnings() if "cut short" in warning]


@pytest.mark.parametrize("name", ["cline", "cline-task", "gemini-document", "opencode-export"])
def test_a_part_of_a_document_is_refused(home, name):
    path = LOG_WRITERS[name](home, Story())
    os.truncate(path, path.stat().st_size - 20)
    with pytest.raises(BackstoryError, match="cut short"):
        library().read(path)


@pytest.mark.parametrize("question", [("list",), ("usage",), ("search", "discount")], ids=lambda asked: asked[0])
def test_a_question_about_all_sessions_warns(log, question):
    warnings = []
    getattr(library(warnings.append), question[0])(*question[1:])
    assert [warning for warning in warnings if "cut short while it was being read" in warning]
