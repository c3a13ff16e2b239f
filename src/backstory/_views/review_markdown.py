"""A review in short, for a pull request's description.

By default it quotes only the prompts that contributed, and so no session's title, which may be any of its prompts.
"""

from collections.abc import Iterator

from backstory._review.models import Cause, Review, ReviewedCommit, ReviewExport, Share
from backstory._sealed import Sealed
from backstory._text import plural
from backstory._views import markdown_escape, review_wording, wording

_LONGEST_PROMPT = 600  # characters
_MOST_FILES, _MOST_COMMITS = 8, 20
_SHORT_ID = 13  # some ids open with eight digits of time


def review_markdown(sealed: Sealed[ReviewExport]) -> str:
    review = sealed.value.review
    agents = {linked.row.session.run_id: linked.row.agent for linked in review.sessions}
    blocks = ["## The prompts behind this change", review_wording.verdict(review)]
    for number, prompt in enumerate(review.prompts, 1):
        blocks += _prompt(review, number, prompt, agents[prompt.session])
    if review.unexplained:
        blocks.append("### Unexplained")
    for gap in review.unexplained:
        blocks += [f"{review_wording.reason(gap.reason)}:", _files(review, gap.shares)]
    blocks += _commits(review.commits)
    blocks += _other_prompts(sealed.value) if sealed.value.has_all_prompts else ()
    blocks += [f"**Note:** {markdown_escape.text(note)}" for note in review.notes]
    blocks += ["___", f"*{wording.export_note(sealed.masked)}*"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _prompt(review: Review, number: int, prompt: Cause, agent: str) -> Iterator[str]:
    source = (
        markdown_escape.text(agent),
        markdown_escape.code(prompt.session[:_SHORT_ID]),
        review_wording.place_in_session(prompt),
    )
    yield f"**{number}.** {' · '.join(source)}"
    yield from _quotation(review_wording.asked(prompt), prompt.text.length)
    yield _files(review, prompt.shares)


def _commits(commits: list[ReviewedCommit]) -> Iterator[str]:
    if commits:
        yield "### Commits"
    if len(commits) > _MOST_COMMITS:
        yield f"*… {plural(len(commits) - _MOST_COMMITS, 'earlier commit')} left out.*"
    for commit in commits[-_MOST_COMMITS:]:
        yield f"{markdown_escape.code(commit.oid[: review_wording.SHORT_OID])} {markdown_escape.text(commit.subject)}"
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
    added = f"+{share.added:,} ({review_wording.ranges(share)})" if share.ranges else ""
    removed = f"−{share.removed:,}" if share.removed else ""
    return " ".join(
        filter(
            None,
            (
                markdown_escape.code(file.path),
                added,
                removed,
                review_wording.move(share),
                markdown_escape.text(review_wording.file_note(file)),
            ),
        )
    )
