"""Draw one session in a terminal: the conversation, or one prompt's steps."""

from collections.abc import Iterable, Iterator

from rich.console import Console, Group, RenderableType
from rich.text import Text

from backstory._sealed import Sealed
from backstory._story.models import Diff, Excerpt, MessageStep, SteeringNote, Story, Timeline, ToolStep
from backstory._text import plural
from backstory._transcript.records import Prompt, Session
from backstory._views import wording
from backstory._views.terminal.parts import Indented, dotted, effects, line, text
from backstory._views.terminal.prose import prose

_GUTTER = 5
_PROMPT_LINES, _SUBJECT_LINES, _OUTPUT_LINES, _DIFF_LINES = 12, 4, 6, 20
_SHORT_LINE = 240
_DEEPEST_INDENT = 8
_SIGNS = {"ok": ("✓", "added"), "error": ("✗", "failed"), "interrupted": ("■", "cut")}
_DIFF_STYLES = {"+": "added", "-": "removed", "@": "dim"}


def draw_story(console: Console, sealed: Sealed[Story]) -> None:
    story, session = sealed.value, sealed.value.session
    _draw_header(console, story)
    for prompt in filter(None, (*session.prompts, story.unattributed)):
        _draw_prompt(console, prompt, story.plans.get(prompt.ordinal), session, prompt.ordinal in story.interrupted)
        for note in story.steering.get(prompt.ordinal, ()):
            console.print()
            console.print(Indented(_steering(note, _PROMPT_LINES, f"--prompt {prompt.ordinal} --full"), _GUTTER))
        _draw_last_reply(console, prompt)
    console.print()
    if session.prompts_truncated:
        last = session.prompts[-1].ordinal
        console.print(
            f"… {plural(session.prompts_total - last, 'later prompt')}: add --prompts {last + 1}-", style="cut"
        )
    console.print("Add --prompt N for a prompt's messages and tool calls; -1 is the latest.", style="dim")


def draw_timeline(console: Console, sealed: Sealed[Story], pages: Iterable[Sealed[Timeline]], full: bool) -> None:
    session, drawn, total = sealed.value.session, 0, 0
    _draw_header(console, sealed.value)
    for number, page in enumerate(pages):
        if number == 0:
            _draw_prompt(console, page.value.prompt, page.value.plan, session, most_lines=None)
        for step in page.value.steps:
            indent = _GUTTER + 3 * min(step.depth, _DEEPEST_INDENT)
            console.print()
            for part in _message_step(step) if isinstance(step, MessageStep) else _tool_step(step, session, full):
                console.print(Indented(part, indent))
        drawn, total = drawn + len(page.value.steps), page.value.steps_total
    if drawn < total:
        console.print(f"\n… {plural(total - drawn, 'more step')}: add --full", style="cut")


def _draw_header(console: Console, story: Story) -> None:
    session = story.session
    console.print(text(wording.title(session), "bold"))
    outcome = "" if session.outcome == "unknown" else session.outcome
    when = [wording.local_time(session.started_at), wording.duration(session), outcome]
    console.print(
        dotted([session.user_email, text(story.agent, "accent"), session.working_dir, session.git_branch, *when])
    )
    console.print(dotted([plural(session.prompts_total, "prompt"), *effects(session.totals), *wording.spent(session)]))
    if story.provenance:
        console.print(text(wording.one_line(story.provenance), "cut"))
    facts = {
        "Models": ", ".join(session.models),
        "Log": f"archived; to put it back: {story.restore}" if story.restore else story.log_path,
        "Resume": story.resume,
        "Parent": story.parent_id,
    }
    for name, value in facts.items():
        if value:  # never wrapped by us, so that it can be copied
            console.print(Text.assemble((f"{name:<7}", "dim"), wording.one_line(value)), soft_wrap=True)


def _draw_prompt(
    console: Console,
    prompt: Prompt,
    plan: Excerpt | None,
    session: Session,
    interrupted: bool = False,
    most_lines: int | None = _PROMPT_LINES,
) -> None:
    shown, cut = _clip(plan or wording.excerpt_of(prompt), most_lines, f"--prompt {prompt.ordinal} --full")
    heading: RenderableType = text(shown, "bold") if prompt.ordinal else Text("Work under no prompt", "italic")
    if plan:
        heading = Group(Text(wording.STEERING["plan"], "accent"), prose(shown))
    spent = wording.spent(prompt) if session.cost_per_prompt else []
    caused: list[Text | str] = [wording.local_time(prompt.started_at, "%H:%M"), *effects(prompt.effects), *spent]
    summary = dotted([*caused, Text("interrupted", "cut") if interrupted else ""])
    summary.stylize_before("dim")
    console.print()
    console.print(Indented(Group(*filter(None, (heading, cut, summary))), _GUTTER, str(prompt.ordinal)))


