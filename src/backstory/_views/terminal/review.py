"""Draw a branch in a terminal: the prompts that made it, what is unexplained, and each commit's evidence."""

import shlex
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from backstory._review.models import Cause, LinkedSession, Review, ReviewedCommit, Share
from backstory._sealed import Sealed
from backstory._text import plural, shortened
from backstory._views import review_wording, wording
from backstory._views.terminal.library import short_ids
from backstory._views.terminal.parts import Indented, dotted, line, text

GUTTER = 5

_PROMPT_LINES, _PROMPT_CHARACTERS = 6, 500
_LINK_CHARACTERS = 200
_MOST_FILES, _MOST_COMMITS = 12, 40
_WIDEST_PATH = 60


class Sources:
    """This says where a prompt is from."""

    def __init__(self, sessions: list[LinkedSession]) -> None:
        self._sessions = {linked.row.session.run_id: linked for linked in sessions}
        self._ids = short_ids([linked.row.session.run_id for linked in sessions])

    def session(self, run_id: str) -> Text:
        linked = self._sessions[run_id]
        name = Text.assemble(line(linked.row.agent), " ", line(self._ids[run_id], "cyan"))
        return dotted([line(linked.row.session.user_email, "bold"), name])

    def prompt(self, prompt: Cause) -> Text:
        linked = self._sessions[prompt.session]
        saved = "from a checkpoint" if linked.is_checkpoint else wording.one_line(linked.row.provenance)
        details = (review_wording.place_in_session(prompt), wording.local_time(prompt.at), saved)
        return dotted([self.session(prompt.session), *(text(detail, "dim") for detail in details)])

    def command(self, prompt: Cause) -> str:
        """Return the command that opens a prompt; empty if its session lies only in the repository."""
        linked = self._sessions[prompt.session]
        words = ["backstory", "show", prompt.session, "--prompt", str(prompt.ordinal)]
        words += ["--team"] if linked.row.session.user_email else []
        words += [word for pack in linked.packs for word in ("--from", pack)]
        return "" if linked.is_checkpoint else wording.one_line(" ".join(map(_for_shell, words)))

    def hint(self, prompts: list[Cause]) -> Text:
        command = next(filter(None, map(self.command, prompts)), "")
        return text(command and f"What a prompt did: {command}", "dim")


def _for_shell(word: str) -> str:
    """Quote a word, which may come from someone else's pack, but for the `~` that the shell must expand."""
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word)


def draw_review(console: Console, sealed: Sealed[Review]) -> None:
    review, sources = sealed.value, Sources(sealed.value.sessions)
    changed = _counts(sum(file.added for file in review.files), sum(file.removed for file in review.files))
    console.print(dotted([line(review.range, "bold"), *review_wording.extent(review), changed]))
    console.print(review_wording.verdict(review))
    if cost := review_wording.cost(review):
        console.print(cost)
    for number, prompt in enumerate(review.prompts, 1):
        console.print()
        console.print(Indented(opening(prompt), GUTTER, str(number)))
        console.print(Indented(Text("\n").join([sources.prompt(prompt), *_files(review, prompt.shares)]), GUTTER))
    for gap in review.unexplained:
        console.print()
        console.print(Indented(text(review_wording.reason(gap.reason), "cut"), GUTTER, "?"))
        console.print(Indented(Text("\n").join(_files(review, gap.shares)), GUTTER))
    named = {share.file for prompt in review.prompts for share in prompt.shares}
    named |= {share.file for gap in review.unexplained for share in gap.shares}
    if rest := [
        Share(position, [], file.removed) for position, file in enumerate(review.files) if position not in named
    ]:
        console.print()
        console.print(Indented(Text("\n").join([text("Also changed", "dim"), *_files(review, rest)]), GUTTER))
    _draw_commits(console, review.commits, sources)
    if hint := sources.hint(review.prompts):
        console.print()
        console.print(hint, soft_wrap=True)


def opening(prompt: Cause) -> Text:
    """Draw a prompt that speaks for itself, or else its headline and a little of each link that this lacks."""
    if [said.kind for said in prompt.chain.quotations] in ([], ["prompt"]):
        return _start(prompt)
    headline = review_wording.headline(prompt)
    lines = [text(headline, "bold")]
    for said in prompt.chain.quotations:
        words = wording.one_line(said.text).removeprefix(f"# {headline} ")
        if words in headline or (said.kind == "proposal" and '" to: ' in headline):
            continue
        shown = _ending(words) if said.kind == "proposal" else shortened(words, _LINK_CHARACTERS)
        lines.append(Text.assemble((f"{said.kind.capitalize()}: ", "dim"), shown))
    return Text("\n").join(lines)


def _ending(words: str) -> str:
    """Return the end of a message, which is where an agent says what it would do."""
    return words if len(words) <= _LINK_CHARACTERS else f"…{words[-_LINK_CHARACTERS:].split(' ', 1)[-1]}"


def _start(prompt: Cause) -> Text:
    whole = review_wording.asked(prompt)
    kept = "\n".join(whole[:_PROMPT_CHARACTERS].split("\n")[:_PROMPT_LINES]).rstrip()
    shown = text("\n".join(filter(str.strip, kept.split("\n"))), "bold")
    if len(kept) < len(whole.rstrip()):
        shown.append(f" … {plural(prompt.text.length - len(kept), 'more character')}", "not bold dim")
    return shown


def _counts(added: int, removed: int) -> Text:
    parts = [Text(f"+{added:,}", "added")] * bool(added) + [Text(f"−{removed:,}", "removed")] * bool(removed)
    return Text(" ").join(parts)


def _files(review: Review, shares: list[Share]) -> Iterator[Text]:
    shown = [(share, review.files[share.file], _counts(share.added, share.removed)) for share in shares[:_MOST_FILES]]
    path_width = min(max(cell_len(wording.one_line(file.path)) for _, file, _ in shown), _WIDEST_PATH)
    count_width = max(len(counts) for _, _, counts in shown)
    for share, file, counts in shown:
        path, ranges = text(wording.one_line(file.path)), review_wording.ranges(share)
        path.pad_right(max(path_width - path.cell_len, 0))
        counts.pad_left(count_width - len(counts))
        lines = ranges and f"{'line' if share.added == 1 else 'lines'} {ranges}"
        details = " · ".join(filter(None, (lines, review_wording.move(share), review_wording.file_note(file))))
        yield Text("  ").join([path, counts, text(details, "dim")])
    if len(shares) > _MOST_FILES:
        yield text(f"… {plural(len(shares) - _MOST_FILES, 'more file')}: --json has all", "cut")


def _draw_commits(console: Console, commits: list[ReviewedCommit], sources: Sources) -> None:
    if commits:
        console.print("\nCommits", style="bold")
    if len(commits) > _MOST_COMMITS:
        console.print(f"… {plural(len(commits) - _MOST_COMMITS, 'earlier commit')}: --json has all", style="cut")
    for commit in commits[-_MOST_COMMITS:]:
        console.print(Text.assemble((commit.oid[: review_wording.SHORT_OID], "yellow"), " ", line(commit.subject)))
        body, rest = review_wording.body(commit)
        if body:
            more = f" … {plural(len(rest), 'more character')}" if rest else ""
            console.print(Indented(Text.assemble(text(body), (more, "dim")), review_wording.SHORT_OID + 1))
        links = [
            Text.assemble(sources.session(link.session), " ", text(review_wording.evidence(link), "dim"))
            for link in commit.links
        ]
        console.print(Indented(Text("\n").join(links or [text("no session", "dim")]), review_wording.SHORT_OID + 1))
