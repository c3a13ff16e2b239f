"""A seeded history, in a real repository, whose every line has a known author.

Each episode is one way in which work reaches a commit, or seems to. All of them share a few files and stock phrases.
"""

import random
from datetime import timedelta

NOUNS = "basket order invoice coupon parcel refund ledger region voucher supplier shelf courier".split()
VERBS = "load check merge price split track weigh label settle reserve".split()
STOCK = ["    if problem is not None:", "        return report(problem)"]
PERSON = None


class Simulation:
    def __init__(self, repo, seed):
        self.repo, self.random, self._names = repo, random.Random(seed), 0
        self.files = {}  # each line of the branch `work` with its author: a session's id and an ordinal, or PERSON
        self.links = {}  # the sessions behind each commit, by its subject
        self._prompts = {}
        for number in range(4):
            self.insert(f"shop/part{number}.py", 0, self.function() + self.function(), PERSON)
        repo.commit("Begin")
        repo.git("branch", "-f", "main")

    def play(self):
        for episode in self.random.sample(EPISODES, len(EPISODES)):
            self.subject = f"{episode.__name__} {len(self.links)}"
            episode(self)
            self.repo.wait(minutes=self.random.randrange(20, 600))

    def name(self):
        self._names += 1
        return f"{self.random.choice(VERBS)}_{self.random.choice(NOUNS)}_{self._names}"

    def statements(self, count):
        return [f"    {self.name()} = {self.name()}(basket)" for _ in range(count)]

    def function(self, length=4):
        return [f"def {self.name()}(basket):", *self.statements(length - 1), *STOCK * self.random.randrange(2)]

    def place(self):
        """Choose a file, and a place in it between two functions."""
        path = self.random.choice(sorted(self.files))
        starts = [number for number, line in enumerate(self.text(path)) if number and line.startswith("def ")]
        return path, self.random.choice([*starts, len(self.files[path])])

    def text(self, path):
        return [line for line, _ in self.files.get(path, [])]

    def session(self, **options):
        log = self.repo.session(**{"branch": "work", **options})
        self._prompts[log.id] = 1
        return log

    def prompt(self, log):
        self.repo.wait()
        log.prompt("Go on")
        self._prompts[log.id] += 1

    def author(self, log):
        return log.id, self._prompts[log.id]

    def insert(self, path, at, lines, author, removed=0):
        self.files.setdefault(path, [])[at : at + removed] = [(line, author) for line in lines]
        self.repo.put(path, joined(self.text(path)))

    def log_edit(self, log, path, at, lines, removed=0):
        """Log an edit that quotes the line above it, without making it."""
        self.repo.wait()
        quoted = self.text(path)[max(at - 2, 0) : at]
        log.edit(path, joined(quoted + self.text(path)[at : at + removed]), joined(quoted + lines))

    def edit(self, log, path, at, lines, removed=0):
        self.log_edit(log, path, at, lines, removed)
        self.insert(path, at, lines, self.author(log), removed)

    def commit(self, *logs, by=None):
        subject = f"{self.subject}.{len(self.links)}"
        self.links[subject] = {log.id for log in logs}
        return self.repo.commit(subject, by=by)

    def commit_aside(self, branch, path, at, lines):
        self.repo.git("checkout", "-b", branch)
        self.repo.put(path, joined(self.text(path)[:at] + lines + self.text(path)[at:]))
        self.repo.commit("Aside")
        self.repo.git("checkout", "work")


def joined(lines):
    return "".join(f"{line}\n" for line in lines)


def two_sessions_work_together(s):
    logs = [s.session(), s.session()]
    for log in logs * 2:
        s.prompt(log)
        s.edit(log, *s.place(), s.function())
    s.commit(*logs, by=logs[0])


def a_subagent_and_the_shell_write(s):
    log, path, lines = s.session(), f"shop/{s.name()}.py", s.function(6)
    log.run(f"cat > {path} <<'END'\n{joined(lines)}END")
    s.insert(path, 0, lines, s.author(log))
    s.prompt(log)
    s.edit(log.spawn("Do it"), *s.place(), s.function())
    s.commit(log)


def a_person_writes_what_an_agent_failed_to(s):
    log, (path, at), lines = s.session(), s.place(), s.function() + STOCK
    log.edit(path, "", joined(lines), failed=True)
    s.insert(path, at, lines, PERSON)
    s.commit()


def an_agent_adds_one_line_to_a_persons_work(s):
    log = s.session()
    s.edit(log, *s.place(), [f"    {s.name()}()"])
    s.insert(*s.place(), s.function(8), PERSON)
    s.commit(log)


def _draft(s, written, kept, by_hand):
    log, (path, at), lines = s.session(), s.place(), [f"def {s.name()}(basket):", *s.statements(written - 1)]
    s.edit(log, path, at, lines)
    s.insert(path, at + kept, s.statements(by_hand), PERSON, removed=written - kept)
    s.commit(log)


def a_person_rewrites_most_of_a_draft(s):
    _draft(s, written=12, kept=4, by_hand=9)


def a_person_keeps_only_the_start_of_a_draft(s):
    _draft(s, written=20, kept=2, by_hand=0)


def a_person_keeps_a_dozen_lines_of_a_long_draft(s):
    _draft(s, written=90, kept=12, by_hand=20)


def a_person_types_one_line_of_a_discarded_draft(s):
    (path, at), lines = s.place(), s.function(12)
    s.log_edit(s.session(), path, at, lines)
    s.insert(path, at, [lines[0], *s.statements(8)], PERSON)
    s.commit()


