"""Write a review as a record of Agent Trace, the open specification at https://agent-trace.dev."""

import re
from datetime import UTC, datetime
from urllib.parse import quote
from uuid import uuid4

from backstory._review.models import Cause, Review
from backstory._sealed import Sealed
from backstory._transcript.records import Session, turn_id

SPECIFICATION = "0.1.0"

_LONGEST_MODEL_ID = 250
# A model's id names its provider as models.dev does, and most logs give only the model.
_PROVIDERS = {"anthropic": r"claude-", "openai": r"gpt-|codex-|o\d", "google": r"gemini-", "alibaba": r"qwen"}

Json = dict[str, object]


def agent_trace(sealed: Sealed[Review]) -> Json:
    """Return a record in which each prompt is a conversation. Lines that no prompt explains are in none."""
    from importlib.metadata import version  # it is slow to import, and `--json` loads this module too

    review = sealed.value
    sessions = {linked.row.session.run_id: linked.row.session for linked in review.sessions}
    conversations: dict[int, list[Json]] = {}
    prompts = []
    for prompt in review.prompts:
        session, shares = sessions[prompt.session], [share for share in prompt.shares if share.ranges]
        prompts += [_prompt(prompt, session)] if shares else []
        for share in shares:
            conversations.setdefault(share.file, []).append(_conversation(prompt, session, share.ranges))
    return {
        "version": SPECIFICATION,
        "id": str(uuid4()),
        "timestamp": datetime.now(UTC).replace(microsecond=0),
        **({"vcs": {"type": "git", "revision": review.head}} if review.head else {}),
        "tool": {"name": "backstory", "version": version("backstory")},
        "files": [
            {"path": review.files[file].path, "conversations": conversations[file]} for file in sorted(conversations)
        ],
        "metadata": {"backstory": {"range": review.range, "prompts": prompts}},
    }


def _conversation(prompt: Cause, session: Session, ranges: list[tuple[int, int]]) -> Json:
    model = _model_id(session)
    return {
        "contributor": {"type": "ai", "model_id": model} if model else {"type": "ai"},
        "ranges": [{"start_line": start, "end_line": end} for start, end in ranges],
        "related": [{"type": "prompt", "url": _urn(prompt)}],
    }


def _prompt(prompt: Cause, session: Session) -> Json:
    return {
        "url": _urn(prompt),
        "source": session.source,
        "session": prompt.session,
        "ordinal": prompt.ordinal or None,
        "headline": prompt.chain.headline,
    }


def _urn(prompt: Cause) -> str:
    return f"urn:backstory:{quote(prompt.session, safe='', errors='replace')}:{turn_id(prompt.ordinal)}"


def _model_id(session: Session) -> str:
    """Name the session's model. A review does not know which of several wrote a line, so it names none of them."""
    if len(session.models) != 1:
        return ""
    (model,) = session.models
    provider = next((provider for provider, start in _PROVIDERS.items() if re.match(start, model)), None)
    id = model if "/" in model else f"{provider}/{model}" if provider else ""
    return id if len(id) <= _LONGEST_MODEL_ID else ""