def _steering(note: SteeringNote, most_lines: int | None, remedy: str = "--full") -> RenderableType:
    shown, cut = _clip(note.text, most_lines, remedy)
    label = Text(wording.STEERING[note.kind], "accent")
    if note.question.text:
        label.append_text(text(f" to: {note.question.text}{'…' * note.question.truncated}", "not bold default"))
    return Group(*filter(None, (label, prose(shown) if note.kind == "plan" else text(shown, "bold"), cut)))


def _draw_last_reply(console: Console, prompt: Prompt) -> None:
    for reply in prompt.replies[-1:]:
        console.print()
        console.print(Indented(prose(wording.excerpt_of(reply).text), _GUTTER))
        if reply.truncated:
            cut = _cut_note(reply.text_length - len(reply.text), "character", f"--prompt {prompt.ordinal} --full")
            console.print(Indented(cut, _GUTTER))


def _message_step(step: MessageStep) -> Iterator[RenderableType]:
    yield prose(step.text.text)
    if step.text.truncated:
        yield _cut_note(step.text.length - len(step.text.text), "character", "--full")


def _tool_step(step: ToolStep, session: Session, full: bool) -> Iterator[RenderableType]:
    sign, style = _SIGNS.get(step.status, ("·", "dim"))
    about = step.subject if step.subject.text or step.diffs or step.steering or step.brief else step.input
    subject, cut = _clip(about, None if full else _SUBJECT_LINES)
    subject = wording.relative(subject, session.working_dir)
    remark = "" if step.status == "error" else f"  {wording.remark(step.status)}".rstrip()  # its sign says "failed"
    yield Text.assemble((f"{sign} ", style), text(step.name, "bold"), " ", text(subject), (remark, "cut"))
    details: list[RenderableType | None] = [cut]
    if full and about is not step.input and not step.diffs:
        details.append(text(step.input.text, "dim"))
    if step.brief and step.brief.text != step.subject.text:
        brief, cut = _clip(step.brief, None if full else _PROMPT_LINES)
        details += [prose(brief), cut]
    for diff in step.diffs:
        details += _diff(diff, session, full)
    # What an edit, a subagent or the person did is drawn too, and says more than the tool's receipt.
    is_receipt = step.steering or (step.status != "error" and (step.diffs or step.verb == "spawn_subagent"))
    if step.output and step.output.text.strip() and (full or not is_receipt):
        output, cut = _clip(step.output, None if full else _OUTPUT_LINES)
        details += [text(output, "red" if step.status == "error" else "dim"), cut]
    details += [_steering(note, None) for note in step.steering]
    yield from (Indented(detail, 2) for detail in details if detail)


def _diff(diff: Diff, session: Session, full: bool) -> list[RenderableType | None]:
    path = line(wording.relative(diff.path, session.working_dir), "underline")
    hunks, cut = _clip(diff.hunks, None if full else _DIFF_LINES)
    lines = Text("\n").join(text(row, _DIFF_STYLES.get(row[:1], "")) for row in hunks.split("\n"))
    return [Text.assemble(path, (f" +{diff.added}", "added"), (f" −{diff.removed}", "removed")), lines, cut]


def _clip(excerpt: Excerpt, most_lines: int | None, remedy: str = "--full") -> tuple[str, Text | None]:
    """Return as much of a text as there is room for, and a note if that is not all."""
    whole = excerpt.text.rstrip()
    shown = whole if most_lines is None else "\n".join(whole.split("\n")[:most_lines])[: most_lines * _SHORT_LINE]
    if excerpt.truncated or (len(shown) < len(whole) and whole[len(shown)] != "\n"):
        return shown, _cut_note(max(excerpt.length - len(shown), 1), "character", remedy)
    return shown, _cut_note(whole.count("\n", len(shown)), "line", remedy) if len(shown) < len(whole) else None


def _cut_note(count: int, unit: str, remedy: str) -> Text:
    return Text(f"… {plural(count, f'more {unit}')}: add {remedy}", "cut")
