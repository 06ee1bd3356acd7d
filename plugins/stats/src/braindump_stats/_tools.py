"""`--by tool`: how often each tool was called, failed or was refused."""

from collections import Counter, defaultdict

from msgspec import Struct, field

from braindump_core import History, ToolResult, tool_runs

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
            for run in tool_runs(entries):
                if not run.message.inherited and history.selection.covers(run.message.timestamp):
                    result = run.results[-1] if run.results else None
                    tools[run.use.name if run.use else "unknown"].add(result)
                    total.add(result)
        del session  # Or it would live on while the next one is parsed.
    names = sorted(tools, key=lambda name: (-tools[name].calls, name))
    return {name: tools[name].figures() for name in names}, total.figures()
