"""All that the logs say of some commits: the sessions linked to each, and the edit behind each line."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial

from backstory._library.library import Library
from backstory._readers.registry import open_ref
from backstory._review.bookkeeping import LEDGERS
from backstory._review.checkpoints import Checkpoints, named_by
from backstory._review.commit_refs import CommitRefs
from backstory._review.commits import Commit
from backstory._review.content import Judge
from backstory._review.facts import Facts
from backstory._review.git import Repository, Store
from backstory._review.hits import SLACK, folders_left
from backstory._review.models import SURE, Link, Method, Reason
from backstory._review.witnesses import Ground, Standing, Witness
from backstory._text import plural

_BY_COMMAND = 0.95
_ABOUT_THEN = 2 * 3600  # seconds before a commit


def local_witnesses(library: Library) -> list[Witness]:
    return [
        Witness(entry.row, ledger, entry.found.path, partial(open_ref, entry.found))
        for entry, ledger in library.extracts(LEDGERS)
    ]


def oldest_log(witnesses: list[Witness]) -> datetime | None:
    return min((witness.row.session.started_at or witness.row.active_at for witness in witnesses), default=None)


class Evidence:
    def __init__(
        self, repository: Repository, store: Store, library: Library, local: list[Witness], commits: list[Facts]
    ) -> None:
        """`commits` has parents before their children."""
        plain = [facts.commit for facts in commits]
        self._store, self._oldest = store, oldest_log(local)
        self._checkpoints = Checkpoints(repository, store, plain)
        self._by_id = {witness.row.session.run_id: witness for witness in local}
        self._by_id |= self._checkpoints.witnesses(library.sealer, set(self._by_id))
        latest = max((max(commit.authored, commit.committed) for commit in plain), default=0) + SLACK
        witnesses = [*local, *(witness for witness in self._by_id.values() if witness.is_checkpoint)]
        refs = CommitRefs(plain, witnesses)
        for commit in plain:
            for witness in (*self._saved(commit), *refs.by_hash.get(commit.oid, ())):
                witness.is_vouched_for = True
        ground = Ground(repository, _paths(store, plain), library.sealer.home)
        acts = (act for act in ground.acts(witnesses) if (act.edit.at or 0) <= latest)
        self._judge = Judge(store, commits, acts, ground.paths)
        self.reason = cache(self._reason)  # why a line that a commit brought may be unexplained
        self.findings = self._judge.findings()
        self._by_hash = refs.by_hash
        self._by_subject = refs.by_subject(lambda w, commit: self.findings[commit.oid].confidence.get(w, 0) >= SURE)

    def links(self, facts: Facts) -> dict[Witness, Link]:
        """Each session's strongest, the surest first. Guesses are given only where there is nothing better."""
        links: dict[Witness, Link] = {}
        for witness, method, confidence, words in self._grounds(facts):
            if witness in links:
                links[witness].evidence += f", and {words}" if confidence >= SURE else ""
            else:
                links[witness] = Link(witness.row.session.run_id, method, confidence, words)
        links = {witness: link for witness, link in links.items() if link.confidence >= SURE} or links
        return dict(sorted((links or self._guesses(facts)).items(), key=lambda item: -item[1].confidence))

    def _reason(self, commit: Commit) -> Reason:
        if commit.oid in self._store.shallow:
            return "shallow"
        if self._lacks_checkpoint(commit):
            return "checkpoint_missing"
        return "before_logs" if self._is_before_logs(commit) else "no_edit"

    def notes(self, commits: list[Commit]) -> Iterator[str]:
        """What limits the answer."""
        reasons = Counter(map(self.reason, commits))
        if self._oldest is None and not self._by_id:
            yield "no agent's log was found on this machine; `backstory doctor` says where it looked"
        elif self._oldest and reasons["before_logs"]:
            older = "1 commit is" if reasons["before_logs"] == 1 else f"{reasons['before_logs']:,} commits are"
            yield f"{older} older than the oldest log on this machine, which is from {self._oldest:%Y-%m-%d}"
        if count := reasons["checkpoint_missing"]:
            fetch = "git fetch origin 'refs/entire/*:refs/entire/*' 'refs/heads/entire/*:refs/remotes/origin/entire/*'"
            yield f"the Entire checkpoints of {plural(count, 'commit')} are missing or unreadable; try `{fetch}`"

    def _is_before_logs(self, commit: Commit) -> bool:
        finding = self.findings.get(commit.oid)
        if self._oldest is None or self._saved(commit) or (finding and finding.confidence):
            return False
        return commit.authored + SLACK < self._oldest.timestamp()

    def _saved(self, commit: Commit) -> list[Witness]:
        ids = (id for checkpoint in named_by(commit) for id in self._checkpoints.sessions.get(checkpoint, ()))
        return [self._by_id[id] for id in dict.fromkeys(ids) if id in self._by_id]

    def _lacks_checkpoint(self, commit: Commit) -> bool:
        sessions = (self._checkpoints.sessions.get(checkpoint) for checkpoint in named_by(commit))
        return any(not ids or not all(id in self._by_id for id in ids) for ids in sessions)

    def _grounds(self, facts: Facts) -> Iterator[tuple[Witness, Method, float, str]]:
        commit, finding = facts.commit, self.findings[facts.commit.oid]
        for witness in self._saved(commit):
            yield witness, "entire_checkpoint", 1.0, "is in the commit's Entire checkpoint"
        announced = self._by_hash.get(commit.oid, [])
        for witness in dict.fromkeys([*announced, *self._by_subject.get(commit.oid, ())]):
            words = "made the commit" if witness in announced else "made the commit, going by its subject and time"
            yield witness, "commit_ref", _BY_COMMAND, words
        wrote = Counter(act.witness for lines in finding.authors.values() for act in lines.values())
        total = sum(bool(weight) for file in facts.files for weight in file.new.weights)
        for witness, confidence in finding.confidence.items():
            yield witness, "content", confidence, _content_words(confidence, wrote[witness], total)

    def _guesses(self, facts: Facts) -> dict[Witness, Link]:
        shared: dict[Witness, set[str]] = {}
        for file in facts.files:
            for act in self._judge.unused_since(file, facts.commit.authored - _ABOUT_THEN):
                if act.standing is Standing.OURS and act.time <= facts.commit.authored:
                    shared.setdefault(act.witness, set()).add(file.change.path)
        return {
            witness: Link(
                witness.row.session.run_id,
                "files_overlap",
                round(0.2 + 0.3 * len(paths) / len(facts.files), 2),
                f"edited {len(paths):,} of its {plural(len(facts.files), 'file')} shortly before",
            )
            for witness, paths in shared.items()
        }


def _content_words(confidence: float, wrote: int, total: int) -> str:
    if confidence < SURE:
        return "wrote some of the same text"
    if not wrote:
        return "removed what it removes"
    return "wrote its lines" if wrote == total else f"wrote {max(100 * wrote // total, 1)}% of its lines"


def _paths(store: Store, commits: list[Commit]) -> Iterator[str]:
    """Every path that a session could have touched, and the folders that one could have removed."""
    yield from store.paths(commits[-1].tree) if commits else ()
    for change in (change for commit in commits for change in commit.changes):
        yield from (change.path, change.old_path)
        yield from folders_left(change.old_path) if change.leaves_its_path else ()
