"""Read a session or a task of Cline from its documents."""

import re
from pathlib import Path
from typing import TypeVar

from msgspec import Raw

from backstory._errors import UnreadableLog
from backstory._graph.builder import Graph, unwrap
from backstory._graph.model import ModelCall, Problems
from backstory._readers.agent import Warn
from backstory._readers.cline import layout
from backstory._readers.cline.conversation import Conversation
from backstory._readers.cline.records import Document, Event, Manifest, Message, Request, TaskFacts
from backstory._readers.decoding import Decoder, moment
from backstory._readers.files import read_document
from backstory._readers.steps import CallIds, Step, add_steps, first_prompt, spawning_calls
from backstory._readers.subagents import note_missing, note_unreadable

T = TypeVar("T")

_DIRECTORY = re.compile(r"(?m)^# Current (?:Working|Workspace) Directory \((.+)\) Files$")
_REQUEST, _TOTALS = "api_req_started", ("deleted_api_reqs", "subagent_usage")


def read_log(path: Path, warn: Warn) -> Graph:
    graph, data = Graph(), read_document(path)
    if data.lstrip().startswith(b"["):
        _read_task(graph, path, data, warn)
    else:
        _read_session(graph, path, data)
    return graph


def _read_session(graph: Graph, path: Path, data: bytes) -> None:
    run, ids = unwrap(graph), CallIds()  # the run counts damaged records, as it does for the other readers
    seen: set[str] = set()

    def steps_of(messages: list[Message]) -> list[Step]:
        # A teammate's log repeats its earlier tasks, if it was told to go on from them.
        fresh = [message for message in messages if not message.id or message.id not in seen]
        seen.update(message.id for message in fresh)
        conversation = Conversation(ids)
        for message in fresh:
            _add(conversation, message, message.ts, message.model_info.id, run.problems)
        return conversation.steps

    document = _decoded(path, data, Document, run.problems)
    if document.messages is None:
        raise UnreadableLog(f"{path} is in a format that this release of backstory does not know")
    steps = steps_of(_each(document.messages, Message, run.problems))
    manifest = _side_file(layout.manifest_of(path), Manifest)
    title = manifest.metadata.title
    session = graph.add_session(
        document.session_id or path.name.partition(".")[0],
        title="" if first_prompt(steps).startswith(title) else title,  # which it is until someone changes it
        branch=manifest.metadata.git.branch,
        working_dir=manifest.cwd,
        parent_id="" if document.agent == "lead" else document.origin.parent_thread_id or path.parent.name,
    )
    add_steps(session, steps)
    subagents = []
    for log in layout.subagent_logs(path):
        try:
            raw = _decoded(log, read_document(log), Document, run.problems).messages or []
            subagents.append(_each(raw, Message, run.problems))
        except UnreadableLog as error:
            note_unreadable(run, error)
    # Nothing but its task ties a subagent to its call, so those with the same task are paired in order.
    unclaimed = list(spawning_calls(steps))
    for messages in sorted(filter(None, subagents), key=lambda messages: (messages[0].ts, messages[-1].ts)):
        steps = steps_of(messages)
        task, asked = first_prompt(steps), [call for call in unclaimed if call.subject]
        exact = [call for call in asked if str(call.subject).strip() == task]
        call = next(iter(exact or [call for call in asked if str(call.subject).strip() in task]), None)
        unclaimed = [*(other for other in unclaimed if other is not call), *spawning_calls(steps)]
        add_steps(graph.add_subagent(call.id if call else None), steps)
    note_missing(run, sum(call.status == "ok" for call in unclaimed))


def _read_task(graph: Graph, path: Path, data: bytes, warn: Warn) -> None:
    """Read a task, whose messages have neither times nor whole counts of tokens: those are among its events."""
    problems = unwrap(graph).problems
    messages = _each(_decoded(path, data, list[Raw], problems), Message, problems)
    try:
        requests = _requests(path, problems)
    except UnreadableLog as error:
        requests = {}
        warn(f"the times and tokens are missing: {error}")
    conversation, at, model = Conversation(CallIds(), is_task=True), 0.0, ""
    for place, message in enumerate(messages):
        sent = requests.pop(place, [])
        for usage in sent[-1:]:
            at, model = usage.started_at.timestamp() if usage.started_at else at, usage.model
        _add(conversation, message, message.ts or at, message.model_info.model_id or model, problems)
        conversation.steps += [usage for usage in sent if usage.tokens]
    conversation.steps += [usage for late in requests.values() for usage in late if usage.tokens]
    opening = messages[0].content if messages else ""
    stated = _DIRECTORY.search(opening if isinstance(opening, str) else "\n".join(block.text for block in opening))
    id = path.parent.name if path.name.startswith(layout.TASK) else path.stem
    add_steps(graph.add_session(id, working_dir=stated[1] if stated else ""), conversation.steps)


def _requests(task: Path, problems: Problems) -> dict[int, list[ModelCall]]:
    """Return a task's requests by the place of the message that each sent."""
    path = task.with_name(layout.TASK_EVENTS)
    events = _each(_decoded(path, read_document(path), list[Raw], problems), Event, problems)
    changes = _side_file(task.with_name(layout.TASK_FACTS), TaskFacts).model_usage
    requests: dict[int, list[ModelCall]] = {}
    decode, place = Decoder(Request, problems), -2
    for event in events:
        if event.say == _REQUEST:
            before = event.conversation_history_index
            place = place + 2 if before is None else before + 1
        if event.say in (_REQUEST, *_TOTALS) and (counts := decode(event.text)):
            # A change of model is noted just before the first request that uses it.
            earlier = [change for change in changes if change.ts <= event.ts] or changes[:1]
            usage = ModelCall(
                model=event.model_info.model_id or (earlier[-1].model_id if earlier else ""),
                provider=event.model_info.provider_id,
                input_tokens=counts.tokens_in,
                output_tokens=counts.tokens_out,
                cache_read_tokens=counts.cache_reads,
                cache_write_tokens=counts.cache_writes,
                started_at=moment(event.ts),
                bulk=event.say in _TOTALS,
            )
            requests.setdefault(place, []).append(usage)
    return requests


def _add(conversation: Conversation, message: Message, at: float, model: str, problems: Problems) -> None:
    if message.role == "assistant":
        conversation.add_response(message, moment(at), model)
    elif message.role in ("user", "tool"):
        conversation.add_input(message, moment(at))
    else:
        problems.unknown += 1


def _decoded(path: Path, data: bytes, shape: type[T], problems: Problems) -> T:
    if (document := Decoder(shape, problems)(data)) is None:
        raise UnreadableLog(f"{path} is damaged or cut short: it is not valid JSON")
    return document


def _each(records: list[Raw], shape: type[T], problems: Problems) -> list[T]:
    """Decode a document's records one by one, so that a damaged one costs only itself."""
    decoded = [record for record in map(Decoder(shape, problems), records) if record is not None]
    problems.records += len(decoded)
    problems.skipped += len(records) - len(decoded)
    return decoded


def _side_file(path: Path, shape: type[T]) -> T:
    try:
        return _decoded(path, read_document(path), shape, Problems())
    except UnreadableLog:
        return shape()
