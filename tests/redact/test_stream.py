import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory import BackstoryError
from backstory._redact import Home, Redactor
from backstory._redact.stream import mask_stream
from support.redaction_cases import hidden_cases
from support.secrets import expand, github_token, password, private_key

redactor = Redactor()
HOME = Home("/home/dev")
PARTS = [text for text, _ in hidden_cases()] + [private_key(), private_key().split("\n", 2)[2], "é /home/dev/x"]


class Pipe(io.BytesIO):
    """Gives its bytes in pieces of the given sizes."""

    def __init__(self, data, sizes):
        super().__init__(data)
        self._sizes = itertools.cycle(sizes)

    def seekable(self):
        return False

    def read1(self, _limit):
        return self.read(next(self._sizes))


def streamed(data, *sizes):
    return list(mask_stream(Pipe(data, sizes), redactor, HOME))


@given(st.lists(st.sampled_from(PARTS), max_size=6), st.lists(st.integers(1, 90), min_size=1, max_size=4))
def test_a_stream_in_pieces_equals_the_whole(parts, sizes):
    text = "\n$ next\n".join(parts)
    assert b"".join(streamed(text.encode(), *sizes)).decode() == HOME.abbreviate(redactor.mask(text))


@pytest.mark.parametrize("text", [part for part in PARTS if "\n" in part])
def test_a_secret_that_spans_lines_is_hidden_byte_by_byte(text):
    assert b"".join(streamed(text.encode(), 1)).decode() == redactor.mask(text)


def test_invalid_utf8_and_crlf_pass_through():
    assert (
        b"".join(streamed(b"\xff\xc3 a\r\nDB_PASSWORD=hunter22\r\n\xe2", 3))
        == b"\xff\xc3 a\r\nDB_PASSWORD=xxxxxxxx\r\n\xe2"
    )


def test_a_line_is_given_out_before_the_next_is_read():
    pipe = Pipe(b"first line\nsecond line\n", [11])
    assert next(mask_stream(pipe, redactor, HOME)) == b"first line\n"
    assert pipe.tell() == 11


def test_an_endless_line_comes_out_in_bounded_pieces():
    text = f"/home/dev/a {github_token()} {'and so on ' * 30}" * 1500
    pieces = streamed(text.encode(), 50_001)
    assert max(map(len, pieces)) < 200_000
    assert b"".join(pieces).decode() == HOME.abbreviate(redactor.mask(text))


@pytest.mark.parametrize(
    "text", [private_key(lines=3000)[:-30], "API_TOKEN=" + expand("{a300}") * 1000], ids=["key", "value"]
)
def test_a_secret_longer_than_the_context_is_hidden(text):
    assert b"".join(streamed(text.encode(), 30_000)).decode() == redactor.mask(text)


def test_a_value_stays_hidden_long_after_the_line_that_gave_it_away():
    text = f"DB_PASSWORD={password()}\n" + "a line\n" * 20_000 + f"{password()}\n"
    assert b"".join(streamed(text.encode(), 30_000)).endswith(b"\n" + b"x" * len(password()) + b"\n")


def test_a_long_file_hides_a_value_above_the_line_that_gives_it_away():
    text = f"{password()}\n" + "a line\n" * 200_000 + f"DB_PASSWORD={password()}\n"
    masked = b"".join(mask_stream(io.BytesIO(text.encode()), redactor, HOME))
    assert masked.decode() == text.replace(password(), "x" * len(password()))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("size", [1, 1000])
def test_utf16_is_refused_before_anything_is_given_out(encoding, size):
    with pytest.raises(BackstoryError, match=r"UTF-16.*iconv"):
        next(mask_stream(Pipe(f"DB_PASSWORD={password()}\r\n".encode(encoding), [size]), redactor, HOME))
