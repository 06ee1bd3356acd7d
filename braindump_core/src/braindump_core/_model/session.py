"""A session: a main thread, its subagents, and what they used."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from .entries import Call, Entry, Message, Tokens


class Subagent(Struct, kw_only=True, gc=False):
    """A thread that works for a session. It counts in the turn that launched it, if any."""

    id: str | None
    entries: list[Entry] = []
    file: str | None = None  # Default: the session's. Without entries, None: its log is missing.
    description: str = ""
    slug: str | None = None
    parent_id: str | None = None  # The subagent that launched it, if the main thread did not.
    launched_by: str | None = None  # The id of a `ToolUse`.
    finished_at: datetime | None = None  # Default: in the turn that launched it.


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a session paid for: subagents and compaction included, inherited history not."""

    api_calls: int | None  # None where any part is known only as a total.
    tokens: Tokens
    cache_unknown: bool = False
    tokens_unknown: bool = False


class Session(Struct, kw_only=True, gc=False):
    """A main thread and its subagents. A source need give only `entries`."""

    entries: list[Entry]
    subagents: list[Subagent] = []  # Flat: nested ones name their parent.
    title: str | None = None
    slug: str | None = None  # Sessions that share one form a conversation.
    git_branch: str | None = None
    client_version: str | None = None
    provider: str | None = None
    model: str | None = None  # Default: the model of most answers.
    end: datetime | None = None  # Default: the latest entry.
    is_continuation: bool = False
    continues: str | None = None  # The `key` of the session that it was forked or resumed from.
    extra: dict[str, str] = {}

    # The core copies these from the ref, so that what was selected is what is delivered.
    agent: str = ""
    id: str = ""
    key: str = ""
    start: datetime | None = None
    working_dir: str | None = None
    file: str = ""

    def threads(self) -> Iterator[tuple[Subagent | None, list[Entry]]]:
        """Yield the main thread's entries, with None, and then each subagent with its own."""
        yield None, self.entries
        for subagent in self.subagents:
            yield subagent, subagent.entries

    def usage(self) -> Usage:
        """Add up every call of every thread."""
        calls: list[Call] = []
        unknown = False
        for _, entries in self.threads():
            own = [entry for entry in entries if type(entry) is Call]
            unknown = unknown or (not own and has_answers(entries))
            calls += own
        return Usage(
            api_calls=None if any(call.purpose == "total" for call in calls) else len(calls),
            tokens=total_tokens(calls),
            cache_unknown=any(call.cache_unknown for call in calls),
            tokens_unknown=unknown or any(call.tokens is None for call in calls),
        )


def own_entries(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not (type(entry) is Message and entry.inherited)]


def first_time(entries: list[Entry]) -> datetime | None:
    return next((entry.timestamp for entry in entries if entry.timestamp), None)


def has_answers(entries: list[Entry]) -> bool:
    return any(type(e) is Message and e.origin == "model" and not e.inherited for e in entries)


def total_tokens(calls: list[Call]) -> Tokens:
    uncached = cache_read = cache_write = output = 0
    for call in calls:
        if (tokens := call.tokens) is not None:
            uncached += tokens.input
            cache_read += tokens.cache_read
            cache_write += tokens.cache_write
            output += tokens.output
    return Tokens(uncached, cache_read, cache_write, output)


def main_model(calls: list[Call]) -> str | None:
    """The model of most calls; on a tie, the first used."""
    models = [call.model for call in calls if call.model]
    return max(dict.fromkeys(models), key=models.count, default=None)
