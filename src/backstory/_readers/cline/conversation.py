"""Turn Cline's messages into steps. A task's messages write calls and results as text, and a session's as blocks.

One class reads both, since a task that is taken up again becomes a session with its old messages in it.
"""

import re
from datetime import datetime

from backstory._graph.model import ModelCall
from backstory._readers.cline import tools
from backstory._readers.cline.records import Block, Message
from backstory._readers.decoding import content_text
from backstory._readers.steps import Call, CallIds, Notice, Prompt, Reply, Step
from backstory._readers.wrappers import Wrappers, inside, slash_command

# These tools only carry the agent's words to the person, under the given argument.
_SPEECH = {"attempt_completion": "result", "plan_mode_respond": "response", "act_mode_respond": "response"}
_REASONING = ("thinking", "think")
_WRITTEN_CALLS = Wrappers(
    *_SPEECH,
    *_REASONING,
    *"""execute_command read_file write_to_file replace_in_file apply_patch search_files list_files new_task new_rule
    list_code_definition_names browser_action use_mcp_tool access_mcp_resource ask_followup_question web_fetch
    web_search use_skill use_subagents""".split(),
)
_WRITTEN_ARGUMENTS = Wrappers(
    *"""command path content diff input regex file_pattern recursive action url server_name tool_name arguments uri
    question options response result context query skill_name task_progress""".split()
)
_ADDED = Wrappers("environment_details", "mode_notice", "hook_context", "file_content", "explicit_instructions")
_RESULT_HEADING = re.compile(r"\[(\w++).*?\] Result:(?: Done)?\n?", re.DOTALL)
_COMMAND = re.compile(r'<user_command slash="([^"]+)"[^>]*>(.*)</user_command>', re.DOTALL)
_INPUT = re.compile(r"<user_input\b[^>]*>(.*)</user_input>", re.DOTALL)
_FEEDBACK = "The user provided the following feedback:"
_PLAN_APPROVED = ("The user approved switching to act mode.", "[The user has switched to ACT MODE")
_RESUMED = "[TASK RESUMPTION]"
_QUOTES_PERSON = (
    *("<task>", "<user_message>", _RESUMED, "New instructions for task", "New message to respond to"),
    *("The user has provided feedback on the results", "You seem to be having trouble", *_PLAN_APPROVED),
)


