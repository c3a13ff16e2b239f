"""Define the errors that are raised on purpose. Each message is one line that names the cause."""


class BackstoryError(Exception):
    """This is the base of every error that backstory raises on purpose."""


class UnreadableLog(BackstoryError):
    """A path cannot be read as an agent's log."""


class NotALog(UnreadableLog):
    """A file can be read, but no agent recognises it."""


class NotFound(BackstoryError):
    """No session or prompt answers to what was asked for."""


class Cancelled(BackstoryError):
    """The caller's `cancel` event was set."""


class OnlySlower(str):
    """A warning of this type says that an answer takes longer. Any other says that something is missing from it."""
