"""The figures of a row, and what is not known about them."""

from typing import Any

from msgspec import Struct

from braindump_core import Call, Tokens

from ._prices import Rates, price_name

FIGURE_COLUMNS = (
    *("sessions", "turns", "interrupted_turns", "api_calls"),
    *Tokens.__struct_fields__,
    *("cost_usd", "unpriced_calls", "unpriced_models", "tokens_unknown", "cache_unknown"),
)


class Tally(Struct):
    sessions: int = 0
    turns: int = 0
    interrupted_turns: int = 0
    calls: int = 0
    tokens: Tokens = Tokens()
    cost: float = 0.0
    priced_calls: int = 0
    unpriced_calls: int = 0
    unpriced_models: set[str] = set()
    tokens_unknown: bool = False
    cache_unknown: bool = False
    overpriced: bool = False  # Tokens that may have been cached were priced as uncached.
    has_total: bool = False  # Some usage here is a session's total.
    needs_total: bool = False  # Some turns here are paid for in a session's total.

    def add_call(self, call: Call, rates: Rates | None) -> None:
        self.calls += 1
        self.has_total |= call.purpose == "total"
        self.cache_unknown |= call.cache_unknown
        if rates is None:
            self.unpriced_calls += 1
            self.unpriced_models.add(price_name(call))
        if call.tokens is None:
            self.tokens_unknown = True
            return
        self.tokens += call.tokens
        if rates is not None:
            self.priced_calls += 1
            self.overpriced |= call.cache_unknown
            self.cost += rates.cost(call.tokens, call.cache_write_1h)

    def add_session(self, parts: list["Tally"]) -> None:
        """Add those parts of one session that belong here."""
        self.sessions += 1
        for part in parts:
            self.turns += part.turns
            self.interrupted_turns += part.interrupted_turns
            self.calls += part.calls
            self.tokens += part.tokens
            self.cost += part.cost
            self.priced_calls += part.priced_calls
            self.unpriced_calls += part.unpriced_calls
            self.unpriced_models |= part.unpriced_models
            self.tokens_unknown |= part.tokens_unknown
            self.cache_unknown |= part.cache_unknown
            self.overpriced |= part.overpriced
            self.has_total |= part.has_total
            self.needs_total |= part.needs_total
        # The total that pays for these turns may be dated in another row.
        if any(part.needs_total for part in parts) and not any(part.has_total for part in parts):
            self.tokens_unknown = True

    @property
    def api_calls(self) -> int | None:
        return None if self.has_total or self.needs_total else self.calls

    @property
    def all_tokens(self) -> int:
        return self.tokens.prompt_size + self.tokens.output

    @property
    def cost_is_partial(self) -> bool:
        return bool(self.unpriced_calls) or self.tokens_unknown

    @property
    def cost_usd(self) -> float | None:
        """The cost of the calls that could be priced. None if there was usage, but no such call."""
        return None if self.cost_is_partial and not self.priced_calls else round(self.cost, 6)

    def counts(self) -> list[tuple[int, bool]]:
        """The four token counts, each with whether it is complete."""
        known = not self.tokens_unknown
        cache_known = known and not self.cache_unknown
        return [
            (self.tokens.input, known),
            (self.tokens.cache_read, cache_known),
            (self.tokens.cache_write, cache_known),
            (self.tokens.output, known),
        ]

    def unpriced_note(self) -> str:
        models = ", ".join(sorted(self.unpriced_models))
        return f"No price is known for {models}: left out of the cost. --prices FILE adds prices."

    def as_json(self) -> dict[str, Any]:
        return {
            "sessions": self.sessions,
            "turns": self.turns,
            "interrupted_turns": self.interrupted_turns,
            "api_calls": self.api_calls,
            "tokens": self.tokens,
            "cost_usd": self.cost_usd,
            "unpriced_calls": self.unpriced_calls,
            "unpriced_models": sorted(self.unpriced_models),
            "tokens_unknown": self.tokens_unknown,
            "cache_unknown": self.cache_unknown,
        }

    def cells(self) -> list[object]:
        """The values of FIGURE_COLUMNS. A count of which nothing is known is empty."""
        counts = [count if count or complete else None for count, complete in self.counts()]
        flat: dict[str, object] = self.as_json() | dict(
            zip(Tokens.__struct_fields__, counts, strict=True)
        )
        flat["unpriced_models"] = ", ".join(sorted(self.unpriced_models))
        return [flat[column] for column in FIGURE_COLUMNS]
