"""Draw the session card and its parts, as the viewer asks for them."""

from msgspec.structs import replace

from backstory._sealed import Sealed
from backstory._story.models import Excerpt, Part, Story, Timeline
from backstory._views.html.engine import macro
from backstory._views.html.markup import prose

_ELEMENTS_PER_PAGE, _ELEMENTS_PER_PROMPT = 800, 25


def card(sealed: Sealed[Story], *, needed: int | None, anchor: str, running: bool) -> str:
    """The prompts after ordinal `needed` are drawn only while the page stays light. None needs them all."""
    story = sealed.value if needed is None else _lightened(sealed.value, needed)
    return macro("card.html", "card")(story, running=running, anchor=anchor)


def _lightened(story: Story, needed: int) -> Story:
    room = _ELEMENTS_PER_PAGE
    for prompt in story.session.prompts:
        room -= _ELEMENTS_PER_PROMPT + sum(prose(reply.text).count("</") for reply in prompt.replies)
        if room < 0 and prompt.ordinal > needed:
            return replace(story, etags={n: etag for n, etag in story.etags.items() if n < prompt.ordinal})
    return story


def steps(timeline: Sealed[Timeline], story: Sealed[Story]) -> str:
    return macro("steps.html", "steps")(timeline.value, story.value.session.working_dir, live=True)


def text(excerpt: Sealed[Excerpt], part: Part) -> str:
    return macro("text.html", "content")(excerpt.value, part, live=True)
