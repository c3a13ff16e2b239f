"""List prices, from the table that is bundled with genai-prices. Its updater is never started."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory._graph.model import ModelCall
from backstory._transcript.shaping import utc

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice


class _Rates(Struct, gc=False):
    """Dollars for a million tokens."""

    least_context: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


# By the identity of the table's prices, which cannot be hashed. Holding them keeps that identity theirs.
_tariffs: dict[int, tuple["ModelPrice", list[_Rates]]] = {}


def list_price(call: ModelCall) -> float | None:
    """What one model call costs at the vendor's list price of its day, in US dollars.

    None for a model that is not in the table, and for tokens that were estimated or have no breakdown.
    """
    if call.estimated or call.unclassified_tokens or not (model := _model(call.model)):
        return None
    tariff = _tariff(model.get_prices(utc(call.started_at) or datetime.now(UTC)))
    # The length of one request picks the tier. A sum of many tells nothing of that, so it gets the lowest.
    context = 0 if call.bulk else call.input_tokens + call.cache_read_tokens + call.cache_write_tokens
    rates = next(rates for rates in tariff if context >= rates.least_context)
    # The library's own `calc_price` agrees with this sum, but takes eight seconds over a 200 MB session.
    return (
        call.input_tokens * rates.input
        + call.output_tokens * rates.output
        + call.cache_read_tokens * rates.cache_read
        + (call.cache_write_tokens - call.cache_write_1h_tokens) * rates.cache_write
        + call.cache_write_1h_tokens * rates.cache_write_1h
    ) / 1e6


def _tariff(prices: "ModelPrice") -> list[_Rates]:
    """Its tiers, the dearest first."""
    if id(prices) not in _tariffs:
        starts = {tier.start + 1 for price in vars(prices).values() for tier in getattr(price, "tiers", ())}
        _tariffs[id(prices)] = prices, [_rates(prices, context) for context in sorted({0, *starts}, reverse=True)]
    return _tariffs[id(prices)][1]


def _rates(prices: "ModelPrice", context: int) -> _Rates:
    def rate(unit: str, otherwise: float) -> float:
        price = vars(prices).get(f"{unit}_mtok")
        if hasattr(price, "tiers") and price is not None:
            price = next((tier.price for tier in reversed(price.tiers) if context > tier.start), price.base)
        return otherwise if price is None else float(price)

    input = rate("input", 0)
    write = rate("cache_write", input)
    return _Rates(context, input, rate("output", 0), rate("cache_read", input), write, rate("cache_write_1h", write))


@lru_cache(maxsize=256)
def _model(name: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    # Gateways and clouds put their own names first: `anthropic/claude-…`, `us.anthropic.claude-…-v1:0`.
    bare = re.sub(r"^(?:[a-z]+\.)*anthropic\.|-v\d:\d$", "", name[:200].rpartition("/")[2])
    for spelling in filter(None, (name[:200], bare)):
        try:
            return calc_price(Usage(), spelling).model
        except LookupError:
            continue
    return None
