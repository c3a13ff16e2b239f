"""Make one conversation from two of Cursor's stores, each of which may know things that the other does not."""

from collections import defaultdict, deque
from collections.abc import Iterator

from backstory._graph.body import text_of
from backstory._graph.model import Input, Run, ToolCall
from backstory._readers.decoding import parse
from backstory._readers.subagents import note_missing


def merge(database: Run, transcript: Run) -> Run:
    """Join a database's results and title with a transcript's subagents and the prompts that a summary replaced."""
    whole, other = (transcript, database) if _prompts(transcript) > _prompts(database) else (database, transcript)
    for name in ("agent_title", "branch", "working_dir"):
        setattr(whole, name, getattr(database, name) or getattr(transcript, name))
    twins = dict(_twins(other, whole))
    if whole is transcript:
        _take_results(database, twins)
        whole.saw(database.started_at)
        whole.saw(database.ended_at)
    if added := [id for id in other.subagents if id not in whole.subagents]:
        whole.subagents.update({id: other.subagents[id] for id in added})
        for alias, call in other.spawns.items():
            if call in twins:
                whole.spawns.setdefault(alias, twins[call].id)
        note_missing(whole, 0)
    return whole


def _prompts(run: Run) -> int:
    return sum(turn.kind in (Input.PROMPT, Input.COMMAND) for turn in run.top().turns)


def _calls(run: Run) -> list[ToolCall]:
    return [event for turn in run.top().turns for event in turn.events if isinstance(event, ToolCall)]


def _twins(partial: Run, whole: Run) -> Iterator[tuple[str, ToolCall]]:
    """Pair calls by name and arguments, from the last back, since what a summary replaces is the start."""
    candidates: dict[int, deque[ToolCall]] = defaultdict(deque)
    for call in _calls(whole):
        candidates[_signature(call)].append(call)
    for call in reversed(_calls(partial)):
        if same := candidates[_signature(call)]:
            yield call.id, same.pop()


def _signature(call: ToolCall) -> int:
    text = text_of(call.input)
    arguments = parse(text)
    return hash((call.name, repr(sorted(arguments.items())) if isinstance(arguments, dict) else text))


def _take_results(database: Run, twins: dict[str, ToolCall]) -> None:
    for call in _calls(database):
        if (twin := twins.get(call.id)) and call.status != "no_result":
            twin.status, twin.output, twin.touches, twin.commits = call.status, call.output, call.touches, call.commits
            twin.steering = call.steering