def a_person_types_the_set_up_of_an_attempt_from_weeks_ago(s):
    (path, at), set_up = s.place(), s.statements(4)
    s.log_edit(s.session(), path, at, set_up)
    s.repo.wait(days=14)
    s.insert(path, at, set_up + s.function(10), PERSON)
    s.commit()


def a_person_copies_set_up_that_was_committed(s):
    log, (path, at), set_up = s.session(), s.place(), s.statements(9)
    s.edit(log, path, at, [f"def {s.name()}():", *set_up])
    s.commit(log)
    s.insert(path, len(s.files[path]), [f"def {s.name()}():", *set_up], PERSON)
    s.commit()


def a_person_removes_what_an_old_session_once_did(s):
    (path, at), lines = s.place(), ["import datetime", "import collections"]
    s.insert(path, at, lines, PERSON)
    s.commit()
    s.log_edit(s.session(), path, at, [], removed=2)
    s.repo.wait(days=9)
    s.insert(path, at, [], PERSON, removed=2)
    s.commit()


def a_person_types_what_another_branch_has(s):
    (path, at), lines, branch = s.place(), s.statements(3), s.name()
    s.log_edit(s.session(branch=""), path, at, lines)
    s.commit_aside(branch, path, at, lines)
    s.insert(path, at, lines + s.statements(2), PERSON)
    s.commit()


def a_person_types_what_was_stashed_on_another_branch(s):
    (path, at), lines, branch = s.place(), s.statements(3), s.name()
    s.repo.git("branch", branch)
    s.log_edit(s.session(branch=branch), path, at, lines)
    s.insert(path, at, lines + s.statements(2), PERSON)
    s.commit()


def work_waits_in_a_stash_while_another_branch_does_the_like(s):
    (path, at), shared, branch = s.place(), s.statements(3), s.name()
    mine, other, ours, theirs = s.session(), s.session(branch=branch), s.statements(1), s.statements(1)
    s.log_edit(mine, path, at, shared + ours)
    s.log_edit(other, path, at, shared + theirs)
    s.commit_aside(branch, path, at, shared + theirs)
    s.insert(path, at, shared + ours, s.author(mine))
    s.commit(mine)


def a_parallel_work_tree_writes_the_same_start(s):
    (path, at), shared = s.place(), s.statements(3)
    mine, other = s.session(), s.session(cwd=s.repo.home / "shop-parallel", branch=s.name())
    s.edit(mine, path, at, shared + s.function())
    s.log_edit(other, path, at, shared)
    s.commit(mine)


def a_branch_is_squashed_days_later(s):
    (path, at), lines, branch = s.place(), s.function(), s.name()
    log = s.session(branch=branch)
    s.log_edit(log, path, at, lines)
    s.commit_aside(branch, path, at, lines)
    s.repo.wait(days=9)
    s.insert(path, at, lines, s.author(log))
    s.commit(log)


def _move(s, is_committed_first):
    writer, (path, at), lines, target = s.session(), s.place(), s.function(6), f"shop/{s.name()}.py"
    s.edit(writer, path, at, lines)
    if is_committed_first:
        s.commit(writer)
    mover = s.session()
    s.edit(mover, path, at, [], removed=len(lines))
    mover.write(target, joined(lines))
    s.insert(target, 0, lines, s.author(writer))
    s.commit(mover, *[writer] * (not is_committed_first))


def a_prompt_moves_committed_code(s):
    _move(s, is_committed_first=True)


def a_prompt_moves_code_before_it_is_committed(s):
    _move(s, is_committed_first=False)


def the_clock_of_git_is_behind(s):
    log, lag = s.session(), timedelta(seconds=s.random.randrange(60, 600))
    s.edit(log, *s.place(), s.function())
    s.repo.wait()
    s.links[s.subject], s.repo.now = {log.id}, s.repo.now - lag
    s.repo.git("commit", "--all", "-m", s.subject)


def a_formatter_runs_before_the_commit(s):
    log, (path, at), lines = s.session(), s.place(), s.function()
    s.log_edit(log, path, at, lines)
    s.insert(path, at, [line.replace(" = ", "=").replace("(basket)", "(basket,)") for line in lines], s.author(log))
    s.commit(log)


def another_project_has_a_file_of_the_same_name(s):
    log, path, lines = s.session(cwd="/srv/blog"), f"shop/{s.name()}.py", s.function()
    for name in (path, "posts/first.md", "theme.css"):
        log.write(name, joined(lines))
    s.insert(path, 0, lines, PERSON)
    s.commit()


EPISODES = [
    *[two_sessions_work_together] * 3,
    a_subagent_and_the_shell_write,
    a_person_writes_what_an_agent_failed_to,
    an_agent_adds_one_line_to_a_persons_work,
    a_person_rewrites_most_of_a_draft,
    a_person_keeps_only_the_start_of_a_draft,
    a_person_keeps_a_dozen_lines_of_a_long_draft,
    a_person_types_one_line_of_a_discarded_draft,
    a_person_types_the_set_up_of_an_attempt_from_weeks_ago,
    a_person_copies_set_up_that_was_committed,
    a_person_removes_what_an_old_session_once_did,
    a_person_types_what_another_branch_has,
    a_person_types_what_was_stashed_on_another_branch,
    work_waits_in_a_stash_while_another_branch_does_the_like,
    a_parallel_work_tree_writes_the_same_start,
    a_branch_is_squashed_days_later,
    a_prompt_moves_committed_code,
    a_prompt_moves_code_before_it_is_committed,
    the_clock_of_git_is_behind,
    a_formatter_runs_before_the_commit,
    another_project_has_a_file_of_the_same_name,
]
