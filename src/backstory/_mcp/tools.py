"""The tools. Each is a Struct of its arguments, and its docstring is the description that a model reads."""

from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from backstory._errors import BackstoryError, NotFound
from backstory._index.filters import Filter
from backstory._index.query import parse
from backstory._index.ranking import is_filler
from backstory._library.results import LineReason, SearchHit
from backstory._mcp import results
from backstory._mcp.entries import LIMITS, entries_of
from backstory._mcp.results import fitting
from backstory._mcp.scope import Scope
from backstory._reasons.models import Quotation
from backstory._review.git.ranges import Request
from backstory._review.models import Review, Share
from backstory._text import plural, shortened
from backstory._views import review_wording

_EARLIEST = date(1971, 1, 1)  # Windows cannot place an earlier local time
_MOST_LINES = 100  # that one call traces
_MOST_FILES = 12  # of one contribution
_LONGEST_DIFF, _LONGEST_SNIPPET, _LONGEST_TITLE = 2000, 400, 160  # characters

_NO_WORD = "No prompt has any of the words."
_SOME_WORDS = "No prompt has all of the words; these have some."
_AS_QUESTION = 'Words such as "why" are ignored. Prompts with all the others come first, and then those with some.'
_NO_CHANGE = "Nothing has changed here. Give a range such as HEAD~3..HEAD, a pr, or uncommitted=true."

_Text = Annotated[str, Meta(max_length=4000, pattern=r"^[^\x00]*$")]
_Number = Annotated[int, Meta(ge=1, le=10**9)]
_Limit = Annotated[int, Meta(ge=1, le=50)]
_Offset = Annotated[int, Meta(ge=0, le=10**6, description="How many to skip, as `cuts` tells you.")]
_File = Annotated[_Text, Meta(description="Only sessions that read or edited the file whose path ends so.")]


class Tool(Struct, kw_only=True, forbid_unknown_fields=True):
    def answer(self, scope: Scope) -> results.Result:
        raise NotImplementedError


class Why(Tool, kw_only=True):
    """Tell why lines of a file are there: the request, proposal, plan and corrections that led to them, and the edit.

    Use it before you change or remove code that looks odd or needless, since someone may have asked for exactly that.
    """

    path: Annotated[_Text, Meta(description="Absolute, or relative to the top of the repository.")]
    line: Annotated[_Number, Meta(description="From 1, in the file as it is on the disk.")]
    end_line: Annotated[_Number | None, Meta(description="The last of several lines.")] = None
    rev: Annotated[_Text, Meta(description="Take the file as it was at this commit.")] = ""

    def answer(self, scope: Scope) -> results.Reasons:
        file, end = scope.file(self.path), self.end_line or self.line
        last = min(end, self.line + _MOST_LINES - 1)
        why = scope.library().why(file, self.line, last, rev=self.rev or None)
        reasons, cuts = fitting(map(_with_short_edit, _without_repeats(why.reasons))), []
        if len(reasons) < len(why.reasons) or reasons[-1].end == last < end:
            cuts.append(f"Later lines are left out. Call again with line={reasons[-1].end + 1}.")
        if any(len(shown.chain) < len(whole.chain) for shown, whole in zip(reasons, why.reasons, strict=False)):
            cuts.append("A quotation that an earlier reason has is not repeated. One line alone gets its whole chain.")
        if any(said.truncated for reason in reasons for said in reason.chain):
            cuts.append("read_prompt has the whole of a truncated quotation, under its session and ordinal.")
        if any(reason.edit and reason.edit.truncated for reason in reasons):
            cuts.append("A truncated edit shows only the part near these lines. `git show` on its oid has the commit.")
        return results.Reasons(path=why.path, reasons=reasons, cuts=cuts, notes=why.notes)


