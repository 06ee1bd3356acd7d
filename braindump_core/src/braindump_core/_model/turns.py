"""What the turn analysis returns."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from .entries import Call, Entry, Tokens
from .session import Subagent


class Skill(Struct, frozen=True, gc=False):
    name: str
    source: Literal["cli", "model"]  # Typed by the person, or chosen by the model.


class Work(Struct, kw_only=True, gc=False):
    """What one thread did: the figures that a turn and a subagent's run have in common."""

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


class SubagentRun(Work, kw_only=True, gc=False):
    subagent: Subagent
    completed_in_turn: int | None = None  # None if in the turn that launched it.

    def calls(self) -> list[Call]:
        """The calls that count in its figures."""
        return answer_calls(self.subagent.entries)


class Turn(Work, kw_only=True, gc=False):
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


def turn_finder(turns: Iterable[Turn]) -> Callable[[Entry | Subagent], Turn | None]:
    """Make a function that gives the turn of a main thread's entry, or of a whole subagent.

    It gives None for what lies outside every turn. Given `Session.threads()`, ask it about
    `subagent or entry`.
    """
    turn_of = {
        id(part): turn
        for turn in turns
        for part in (*turn.entries, *(run.subagent for run in turn.subagents))
    }
    return lambda part: turn_of.get(id(part))


def answer_calls(entries: list[Entry]) -> list[Call]:
    return [entry for entry in entries if type(entry) is Call and entry.purpose == "answer"]
