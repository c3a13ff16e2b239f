"""Read one of the editor's conversations, with its subagents, into the graph."""

from collections.abc import Iterator
from datetime import datetime

from backstory._graph import edits
from backstory._graph.model import FileEdit, Input, Run, ToolCall
from backstory._readers.calls import Result
from backstory._readers.cursor.bubbles import ASSISTANT, USER, BlockDiff, Bubble, Composer, Tool, dig
from backstory._readers.cursor.composers import Composers
from backstory._readers.cursor.conversation import Conversation, Session, unpacked
from backstory._readers.decoding import Decoder, compact, moment, parse
from backstory._readers.subagents import note_missing
from backstory._readers.tools import path_in_url, touches_of
from backstory._terms import Status

_ENDINGS: dict[str, Status] = {"completed": "ok", "error": "error", "cancelled": "interrupted"}
_OUTPUT_FIELDS = ("output", "contents", "resultForModel")


class EditorReader:
    def __init__(self, composers: Composers, run: Run, id: str) -> None:
        self._composers, self._run, self._session = composers, run, Session(run, id)
        self._decode, self._decode_diff = Decoder(Bubble, run.problems), Decoder(BlockDiff, run.problems)
        self._family = [id]  # grows as subagents are met
        self._blocks: dict[str, list[tuple[str, str]]] = {}  # by bubble: each file, and the key of its diff

    def read(self, top: Composer) -> None:
        run = self._run
        run.agent_title, run.branch = top.name, top.committed_to_branch or top.created_on_branch
        run.working_dir = top.workspace_identifier.uri.fs_path or self._described_directory()
        run.parent_id = top.subagent_info.parent_composer_id if top.subagent_info else ""
        run.saw(moment(top.created_at))
        run.saw(moment(top.last_updated_at))
        self._read_composer(run.id, top, self._session.top())
        done = {run.id}
        for id in self._family:
            if id not in done and (child := self._composers.get(id)):
                self._read_composer(id, child, self._session.subagent(id))
            done.add(id)
        note_missing(run, len(done) - 1 - len(run.subagents))

    def _described_directory(self) -> str:
        """Return the workspace from what the editor told the model, the only place where older releases name it."""
        prefix = f"messageRequestContext:{self._run.id}"
        for key in self._composers.keys(prefix)[:3]:
            layouts = dig(parse(self._composers.value(f"{prefix}:{key}")), "projectLayouts")
            if not isinstance(layouts, list):
                continue
            for layout in layouts:
                if isinstance(path := dig(unpacked(layout), "listDirV2Result", "directoryTreeRoot", "absPath"), str):
                    return path
        return ""

    def _read_composer(self, id: str, composer: Composer, conversation: Conversation) -> None:
        self._family += composer.subagent_composer_ids
        self._blocks = _code_blocks(id, composer)
        conversation.model = composer.model_config.model_name
        request: str | None = None  # the model call that made the latest tool call
        for bubble in self._bubbles(id, composer):
            at, tool, tokens = moment(bubble.created_at), bubble.tool_former_data, bubble.token_count
            conversation.model = bubble.model_info.model_name or conversation.model
            if bubble.type == USER:
                self._input(id, conversation, bubble, at)
            elif bubble.type == ASSISTANT:
                if request is not None and (not tool or tool.model_call_id != request):
                    conversation.next_response()
                request = tool.model_call_id if tool else None
                self._response(conversation, bubble, at)
            else:
                self._run.problems.unknown += 1
            if tokens.input_tokens or tokens.output_tokens:
                conversation.report(tokens.input_tokens, tokens.output_tokens, at)
        if composer.status == "aborted" and conversation.thread.turns:
            conversation.thread.turn.interrupted = True

    def _bubbles(self, id: str, composer: Composer) -> Iterator[Bubble]:
        """Yield the bubbles that a conversation lists, in that order. Any others are left over from retries."""
        listed = dict.fromkeys(header.bubble_id for header in composer.full_conversation_headers_only)
        stored = (self._composers.value(f"bubbleId:{id}:{bubble}") for bubble in listed)
        for data in stored if listed else composer.conversation:
            if bubble := self._decode(data):
                yield bubble
            else:
                self._run.problems.skipped += 1

    def _input(self, id: str, conversation: Conversation, bubble: Bubble, at: datetime | None) -> None:
        if bubble.subagent_spawn_task_tool_call_id:
            self._run.spawns.setdefault(id, bubble.subagent_spawn_task_tool_call_id)
        if bubble.workspace_uris and not self._run.working_dir:
            self._run.working_dir = _path_of(bubble.workspace_uris[0])
        if bubble.is_simulated_msg and conversation.thread.turns:
            conversation.thread.begin(Input.SYSTEM, "", at)
        else:
            conversation.input(bubble.text.strip(), at)

    def _response(self, conversation: Conversation, bubble: Bubble, at: datetime | None) -> None:
        if bubble.text:
            conversation.say(bubble.text, at)
        tool = bubble.tool_former_data
        if not tool or not tool.name:
            conversation.thread.turn.touches += self._block_edits(bubble)
            return
        arguments, result = unpacked(tool.raw_args), unpacked(tool.result)
        if not arguments or arguments == "{}":
            arguments = unpacked(tool.params)
        call = conversation.call(tool.tool_call_id, tool.name, arguments, at)
        child = dig(unpacked(tool.additional_data), "subagentComposerId") or dig(result, "agentId")
        if call.verb == "spawn_subagent" and isinstance(child, str):
            self._run.spawns.setdefault(child, call.id)
            self._family.append(child)
        if status := _status(tool, result):
            ending = Result(_output(result if result is not None else unpacked(tool.error)), status)
            if status == "ok" and call.verb == "edit":
                ending.touches = self._edits(call, arguments, result, bubble) or None
            conversation.finish(call.id, ending)

    def _edits(self, call: ToolCall, arguments: object, result: object, bubble: Bubble) -> list[FileEdit]:
        """Return a call's edits from the most exact source, or none if its arguments say it best."""
        if call.subject and isinstance(after := dig(result, "afterContentId"), str):
            before, now = self._composers.value(str(dig(result, "beforeContentId"))), self._composers.value(after)
            if now:
                return [
                    edits.replacement(call.subject, (before.decode(errors="replace"), now.decode(errors="replace")))
                ]
        if call.subject and isinstance(chunks := dig(result, "diff", "chunks"), list) and chunks:
            return [edits.from_hunks(call.subject, (line for chunk in chunks for line in _chunk_lines(chunk)))]
        stated = any(isinstance(touch, FileEdit) and touch.hunks for touch in touches_of("edit", arguments))
        return [] if stated else self._block_edits(bubble)

    def _block_edits(self, bubble: Bubble) -> list[FileEdit]:
        """Return the edits of a bubble's code blocks. Each is against the first version, and only counts lost lines."""
        changes = []
        for path, key in self._blocks.get(bubble.bubble_id, ()):
            lines = []
            for hunk in (self._decode_diff(self._composers.value(key)) or BlockDiff()).hunks:
                gone = min(hunk.original.end_line_number_exclusive - hunk.original.start_line_number, 1_000_000)
                lines += ["@@", *["-"] * gone, *(f"+{line}" for line in hunk.modified)]
            changes += [edits.from_hunks(path, lines)] if lines else []
        return changes


