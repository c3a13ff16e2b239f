"""The rules of an Agent Trace record, as a JSON Schema.

They are restated from section 6.1 of Agent Trace 0.1.0 (Cursor, https://github.com/cursor/agent-trace, CC BY 4.0).
Unlike that section, this allows no unknown field, so a misspelt one fails.
"""

from jsonschema import Draft202012Validator


def _object(required, **optional):
    properties = {**required, **optional}
    return {"type": "object", "required": list(required), "properties": properties, "additionalProperties": False}


def _array(items):
    return {"type": "array", "items": items}


def _text(pattern="", **rules):
    return {"type": "string", "pattern": pattern, **rules}


# The validator checks these two formats only with further packages, so each has a pattern too.
_URI = _text(r"^[a-z][a-z0-9+.-]*:[\w.~:/?#@!$&'()*+,;=%-]+$", format="uri")
_TIME = _text(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$", format="date-time")
_LINE = {"type": "integer", "minimum": 1}
_CONTRIBUTOR = _object({"type": {"enum": ["human", "ai", "mixed", "unknown"]}}, model_id=_text(maxLength=250))
_RANGE = _object({"start_line": _LINE, "end_line": _LINE}, content_hash=_text(), contributor=_CONTRIBUTOR)
_RELATED = _object({"type": _text(), "url": _URI})
_CONVERSATION = _object({"ranges": _array(_RANGE)}, url=_URI, contributor=_CONTRIBUTOR, related=_array(_RELATED))
_RECORD = _object(
    {
        "version": _text(r"^[0-9]+\.[0-9]+\.[0-9]+$"),
        "id": _text(format="uuid"),
        "timestamp": _TIME,
        "files": _array(_object({"path": _text(), "conversations": _array(_CONVERSATION)})),
    },
    vcs=_object({"type": {"enum": ["git", "jj", "hg", "svn"]}, "revision": _text()}),
    tool=_object({}, name=_text(), version=_text()),
    metadata={"type": "object"},
)

validate = Draft202012Validator(_RECORD, format_checker=Draft202012Validator.FORMAT_CHECKER).validate
