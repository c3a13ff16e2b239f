"""Write a session or a review as the text of one file to share."""

from backstory._review.models import ReviewExport
from backstory._sealed import Sealed
from backstory._story.models import Export
from backstory._terms import Format


def session_file(export: Sealed[Export], format: Format) -> str:
    if format == "md":
        from backstory._views.markdown import session_markdown

        return session_markdown(export)
    from backstory._views.html.export import session_page

    return session_page(export)


def review_file(export: Sealed[ReviewExport], format: Format) -> str:
    if format == "md":
        from backstory._views.review_markdown import review_markdown

        return review_markdown(export)
    from backstory._views.html.review import review_page

    return review_page(export)