def _code_blocks(id: str, composer: Composer) -> dict[str, list[tuple[str, str]]]:
    by_bubble: dict[str, list[tuple[str, str]]] = {}
    if not isinstance(composer.code_block_data, dict):
        return by_bubble
    for uri, blocks in composer.code_block_data.items():
        if not isinstance(blocks, dict | list):
            continue
        for block in blocks.values() if isinstance(blocks, dict) else blocks:
            if (diff := dig(block, "diffId")) and block.get("status") != "rejected":
                path = _path_of(block.get("uri")) or _path_of(uri)
                by_bubble.setdefault(str(block.get("bubbleId")), []).append((path, f"codeBlockDiff:{id}:{diff}"))
    return by_bubble


def _path_of(uri: object) -> str:
    return path_in_url(uri) if isinstance(uri, str) else str(dig(uri, "fsPath") or "")


def _chunk_lines(chunk: object) -> list[str]:
    """Return a chunk as a hunk, without the space that Cursor puts between each line's mark and its text."""
    text = dig(chunk, "diffString")
    return ["@@", *((line[:1] or " ") + line[2:] for line in edits.split_lines(text))] if isinstance(text, str) else []


def _status(tool: Tool, result: object) -> Status | None:
    if tool.user_decision == "rejected" or dig(result, "rejected") is True:
        return "interrupted"
    if tool.status == "completed" and (dig(result, "exitCodeV2") or dig(result, "exitCode")):
        return "error"
    return _ENDINGS.get(tool.status) or (None if result is None or tool.status == "loading" else "unknown")


def _output(result: object) -> str | None:
    texts = (text for name in _OUTPUT_FIELDS if isinstance(text := dig(result, name), str))
    return None if result is None else next(texts, None) or compact(result)
