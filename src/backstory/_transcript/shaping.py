"""Making each record of a transcript from the graph, within the limits on single texts."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, tee

from msgspec.structs import replace

from backstory._graph import model
from backstory._graph.body import text_of
from backstory._transcript import totals
from backstory._transcript.cutting import Cutter
from backstory._transcript.options import Limits, Meta, Price
from backstory._transcript.ownership import Outline, Work
from backstory._transcript.records import Activity, Invocation, Message, Prompt, Session, ToolCall, turn_id


class Shaper:
    def __init__(self, outline: Outline, limits: Limits, cutter: Cutter, price: Price | None = None) -> None:
        self.outline, self.limits = outline, limits
        self.has_cut = False  # whether any record made so far lacks something, previews aside
        self._cutter, self._price = cutter, price
        self._fields: dict[str, str] = {}
        self._has_trace = totals.has_inner_trace(outline)

    def session(self, meta: Meta) -> Session:
        """Shape the session's own facts and totals, with no prompts listed."""
        outline, run = self.outline, self.outline.run
        if outline.summary:
            self.has_cut |= outline.is_summary_cut
            return replace(outline.summary, prompts=[])
        usage = totals.all_usage(outline)
        dollars, is_floor = totals.cost(usage, self._price)
        return Session(
            run_id=self.field(meta.id or run.id),
            source=self.field(meta.vendor or run.source),
            title=self.field(given_title(run)) or self.opening(outline.prompts),
            git_branch=self.field(run.branch or meta.branch or ""),
            working_dir=self.field(run.working_dir),
            models=self._models(chain(usage, *[work.messages for work in outline.works])),
            started_at=utc(run.started_at),
            ended_at=utc(run.ended_at),
            outcome=totals.outcome(outline),
            user_email=run.user_email,
            turn_count=outline.turn_count,
            commit_count=meta.commits or 0,
            confidence=meta.confidence or 0.0,
            prompts=[],
            prompts_total=len(outline.prompts),
            prompts_truncated=bool(outline.prompts),
            replies_included=True,
            totals=totals.effects(*outline.works) if self._has_trace else None,
            unattributed=totals.effects(outline.unattributed) if self._has_trace else None,
            tokens=totals.tokens(usage),
            estimated_tokens=totals.estimated_tokens(usage),
            cost_per_prompt=not run.session_usage,
            cost_usd=dollars,
            cost_is_floor=is_floor,
            has_inner_trace=self._has_trace,
        )

    def opening(self, works: Iterable[Work], *, alone: bool = False) -> str:
        """Return a title made from the first of `works` that says something; with `alone`, from nothing before it."""
        from backstory._transcript.headlines import opening  # a warm `list` need not compile its patterns

        return self.field(opening(self.outline, works, self._cutter.masked, alone=alone))

    def prompt(self, work: Work, replies_from: int | None = None) -> Prompt:
        """Make a prompt with its latest replies, or with all from `replies_from` on if those are more."""
        text, truncated = self.cut(work.prompt.text, self.limits.prompt)
        omitted = max(len(work.messages) - self.limits.replies, 0)
        omitted = omitted if replies_from is None else min(omitted, replies_from)
        dollars, is_floor = totals.cost(work.usage, self._price)
        return Prompt(
            turn_id=turn_id(work.ordinal),
            ordinal=work.ordinal,
            started_at=utc(work.prompt.at),
            text=text,
            text_length=len(work.prompt.text),
            truncated=truncated,
            effects=totals.effects(work) if self._has_trace else None,
            cost_usd=dollars,
            cost_is_floor=is_floor,
            tokens=totals.tokens(work.usage),
            estimated_tokens=totals.estimated_tokens(work.usage),
            replies=[self._message(m, *self._cutter.cut(m.text, self.limits.reply)) for m in work.messages[omitted:]],
            replies_omitted=omitted,
        )

    def empty_activity(self, work: Work) -> Activity:
        usage = totals.token_usage(work.usage, self._models(work.usage))
        return Activity(
            messages=[],
            messages_truncated=False,
            invocations=[],
            invocations_total=usage.api_calls,
            token_usage=usage,
            tool_calls=[],
            tool_calls_truncated=False,
        )

    def invocation(self, call: model.ModelCall) -> Invocation:
        return Invocation(
            model=self.field(call.model),
            input_tokens=call.input_tokens,
            output_tokens=call.output_tokens,
            cache_read_tokens=call.cache_read_tokens,
            cache_write_tokens=call.cache_write_tokens,
            started_at=utc(call.started_at),
        )

    def message(self, message: model.Message) -> Message:
        return self._message(message, *self.cut(message.text, self.limits.message))

    def tool_calls(self, calls: Iterable[model.ToolCall]) -> Iterator[ToolCall]:
        """Make each call's record when it is asked for. Masking is quickest if all calls come through one iterator."""
        calls, ahead = tee(calls)
        texts = (text_of(body or "") for call in ahead for body in (call.input, call.output))
        cuts = self._cutter.cut_each(texts, self.limits.tool)
        for call in calls:
            self._cutter.prepare(call)
            (input, input_cut), (output, output_cut) = next(cuts), next(cuts)
            self.has_cut |= input_cut or output_cut
            yield ToolCall(
                id=self.field(call.id),
                name=self.field(call.name),
                verb=call.verb,
                input=input,
                input_truncated=input_cut,
                output=None if call.output is None else output,
                output_truncated=output_cut,
                status=call.status,
                timestamp=utc(call.at),
            )

    def cut(self, text: str, limit: int) -> tuple[str, bool]:
        kept, truncated = self._cutter.cut(text, limit)
        self.has_cut |= truncated
        return kept, truncated

    def field(self, text: str) -> str:
        if text not in self._fields:  # the names of models and tools come up again and again
            self._fields[text] = self.cut(text, self.limits.field)[0]
        return self._fields[text]

    def _message(self, message: model.Message, text: str, truncated: bool) -> Message:
        return Message(
            text=text,
            text_length=len(message.text),
            truncated=truncated,
            timestamp=utc(message.at),
            model=self.field(message.model),
        )

    def _models(self, users: Iterable[model.ModelCall | model.Message]) -> list[str]:
        names = list(filter(None, {user.model: None for user in users}))
        self.has_cut |= len(names) > self.limits.models
        return [self.field(name) for name in names[: self.limits.models]]


def given_title(run: model.Run) -> str:
    """Return the person's title for a session, or else the agent's; empty if neither gave one."""
    return run.title.strip() or run.agent_title.strip()


def utc(at: datetime | None) -> datetime | None:
    """Give a time in UTC, or none for one at the ends of the calendar, where sums overflow."""
    return at.astimezone(UTC) if at and 1 < at.year < 9999 else None
