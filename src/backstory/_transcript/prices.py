"""List prices, from the table that is bundled with genai-prices. Its updater is never started."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory._graph.model import ModelCall
from backstory._transcript.options import Floor
from backstory._transcript.shaping import utc

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, PriceVariant

_STANDARD = ("", "standard", "default", "auto", "on_demand")
_DISCOUNTED = ("flex", "batch")
_BEDROCK_NAME = re.compile(r"(?:[a-z-]+\.)?[a-z]+\.(?=[a-z])")  # a region and a vendor, as in `us.anthropic.claude-…`


class _Rates(Struct, gc=False):
    """Rates are in dollars for a million tokens, and for a thousand searches or requests."""

    least_context: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    request: float
    web_search: float | None


class _Listing(Struct):
    """A model's entry in the table, as it applies to one speed and service tier."""

    model: "ModelInfo"
    context: dict[str, str]
    variants: list["PriceVariant"]  # those that the context selects, each from its own date
    # By the identity of the table's prices, which cannot be hashed, and by which of the variants are in force.
    tariffs: dict[tuple[int, ...], list[_Rates]] = {}


def list_price(call: ModelCall) -> float | None:
    """Return what one model call costs at its provider's list price of its day, in US dollars.

    The result is None for a model or a discount that is not in the table, and for tokens that were estimated or have
    no breakdown.
    """
    if call.estimated or call.unclassified_tokens:
        return None
    if (listing := _listing(call.provider, call.model, call.speed, call.service_tier)) is None:
        return None
    at = utc(call.started_at) or datetime.now(UTC)
    variants = [variant for variant in listing.variants if variant.constraint is None or variant.constraint.active(at)]
    if call.service_tier in _DISCOUNTED and not variants:
        return None
    # The length of one request picks the tier. A sum of many tells nothing of that, so it gets the lowest.
    context = 0 if call.bulk else call.input_tokens + call.cache_read_tokens + call.cache_write_tokens
    rates = next(rates for rates in _tariff(listing, at, variants) if context >= rates.least_context)
    dollars = _charge(call, rates)
    lacks_surcharge = not variants and (call.speed not in _STANDARD or call.service_tier not in _STANDARD)
    return Floor(dollars) if lacks_surcharge or (call.web_searches and rates.web_search is None) else dollars


def _charge(call: ModelCall, rates: _Rates) -> float:
    # The library's own `calc_price` agrees with this sum, but takes eight seconds over a 200 MB session.
    for_tokens = (
        call.input_tokens * rates.input
        + call.output_tokens * rates.output
        + call.cache_read_tokens * rates.cache_read
        + (call.cache_write_tokens - call.cache_write_1h_tokens) * rates.cache_write
        + call.cache_write_1h_tokens * rates.cache_write_1h
    )
    return for_tokens / 1e6 + (rates.request + call.web_searches * (rates.web_search or 0)) / 1e3


def _tariff(listing: _Listing, at: datetime, variants: list["PriceVariant"]) -> list[_Rates]:
    """Return the rates for each length of context, the longest first."""
    key = (id(listing.model.get_prices(at)), *map(id, variants))
    if key not in listing.tariffs:
        prices = listing.model.get_prices(at, listing.context)
        starts = {tier.start + 1 for price in vars(prices).values() for tier in getattr(price, "tiers", ())}
        listing.tariffs[key] = [_rates(prices, context) for context in sorted({0, *starts}, reverse=True)]
    return listing.tariffs[key]


def _rates(prices: "ModelPrice", context: int) -> _Rates:
    def rate(unit: str, otherwise: float = 0) -> float:
        price = vars(prices).get(unit)
        if hasattr(price, "tiers") and price is not None:
            price = next((tier.price for tier in reversed(price.tiers) if context > tier.start), price.base)
        return otherwise if price is None else float(price)

    input = rate("input_mtok")
    write = rate("cache_write_mtok", input)
    return _Rates(
        least_context=context,
        input=input,
        output=rate("output_mtok"),
        cache_read=rate("cache_read_mtok", input),
        cache_write=write,
        cache_write_1h=rate("cache_write_1h_mtok", write),
        request=rate("requests_kcount"),
        web_search=None if prices.web_searches_kcount is None else rate("web_searches_kcount"),
    )


@lru_cache(maxsize=256)
def _listing(provider: str, name: str, speed: str, service_tier: str) -> _Listing | None:
    from genai_prices import Usage, calc_price

    context = {"speed": speed, "processing" if service_tier == "batch" else "service_tier": service_tier}
    for provider_id, spelling in _spellings(provider[:200], name[:200].lower()):
        try:
            priced = calc_price(Usage(), spelling, provider_id=provider_id)
        except LookupError:
            continue
        model = priced.model
        if spelling.endswith(":free") and not model.id.endswith(":free"):
            continue  # the paid model's name is the start of the free one's
        if not any(model is own for own in priced.provider.models):
            return _Listing(model, {}, [])  # a reseller has the vendor's standard prices alone
        variants = [variant for variant in model.price_variants or () if variant.when.items() <= context.items()]
        return _Listing(model, context, variants)
    return None


def _spellings(provider: str, name: str) -> Iterator[tuple[str | None, str]]:
    """Yield the providers and names to look a model up by, from the most exact to the vendor's own."""
    prefix, _, rest = name.partition("/")
    last = name.rpartition("/")[2]
    if provider:
        yield provider, name
    elif rest:
        yield "openrouter", name  # whose names are `vendor/model`
    if rest:
        yield prefix, rest
    if bedrock := _BEDROCK_NAME.match(last):
        yield "aws", last
        last = re.sub(r"-v\d(?::\d)?$", "", last[bedrock.end() :])
    if last:
        yield None, last
        yield "openai", last  # the table does not tell from its name that `codex-mini-latest` is OpenAI's
