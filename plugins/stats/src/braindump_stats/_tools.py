"""`--by tool` and `--by command`: how often each tool or program ran, failed or was refused."""

from collections import Counter, defaultdict
from functools import partial

from msgspec import Struct, field

from braindump_core import History, Selection, Session, ToolRun

from ._dimensions import Dimension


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

    def add(self, other: "_Counts") -> None:
        self.calls += other.calls
        self.refusals += other.refusals
        self.errors.update(other.errors)

    def figures(self) -> ToolFigures:
        error, count = self.errors.most_common(1)[0] if self.errors else (None, 0)
        return ToolFigures(self.calls, self.errors.total(), self.refusals, error, count)


def count_tools(history: History, by: Dimension) -> tuple[dict[str, ToolFigures], ToolFigures]:
    """The figures of each tool or program, the most used first, and their total."""
    tools: dict[str, _Counts] = defaultdict(_Counts)
    total = _Counts()
    for counted in history.map(partial(_count, history.selection, by), any_start=True):
        for name, counts in counted.items():
            tools[name].add(counts)
            total.add(counts)
    names = sorted(tools, key=lambda name: (-tools[name].calls, name))
    return {name: tools[name].figures() for name in names}, total.figures()


def _count(selection: Selection, by: Dimension, session: Session) -> dict[str, _Counts]:
    tools: dict[str, _Counts] = defaultdict(_Counts)
    for _, run in session.tool_runs():
        if selection.covers(run.message.timestamp) and (name := _name(run, by)) is not None:
            counts = tools[name]
            counts.calls += 1
            counts.refusals += run.outcome == "refused"
            if (cause := run.cause) is not None:
                counts.errors[cause] += 1
    return tools


def _name(run: ToolRun, by: Dimension) -> str | None:
    if by == "tool":
        return run.name
    if run.use and (run.use.command or run.use.kind == "shell"):
        return run.use.program or "unknown"
    return None
