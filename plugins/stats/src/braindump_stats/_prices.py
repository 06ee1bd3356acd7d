"""Price a call: from the user's own rates, else from the list that genai-prices bundles.

The library's `calc_price` is too slow to run on every call, so its rates are looked up once and
multiplied here.
"""

from __future__ import annotations

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from braindump_core import Call, Tokens

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, ModelPrice

# Anthropic and OpenAI each have their own word for it.
FAST_MODE = {"speed": "fast", "service_tier": "fast"}
LATEST = datetime.max.replace(tzinfo=UTC)


class Rates(Struct, frozen=True):
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    @classmethod
    def completed(
        cls,
        input: float,
        output: float,
        cache_read: float | None,
        cache_write: float | None,
        cache_write_1h: float | None,
    ) -> Rates:
        """Tokens without a rate of their own cost as much as the wider kind that holds them."""
        read = input if cache_read is None else cache_read
        write = input if cache_write is None else cache_write
        return cls(input, output, read, write, write if cache_write_1h is None else cache_write_1h)

    def cost(self, tokens: Tokens, cache_write_1h: int) -> float:
        return (
            tokens.input * self.input
            + tokens.output * self.output
            + tokens.cache_read * self.cache_read
            + (tokens.cache_write - cache_write_1h) * self.cache_write
            + cache_write_1h * self.cache_write_1h
        ) / 1e6


# From the longest prompts down: the size that a prompt must exceed, and the whole call's rates.
Tiers = list[tuple[int, Rates]]


class Prices:
    def __init__(self, own: dict[str, Rates]) -> None:
        self._own = own
        self._tiers: dict[int, Tiers] = {}
        self.unused = dict.fromkeys(own)  # Of the user's own models; perhaps misspelled.

    def rates(self, call: Call, provider: str | None, time: datetime | None) -> Rates | None:
        """The rates that held for this call at that time, or None if they are not known."""
        if self._own and (name := price_name(call).lower()) in self._own:
            self.unused.pop(name, None)
            return self._own[name]
        model = _listed_model(call.model, provider) if call.model else None
        if model is None:
            return None
        # A total sums many prompts, and says nothing of the size of any.
        size = call.tokens.prompt_size if call.tokens and call.purpose != "total" else 0
        for start, rates in self._tiers_at(model, time or LATEST, call.fast):
            if size > start:
                return rates
        return None

    def _tiers_at(self, model: ModelInfo, time: datetime, fast: bool) -> Tiers:
        standard = model.get_prices(time)
        if fast:  # Its rates have dates of their own, and come as a new object each time.
            price = model.get_prices(time, FAST_MODE)
            return [] if price == standard else _tiers(price)
        if (key := id(standard)) not in self._tiers:
            self._tiers[key] = _tiers(standard)
        return self._tiers[key]


def price_name(call: Call) -> str:
    """The name under which a call is reported as unpriced, and can be priced in a file."""
    return (call.model or "(unknown model)") + (" (fast)" if call.fast else "")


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
            tiers.append((start, Rates.completed(uncached, output, *cached)))
    return tiers
