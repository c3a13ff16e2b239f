"""The errors that have an HTTP status of their own. Their messages are sent to whoever asked."""

from backstory._errors import BackstoryError, NotFound


class NotSignedIn(BackstoryError):
    """A request has no credentials, or none that are valid."""


class Forbidden(BackstoryError):
    """The member is known, and may not do this."""


class Conflict(BackstoryError):
    """A request fits several things, or cannot be done as things stand."""


class TooLarge(BackstoryError):
    """A request is over a limit on size."""


class TooMany(BackstoryError):
    """A rate limit has been reached."""

    def __init__(self, what: str, seconds_left: int) -> None:
        super().__init__(f"too many {what}; try again in {seconds_left} seconds")
        self.seconds_left = seconds_left


class DatabaseAway(BackstoryError):
    """The database cannot be used just now. The message names it, and so is for the operator alone."""


class ProviderAway(BackstoryError):
    """The sign-in provider cannot be reached."""


_STATUSES = {
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    TooMany: 429,
    DatabaseAway: 503,
    ProviderAway: 503,
}


def status_of(error: BackstoryError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
