"""Turn a log's token counts into the model's."""

from .._model.entries import Tokens


def disjoint_tokens(
    *,
    prompt: int | None,
    output: int | None,
    cache_read: int | None = None,
    cache_write: int | None = None,
) -> Tokens:
    """Make `Tokens` from a `prompt` count that includes both cache counts. None counts as 0.

    If the cache counts exceed the prompt, they are kept, and nothing is uncached.
    """
    read, written = cache_read or 0, cache_write or 0
    return Tokens(max((prompt or 0) - read - written, 0), read, written, output or 0)
