"""A real git repository, and agents' logs that keep the same clock."""

import json
import os
import subprocess
from copy import copy as copy_of
from datetime import UTC, datetime, timedelta

from backstory._library.results import review_result
from backstory._review.git.ranges import Request
from backstory._transcript.records import to_json
from support.claude import ClaudeLog
from support.library import library_in


def code(name, lines=3):
    """A function whose lines occur in no other."""
    body = [f"    {name}_part_{number} = compute_{name}(basket, {number})\n" for number in range(lines - 1)]
    return f"def {name}(basket):\n" + "".join(body)


class Repo:
    """It starts on the branch `work`, one commit after nothing, with `cart.py` in it."""

    def __init__(self, home, name="shop", *, start=True, options=()):
        self.home, self.path = home, home / name
        self.now, self._logs = datetime(2026, 3, 2, 9, tzinfo=UTC), []
        self.path.mkdir(exist_ok=True)
        self.git("init", "--template=", "-b", "main", *options)
        if start:
            self.put("cart.py", code("total"))
            self.commit("Start")
            self.git("checkout", "-b", "work")

    def wait(self, **time):
        """Bring every clock to the latest, and past it."""
        self.now = max([self.now, *(log.now for log in self._logs)]) + timedelta(**time or {"seconds": 5})
        for log in self._logs:
            log.now = self.now

    def git(self, *arguments, feed=None):
        at = self.now.isoformat()
        identity = {"NAME": "Dev", "EMAIL": "dev@example.com", "DATE": at}
        roles = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in identity.items()}
        environment = {**os.environ, **roles, "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
        done = subprocess.run(["git", *arguments], cwd=self.path, env=environment, input=feed, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace").strip()

    def put(self, file, content):
        (self.path / file).parent.mkdir(parents=True, exist_ok=True)
        (self.path / file).write_bytes(content if isinstance(content, bytes) else content.encode())

    def text(self, file):
        return (self.path / file).read_text("utf-8")

    def commit(self, message, *options, by=None, command=None):
        """With `by`, that session's own command makes it."""
        self.wait(seconds=30)
        self.git("add", "--all")
        printed = self.git("commit", "--allow-empty", "-m", message, *options)
        if by:
            by.run(command or f"git add -A && git commit -m '{message}'", printed)
        self.wait(seconds=30)
        return printed

    def rebase(self):
        """Onto a `main` that has moved on, a day later."""
        self.wait(days=1)
        self.git("checkout", "main")
        self.commit("Elsewhere")
        self.git("checkout", "work")
        self.git("rebase", "main")

    def clone(self, *options, name="copy"):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", *options, self.path.as_uri(), str(self.home / name))
        copy = copy_of(self)
        copy.path = self.home / name
        return copy

    def session(self, prompt="Do it", cwd=None, writer=ClaudeLog, **options):
        self.wait()
        log = writer(self.home, cwd or self.path, start=self.now, **options)
        self._logs.append(log)
        log.prompt(prompt)
        return log

    def write(self, log, file, content):
        self.wait()
        log.write(file, content)
        self.put(file, content)

    def edit(self, log, file, old, new):
        self.wait()
        assert old in self.text(file)
        log.edit(file, old, new)
        self.put(file, self.text(file).replace(old, new, 1))

    def append(self, log, file, content):
        """As an agent does: quoting the file's last line. With no log, a person does it."""
        before = self.text(file)
        if log:
            self.wait()
            last = before.splitlines(keepends=True)[-1]
            log.edit(file, last, last + content)
        self.put(file, before + content)

    def library(self):
        return library_in(self.home, cache_folder=self.home / "cache")

    def reviewer(self, range=None, **request):
        return self.library().reviewer(self.path, Request(range, **request))

    def review(self, range=None, **request):
        with self.reviewer(range, **request) as reviewer:
            return Answer(json.loads(to_json(review_result(reviewer.overview))), overview=reviewer.overview.value)

    def blame(self, file, *lines, **version):
        return json.loads(to_json(self.library().blame(self.path / file, *lines, **version)))


def save_checkpoint(repo, id, files, session, agent="Claude Code", **facts):
    """On the branch for a hexadecimal id, and under a ref of its own otherwise."""
    metadata = {"session_id": session, "agent": agent, "created_at": repo.now.isoformat(), **facts}
    files = {"metadata.json": b"{}", "0/metadata.json": json.dumps(metadata).encode(), **files}
    on_branch = len(id) == 12
    ref = "refs/remotes/origin/entire/checkpoints/v1" if on_branch else f"refs/entire/checkpoints/{id[-2:]}/{id}"
    script = f"commit {ref}\ncommitter Dev <dev@example.com> 1 +0000\ndata 0\n".encode()
    for path, data in files.items():
        folder = f"{id[:2]}/{id[2:]}/" * on_branch
        script += f"M 100644 inline {folder}{path}\ndata {len(data)}\n".encode() + data + b"\n"
    repo.git("fast-import", "--quiet", feed=script)


class Answer(dict):
    """What `review --json` prints."""

    def __init__(self, data, overview=None):
        super().__init__(data)
        self.overview = overview

    def subjects(self):
        return [commit["subject"] for commit in self["commits"]]

    def paths(self):
        return [file["path"] for file in self["files"]]

    def links(self, least=0.7):
        """Each commit's sessions and methods, by its subject."""
        return {
            commit["subject"]: {
                link["session"]: link["method"] for link in commit["links"] if link["confidence"] >= least
            }
            for commit in self["commits"]
        }

    def spans(self, path):
        (file,) = (file for file in self["files"] if file["path"] == path)
        return [(span["start"], span["end"], span["session"], span["ordinal"]) for span in file["lines"]]
