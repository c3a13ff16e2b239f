"""Make one model call for each request, from records that repeat themselves and each other."""

from datetime import datetime

from backstory._graph.model import ModelCall
from backstory._readers.codex.records import Payload, Totals, Usage


class Meter:
    """A meter counts the usage of one thread."""

    def __init__(self) -> None:
        self.provider = self.service_tier = ""
        self.web_searches = 0  # since the last request was counted, which is after its response
        self._total: Usage | None = None
        self._responses: set[str] = set()

    def record(self, payload: Payload, model: str, at: datetime | None) -> ModelCall | None:
        """Return the request in a `token_usage_record`, unless it is already counted."""
        if (usage := payload.usage) is None:
            return None
        # The response's id alone will not do, since a relay may give the same one to all.
        id = f"{payload.turn_id}:{payload.response_id}:{usage.input_tokens}" if payload.response_id else ""
        if id and id in self._responses:
            return None
        self._responses.add(id)
        return self._model_call(usage, id, payload.model or model, at)

    def count(self, totals: Totals, turn_id: str, model: str, at: datetime | None) -> ModelCall | None:
        """Return the request in a `token_count`, unless it is a repeat or the rollout has usage records."""
        before, total = self._total, totals.total_token_usage or totals.last_token_usage
        if self._responses or total is None or total == before:
            return None
        self._total = total
        last = totals.last_token_usage or _growth(before or Usage(), total)
        if not last.input_tokens + last.output_tokens:
            return None  # an estimate of the context's size, after a compaction
        return self._model_call(last, f"{turn_id}:{total.input_tokens}:{total.output_tokens}", model, at)

    def inherit(self, totals: Totals) -> None:
        """Note the parent's running total, from which this thread's goes on."""
        self._total = totals.total_token_usage or totals.last_token_usage

    def _model_call(self, usage: Usage, id: str, model: str, at: datetime | None) -> ModelCall:
        read = min(usage.cached_input_tokens, usage.input_tokens)
        written = min(usage.cache_write_input_tokens, usage.input_tokens - read)
        searches, self.web_searches = self.web_searches, 0
        return ModelCall(
            id=id,
            model=model,
            input_tokens=usage.input_tokens - read - written,
            output_tokens=usage.output_tokens,
            cache_read_tokens=read,
            cache_write_tokens=written,
            web_searches=searches,
            provider=self.provider,
            service_tier=self.service_tier,
            started_at=at,
        )


def _growth(before: Usage, after: Usage) -> Usage:
    if after.input_tokens < before.input_tokens:
        return after  # some releases start again from nothing when a session is resumed
    return Usage(*(max(getattr(after, kind) - getattr(before, kind), 0) for kind in Usage.__struct_fields__))
