"""Tokens and cost in ATIF's terms. What the log does not tell is left out."""

from braindump_core import Call, Cost, Tokens, Usage

from ._format import FinalMetrics, Metrics, extra


def call_metrics(call: Call, cost: Cost) -> Metrics | None:
    tokens, dollars = call.tokens, cost.unrounded_usd
    if tokens is None:
        return None if dollars is None else Metrics(cost_usd=dollars)
    return Metrics(
        prompt_tokens=tokens.prompt_size,
        completion_tokens=tokens.output,
        cached_tokens=_cached(tokens, call.cache_unknown),
        cost_usd=dollars,
        extra=extra(
            cache_creation_input_tokens=tokens.cache_write,
            tokens_unknown=call.tokens_unknown,
            cache_unknown=call.cache_unknown,
        ),
    )


def final_metrics(usage: Usage, cost: Cost, steps: int) -> FinalMetrics:
    tokens = usage.tokens
    totals = FinalMetrics(
        total_cost_usd=cost.usd,
        total_steps=steps,
        extra=extra(
            api_calls=usage.api_calls,
            total_cache_creation_input_tokens=tokens.cache_write,
            tokens_unknown=usage.tokens_unknown,
            cache_unknown=usage.cache_unknown,
            unpriced_calls=cost.unpriced_calls,
            unpriced_models=sorted(cost.unpriced_models),
        ),
    )
    if not (usage.tokens_unknown and tokens == Tokens()):
        totals.total_prompt_tokens = tokens.prompt_size
        totals.total_completion_tokens = tokens.output
        totals.total_cached_tokens = _cached(tokens, usage.cache_unknown)
    return totals


def _cached(tokens: Tokens, cache_unknown: bool) -> int | None:
    return None if cache_unknown and not tokens.cache_read else tokens.cache_read
