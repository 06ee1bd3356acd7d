"""`--by tool`: how often each tool was called, failed or was refused."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from braindump_core import Entry, History, Message, Selection, ToolResult, ToolUse

ERROR_LENGTH = 300  # As in a turn's `errors`.


class ToolFigures(Struct):
    calls: int
    failures: int
    refusals: int
    commonest_error: str | None
    commonest_error_count: int


class _Counts(Struct):
    calls: int = 0
    refusals: int = 0
    errors: Counter[str] = field(default_factory=Counter)

    def add(self, result: ToolResult | None) -> None:
        self.calls += 1
        if result and result.outcome == "refused":
            self.refusals += 1
        elif result and result.outcome == "failed":
            self.errors[(result.error or result.text)[:ERROR_LENGTH]] += 1

    def figures(self) -> ToolFigures:
        error, count = self.errors.most_common(1)[0] if self.errors else (None, 0)
        return ToolFigures(self.calls, self.errors.total(), self.refusals, error, count)


def count_tools(history: History) -> tuple[dict[str, ToolFigures], ToolFigures]:
    """The figures of each tool, the most used first, and their total."""
    tools: dict[str, _Counts] = defaultdict(_Counts)
    total = _Counts()
    for session in history.sessions(any_start=True):
        for _, entries in session.threads():
            for name, result in _tool_calls(entries, history.selection):
                tools[name].add(result)
                total.add(result)
        del session  # Or it would live on while the next one is parsed.
    names = sorted(tools, key=lambda name: (-tools[name].calls, name))
    return {name: tools[name].figures() for name in names}, total.figures()


def _tool_calls(
    entries: list[Entry], selection: Selection
) -> Iterator[tuple[str, ToolResult | None]]:
    """Pair the name of each call that was made within the time bounds with its result.

    Some providers repeat their ids. Results then answer, in order, the latest response that used
    the id.
    """
    waiting: dict[str, deque[str | None]] = defaultdict(deque)  # None for one that is left out.
    asked_in: dict[str, object] = {}
    for message in entries:
        if not isinstance(message, Message):
            continue
        counts = not message.inherited and selection.covers(message.timestamp)
        response = message.call_id or id(message)
        for block in message.content:
            if isinstance(block, ToolUse):
                if asked_in.get(block.id) != response:
                    yield from _unanswered(waiting.pop(block.id, ()))
                asked_in[block.id] = response
                waiting[block.id].append(block.name if counts else None)
            elif isinstance(block, ToolResult):
                if uses := waiting.get(block.tool_use_id):
                    if (name := uses.popleft()) is not None:
                        yield name, block
                elif uses is None and counts:  # The log lost the call, but not its result.
                    yield "unknown", block
    yield from _unanswered(name for uses in waiting.values() for name in uses)


def _unanswered(names: Iterable[str | None]) -> Iterator[tuple[str, None]]:
    return ((name, None) for name in names if name is not None)
