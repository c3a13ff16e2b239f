"""Turn a graph into a pack's records, and back.

Every field is named on both sides, so that renaming one in the graph cannot change the format.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from backstory._graph import model
from backstory._graph.body import Body, text_of
from backstory._graph.model import Input, Run
from backstory._packs import format
from backstory._packs.format import PackedSession, PackedTurn
from backstory._terms import LEFT_OUT, InputKind

_INPUTS: dict[InputKind, Input] = {
    "prompt": Input.PROMPT,
    "command": Input.COMMAND,
    "aside": Input.ASIDE,
    "system": Input.SYSTEM,
    "other": Input.OTHER,
}
_KINDS = {input: kind for kind, input in _INPUTS.items()}
_NO_PROMPTS = (Input.SYSTEM, Input.OTHER)  # a reduced run leaves their text empty


def to_records(run: Run) -> PackedSession:
    """Return a run's records, which are not masked yet."""
    return _Packer(run).session()


def to_run(session: PackedSession) -> Run:
    facts, problems = session.facts, session.facts.problems
    run = Run(
        id=facts.id,
        source=facts.agent,
        title=facts.title or "",
        agent_title=facts.agent_title or "",
        branch=facts.branch,
        working_dir=facts.working_dir,
        checkouts=[model.Checkout(_utc(each.at), each.folder, each.branch) for each in facts.checkouts],
        parent_id=facts.parent_id,
        started_at=_utc(facts.started_at),
        ended_at=_utc(facts.ended_at),
        session_usage=list(map(_model_call, facts.usage)),
        problems=model.Problems(
            records=problems.records,
            skipped=problems.skipped,
            unfinished=problems.unfinished,
            unknown=problems.unknown,
            repaired=problems.repaired,
            notes=list(problems.notes),
        ),
        is_reduced=not session.is_whole,
    )
    aliases: dict[tuple[str, str], str] = {}
    for each in session.turns:
        subagent, spawned_by = each.turn.subagent, each.turn.spawned_by
        if subagent is None:
            run.top().turns.append(_turn(each))
            continue
        if (subagent, spawned_by) not in aliases:
            # Masking may have made the ids of two subagents the same.
            alias = subagent
            while alias in run.subagents:
                alias = f"{alias} {len(aliases)}"
            aliases[subagent, spawned_by] = alias
            if spawned_by:
                run.spawns[alias] = spawned_by
        run.subagent(aliases[subagent, spawned_by]).turns.append(_turn(each))
    return run


class _Packer:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._numbers: dict[str, int] = {}  # of the files whose paths are left out

    def session(self) -> PackedSession:
        run, problems = self._run, self._run.problems
        facts = format.Session(
            agent=run.source,
            id=run.id,
            title=run.title or (None if run.is_reduced else ""),
            agent_title=run.agent_title or (None if run.is_reduced else ""),
            branch=run.branch,
            working_dir=run.working_dir,
            checkouts=[format.Checkout(folder=c.folder, branch=c.branch, at=_utc(c.at)) for c in run.checkouts],
            parent_id=run.parent_id,
            started_at=_utc(run.started_at),
            ended_at=_utc(run.ended_at),
            usage=list(map(_usage, run.session_usage)),
            problems=format.Problems(
                records=problems.records,
                skipped=problems.skipped,
                unfinished=problems.unfinished,
                unknown=problems.unknown,
                repaired=problems.repaired,
                notes=list(problems.notes),
            ),
        )
        turns = list(self._turns(run.root, None, "")) if run.root else []
        for id, thread in run.subagents.items():
            turns += self._turns(thread, id, run.spawner_of(thread))
        return PackedSession(facts, turns)

    def _turns(self, thread: model.Thread, subagent: str | None, spawned_by: str) -> Iterator[PackedTurn]:
        for number, turn in enumerate(thread.turns):
            record = format.Turn(
                kind=_KINDS[turn.kind],
                number=number,
                subagent=subagent,
                spawned_by=spawned_by,
                text=self._text(turn.text, "" if turn.kind in _NO_PROMPTS else LEFT_OUT),
                at=_utc(turn.at),
                interrupted=turn.interrupted,
                plan=turn.plan,
                planned_in=turn.planned_in,
                files=list(map(self._file, turn.touches)),
            )
            yield PackedTurn(record, [*map(self._event, turn.events), *map(_usage, turn.usage)])

    def _event(self, event: model.Message | model.ToolCall) -> format.Message | format.Call:
        if isinstance(event, model.Message):
            return format.Message(text=self._text(event.text), at=_utc(event.at), model=event.model)
        return format.Call(
            name=event.name,
            verb=event.verb,
            status=event.status,
            input=self._text(event.input, "") if event.output is None else text_of(event.input),
            id=event.id,
            subject=event.subject,
            at=_utc(event.at),
            output=None if event.output is None else text_of(event.output),
            whole_output=None if event.whole_output is None else text_of(event.whole_output),
            files=list(map(self._file, event.touches)),
            commits=[format.Commit(hash=hash, subject=self._text(subject)) for hash, subject in event.commits],
            steering=[format.Steering(kind=s.kind, text=s.text, question=s.question) for s in event.steering],
            shell_edits=list(map(self._file, event.shell_edits)),
            shell_commits=None if event.shell_commits is None else list(map(self._made, event.shell_commits)),
        )

    def _made(self, commit: model.ShellCommit) -> format.ShellCommit:
        subject = self._text(commit.subject)
        return format.ShellCommit(hash=commit.hash, subject=subject, by_git=commit.by_git, elsewhere=commit.is_away)

    def _file(self, touch: model.Touch) -> format.File:
        file = format.File(action="read", path=touch.path)
        if self._run.is_reduced and touch.path.startswith(LEFT_OUT):
            file.path, file.number = None, self._numbers.setdefault(touch.path, len(self._numbers) + 1)
        if isinstance(touch, model.FileEdit):
            file.action, file.diff = "edit", self._text(touch.diff)
            file.hunks, file.added, file.removed = touch.hunks, touch.added, touch.removed
        return file

    def _text(self, body: Body, stand_in: str = LEFT_OUT) -> str | None:
        """Return a text, or None if it is what stands in a reduced run for one that is left out."""
        text = text_of(body)
        return None if self._run.is_reduced and text == stand_in else text


