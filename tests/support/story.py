"""One short story, told in every agent's format and store: `LOG_WRITERS[name](home, story)` gives the log's path.

The first prompt reads a file, creates it and runs a command that fails. The second spawns a subagent, which replaces
one line of the file. Each log is where discovery finds it on Linux, except the export, which has no such place.
"""

from dataclasses import dataclass
from functools import partial

from support.claude import ClaudeLog
from support.cline import ClineLog, ClineTask
from support.codex import CodexLog
from support.copilot import CopilotLog
from support.cursor import CursorEditor, CursorPlain, CursorStore, CursorTranscript
from support.gemini import GeminiLog
from support.opencode import OpenCode2Log, OpenCodeLog
from support.pi import PiLog
from support.qwen import QwenLog


@dataclass(frozen=True)
class Story:
    title: str = "Cart discounts"
    directory: str = "/home/dev/shop"
    branch: str = "discounts"
    prompts: tuple[str, str] = ("Add a discount", "Have a helper check the rate ✓")
    replies: tuple[str, str] = ("The discount is in.", "The helper changed it.")
    model: str = "story-model-1"
    command: str = "pytest -q"
    output: str = "1 failed"
    file: str = "cart.py"  # under the directory
    content: str = "RATE = 19\nDISCOUNT = 10\n"
    task: str = "Audit the rate"


def _tell(log, story):
    log.prompt(story.prompts[0])
    log.read(story.file, story.content)
    log.write(story.file, story.content)
    log.run(story.command, story.output, failed=True)
    log.say(story.replies[0])
    log.prompt(story.prompts[1])
    helper = log.spawn(story.task)
    helper.edit(story.file, story.content.partition("\n")[0], "RATE = 21")
    helper.say("Changed.")
    log.say(story.replies[1])
    log.name(story.title)
    return log


def _presenter(writer, save=lambda log: log.save()):
    return lambda home, story: save(_tell(writer(home, story.directory, branch=story.branch, model=story.model), story))


class _Claude(ClaudeLog):
    def __init__(self, *arguments, model, **options):
        super().__init__(*arguments, **options)
        self.respond = partial(self.respond, model=model)

    def name(self, title):
        self.raw({"type": "custom-title", "customTitle": title})


def _codex(*arguments, model, **options):
    log = CodexLog(*arguments, **options)
    log.model = model
    return log


def _path(log):
    return log.path


def _shut_down(log):
    log.shutdown(requests=8)
    return log.path


LOG_WRITERS = {
    "claude": _presenter(_Claude, _path),
    "cline": _presenter(ClineLog),
    "cline-task": _presenter(ClineTask),
    "codex": _presenter(_codex, _path),
    "codex-old": _presenter(partial(_codex, paginated=False), _path),
    "copilot": _presenter(CopilotLog, _shut_down),
    "copilot-old": _presenter(partial(CopilotLog, old=True), _shut_down),
    "cursor-editor": _presenter(CursorEditor),
    "cursor-store": _presenter(CursorStore),
    "cursor-transcript": _presenter(CursorTranscript),
    "cursor-plain": _presenter(CursorPlain),
    "gemini": _presenter(GeminiLog),
    "gemini-document": _presenter(partial(GeminiLog, document=True)),
    "opencode": _presenter(OpenCodeLog),
    "opencode-2": _presenter(OpenCode2Log),
    "opencode-folders": _presenter(OpenCodeLog, OpenCodeLog.save_folders),
    "opencode-export": _presenter(OpenCodeLog, OpenCodeLog.export),
    "pi": _presenter(PiLog),
    "qwen": _presenter(QwenLog),
}
