"""Ask git what happened between an edit and a commit, so that a verdict is the same whatever range is reviewed."""

from bisect import bisect_left
from functools import cached_property

from backstory._review.git.commits import Commit, add_changes, list_commits
from backstory._review.git.program import GitError
from backstory._review.git.repository import Repository, ScratchRepo, text_of_blob
from backstory._review.matching.candidates import PlacedEdit
from backstory._review.matching.commit_fingerprints import CommitFingerprints, FileFingerprints
from backstory._review.matching.edit_index import DAY, SLACK, EditIndex, Window, recent_since
from backstory._review.matching.fingerprints import branch_fingerprint, path_fingerprint
from backstory._review.matching.lines import fingerprints_of

_MOST_OTHERS = 300  # commits outside the review that are read
_MOST_PATHSPECS = 50  # that are sure to fit on a command line


class Surroundings:
    """The surroundings are the other commits to the same files, on any branch, and what each commit's parent held."""

    def __init__(
        self, repository: Repository, scratch: ScratchRepo, commits: list[CommitFingerprints], index: EditIndex
    ) -> None:
        self._repository, self._scratch, self._commits = repository, scratch, [each.commit for each in commits]
        self._lines: dict[str, set[int]] = {}  # by the name of a blob
        self._on_branch: dict[int, set[str]] = {}
        self._changes: dict[int, list[tuple[Commit, FileFingerprints]]] = {}  # by path, the oldest first
        for hashed in sorted([*commits, *self._others(commits, index)], key=lambda each: each.commit.authored):
            for file in hashed.files:
                for path in file.paths:
                    self._changes.setdefault(path, []).append((hashed.commit, file))

    def changes_since(self, placed: PlacedEdit, file: FileFingerprints, window: Window) -> list[FileFingerprints]:
        """Return what other commits did to the file after the edit, and before the window's commit."""
        commit, found = window.commit, []
        until = commit.authored if placed.time <= window.authored else commit.committed
        for changes in (self._changes.get(path, []) for path in file.paths):
            start, end = (bisect_left(changes, at, key=lambda each: each[0].authored) for at in (placed.time, until))
            found += [change for other, change in changes[start:end] if other.authored != commit.authored]
        return found

    def is_on_another_branch(self, placed: PlacedEdit, commit: Commit) -> bool:
        """Tell whether the edit was made on a branch that is still there, and lacks the commit."""
        branch = placed.edit.branch if placed.edit.branch in self._tips else self._work_trees.get(placed.root, 0)
        if branch not in self._tips:
            return False
        if not commit.oid:
            return branch != self._current_branch
        if branch not in self._on_branch:
            since = f"--max-age={max(int(min(each.committed for each in self._commits)) - DAY, 0)}"
            listed = self._scratch.read("rev-list", since, "--stdin", feed=self._tips[branch], may_fail=True)
            self._on_branch[branch] = set(listed.decode().split())
        return commit.oid not in self._on_branch[branch]

    def lines_before(self, commit: Commit, paths: set[str]) -> dict[str, set[int]]:
        """Return the fingerprints of the lines that each file had in the commit's parent."""
        names = {path: f"{parent}:{path}" for parent in commit.parents[:1] for path in paths if "\n" not in path}
        blobs = self._scratch.blobs(name for name in names.values() if name not in self._lines)
        self._lines = {
            name: self._lines[name] if name in self._lines else fingerprints_of(text_of_blob(blobs.get(name, b"")))
            for name in names.values()
        }
        return {path: self._lines.get(names.get(path, ""), set()) for path in paths}

    def _others(self, commits: list[CommitFingerprints], index: EditIndex) -> list[CommitFingerprints]:
        """Read the commits outside the review that changed a file between a recent edit to it and one of `commits`."""
        spans: list[tuple[float, float]] = []
        paths: set[str] = set()
        for hashed in commits:
            commit = hashed.commit
            for file in hashed.files:
                times = [placed.time for placed in index.edits_to(*file.paths)]
                if times := [at for at in times if recent_since(commit) < at <= commit.committed]:
                    is_late = max(times) > commit.authored + SLACK
                    spans.append((min(times), commit.committed if is_late else commit.authored))
                    paths |= {file.change.path, file.change.old_path}
        if not spans:
            return []
        try:
            others = self._touching(paths, spans)
            self._add_changes(others, paths)
        except GitError:  # a partial clone may lack another branch's files, which the review can do without
            return []
        return list(map(CommitFingerprints, others))

    def _add_changes(self, commits: list[Commit], paths: set[str]) -> None:
        """Read what the commits did to these paths. Only a commit that may have renamed one is compared whole."""
        whole = commits
        if len(paths) <= _MOST_PATHSPECS:
            add_changes(self._scratch, commits, _literal(paths))
            whole = [commit for commit in commits if any(c.is_new or c.leaves_its_path for c in commit.changes)]
        add_changes(self._scratch, whole)
        for commit in commits:
            commit.against = [[each for each in commit.changes if each.path in paths or each.old_path in paths]]

    def _touching(self, paths: set[str], spans: list[tuple[float, float]]) -> list[Commit]:
        tips = {*self._refs.values(), *(parent for commit in self._commits for parent in commit.parents)}
        options = ("--no-merges", "--full-history", f"--max-age={max(int(min(spans)[0]), 0)}")
        listed = list_commits(self._scratch, [*sorted(tips), "--", *_literal(paths)], *options)
        # A rebase leaves older copies of a commit behind, which have its date and subject.
        seen, others = {(commit.authored, commit.subject) for commit in self._commits}, []
        for commit in listed:
            if (commit.authored, commit.subject) not in seen and commit.oid not in self._scratch.shallow:
                seen.add((commit.authored, commit.subject))
                if any(start <= commit.authored < end for start, end in spans):
                    others.append(commit)
        return others[:_MOST_OTHERS]

    @cached_property
    def _refs(self) -> dict[str, str]:
        return self._repository.refs("refs/heads", "refs/remotes")

    @cached_property
    def _tips(self) -> dict[int, list[str]]:
        """Map each branch's name, as a fingerprint, to its tips here and on the remotes."""
        tips: dict[int, list[str]] = {}
        for ref, oid in self._refs.items():
            name = ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]  # or else refs/remotes/REMOTE/
            if branch := branch_fingerprint(name):
                tips.setdefault(branch, []).append(oid)
        return tips

    @cached_property
    def _current_branch(self) -> int:
        ref = self._repository.ask("symbolic-ref", "--quiet", "HEAD", may_fail=True)
        return branch_fingerprint(ref.removeprefix("refs/heads/"))

    @cached_property
    def _work_trees(self) -> dict[int, int]:
        """Map each added work tree to its branch, for logs that name none. The main one changes branches too often."""
        return {path_fingerprint(folder): branch_fingerprint(name) for folder, name in self._repository.checkouts[1:]}


def _literal(paths: set[str]) -> list[str]:
    return [f":(literal){path}" for path in sorted(paths) if "\n" not in path]