class Conversation:
    """A conversation gathers the steps of one agent or subagent."""

    def __init__(self, ids: CallIds, *, is_task: bool = False) -> None:
        self.steps: list[Step] = []
        self._ids, self._is_task = ids, is_task
        self._waiting: list[tuple[str, Call]] = []  # each with the id that the log gives it

    def add_response(self, message: Message, at: datetime | None, model: str) -> None:
        if message.metadata.display_role:  # an error that was only shown
            return
        self._add_usage(message, at, model)
        self._waiting = [(id, call) for id, call in self._waiting if id]  # a name would now mean a later call
        for block in _blocks(message):
            if block.type == "tool_use":
                self._add_call(block.id, block.name, block.input, at, model)
            elif block.type == "text" and not self._is_task:
                self.steps.append(Reply(block.text, at, model))
            elif block.type == "text":
                self.steps.append(Reply(_WRITTEN_CALLS.strip(block.text), at, model))
                for name, body in reversed(_WRITTEN_CALLS.contents(block.text).items()):
                    if name not in _REASONING:
                        self._add_call("", name, _written_arguments(body), at, model)

    def add_input(self, message: Message, at: datetime | None) -> None:
        """Add a message in the user's role, which holds results as well as whatever a person typed."""
        waiting = [call for _, call in self._waiting]
        others = self._take_results(_blocks(message))
        ended = [call for call in waiting if call.status != "no_result"]
        metadata, typed = message.metadata, []
        for text in others:
            if text.startswith(_FEEDBACK) and ended:
                refused = [call for call in ended if call.status == "interrupted"]
                (refused or ended)[0].correction = inside("feedback", text) or ""
            else:
                typed.append(self._typed(text))
        is_generated = metadata.kind or metadata.display_role or not metadata.user_run_span
        if not is_generated and (text := "\n".join(filter(None, typed))):
            self.steps.append(Prompt(text, at))
        elif others and not ended:
            self.steps.append(Notice(at))

    def _add_usage(self, message: Message, at: datetime | None, model: str) -> None:
        counts = message.metrics
        usage = ModelCall(model=model, started_at=at, id=message.id and f"{message.id}@{message.ts:.0f}")
        usage.cache_read_tokens, usage.cache_write_tokens = counts.cache_read_tokens, counts.cache_write_tokens
        cached = counts.cache_read_tokens + counts.cache_write_tokens
        # An input that is smaller than its cached part never held that part.
        usage.input_tokens = counts.input_tokens - cached if counts.input_tokens >= cached else counts.input_tokens
        usage.output_tokens, usage.provider = counts.output_tokens, message.model_info.provider
        if usage.tokens:
            self.steps.append(usage)

    def _add_call(self, id: str, name: str, input: object, at: datetime | None, model: str) -> None:
        arguments = input if isinstance(input, dict) else {"input": input}
        call = Call(self._ids.distinct(id), name, tools.verb_for(name), arguments, at)
        call.subject = tools.subject_for(call)
        self.steps.append(Reply(str(arguments.get(_SPEECH[name], "")), at, model) if name in _SPEECH else call)
        self._waiting.append((id, call))

    def _take_results(self, blocks: list[Block]) -> list[str]:
        """Give the waiting calls their results, and return the other texts, with the replies to the agent's words."""
        others, queue = [], blocks[::-1]
        while queue:
            block = queue.pop()
            content = block.content if block.type == "tool_result" else block.text
            if heading := _RESULT_HEADING.match(content_text(content)) if self._is_task else None:
                content = heading.string[heading.end() :]
                while not content and queue and queue[-1].type == "text":  # older releases begin a new block here
                    content = queue.pop().text
            call = self._claim(block.tool_use_id, heading[1] if heading else "")
            if call and call.name not in _SPEECH:
                tools.finish(call, content, None if self._is_task else block.is_error)
            elif call or block.type == "text":
                others.append(content_text(content).strip())
        return others

    def _claim(self, id: str, name: str) -> Call | None:
        by_id = [place for place, (stated, _) in enumerate(self._waiting) if id and stated == id]
        by_name = [place for place, (_, call) in enumerate(self._waiting) if call.name == name]
        return self._waiting.pop((by_id or by_name)[0])[1] if by_id or by_name else None

    def _typed(self, text: str) -> str:
        """Return the person's words in a text. All else in a task is the extension's own."""
        if wrapped := _INPUT.match(text):
            text, self._is_task = wrapped[1], False
        text = _ADDED.strip(text)
        self._is_task |= not wrapped and not self.steps and text.startswith("<task>")
        if command := _COMMAND.match(text):
            return slash_command(command[1], command[2])
        if text.startswith(_PLAN_APPROVED):
            self._approve_plan()
        if text.startswith(_QUOTES_PERSON if self._is_task else (_RESUMED, *_PLAN_APPROVED)):
            return next(filter(None, (inside(tag, text) for tag in ("task", "user_message", "feedback"))), "")
        return "" if self._is_task or text.startswith("[SYSTEM]") else text

    def _approve_plan(self) -> None:
        """Take the switch to act mode as approving the agent's last words, and note that on the last call.

        Only a call can carry what a person approved, so a plan that no call of its turn led to stays a reply.
        """
        plan, call, awaits_prompt = "", None, False
        for step in reversed(self.steps):
            if isinstance(step, Call) and not call:
                # The agent makes this call once the person has agreed, so the plan came before their prompt.
                call, awaits_prompt = step, step.name == "switch_to_act_mode"
                plan = "" if awaits_prompt else plan
            elif isinstance(step, Reply) and not awaits_prompt:
                plan = plan or step.text
            elif isinstance(step, Prompt):
                if not awaits_prompt:
                    break
                awaits_prompt = False
        if call:
            call.plan = plan


def _blocks(message: Message) -> list[Block]:
    return [Block("text", message.content)] if isinstance(message.content, str) else message.content


def _written_arguments(body: str) -> dict[str, str]:
    arguments = dict(reversed(_WRITTEN_ARGUMENTS.contents(body).items()))
    if "content" in arguments:  # a file may hold the closing tag itself
        arguments["content"] = inside("content", body) or ""
    return arguments
