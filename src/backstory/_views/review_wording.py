"""Put a review into words, the same in every view."""

import re
from collections.abc import Callable

from backstory._index.usage.models import UsageRow
from backstory._reasons.models import EditExcerpt
from backstory._review.models import (
    UNEXPLAINED,
    Cause,
    DiffLine,
    Link,
    LinkedSession,
    Reason,
    Review,
    ReviewedCommit,
    ReviewedFile,
    ReviewExport,
    Share,
)
from backstory._text import plural
from backstory._views.wording import dollars, one_line, tokens

TYPED = ("request", "prompt", "answer", "correction")  # the kinds of quotation that a person typed

_MOST_RANGES = 6
_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|session)|entire-[\w-]+): .*\n?", re.IGNORECASE | re.MULTILINE)
_BODY_LINES, _BODY_CHARACTERS = 6, 600
SHORT_OID = 7
_LINK, _EXECUTABLE = "symbolic link", "100755"
_TYPES = {"120000": _LINK, "160000": "submodule"}  # by git's mode


def reason(why: Reason) -> str:
    return UNEXPLAINED.get(why, why)


def extent(review: Review) -> list[str]:
    files = plural(len(review.files), "file")
    return [plural(len(review.commits), "commit"), files] if review.commits else [files]


def cost(review: Review) -> str:
    """Say what the change cost, if that was asked for and any prompt contributed."""
    if not (review.cost and review.prompts):
        return ""
    prompts, whole = review.cost.prompts, review.cost.sessions
    return (
        f"List price: {_spent(prompts)} for {plural(len(review.prompts), 'contributing prompt')},"
        f" {_spent(whole)} for {plural(whole.sessions, 'whole session')}."
    )


def _spent(row: UsageRow) -> str:
    return f"{dollars(row.cost_usd, row.cost_is_floor)} ({tokens(row.tokens, row.estimated_tokens)})"


def verdict(review: Review) -> str:
    added, explained = review.added, review.explained
    sessions = len({prompt.session for prompt in review.prompts})
    source = f"{plural(len(review.prompts), 'prompt')} in {plural(sessions, 'session')}"
    if not added:
        return f"No line was added. The changes come from {source}." if review.prompts else "No line was added."
    if not explained:
        return f"No prompt explains the {plural(added, 'added line')}."
    if explained == added:
        return f"Every added line comes from {source}."
    return f"{explained:,} of {added:,} added lines ({100 * explained // added}%) come from {source}."


def place_in_session(prompt: Cause) -> str:
    return f"prompt {prompt.ordinal}" if prompt.ordinal else "under no prompt"


def asked(prompt: Cause) -> str:
    return prompt.text.text if prompt.ordinal else "Work that no prompt caused"


def headline(prompt: Cause) -> str:
    return one_line(prompt.chain.headline or asked(prompt)[:300])


def holdings(export: ReviewExport) -> str:
    """Say whether an export holds only the reasons, or whole sessions."""
    if export.is_whole:
        return "This file holds the whole sessions, with the input and output of their tools."
    prompts = "all the prompts of its sessions" if export.has_all_prompts else "the prompts that contributed"
    return (
        f"This file holds only the reasons for the change: {prompts}, what led to them, and edits to these files. "
        "It has no other input or output of a tool."
    )


def ranges(share: Share, link: Callable[[str, int, int], str] | None = None) -> str:
    """List a share's lines. `link` is given each label, with its first and last line."""
    return _listed(share.ranges, link)


def move(share: Share) -> str:
    """Name the lines that a prompt only moved, or say nothing if there are none."""
    is_one = [end - start for start, end in share.moved] == [0]
    return f"moved {'line' if is_one else 'lines'} {_listed(share.moved)}" if share.moved else ""


def _listed(lines: list[tuple[int, int]], link: Callable[[str, int, int], str] | None = None) -> str:
    said = [f"{start}–{end}" if end > start else str(start) for start, end in lines[:_MOST_RANGES]]
    if link:
        said = [link(label, *ends) for label, ends in zip(said, lines, strict=False)]
    more = len(lines) - len(said)
    return ", ".join(said) + (f" and {more:,} more" if more else "")


def file_note(file: ReviewedFile) -> str:
    """Say what happened to a file, beyond its lines."""
    notes = (
        "" if file.kind == "text" else file.kind,
        {"deleted": "deleted", "renamed": f"renamed from {one_line(file.old_path)}"}.get(file.status),
        _mode_note(*file.modes),
        file.line_ends and f"line ends changed to {file.line_ends}",
        file.final_newline and f"final newline {file.final_newline}",
    )
    return ", ".join(filter(None, notes))


def _mode_note(old: str, new: str) -> str:
    was, now = (_TYPES.get(mode, "file") for mode in (old, new))
    if not old or not new or old == new:
        if _LINK in (was, now):
            return _LINK
        return "executable" if not old and new == _EXECUTABLE else ""
    return f"mode changed from {old} to {new}" if was == now else f"changed from a {was} to a {now}"


def why_no_rows(file: ReviewedFile) -> str:
    """Say why a file's diff has no lines."""
    if file.kind == "binary":
        return {"added": "A binary file was added", "deleted": "A binary file was deleted"}.get(
            file.status, "The binary files differ"
        )
    return "The file is empty" if file.status in ("added", "deleted") else "Its content is the same"


def line_notes(line: DiffLine) -> list[str]:
    """Say what a changed line's text does not show."""
    hidden = "masked or cut" if line.truncated else "masked"
    notes = {
        f"the {hidden} part differs": line.is_disguised,
        "CRLF": line.is_crlf,
        "no newline at end of file": line.lacks_newline,
    }
    return [note for note, applies in notes.items() if applies]


def edit_verb(edit: EditExcerpt) -> str:
    """Say what an edit did to the lines that were asked about."""
    signs = {row.sign for hunk in edit.hunks for row in hunk.rows if row.line}
    return "removed" if signs == {"-"} else "changed" if "-" in signs else "wrote"


def without_advice(note: str) -> str:
    """Return a note's fact. What follows its semicolon tells whoever made the review what to do about it."""
    return note.partition("; ")[0]


def body(commit: ReviewedCommit) -> tuple[str, str]:
    """Split a commit's body into its opening and the rest, without trailers such as Signed-off-by."""
    whole = _TRAILER.sub("", commit.body).strip()
    opening = "\n".join(whole[:_BODY_CHARACTERS].split("\n")[:_BODY_LINES]).rstrip()
    return opening, whole[len(opening) :]


def evidence(link: Link) -> str:
    return f"{link.evidence} ({'a guess, ' * link.is_guess}{link.confidence:.2f})"


def certainty(link: Link) -> str:
    return f"{'a guess' if link.is_guess else 'confidence'} {link.confidence:.2f}"


def part_played(linked: LinkedSession) -> str:
    """Say what part a session played, in words that go on from its name."""
    count = linked.row.session.commit_count
    words = linked.best.evidence
    if count > 1:
        words += f"; linked to {count:,} commits in all"
    source = "read from the repository" if linked.is_checkpoint else linked.row.provenance
    return f"{words}; {source}" if source else words
