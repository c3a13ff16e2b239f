"""Coding agents' logs as conversations: exact, bounded and masked. Only the names in `__all__` are public."""

TYPE_CHECKING = False  # importing `typing` would lengthen the moment in which Ctrl-C gives a traceback
if TYPE_CHECKING:
    from backstory._public import *  # noqa: F403
else:
    # The names are loaded on first use, so that each command imports only what it needs.

    def __getattr__(name):
        if name == "__all__" or not name.startswith("_"):
            from backstory import _public

            if name in (*_public.__all__, "__all__"):
                return getattr(_public, name)
        raise AttributeError(f"module 'backstory' has no attribute {name!r}")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]


del TYPE_CHECKING
