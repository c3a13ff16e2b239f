"""Small operations on text that several layers need."""

import re


def wellformed(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot encode, with U+FFFD."""
    try:
        if not text.isascii():
            text.encode("utf-16")  # of all codecs, the quickest to refuse a surrogate
    except UnicodeEncodeError:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text


def first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0].rstrip()


def unstyled(markdown: str) -> str:
    """Drop the marks of bold text and the addresses of links, which take up room and say little."""
    plain = re.sub(r"(?<!\w)\*\*(?=\S)([^\n]{1,300}?)\*\*(?!\w)", r"\1", markdown)
    return re.sub(r"(?<!\w)\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)", r"\1", plain)


def shortened(line: str, length: int) -> str:
    """Return the start of a masked line in at most `length` characters, cut between words if it can be."""
    if len(line) <= length:
        return line
    space = line.rfind(" ", length * 3 // 4, length)
    return line[: space if space > 0 else length - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
