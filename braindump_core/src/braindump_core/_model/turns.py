"""What the turn analysis returns."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from .entries import INTERRUPTS, Call, Entry, Event, Message, Tokens, ToolResult
from .reprs import short_repr
from .session import Subagent
from .threads import answer_calls, answer_calls_and_totals
from .tool_runs import ToolRun, tool_runs


class Skill(Struct, frozen=True, gc=False):
    name: str
    source: Literal["cli", "model"]  # Typed by the person, or chosen by the model.


class Figures(Struct, kw_only=True, gc=False):
    """What a turn and a subagent's run both say about their stretch of a thread."""

    duration_seconds: float | None = None
    model: str | None = None
    api_calls: int = 0
    tokens: Tokens = Tokens()
    tokens_unknown: bool = False
    tools: dict[str, int] = {}
    skills: list[Skill] = []
    errors: list[str] = []
    rejected_tools: list[str] = []
    api_errors: list[str] = []

    __repr__ = short_repr


class SubagentRun(Figures, kw_only=True, gc=False):
    """What one subagent did."""

    subagent: Subagent
    completed_in_turn: int | None = None  # None if in the turn that launched it.

    def calls(self) -> list[Call]:
        """The calls that count in its figures. If its log is missing, a total stands in."""
        if self.subagent.log_missing:
            return answer_calls_and_totals(self.subagent.entries)
        return answer_calls(self.subagent.entries)


class Turn(Figures, kw_only=True, gc=False):
    """A prompt and all that followed it. The figures cover the main thread."""

    index: int
    id: str
    timestamp: datetime | None
    user_text: str
    entries: list[Entry]  # Its stretch of the main thread, from the prompt on.
    mid_turn_messages: list[str] = []
    interrupted: bool = False
    interrupt_inferred: bool = False
    post_interrupt_text: str | None = None  # Set if interrupted.
    estimated_input_tokens: int | None = None  # Set if interrupted before any call.
    subagents: list[SubagentRun] = []  # Nested ones too.
    annotations: dict[str, Any] = {}  # For analyzer plugins: plain JSON data.

    def calls(self) -> list[Call]:
        """The calls that count in its figures, and then those of its subagents."""
        return answer_calls(self.entries) + [c for run in self.subagents for c in run.calls()]

    def cut_short(self) -> list[ToolRun]:
        """The tool calls that were refused, stopped or left unanswered when it was interrupted."""
        response: set[int] = set()  # By `id()`, the messages of the latest response.
        stopped: set[int] = set()  # Those of the one that was interrupted.
        call_id, answered = None, False
        for entry in self.entries:
            if type(entry) is Event and entry.kind in INTERRUPTS:
                stopped = response
            elif type(entry) is Message:
                if entry.origin == "model":
                    # The model went on, so whatever was refused before did not end the turn.
                    if entry.call_id != call_id or (answered and call_id is None):
                        response = set()
                    call_id, answered = entry.call_id, False
                response.add(id(entry))
                answered = answered or any(type(block) is ToolResult for block in entry.content)
        runs = [run for run in tool_runs(self.entries) if run.use and id(run.message) in stopped]
        return [run for run in runs if run.outcome not in ("ok", "failed")]


def turn_finder(turns: Iterable[Turn]) -> Callable[[Entry | Subagent], Turn | None]:
    """Make a function that gives the turn of a main thread's entry, or of a whole subagent.

    It gives None for what lies outside every turn. Given `Session.threads()`, ask it about
    `subagent or entry`.
    """
    turn_of = {
        id(member): turn
        for turn in turns
        for member in (*turn.entries, *(run.subagent for run in turn.subagents))
    }
    return lambda member: turn_of.get(id(member))
