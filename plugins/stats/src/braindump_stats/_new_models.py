"""Agents' default models that genai-prices lacks. An entry here yields to one there.

The rates are those that Claude Code 2.1.358 shows, and by which it logs its own cost. A one-hour
cache write costs twice the input rate, as for every Claude model:
https://platform.claude.com/docs/en/build-with-claude/prompt-caching#pricing
"""

from decimal import Decimal

from genai_prices.types import ClauseStartsWith, ModelInfo, ModelPrice


def _model(name: str, **dollars_per_million: float) -> ModelInfo:
    rates = {f"{kind}_mtok": Decimal(str(rate)) for kind, rate in dollars_per_million.items()}
    return ModelInfo(name, ClauseStartsWith(name), prices=ModelPrice(**rates))


# fmt: off
NEW_MODELS = {
    "anthropic": [
        _model("claude-opus-5-6",
               input=4, output=20, cache_read=0.20, cache_write=5, cache_write_1h=8),
        _model("claude-sonnet-5-6",
               input=2, output=10, cache_read=0.10, cache_write=2.50, cache_write_1h=4),
    ],
}
# fmt: on
