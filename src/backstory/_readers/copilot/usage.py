"""Copilot CLI reports tokens in three ways that overlap. Each token is counted once, by the most exact of them."""

from collections import Counter
from datetime import datetime

from backstory._graph.model import ModelCall, Run, Turn
from backstory._readers.copilot.records import Data, Metrics, Usage

_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_REQUESTS = "requests"
Totals = Counter[tuple[str, str]]  # by model and kind


class UsageTracker:
    """This counts a session's tokens, sitting by sitting.

    One runs from a start or a resumption to a shutdown's totals.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._recorded: set[str] = set()
        self._reported: Totals = Counter()
        self.begin_sitting()

    def begin_sitting(self) -> None:
        self._has_records = False
        self._responses: dict[str, ModelCall] = {}

    def record(self, turn: Turn, usage: Usage, at: datetime | None) -> None:
        """Count one request's whole usage, which current releases log and may log twice."""
        account = usage.accounting
        key = f"{account.source_session_id}:{account.sequence}" if account and account.sequence else usage.api_call_id
        if key and key in self._recorded:
            return
        self._recorded.update((key, usage.provider_call_id))
        self._has_records = True
        if (call := self._responses.pop(usage.api_call_id, None)) is None:
            turn.usage.append(call := ModelCall(started_at=at))
        call.id = key
        _fill(call, usage)

    def response(self, turn: Turn, message: Data, model: str, at: datetime | None) -> None:
        """Count a response's output, which is all that older releases give. It may come in several messages."""
        if self._has_records:
            return
        key = message.api_call_id or str(len(self._responses))
        call = self._responses.setdefault(key, ModelCall(id=message.api_call_id, model=model, started_at=at))
        if message.output_tokens and not call.output_tokens:
            turn.usage.append(call)
        call.output_tokens = max(call.output_tokens, message.output_tokens)

    def compaction(self, turn: Turn, data: Data, model: str, at: datetime | None) -> None:
        usage = data.compaction_tokens_used
        if usage and self._has_records and data.request_id not in self._recorded:
            usage.model = usage.model or model
            self.record(turn, usage, at)

    def shutdown(self, metrics: dict[str, Metrics], at: datetime | None) -> None:
        totals = _totals(metrics)
        spent = totals - self._reported if self._carries_on(totals) else totals
        self._reported = totals or self._reported
        if not self._has_records:
            self._deduct_responses(spent)
            for model in metrics:
                call = ModelCall(bulk=True, started_at=at)
                usage = Usage(model)
                for kind in _KINDS:
                    setattr(usage, kind, spent[model, kind])
                _fill(call, usage)
                if call.tokens:
                    self._run.session_usage.append(call)
        self.begin_sitting()

    def _carries_on(self, totals: Totals) -> bool:
        """Tell by the number of responses whether totals include earlier sittings: some releases start from zero."""
        if not totals >= self._reported:
            return False
        now, before, seen = _requests(totals), _requests(self._reported), len(self._responses)
        return self._has_records or not now or abs(now - before - seen) <= abs(now - seen)

    def _deduct_responses(self, spent: Totals) -> None:
        outputs = [key for key in spent if key[1] == "output_tokens"]
        for call in self._responses.values():
            owed = call.output_tokens
            # A response that does not name its model may have been another's.
            for key in [(call.model, "output_tokens"), *outputs]:
                paid = min(owed, spent[key])
                spent[key] -= paid
                owed -= paid


def _fill(call: ModelCall, usage: Usage) -> None:
    call.model, call.output_tokens = usage.model, usage.output_tokens
    call.cache_read_tokens, call.cache_write_tokens = usage.cache_read_tokens, usage.cache_write_tokens
    call.input_tokens = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)


def _totals(metrics: dict[str, Metrics]) -> Totals:
    totals: Totals = Counter()
    for model, figures in metrics.items():
        totals[model, _REQUESTS] = figures.requests.count if figures.requests else 0
        totals.update({(model, kind): getattr(figures.usage, kind, 0) for kind in _KINDS})
    return totals


def _requests(totals: Totals) -> int:
    return sum(count for (_, kind), count in totals.items() if kind == _REQUESTS)
