"""Checks and applies a user's own patterns and exceptions."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from backstory._errors import BackstoryError
from backstory._redact.detector import Secret, secret


class Rules(msgspec.Struct, frozen=True):
    """Rules are regular expressions, in RE2's syntax, that adjust what is masked.

    Whatever one of `patterns` matches is hidden as well; a pattern with groups hides only its groups.
    A secret stays readable if one of `exceptions` matches anywhere in it.

    Raises `BackstoryError` for an expression that is not valid.
    """

    patterns: Sequence[str] = ()
    exceptions: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in self.__struct_fields__:
            given = getattr(self, field)
            if isinstance(given, str | bytes) or not hasattr(given, "__iter__"):
                raise BackstoryError(f"redaction {field} must be a list of regular expressions, not {given!r}")
            expressions = tuple(given)
            for expression in expressions:
                _compile(expression)
            msgspec.structs.force_setattr(self, field, expressions)


class CompiledRules:
    """Runs a user's `Rules` on the plain view of a text."""

    def __init__(self, rules: Rules) -> None:
        self.patterns = [_compile(expression) for expression in rules.patterns]
        self._exceptions = [_compile(expression) for expression in rules.exceptions]

    def find(self, text: bytes) -> Iterator[Secret]:
        for pattern in self.patterns:
            groups = range(1, pattern.groups + 1) or [0]
            for match in pattern.finditer(text):
                spans = [(start, end) for start, end in map(match.span, groups) if start < end]
                yield from (secret("custom pattern", span) for span in spans)

    def excuses(self, text: bytes, found: Secret) -> bool:
        return any(exception.search(text[found.start : found.end]) for exception in self._exceptions)


def _compile(expression: object) -> Any:
    import re2

    if not isinstance(expression, str):
        raise BackstoryError(f"the redaction rule {expression!r} is not a string")
    if "\b" in expression:
        shown = expression.replace("\b", r"\b")
        raise BackstoryError(
            f'the redaction rule "{shown}" holds a backspace, which is what \\b means between double quotes; '
            f"for a word boundary write '{shown}' in TOML, or r'{shown}' in Python"
        )
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(expression.encode(errors="surrogatepass"), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        shown = f"'{expression}'" if expression.isprintable() else repr(expression)
        raise BackstoryError(f"the redaction rule {shown} is not a valid regular expression: {reason}") from None
