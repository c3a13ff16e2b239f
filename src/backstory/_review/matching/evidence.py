"""Gather all that the logs say of some commits: the sessions linked to each, and the edit behind each line."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from backstory._index.index import WithTeam
from backstory._review.git.checkpoints import Checkpoints, fetch_command, named_by
from backstory._review.git.commits import Commit
from backstory._review.git.repository import Repository, ScratchRepo
from backstory._review.matching.candidates import Candidate, PlacedEdit, RepoMatch, RepoMatcher
from backstory._review.matching.commit_calls import CommitRefs
from backstory._review.matching.commit_fingerprints import CommitFingerprints, FileFingerprints
from backstory._review.matching.edit_index import SLACK, folders_left
from backstory._review.matching.matcher import Matcher
from backstory._review.matching.shortlist import Shortlist
from backstory._review.models import SURE, Link, Method, Reason
from backstory._text import plural

_BY_COMMAND = 0.95
_ABOUT_THEN = 2 * 3600  # seconds before a commit


class Evidence:
    def __init__(
        self, repository: Repository, scratch: ScratchRepo, shortlist: Shortlist, commits: list[CommitFingerprints]
    ) -> None:
        """Weigh the evidence on `commits`, in which parents come before their children."""
        plain, index = [hashed.commit for hashed in commits], shortlist.index
        self._scratch, self._has_team = scratch, isinstance(index, WithTeam)
        self._oldest = None if self._has_team else shortlist.oldest_log  # of a team's sessions, only a few are at hand
        self._checkpoints = Checkpoints(repository, scratch, plain)
        if saved := {id for ids in self._checkpoints.sessions.values() for id in ids}:
            shortlist = Shortlist(index.including(self._checkpoints))
        candidates = shortlist.for_commits(commits, saved)
        self._by_id = {candidate.copy.ref.run_id: candidate for candidate in candidates}
        refs = CommitRefs(plain, candidates)
        for commit in plain:
            for candidate in (*self._saved(commit), *refs.by_hash.get(commit.oid, ())):
                candidate.is_vouched_for = True
        repo_matcher = RepoMatcher(repository, _paths(scratch, plain), index.sealer.home)
        edits = repo_matcher.edits(candidates, shortlist.in_folders)
        self._matcher = Matcher(repository, scratch, commits, repo_matcher, edits, refs.makers, shortlist.boilerplate)
        self.reason = cache(self._reason)  # why a line that a commit brought may be unexplained
        self.attributions = self._matcher.attributions()
        self._by_hash = refs.by_hash
        self._by_subject = refs.by_subject(self._wrote)

    def links(self, hashed: CommitFingerprints) -> dict[Candidate, Link]:
        """Return each session's strongest link, the surest first, and guesses only where there is nothing better."""
        links: dict[Candidate, Link] = {}
        for candidate, method, confidence, words in self._links(hashed):
            if candidate not in links:
                links[candidate] = Link(candidate.row.session.run_id, method, confidence, words)
            elif confidence >= SURE:
                links[candidate].evidence += f", and {words}"
        sure = {candidate: link for candidate, link in links.items() if not link.is_guess}
        return dict(sorted((sure or links or self._guesses(hashed)).items(), key=lambda item: -item[1].confidence))

    def editors(self, hashed: CommitFingerprints, file: FileFingerprints) -> list[PlacedEdit]:
        """Return the edits to a file by the prompts that wrote or moved lines of its commit."""
        prompts = self.attributions[hashed.commit.oid].writers
        return [placed for placed in self._matcher.editors(hashed, file) if placed.prompt in prompts]

    def _wrote(self, candidate: Candidate, commit: Commit) -> bool:
        return self.attributions[commit.oid].confidence.get(candidate, 0) >= SURE

    def _reason(self, commit: Commit) -> Reason:
        if commit.oid in self._scratch.shallow:
            return "shallow"
        if self._lacks_checkpoint(commit):
            return "checkpoint_missing"
        return "before_logs" if self._is_before_logs(commit) else "no_edit"

    def notes(self, commits: list[Commit]) -> Iterator[str]:
        """Yield a note on each thing that limits the answer."""
        reasons = Counter(map(self.reason, commits))
        if self._has_team and not self._by_id:
            yield "no session on this machine or on the team server edited these files; their authors can push them"
        elif self._oldest is None and not self._by_id:
            yield "no agent's log was found on this machine; `backstory doctor` says where it looked"
        elif self._oldest and reasons["before_logs"]:
            older = "1 commit is" if reasons["before_logs"] == 1 else f"{reasons['before_logs']:,} commits are"
            yield f"{older} older than the oldest log on this machine, which is from {self._oldest:%Y-%m-%d}"
        if count := reasons["checkpoint_missing"]:
            fetch = fetch_command(self._scratch.repository)
            yield f"the Entire checkpoints of {plural(count, 'commit')} are missing or unreadable; try `{fetch}`"

    def _is_before_logs(self, commit: Commit) -> bool:
        attribution = self.attributions.get(commit.oid)
        if self._oldest is None or self._saved(commit) or (attribution and attribution.confidence):
            return False
        return commit.authored + SLACK < self._oldest.timestamp()

    def _saved(self, commit: Commit) -> list[Candidate]:
        ids = (id for checkpoint in named_by(commit) for id in self._checkpoints.sessions.get(checkpoint, ()))
        return [self._by_id[id] for id in dict.fromkeys(ids) if id in self._by_id]

    def _lacks_checkpoint(self, commit: Commit) -> bool:
        sessions = (self._checkpoints.sessions.get(checkpoint) for checkpoint in named_by(commit))
        return any(not ids or not all(id in self._by_id for id in ids) for ids in sessions)

    def _links(self, hashed: CommitFingerprints) -> Iterator[tuple[Candidate, Method, float, str]]:
        commit, attribution = hashed.commit, self.attributions[hashed.commit.oid]
        for candidate in self._saved(commit):
            yield candidate, "entire_checkpoint", 1.0, "is in the commit's Entire checkpoint"
        announced = self._by_hash.get(commit.oid, [])
        for candidate in dict.fromkeys([*announced, *self._by_subject.get(commit.oid, ())]):
            words = "made the commit" if candidate in announced else "made the commit, going by its subject and time"
            yield candidate, "commit_ref", _BY_COMMAND, words
        wrote, moved = Counter[Candidate](), set[Candidate]()
        for path, authors in attribution.authors.items():
            moved.update(placed.candidate for placed in attribution.movers.get(path, {}).values())
            for number, placed in authors.items():
                source = hashed.carried.get(path, {}).get(number)
                if source and source.is_certain:
                    moved.add(placed.candidate)
                else:
                    wrote[placed.candidate] += 1
        total = sum(bool(weight) for file in hashed.files for weight in file.new.weights)
        for candidate, confidence in attribution.confidence.items():
            words = _content_words(confidence, wrote[candidate], total, candidate in moved)
            yield candidate, "content", confidence, words

    def _guesses(self, hashed: CommitFingerprints) -> dict[Candidate, Link]:
        shared: dict[Candidate, set[str]] = {}
        for file in hashed.files:
            for placed in self._matcher.unused_since(hashed, file, hashed.commit.authored - _ABOUT_THEN):
                if placed.repo_match is RepoMatch.SAME and placed.time <= hashed.commit.authored:
                    shared.setdefault(placed.candidate, set()).add(file.change.path)
        return {
            candidate: Link(
                candidate.row.session.run_id,
                "files_overlap",
                round(0.2 + 0.3 * len(paths) / len(hashed.files), 2),
                f"edited {len(paths):,} of its {plural(len(hashed.files), 'file')} shortly before",
            )
            for candidate, paths in shared.items()
        }


def _content_words(confidence: float, wrote: int, total: int, has_moved: bool) -> str:
    if confidence < SURE:
        return "wrote some of the same text"
    if not wrote:
        return "moved its lines" if has_moved else "removed what it removes"
    return "wrote its lines" if wrote == total else f"wrote {max(100 * wrote // total, 1)}% of its lines"


def _paths(scratch: ScratchRepo, commits: list[Commit]) -> Iterator[str]:
    """Yield every path that a session could have touched, and the folders that one could have removed."""
    if commits:
        yield from scratch.paths(commits[-1].tree)
    for change in (change for commit in commits for change in commit.changes):
        yield from (change.path, change.old_path, *folders_left(change))
