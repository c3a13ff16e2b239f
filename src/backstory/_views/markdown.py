"""Write one session as Markdown, for a pull request."""

from collections.abc import Iterator

from backstory._sealed import Sealed
from backstory._story.models import Excerpt, Export, MessageStep, Story, Timeline, ToolStep
from backstory._terms import SteeringKind
from backstory._text import plural
from backstory._transcript.records import Prompt, Session
from backstory._views import markdown_escape, wording

_NO_TEXT = Excerpt("", 0, False)
_LONGEST_INLINE = 120
_DEEPEST_INDENT = 4


def session_markdown(sealed: Sealed[Export]) -> str:
    blocks = list(session_blocks(sealed.value))
    left_out = " Output is left out, but for that of commands and failed calls." * sealed.value.only_essentials
    blocks += ["___", f"*{wording.export_note(sealed.masked)}{left_out}*"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def session_blocks(export: Export) -> Iterator[str]:
    story = export.story
    yield from _header(story, wording.cuts_note(export))
    for prompt in filter(None, (*story.session.prompts, story.unattributed)):
        yield from _prompt(story, prompt, export.timelines[prompt.ordinal])


def _header(story: Story, cuts: str) -> Iterator[str]:
    session = story.session
    yield f"## {markdown_escape.text(wording.title(session))}"
    outcome = "" if session.outcome == "unknown" else session.outcome
    where = [story.agent, *map(markdown_escape.code, (*session.models, wording.project(session), session.git_branch))]
    yield _dotted(*where, wording.local_time(session.started_at), wording.duration(session), outcome)
    effects = [phrase for phrase, _ in wording.effect_phrases(session.totals)]
    yield _dotted(plural(session.prompts_total, "prompt"), *effects, *wording.spent(session))
    for note in filter(None, (wording.range_note(session), cuts, story.provenance, *story.warnings)):
        yield f"**Note:** {markdown_escape.text(note)}"


def _prompt(story: Story, prompt: Prompt, timeline: Timeline) -> Iterator[str]:
    yield f"### Prompt {prompt.ordinal}" if prompt.ordinal else "### Work under no prompt"
    if timeline.plan:
        yield from _steering("plan", timeline.plan)
    else:
        yield prompt.text and markdown_escape.quoted(markdown_escape.typed(wording.excerpt_of(prompt).text))
        yield _cut(wording.excerpt_of(prompt))
    effects = [phrase for phrase, _ in wording.effect_phrases(prompt.effects)]
    spent = wording.spent(prompt) if story.session.cost_per_prompt else []
    if caused := _dotted(*effects, *spent, "interrupted" * (prompt.ordinal in story.interrupted)):
        yield f"<sub>{caused}</sub>"
    steps = [step for step in timeline.steps if step.index != timeline.last_reply]  # that one follows them
    left_out = timeline.steps_total - len(timeline.steps)
    if steps or left_out:
        yield f"<details><summary>{plural(timeline.steps_total, 'step')}</summary>"
        yield from (_step(step, story.session) for step in steps)
        yield f"*… {plural(left_out, 'more step')} left out.*" if left_out else ""
        yield "</details>"
    for note in story.steering.get(prompt.ordinal, ()):
        yield from _steering(note.kind, note.text, note.question)
    for reply in prompt.replies[-1:]:
        yield markdown_escape.prose(wording.excerpt_of(reply).text)
        yield _cut(wording.excerpt_of(reply))


def _steering(kind: SteeringKind, said: Excerpt, question: Excerpt = _NO_TEXT) -> Iterator[str]:
    asked = question.text and f" to: {markdown_escape.text(question.text)}{'…' * question.truncated}"
    words = markdown_escape.prose(said.text) if kind == "plan" else markdown_escape.typed(said.text)
    yield markdown_escape.quoted(f"**{wording.STEERING[kind]}**{asked}\n\n{words}")
    yield _cut(said)


def _step(step: MessageStep | ToolStep, session: Session) -> str:
    """A subagent's steps are quoted, under the call that spawned it."""
    blocks = (
        [markdown_escape.prose(step.text.text), _cut(step.text)]
        if isinstance(step, MessageStep)
        else _tool_step(step, session)
    )
    markdown = "\n\n".join(filter(None, blocks))
    for _ in range(min(step.depth, _DEEPEST_INDENT)):
        markdown = markdown_escape.quoted(markdown)
    return markdown


def _tool_step(step: ToolStep, session: Session) -> Iterator[str]:
    subject = wording.relative(step.subject.text, session.working_dir)
    is_short = len(subject) <= _LONGEST_INLINE and "\n" not in subject
    is_one_file = is_short and [wording.relative(diff.path, session.working_dir) for diff in step.diffs] == [subject]
    name, remark = f"**{markdown_escape.text(step.name) or 'Tool'}**", wording.remark(step.status)
    yield " ".join(
        filter(None, (name, markdown_escape.code(subject) if is_short else "", remark and f"— **{remark}**"))
    )
    yield from () if is_short else _block(step.subject, "sh" if step.verb == "execute" else "")
    if step.brief and step.brief.text != step.subject.text:
        yield from (markdown_escape.quoted(markdown_escape.prose(step.brief.text)), _cut(step.brief))
    yield from _block(step.input)
    for diff in step.diffs:
        yield "" if is_one_file else markdown_escape.code(wording.relative(diff.path, session.working_dir))
        yield from _block(diff.hunks, "diff")
    yield from _block(step.output or _NO_TEXT)


def _block(excerpt: Excerpt, language: str = "") -> list[str]:
    return [markdown_escape.fenced(excerpt.text, language), _cut(excerpt)] if excerpt.text.strip() else []


def _cut(excerpt: Excerpt) -> str:
    return f"*… {wording.rest_of(excerpt)} left out.*" if excerpt.truncated else ""


def _dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))
