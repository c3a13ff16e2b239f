"""Write a review as a pull request's comment: a headline for each prompt, which unfolds to its chain and its lines.

By default it quotes only the prompts that contributed and their chains, and so no session's title.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from backstory._reasons.models import Quotation
from backstory._review.models import Cause, Review, ReviewedCommit, ReviewExport, Share
from backstory._sealed import Sealed
from backstory._text import plural
from backstory._views import markdown_escape, review_wording, wording
from backstory._views.forges import forge_of
from backstory._views.markdown import session_blocks

# GitHub takes 65,536 characters. The rest is for the closing lines, and for whatever a job adds.
_ROOM = 64_000
_LONGEST_PROMPT = 600  # characters
_LONGEST_NAME = 60  # characters of a file's name beside a headline
_MOST_FILES, _MOST_COMMITS = 8, 20
_SHORT_ID = 13  # some ids open with eight digits of time
_FOLD = "<details><summary>{}</summary>\n\n{}\n\n</details>"


class _Room:
    """The room admits blocks while they fit, and counts by their kind those that do not."""

    def __init__(self, characters: float) -> None:
        self._left = characters
        self.refused: Counter[str] = Counter()

    def admit(self, block: str, kind: str) -> str:
        """Return the block, or nothing if it does not fit."""
        size = len(block.encode("utf-16-le", "replace")) // 2 + 2  # as a browser counts, with the blank line after it
        if block and size > self._left:
            self.refused[kind] += 1
            return ""
        self._left -= size if block else 0
        return block

    def cuts(self) -> str:
        left_out = ", ".join(plural(count, kind) for kind, count in self.refused.items())
        return left_out and f"**Left out for length:** {left_out}. `backstory review --full` exports them."


def review_markdown(sealed: Sealed[ReviewExport]) -> str:
    """Write the comment. Room goes first to notes and headlines, and last to the details of the smallest prompts."""
    export, review = sealed.value, sealed.value.review
    room = _Room(math.inf if export.is_full or export.has_all_prompts else _ROOM)
    notes = [room.admit(_note(note), "note") for note in review.notes]
    by_size = sorted(range(len(review.prompts)), key=lambda position: -_added(review.prompts[position].shares))
    shown = [position for position in by_size if room.admit(_prompt(review, position), "prompt")]
    unexplained = room.admit(_unexplained(review), "list of unexplained lines")
    commits = room.admit(_commits(review), "list of commits")
    prompts = {}
    for position in shown:
        prompt = review.prompts[position]
        chain = room.admit(_chain(prompt), "chain")
        files = room.admit(_files(review, prompt.shares), "file list")
        prompts[position] = _prompt(review, position, chain, files)
    blocks = ["## The prompts behind this change", review_wording.verdict(review), review_wording.cost(review)]
    blocks += [*(prompts[position] for position in sorted(prompts)), room.cuts(), unexplained, commits]
    if export.is_whole:
        blocks += (block for session in export.sessions.values() for block in session_blocks(session))
    elif export.has_all_prompts:
        blocks += _other_prompts(export)
    blocks += [*notes, "___", f"*{review_wording.holdings(export)} {wording.export_note(sealed.masked)}*"]
    return _joined(blocks) + "\n"


def _prompt(review: Review, position: int, *details: str) -> str:
    prompt = review.prompts[position]
    row = next(linked.row for linked in review.sessions if linked.row.session.run_id == prompt.session)
    source = (
        markdown_escape.text(", ".join(filter(None, (row.agent, row.provenance)))),
        markdown_escape.code(prompt.session[:_SHORT_ID]),
        review_wording.place_in_session(prompt),
    )
    headline = markdown_escape.html(review_wording.headline(prompt))
    summary = f"<strong>{position + 1}.</strong> {headline} <sub>{_extent(review, prompt.shares)}</sub>"
    return _FOLD.format(summary, _joined([*details, f"<sub>{' · '.join(source)}</sub>"]))


def _extent(review: Review, shares: list[Share]) -> str:
    """Sum up some shares in HTML, such as "+12 −3 in cart.py"."""
    name = review.files[shares[0].file].path.rpartition("/")[2] if len(shares) == 1 else ""
    is_named = 0 < len(name) <= _LONGEST_NAME
    added, removed = _added(shares), sum(share.removed for share in shares)
    counts = f"+{added:,} " * bool(added) + f"−{removed:,} " * bool(removed)
    return f"{counts}in {markdown_escape.html(name) if is_named else plural(len(shares), 'file')}"


def _chain(prompt: Cause) -> str:
    quotations = prompt.chain.quotations
    if [said.kind for said in quotations] == ["prompt"]:
        return markdown_escape.quoted(markdown_escape.prose(quotations[0].text))
    return _joined(map(_link, quotations))


def _link(said: Quotation) -> str:
    return markdown_escape.quoted(f"**{said.kind.capitalize()}**\n\n{markdown_escape.prose(said.text)}")


def _unexplained(review: Review) -> str:
    folds = [
        _FOLD.format(
            f"{markdown_escape.html(review_wording.reason(gap.reason))} <sub>{_extent(review, gap.shares)}</sub>",
            _files(review, gap.shares),
        )
        for gap in review.unexplained
    ]
    return _joined(["### Unexplained", *folds]) if folds else ""


def _commits(review: Review) -> str:
    commits = review.commits
    if not commits:
        return ""
    earlier = len(commits) - _MOST_COMMITS
    blocks = [f"*… {plural(earlier, 'earlier commit')} left out.*"] if earlier > 0 else []
    blocks += (block for commit in commits[-_MOST_COMMITS:] for block in _commit(review, commit))
    return _joined(["### Commits", _FOLD.format(plural(len(commits), "commit"), _joined(blocks))])


def _commit(review: Review, commit: ReviewedCommit) -> Iterator[str]:
    forge = forge_of(review.remote)
    name = markdown_escape.code(commit.oid[: review_wording.SHORT_OID])
    yield f"{_linked(name, forge.commit(commit.oid) if forge else '')} {markdown_escape.text(commit.subject)}"
    if body := "".join(review_wording.body(commit)):
        yield from _quotation(body, len(body))


def _other_prompts(export: ReviewExport) -> Iterator[str]:
    quoted = {(prompt.session, prompt.ordinal) for prompt in export.review.prompts}
    for id, told in export.sessions.items():
        if others := [prompt for prompt in told.story.session.prompts if (id, prompt.ordinal) not in quoted]:
            agent = markdown_escape.text(told.story.agent)
            yield f"### Other prompts of {agent} {markdown_escape.code(id[:_SHORT_ID])}"
        for prompt in others:
            yield f"Prompt {prompt.ordinal}:"
            yield from _quotation(prompt.text, prompt.text_length)


def _quotation(text: str, length: int) -> Iterator[str]:
    yield markdown_escape.quoted(markdown_escape.prose(text[:_LONGEST_PROMPT]))
    if len(text) > _LONGEST_PROMPT:
        yield f"*… {plural(length - _LONGEST_PROMPT, 'more character')} left out.*"


def _files(review: Review, shares: list[Share]) -> str:
    items = [_file(review, share) for share in shares[:_MOST_FILES]]
    items += [f"… {plural(len(shares) - _MOST_FILES, 'more file')}"] * (len(shares) > _MOST_FILES)
    return "\n".join(f"- {item}" for item in items)


def _file(review: Review, share: Share) -> str:
    file = review.files[share.file]
    forge = forge_of(review.remote) if review.head and file.kind == "text" else None

    def link(label: str, start: int, end: int) -> str:
        return _linked(label, forge.lines(review.head, file.path, start, end) if forge else "")

    parts = (
        markdown_escape.code(file.path),
        f"+{share.added:,} ({review_wording.ranges(share, link)})" if share.ranges else "",
        f"−{share.removed:,}" if share.removed else "",
        review_wording.move(share),
        markdown_escape.text(review_wording.file_note(file)),
    )
    return " ".join(filter(None, parts))


def _note(note: str) -> str:
    return f"**Note:** {markdown_escape.text(review_wording.without_advice(note))}"


def _linked(label: str, address: str) -> str:
    return f"[{label}]({address})" if address else label


def _added(shares: list[Share]) -> int:
    return sum(share.added for share in shares)


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))