class Search(Tool, kw_only=True):
    """Find earlier prompts by the words of their text, replies, commands and paths, the best first.

    Use it to learn whether something was discussed, decided or tried. A few distinctive words work best, and a whole
    question works too. Double quotes make a phrase. Read a hit with read_prompt.
    """

    query: _Text
    file: _File = ""
    limit: _Limit = 10
    offset: _Offset = 0

    def answer(self, scope: Scope) -> results.Hits:
        if not self.query.strip():
            raise BackstoryError("the query is empty; give words to search for, or call list_sessions")
        library, filter, notes = scope.library(), Filter(file=self.file), []
        end = self.offset + self.limit
        # Requiring a question's "why" and "the" would favour long prompts that are about something else.
        is_question = any(map(is_filler, parse(self.query)))
        found = [] if is_question else library.search(self.query, filter, limit=end + 1)
        if not found:
            found = library.search(self.query, filter, limit=end + 1, any_word=True)
            notes.append(_NO_WORD if not found else _AS_QUESTION if is_question else _SOME_WORDS)
        hits = fitting(map(_hit, found[self.offset : end]))
        cuts = _rest("hits", self.offset + len(hits), len(found))
        if found and (ranked := found[0].among_latest):
            cuts.append(f"Only the team's {ranked:,} latest matches are ranked. Add a word or a file for older ones.")
        return results.Hits(hits=hits, cuts=cuts, notes=notes if found else [*notes, *scope.limits])


class ListSessions(Tool, kw_only=True):
    """List earlier sessions, the latest first.

    Use it to see what was worked on lately, on a branch or in a file. Read a session with read_prompt.
    """

    branch: _Text = ""
    file: _File = ""
    since: Annotated[date | None, Meta(description="Only sessions that were active on this day or later.")] = None
    limit: _Limit = 20
    offset: _Offset = 0

    def answer(self, scope: Scope) -> results.Sessions:
        since = datetime.combine(max(self.since, _EARLIEST), time.min) if self.since else None
        filter = Filter(branch=self.branch, file=self.file, since=since)
        listing = scope.library().listing(filter, limit=self.limit, offset=self.offset).value
        sessions = fitting(
            results.ListedSession(
                session=row.session.run_id,
                title=shortened(row.session.title, _LONGEST_TITLE),
                agent=row.agent,
                project=row.project,
                branch=row.session.git_branch,
                active_at=row.active_at,
                prompts=row.session.prompts_total,
                user_email=row.session.user_email,
            )
            for row in listing.rows
        )
        cuts = _rest("sessions", self.offset + len(sessions), listing.total)
        return results.Sessions(
            total=listing.total, sessions=sessions, cuts=cuts, notes=[] if listing.total else scope.limits
        )


class ReadPrompt(Tool, kw_only=True):
    """Read one prompt of a session in full, with the person's answers and corrections and the agent's last reply.

    Use it on a session and ordinal that another tool gave you. A prompt such as "yes, do that" answers the reply to
    the prompt before it.
    """

    session: Annotated[_Text, Meta(min_length=1, description="Its id, or the start of it.")]
    ordinal: Annotated[_Number, Meta(description="The prompt's number in the session, from 1.")] = 1
    steps: Annotated[bool, Meta(description="Also give every message and tool call, in order.")] = False
    offset: _Offset = 0

    def answer(self, scope: Scope) -> results.PromptWork:
        library = scope.library()
        try:
            copy = library.find(self.session)
        except NotFound:
            # Another project's session gets the same answer as one that does not exist.
            advice = " ".join(["Give a whole id from list_sessions, which has no Entire checkpoints.", *scope.limits])
            raise NotFound(f"no single session's id starts with {self.session}. {advice}") from None
        export = library.open(copy).presenter(LIMITS).export([self.ordinal], None).value
        story, timeline = export.story, export.timelines[self.ordinal]
        everything = list(entries_of(timeline, with_steps=self.steps))
        entries = fitting(everything[self.offset :])
        cuts = _rest("entries", self.offset + len(entries), len(everything))
        if self.steps and any(entry.kind == "call" for entry in entries):
            command = f"backstory show {story.session.run_id} --prompt {self.ordinal} --full"
            cuts.append(f"A call's text is cut at …, and edits are left out. `{command}` prints them.")
        elif not self.steps and (others := timeline.steps_total - (timeline.last_reply is not None)):
            cuts.append(f"Its {plural(others, 'other step')} can be read with steps=true.")
        return results.PromptWork(
            session=story.session.run_id,
            ordinal=self.ordinal,
            prompts=story.session.prompts_total,
            at=timeline.prompt.started_at,
            entries=entries,
            cuts=cuts,
            notes=[*filter(None, [story.provenance]), *story.warnings],
        )


