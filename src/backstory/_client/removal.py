"""Remove a session or a review from a team server."""

import re
from urllib.parse import quote

from backstory._client.source import TeamSource
from backstory._errors import BackstoryError, NotFound
from backstory._packs.protocol import REVIEW_ID, Query
from backstory._terms import SHORTEST_TO_REMOVE

_MOST_ALIKE = 100


def unpush(team: TeamSource, typed: str, user: str = "") -> str:
    """Remove a review, by its id or its link, or one member's session, by the start of its id. Say what was done."""
    typed, connection = typed.strip(), team.connection
    if review := re.fullmatch(rf"(?:https?://[^/]+/reviews/)?({REVIEW_ID})(?:[/?#].*)?", typed):
        connection.request("DELETE", f"/api/v1/reviews/{review[1]}")
        return f"removed {review[1]}; its sessions stay on the server until they are unpushed too"
    owner = user.strip().lower() or connection.version.user_email
    alike = [held.session for held in team.held(Query(id=typed, user=owner), _MOST_ALIKE)[0]] if typed else []
    exact = [session for session in alike if session.run_id == typed]
    if not alike:
        remedy = "see `backstory list --team`"
        if typed and not user and team.held(Query(id=typed), 1)[0]:
            remedy = "another member has, and an admin can name them with --user"
        raise NotFound(f"{'that member has' if user else 'you have'} pushed no session whose id starts so; {remedy}")
    if not exact and (len(typed) < SHORTEST_TO_REMOVE or len({session.run_id for session in alike}) > 1):
        raise BackstoryError(f"{typed} is too little of an id to remove a session by; give more of it")
    for session in exact or alike:
        path = f"/api/sessions/{quote(session.run_id, safe='')}"
        connection.request("DELETE", path, query={"user": owner, "agent": session.source})
    return f"removed session {(exact or alike)[0].run_id}, and its words from every review"
