"""A review in short, for a pull request's description.

By default it quotes only the prompts that contributed and their chains, and so no session's title.
"""

from collections.abc import Container, Iterator
from itertools import accumulate

from backstory._reasons.models import Quotation
from backstory._review.models import Cause, Review, ReviewedCommit, ReviewExport, Share
from backstory._sealed import Sealed
from backstory._text import plural
from backstory._views import markdown_escape, review_wording, wording
from backstory._views.markdown import session_blocks

_LONGEST_PROMPT = 600  # characters
_ALL_CHAINS = 30_000  # characters; a pull request's description holds 65,536
_MOST_FILES, _MOST_COMMITS = 8, 20
_SHORT_ID = 13  # some ids open with eight digits of time


def review_markdown(sealed: Sealed[ReviewExport]) -> str:
    review = sealed.value.review
    agents = {
        linked.row.session.run_id: ", ".join(filter(None, (linked.row.agent, linked.row.provenance)))
        for linked in review.sessions
    }
    blocks = ["## The prompts behind this change", review_wording.verdict(review)]
    quoted = range(len(review.prompts)) if sealed.value.is_full else _with_room(review.prompts)
    for place, prompt in enumerate(review.prompts):
        blocks += _prompt(review, place + 1, prompt, agents[prompt.session], place in quoted)
    if review.unexplained:
        blocks.append("### Unexplained")
    for gap in review.unexplained:
        blocks += [f"{review_wording.reason(gap.reason)}:", _files(review, gap.shares)]
    blocks += _commits(review.commits)
    if sealed.value.is_whole:
        blocks += (block for session in sealed.value.sessions.values() for block in session_blocks(session))
    elif sealed.value.has_all_prompts:
        blocks += _other_prompts(sealed.value)
    blocks += [f"**Note:** {markdown_escape.text(review_wording.without_advice(note))}" for note in review.notes]
    blocks += ["___", f"*{review_wording.holdings(sealed.value)} {wording.export_note(sealed.masked)}*"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _with_room(prompts: list[Cause]) -> Container[int]:
    """Return the places of the prompts whose chains there is room for. Those that wrote the most come first."""
    places = sorted(range(len(prompts)), key=lambda place: -sum(share.added for share in prompts[place].shares))
    sizes = accumulate(sum(len(said.text) for said in prompts[place].chain.quotations) for place in places)
    return {place for place, size in zip(places, sizes, strict=True) if size <= _ALL_CHAINS}


def _prompt(review: Review, number: int, prompt: Cause, agent: str, has_chain: bool) -> Iterator[str]:
    source = (
        markdown_escape.text(agent),
        markdown_escape.code(prompt.session[:_SHORT_ID]),
        review_wording.place_in_session(prompt),
    )
    yield f"**{number}.** {' · '.join(source)}"
    quotations = prompt.chain.quotations
    if has_chain and [said.kind for said in quotations] == ["prompt"]:
        yield markdown_escape.quoted(markdown_escape.prose(quotations[0].text))
    else:
        yield markdown_escape.quoted(markdown_escape.text(review_wording.headline(prompt)))
        if has_chain and quotations:
            yield from ("<details><summary>Why</summary>", *map(_link, quotations), "</details>")
        elif quotations:
            yield "*Its reasons are left out, for length.*"
    yield _files(review, prompt.shares)


def _link(said: Quotation) -> str:
    return markdown_escape.quoted(f"**{said.kind.capitalize()}**\n\n{markdown_escape.prose(said.text)}")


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
