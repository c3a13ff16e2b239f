"""Draw one session as one file, which needs no server, no network and no script."""

from backstory._sealed import Sealed
from backstory._story.models import Export
from backstory._views.html.engine import render


def session_page(sealed: Sealed[Export]) -> str:
    return render("session_export.html", export=sealed.value, masked=sealed.masked)
