"""Price calls by the list that genai-prices bundles.

The library's `calc_price` is too slow to run on every call, so its rates are looked up once and
multiplied here.
"""

from __future__ import annotations

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from braindump_core import Call, Rates, hookimpl

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, ModelPrice

WORKER_SAFE = True

# Anthropic and OpenAI each have their own word for it.
FAST_MODE = {"speed": "fast", "service_tier": "fast"}
LATEST = datetime.max.replace(tzinfo=UTC)


# From the longest prompts down: the size that a prompt must exceed, and the whole call's rates.
Tiers = list[tuple[int, Rates]]


_standard_tiers: dict[int, Tiers] = {}


@hookimpl(trylast=True)
def price_call(call: Call) -> float | None:
    model = _listed_model(call.model, call.provider) if call.model else None
    if model is None:
        return None
    # A total sums many prompts, and says nothing of the size of any.
    size = call.tokens.prompt_size if call.tokens and call.purpose != "total" else 0
    for start, rates in _tiers_at(model, call.timestamp or LATEST, call.fast):
        if size > start:
            return rates.price(call)
    return None


def _tiers_at(model: ModelInfo, time: datetime, fast: bool) -> Tiers:
    standard = model.get_prices(time)
    if fast:  # Its rates have dates of their own, and come as a new object each time.
        price = model.get_prices(time, FAST_MODE)
        return [] if price == standard else _tiers(price)
    if (key := id(standard)) not in _standard_tiers:
        _standard_tiers[key] = _tiers(standard)
    return _standard_tiers[key]


@cache
def _listed_model(name: str, provider: str | None) -> ModelInfo | None:
    from genai_prices.data_snapshot import get_snapshot

    # After the session's provider comes the one that the name's own form suggests.
    if "/" in name:
        sellers = [provider, "openrouter"]
    elif ":" in name or "anthropic." in name:  # Bedrock's, or a local model's tag as in `x:8b`.
        sellers = [provider, "aws"] if provider else ["aws"]
    else:
        sellers = [provider, None]  # None is the model's maker.
    for seller in sellers:
        try:
            return get_snapshot().find_provider_model(name, None, seller, None)[1]
        except LookupError:
            continue
    return None


def _tiers(price: ModelPrice) -> Tiers:
    from genai_prices.types import TieredPrices

    listed = [getattr(price, f"{kind}_mtok") for kind in Rates.__struct_fields__]
    tiered = [rate for rate in listed if isinstance(rate, TieredPrices)]
    starts = {-1, *(tier.start for rate in tiered for tier in rate.tiers)}

    def above(start: int, rate: Decimal | TieredPrices | None) -> float | None:
        if isinstance(rate, TieredPrices):
            rate = next((t.price for t in reversed(rate.tiers) if t.start <= start), rate.base)
        return None if rate is None else float(rate)

    tiers = []
    for start in sorted(starts, reverse=True):
        uncached, output, *cached = (above(start, rate) for rate in listed)
        if uncached is not None and output is not None:  # An entry without rates is not free.
            tiers.append((start, Rates(uncached, output, *cached)))
    return tiers
