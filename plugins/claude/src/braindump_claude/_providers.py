"""Tell which cloud served a call. No field says so, but each marks its ids or model names."""

from functools import lru_cache

_BEDROCK, _VERTEX = "amazon-bedrock", "google-vertex"
_BY_ID_PREFIX = {"msg_bdrk_": _BEDROCK, "msg_vrtx_": _VERTEX, "req_vrtx_": _VERTEX}
_PREFIX_LENGTH = 9


def cloud_of(call_id: str, model: str | None) -> str | None:
    """The provider, unless it is Anthropic or cannot be told."""
    return _BY_ID_PREFIX.get(call_id[:_PREFIX_LENGTH]) or _cloud_of_model(model or "")


@lru_cache
def _cloud_of_model(model: str) -> str | None:
    if "anthropic.claude" in model or model.startswith("arn:aws:bedrock:"):
        return _BEDROCK
    return _VERTEX if model.startswith("claude-") and "@" in model else None
