"""Recurring errors, and what worked after them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from braindump_core import ToolRun

from .reading import Action, Finding, Reading, count_sessions, newest_first

_LOOK_AHEAD = 40  # In shell calls. What comes later is about something else.
_WORD = re.compile(r"[\w.-]+")


class Failure(Finding, kw_only=True):
    message: str  # Its cause.
    action: Action
    worked: str | None  # Another command, with which the same program then succeeded.


class RecurringError(Struct):
    message: str
    count: int
    sessions: int
    worked: str | None  # That of the first example.
    examples: list[Failure]  # All of them, the most instructive first.


def find_failures(reading: Reading) -> Iterator[Failure]:
    for stretch in reading.stretches:
        shell_runs = [run for run in stretch.runs if run.use and run.use.command]
        position = {id(run): number for number, run in enumerate(shell_runs, 1)}
        for run in stretch.runs:
            if (cause := run.cause) is not None:
                start = position.get(id(run), len(shell_runs))
                yield Failure(
                    **reading.place(stretch.turn, run.message.timestamp),
                    message=cause,
                    action=Action.of(run),
                    worked=_what_worked(run, shell_runs[start : start + _LOOK_AHEAD]),
                )


def group_failures(failures: Iterable[Failure]) -> list[RecurringError]:
    """Group by cause, and rank by sessions and then by count."""
    by_cause: dict[str, list[Failure]] = defaultdict(list)
    for failure in newest_first(failures):
        by_cause[failure.message].append(failure)
    errors = []
    for message, examples in by_cause.items():
        examples.sort(key=lambda each: -_likeness(each.action.command, each.worked))
        sessions = count_sessions(examples)
        errors.append(
            RecurringError(message, len(examples), sessions, examples[0].worked, examples)
        )
    return sorted(errors, key=lambda error: (-error.sessions, -error.count))


def _what_worked(failed: ToolRun, later: list[ToolRun]) -> str | None:
    """Of the program's later successes, the command that is most like the failed one."""
    if not (failed.use and later and (program := failed.use.program)):
        return None
    # As in `uv run pytest` or `python -m pytest`, after a bare `pytest` was not found.
    launched = re.compile(rf"(?:\b(?:run|exec|npx|uvx|bunx)| -m) {re.escape(program)}(?!\S)")
    commands = []
    for run in later:
        if run.use and run.use.command and run.outcome == "ok":
            if run.use.command == failed.use.command:
                break  # The command was right, and something else was put right.
            if run.use.program == program or launched.search(run.use.command):
                commands.append(Action.of(run).command)
    original = Action.of(failed).command
    return max(commands, key=lambda command: _likeness(original, command), default=None)


def _likeness(one: str | None, other: str | None) -> float:
    """The share of their words that two commands have in common."""
    ours, theirs = set(_WORD.findall(one or "")), set(_WORD.findall(other or ""))
    return len(ours & theirs) / (len(ours | theirs) or 1)