def _usage(call: model.ModelCall) -> format.Usage:
    return format.Usage(
        model=call.model,
        input_tokens=_count(call.input_tokens),
        output_tokens=_count(call.output_tokens),
        cache_read_tokens=_count(call.cache_read_tokens),
        cache_write_tokens=_count(call.cache_write_tokens),
        cache_write_1h_tokens=_count(call.cache_write_1h_tokens),
        unclassified_tokens=_count(call.unclassified_tokens),
        web_searches=_count(call.web_searches),
        provider=call.provider,
        speed=call.speed,
        service_tier=call.service_tier,
        at=_utc(call.started_at),
        estimated=call.estimated,
        bulk=call.bulk,
        id=call.id,
    )


def _model_call(usage: format.Usage) -> model.ModelCall:
    return model.ModelCall(
        model=usage.model,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        cache_write_1h_tokens=usage.cache_write_1h_tokens,
        unclassified_tokens=usage.unclassified_tokens,
        web_searches=usage.web_searches,
        provider=usage.provider,
        speed=usage.speed,
        service_tier=usage.service_tier,
        started_at=_utc(usage.at),
        estimated=usage.estimated,
        bulk=usage.bulk,
        id=usage.id,
    )


def _turn(packed: PackedTurn) -> model.Turn:
    turn, kind = packed.turn, _INPUTS[packed.turn.kind]
    return model.Turn(
        kind=kind,
        text=(turn.text or "") if kind in _NO_PROMPTS else _or_left_out(turn.text),
        at=_utc(turn.at),
        interrupted=turn.interrupted,
        events=[_event(item) for item in packed.items if not isinstance(item, format.Usage)],
        usage=[_model_call(item) for item in packed.items if isinstance(item, format.Usage)],
        touches=list(_touches(turn.files)),
        plan=turn.plan,
        planned_in=turn.planned_in,
    )


def _event(item: format.Message | format.Call) -> model.Message | model.ToolCall:
    if isinstance(item, format.Message):
        return model.Message(text=_or_left_out(item.text), at=_utc(item.at), model=item.model)
    return model.ToolCall(
        id=item.id,
        name=item.name,
        verb=item.verb,
        input=item.input or "",
        subject=item.subject,
        at=_utc(item.at),
        status=item.status,
        output=item.output,
        whole_output=item.whole_output,
        touches=tuple(_touches(item.files)),
        commits=tuple((commit.hash, _or_left_out(commit.subject)) for commit in item.commits),
        steering=tuple(model.Steering(kind=s.kind, text=s.text, question=s.question) for s in item.steering),
        shell_edits=tuple(edit for edit in _touches(item.shell_edits) if isinstance(edit, model.FileEdit)),
        shell_commits=None if item.shell_commits is None else tuple(map(_made, item.shell_commits)),
    )


def _made(commit: format.ShellCommit) -> model.ShellCommit:
    subject = _or_left_out(commit.subject)
    return model.ShellCommit(hash=commit.hash, subject=subject, by_git=commit.by_git, is_away=commit.elsewhere)


def _touches(files: Iterable[format.File]) -> Iterator[model.Touch]:
    for file in files:
        path = f"{LEFT_OUT}{file.number}" if file.path is None else file.path
        if file.action == "read":
            yield model.FileRead(path)
        else:
            diff = _or_left_out(file.diff)
            yield model.FileEdit(path=path, diff=diff, hunks=file.hunks, added=file.added, removed=file.removed)


def _or_left_out(text: str | None) -> str:
    return LEFT_OUT if text is None else text


def _count(number: int) -> int:
    return min(max(number, 0), format.LARGEST_COUNT)


def _utc(at: datetime | None) -> datetime | None:
    """Drop the zone, which tells where a person was, and any time at the ends of the calendar, where sums overflow."""
    return at.astimezone(UTC) if at and 1 < at.year < 9999 else None
