"""Find what a person typed, in records that give each prompt twice and pass off the harness's words as theirs."""

import re
from datetime import datetime

from backstory._graph.model import Input, Thread
from backstory._readers.codex import dialogs
from backstory._readers.codex.records import Payload, joined_text, texts_of
from backstory._readers.decoding import content_text, parse
from backstory._readers.wrappers import Wrappers, inside, opens_with, typed_kind

_SHORTCUT = "user_shell_command"
_NOTICES = ("subagent_notification", "hook_prompt", "goal_context", "codex_internal_context")
_CONTEXT = ("user_instructions", "environment_context", "recommended_plugins", "turn_aborted", "user_action")
_WRAPPERS = Wrappers(_SHORTCUT, *_NOTICES, *_CONTEXT)
_NOTICE_OPENINGS = tuple(f"<{tag}" for tag in _NOTICES)
_OPENINGS = tuple(f"<{tag}" for tag in (_SHORTCUT, *_NOTICES, *_CONTEXT))
# A person might open a prompt with these too, so they count only where no event says what was typed.
_UNTYPED = (
    *_OPENINGS,
    *("# AGENTS.md instructions", "<INSTRUCTIONS>", "<skill>", "<image>", "<image name=", "</image>"),
    *("Warning: apply_patch was requested via", "Another language model started to solve this problem"),
)
_REQUEST = re.compile(r"(?m)^## My request for Codex:")
# The app's heading is one that a person might write too, so it counts only after a section of context.
_APP_CONTEXT = re.compile(r"\s*+(?:# [^\n]{1,80}:\n|<in-app-browser-context).*?^## My request:(?=\s*\S)", re.M | re.S)
_QUESTION_REPLY = "send_user_message_question_reply"
_CIPHERTEXT = re.compile(r"[\w+/=-]{64,}")


class Inputs:
    """This opens a thread's turns.

    A prompt is taken from its event. The message that the model saw comes first, and stands in for an event only
    once it is clear that none will follow, so that a prompt is never shown and then withdrawn.
    """

    def __init__(self, thread: Thread, nested: bool) -> None:
        self._thread, self._nested = thread, nested
        self._has_events: bool | None = None  # None until the rollout has shown which
        self._source = ""  # the type of event that this turn's prompts are taken from
        self._held: list[tuple[str, datetime | None]] = []
        self._unanswered = ""  # the type of record that gave the latest prompt, until the agent responds
        self._awaits_prompt = True

    def expect_no_events(self) -> None:
        self._has_events = bool(self._has_events)

    def event(self, payload: Payload, at: datetime | None) -> None:
        text = payload.message if isinstance(payload.message, str) else joined_text(payload.content)
        if opens_with(text, _OPENINGS):
            wrapped, text = text, _WRAPPERS.strip(text)
            if not text:
                return self._injected(wrapped, at)
        self._held.clear()
        if self._source in ("", payload.type):
            typed = _typed(text)
            if self._unanswered != "message" or self._thread.turn.text != typed:
                self._begin(typed, at)
            self._source = self._unanswered = payload.type
            self._has_events = True
        return None

    def message(self, payload: Payload, at: datetime | None) -> None:
        """Read a message that has the user's role."""
        texts = texts_of(payload.content)
        labels = (payload.labels and payload.labels.content_item_kinds) or []
        labelled = len(labels) == len(texts) and "unknown" not in labels
        typed = []
        for number, text in enumerate(texts):
            if opens_with(text, _UNTYPED) or (labelled and not labels[number].startswith("user.")):
                self._injected(text, at)
            else:
                typed.append(text)
        if not typed or self._unanswered not in ("", "message"):
            return
        text = _typed("\n".join(filter(None, typed)))
        # Releases keep adding tags, so where prompts have events, a tag without one is the harness's.
        if labelled or not self._has_events or (self._awaits_prompt and not text.startswith("<")):
            self._held.append((text, at))
        if self._has_events is False:
            self._release()

    def task(self, payload: Payload, at: datetime | None, is_subagent: bool) -> None:
        """Read a message from another agent: a task for a subagent, or a report."""
        heading, has_payload, text = joined_text(payload.content).partition("\nPayload:")
        if is_subagent and ("NEW_TASK" in heading.partition("\n")[0] or not self._thread.turns):
            self._begin((text if has_payload else heading).strip() or _sealed_task(payload, heading), at)
        else:
            self._go_on(at)

    def charged(self) -> None:
        """Note that a request was paid for, which some releases write before its response."""
        if self._held:
            self._release()
            self.expect_no_events()

    def answered(self) -> None:
        self.charged()
        self._unanswered, self._awaits_prompt = "", False

    def turn_began(self) -> None:
        if not self._unanswered:  # a prompt may come before the start of its turn
            self._source, self._awaits_prompt = "", True

    def turn_ended(self) -> None:
        self.answered()
        self._source = ""

    def _release(self) -> None:
        for text, at in self._held:
            self._begin(text, at)
        self._held.clear()
        self._unanswered = "message"

    def _begin(self, text: str, at: datetime | None) -> None:
        if self._nested:
            self._thread.begin(Input.SYSTEM, text, at)
        else:
            plan = dialogs.plan_in(text, self._thread)
            self._thread.begin(typed_kind(text), text, at).plan = plan

    def _injected(self, text: str, at: datetime | None) -> None:
        if opens_with(text, _NOTICE_OPENINGS):
            self._go_on(at)
        elif opens_with(text, [f"<{_SHORTCUT}"]) and not self._source:
            self._thread.begin(Input.OTHER, "", at)
        elif opens_with(text, ["<turn_aborted"]) and self._thread.turns and not self._unanswered:
            self._thread.turn.interrupted = True

    def _go_on(self, at: datetime | None) -> None:
        """Let what follows a notice continue the last prompt, even past a shell shortcut."""
        if self._thread.turns and self._thread.turn.kind is Input.OTHER:
            self._thread.begin(Input.SYSTEM, "", at)


def _typed(text: str) -> str:
    context = _APP_CONTEXT.match(text)
    text = _REQUEST.split(text[context.end() :] if context else text)[-1].strip()
    if not text.startswith(f"<{_QUESTION_REPLY}>") or (inner := inside(_QUESTION_REPLY, text)) is None:
        return text
    replies = parse(inner)
    replies = replies if isinstance(replies, list) else [replies]
    answers = [content_text(reply.get("answer")) for reply in replies if isinstance(reply, dict)]
    return "\n".join(answers).strip() or inner


def _sealed_task(payload: Payload, heading: str) -> str:
    """Return a task that its provider may have encrypted, or only its name if it did."""
    sealed = "".join(block.encrypted_content or "" for block in payload.content or () if not isinstance(block, str))
    if sealed and not _CIPHERTEXT.fullmatch(sealed):
        return sealed.strip()
    name = heading.partition("Task name:")[2].partition("\n")[0].strip()
    return f"[Encrypted task] {name}".rstrip()
