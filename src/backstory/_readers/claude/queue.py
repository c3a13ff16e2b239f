"""Find when a message that was typed in mid-turn was delivered."""

from collections import deque
from datetime import datetime

from backstory._graph.model import Thread, Turn
from backstory._readers.claude.inputs import classify, is_machine
from backstory._readers.claude.records import Attachment, Record, typed_text

_MOST_WAITING = 256  # no queue is this long, but a log need not say that a message has left it


class Queue:
    """The queue holds the messages that were typed while the agent was busy.

    One that is delivered in mid-turn gets no user record. It leaves a `remove` operation, a `queued_command`
    attachment, or both in either order, and must become one prompt. An operation need not name its message.
    """

    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)
        self._dequeued: deque[str] = deque(maxlen=_MOST_WAITING)
        self._removed: list[Turn] = []
        self._attached: list[str] = []
        self._operations: set[int] = set()
        self._latest: datetime | None = None
        self.awaits_answer = False  # whether `answered` has anything to do

    def operate(self, record: Record, text: str) -> None:
        operation, at = record.operation, record.timestamp
        if at and self._is_replay(operation, text, at):
            return
        if operation == "enqueue":
            self._waiting.append(text)
        elif operation == "popAll":
            self._waiting.clear()
        elif operation == "popOne" and self._waiting:
            self._take(text or self._waiting[-1])
        elif operation == "dequeue":
            self._dequeued.append(self._take(text))
            self.awaits_answer = True
        elif operation == "remove" and record.reason in (None, "absorbed_mid_turn"):
            self._deliver(self._take(text), at)
        elif operation == "remove":  # cancelled, or handed to another agent
            self._take(text)

    def attach(self, attachment: Attachment, at: datetime | None) -> None:
        raw, self.awaits_answer = typed_text(attachment.prompt), True
        machine = attachment.is_meta or attachment.command_mode not in (None, "prompt") or is_machine(attachment.origin)
        kind, typed = classify(raw, bool(machine))
        # The attachment knows better who sent it, and has pasted text where the operation has a placeholder.
        turn = self._claim(said := classify(raw)[1]) or (self._removed.pop(0) if typed and self._removed else None)
        if turn:
            turn.kind, turn.text = kind, typed
        elif said:
            self._attached.append(said)
            if typed:
                self._thread.begin(kind, typed, at)

    def recorded(self, text: str, typed: str) -> bool:
        """Note a user record, and say whether a `remove` has already opened its turn."""
        if self._claim(typed):
            return True
        if text in self._dequeued:
            self._dequeued.remove(text)
        elif text in self._waiting:  # it left unannounced, or ahead of the one that a `dequeue` was taken to mean
            self._waiting.remove(text)
            if self._dequeued:
                self._waiting.appendleft(self._dequeued.pop())
        return False

    def answered(self) -> None:
        """Note that the agent has responded, so whatever comes next is another message."""
        self._removed.clear()
        self._dequeued.clear()
        self._attached = self._still_waiting()
        self.awaits_answer = bool(self._attached)

    def _deliver(self, text: str, at: datetime | None) -> None:
        self.awaits_answer = True
        kind, typed = classify(text)
        if typed in self._attached:
            self._attached.remove(typed)
        elif "[Pasted text #" in typed and self._attached:
            del self._attached[0]
        elif typed:
            self._removed.append(self._thread.begin(kind, typed, at))

    def _still_waiting(self) -> list[str]:
        """Return the attached messages whose `remove` is yet to come."""
        waiting = {classify(text)[1] for text in self._waiting} if self._attached else ()
        return [typed for typed in self._attached if typed in waiting]

    def _is_replay(self, operation: str, text: str, at: datetime) -> bool:
        """Tell whether an operation was seen before. Several messages may leave in a millisecond by identical ones."""
        if (identity := hash((operation, text, at))) not in self._operations:
            self._operations.add(identity)
            self._latest = at
            return False
        is_waiting = text in self._waiting if text else bool(self._waiting)
        return operation == "enqueue" or at != self._latest or not is_waiting

    def _claim(self, typed: str) -> Turn | None:
        """Return the turn that a `remove` has just opened for this text, if any."""
        for index, turn in enumerate(self._removed):
            if turn.text == typed:
                return self._removed.pop(index)
        return None

    def _take(self, text: str) -> str:
        """Remove and return the message that is named, or else the oldest."""
        text = text or next(iter(self._waiting), "")
        if text in self._waiting:
            self._waiting.remove(text)
        return text
