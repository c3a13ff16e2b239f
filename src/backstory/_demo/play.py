"""Act the script out: edit real files, make real commits, and have each agent's writer log it."""

import os
import random
import string
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from backstory._demo.log_writers import WRITERS, LogWriter
from backstory._demo.script import (
    Approve,
    Ask,
    Commit,
    Correct,
    Delegate,
    Edit,
    Read,
    Run,
    Say,
    Scene,
    Step,
    load_script,
)
from backstory._errors import BackstoryError
from backstory._graph.body import text_of
from backstory._graph.edits import replacement
from backstory._review.git.program import git_program


def play(home: Path) -> Path:
    """Fill `home`, and give the repository whose branch is up for review."""
    script, rng, now = load_script(), random.Random(4), datetime.now(UTC)
    for scene in script.scenes:
        _Actor(home, scene, now - timedelta(hours=scene.hours_ago), rng).act()
    for file in home.glob(".*/**/*.jsonl"):
        os.utime(file, (0, now.timestamp() - 3600))  # or they would pass for running sessions
    return home / "code" / script.reviewed


class _Actor:
    def __init__(self, home: Path, scene: Scene, start: datetime, rng: random.Random) -> None:
        self._scene, self._start, self._rng = scene, start, rng
        self._folder = home / "code" / scene.project
        self._writers: list[LogWriter] = []  # the agent's, then its subagent's
        if scene.agent:
            self._writers.append(WRITERS[scene.agent](home, self._folder, scene.branch, start, rng))
            self._writers[0].open(scene.title)

    def act(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._git("init", "--template=")
        self._git("checkout", "-B", self._scene.branch)
        for step in self._scene.steps:
            outcome = self._perform(step)
            if self._writers:
                self._log(self._writers[-1], step, outcome)

    def _perform(self, step: Step) -> str:
        """Carry out a step, and return what its tool would answer."""
        match step:
            case Read(file):
                return (self._folder / file).read_text("utf-8")
            case Edit(file, new, old):
                path = self._folder / file
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes((path.read_text("utf-8").replace(old, new, 1) if old else new).encode())
            case Run(_, output):
                secret = "".join(self._rng.choices(string.ascii_letters + string.digits, k=32))
                return output.replace("<secret>", secret)
            case Commit(subject):
                self._git("add", "--all")
                return self._git("commit", "--message", subject)
        return ""

    def _log(self, writer: LogWriter, step: Step, outcome: str) -> None:
        match step:
            case Ask(text):
                writer.now += timedelta(minutes=self._rng.randint(1, 5))
                writer.ask(text.strip())
            case Say(text):
                writer.say(text.strip())
                del self._writers[1:]
            case Read(file):
                writer.read(file, outcome)
            case Edit(file, new, old):
                writer.edit(file, old, new, text_of(replacement(file, (old, new)).diff).split("\n"))
            case Run(command, _, fails):
                writer.run(command, outcome, fails)
            case Commit(subject):
                writer.run(f'git add -A && git commit -m "{subject}"', outcome, False)
            case Delegate(brief, task):
                self._writers.append(writer.delegate(brief, task))
            case Correct(file, text):
                writer.correct(file, text)
            case Approve(plan):
                writer.approve(plan.strip())

    def _git(self, *arguments: str) -> str:
        """Run git with none of the user's settings, whose hooks or signing key have no business here."""
        at = (self._writers[-1].now if self._writers else self._start) + timedelta(seconds=4)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            identity = {"NAME": "Demo", "EMAIL": "demo@example.com", "DATE": at.isoformat(timespec="seconds")}
            environment |= {f"GIT_{role}_{part}": value for part, value in identity.items()}
        try:
            done = subprocess.run(
                [git_program(), *arguments], cwd=self._folder, env=environment, capture_output=True, check=True
            )
        except subprocess.CalledProcessError as error:
            raise BackstoryError(f"the demo needs a working git program: {error}") from None
        return done.stdout.decode(errors="replace")