class ReviewRange(Tool, kw_only=True):
    """Name the prompts behind a branch's changes, each with its headline and its lines, and the lines that have none.

    Use it to review or to take over a branch. The default is the current branch since it left the default one. For a
    line's reasons, call why with `head` as its rev.
    """

    range: Annotated[_Text, Meta(description="A..B, a branch, or one commit.")] = ""
    pr: Annotated[_Number | None, Meta(description="A pull request that is merged or fetched.")] = None
    uncommitted: Annotated[bool, Meta(description="Review all that differs from HEAD.")] = False
    paths: Annotated[list[_Text], Meta(description="Only these files or folders.")] = []
    offset: _Offset = 0

    def answer(self, scope: Scope) -> results.Contributions:
        if bool(self.range) + bool(self.pr) + self.uncommitted > 1:
            raise BackstoryError("give only one of range, pr and uncommitted")
        request = Request(self.range or None, self.pr, self.uncommitted, tuple(self.paths))
        with scope.library().reviewer(scope.work_tree(), request) as reviewer:
            review = reviewer.overview.value
        everything = list(_contributions(review))
        shown = fitting(everything[self.offset :])
        cuts = _rest("contributions", self.offset + len(shown), len(everything))
        if any(each.more_files for each in shown):
            cuts.append("more_files counts files that are left out. Name them or their folder in paths.")
        if any(lines.added.endswith("more") for each in shown for lines in each.files):
            cuts.append("Long lists of lines are cut. Calling why on a file's lines names the prompt of each.")
        return results.Contributions(
            range=review.range,
            head=review.head,
            summary=f"{', '.join(review_wording.extent(review))}. {review_wording.verdict(review)}",
            contributions=shown,
            cuts=cuts,
            notes=review.notes if review.commits or review.files else [*review.notes, _NO_CHANGE],
        )


TOOLS: dict[str, type[Tool]] = {
    "why": Why,
    "search": Search,
    "list_sessions": ListSessions,
    "read_prompt": ReadPrompt,
    "review": ReviewRange,
}


def _rest(items: str, end: int, total: int) -> list[str]:
    return [f"There are more {items}. Call again with offset={end}."] if end < total else []


def _without_repeats(reasons: list[LineReason]) -> Iterator[LineReason]:
    seen: list[Quotation] = []
    for reason in reasons:
        fresh = [said for said in reason.chain if said not in seen]
        seen += fresh
        yield replace(reason, chain=fresh)


def _with_short_edit(reason: LineReason) -> LineReason:
    if reason.edit and len(reason.edit.diff) > _LONGEST_DIFF:
        edit = replace(reason.edit, diff=shortened(reason.edit.diff, _LONGEST_DIFF), truncated=True)
        return replace(reason, edit=edit)
    return reason


def _hit(hit: SearchHit) -> results.Hit:
    return results.Hit(
        session=hit.run_id,
        ordinal=hit.ordinal,
        snippet=shortened(hit.snippet, _LONGEST_SNIPPET),
        title=shortened(hit.title, _LONGEST_TITLE),
        project=hit.project,
        at=hit.at,
        user_email=hit.user_email,
    )


def _contributions(review: Review) -> Iterator[results.Contribution]:
    def with_files(shares: list[Share]) -> results.Contribution:
        files = [
            results.Lines(review.files[share.file].path, review_wording.ranges(share), share.removed)
            for share in shares[:_MOST_FILES]
        ]
        return results.Contribution(files=files, more_files=len(shares) - len(files))

    for prompt in review.prompts:
        headline = review_wording.headline(prompt)
        yield replace(
            with_files(prompt.shares), session=prompt.session, ordinal=prompt.ordinal or None, headline=headline
        )
    for gap in review.unexplained:
        yield replace(with_files(gap.shares), unexplained=review_wording.reason(gap.reason))
