"""What the tests of the review page share."""

from support.command import output_of

OPEN = ("review", "--open", "--port", "0")


def exported(repo, folder):
    """Export the branch's review, and return the file's address."""
    output_of("review", "-o", folder / "review.html", cwd=repo.path)
    return (folder / "review.html").as_uri()


def line(page, text):
    return page.locator(".rows [data-line]", has_text=text)
