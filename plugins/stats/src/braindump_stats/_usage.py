"""Add up turns and calls, each at its own time, into rows."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from braindump_core import Call, Entry, History, Message, Selection, Session, Turn

from ._dimensions import PERIODS, Dimension, Projects, Slice
from ._prices import Prices
from ._tally import FIGURE_COLUMNS, Tally

SESSION_DETAILS = ("agent", "start", "project", "title")


class Row(Struct):
    labels: dict[str, Any]
    tally: Tally

    def as_json(self) -> dict[str, Any]:
        return self.labels | self.tally.as_json()

    def cells(self) -> list[object]:
        return [*self.labels.values(), *self.tally.cells()]


class Report(Struct):
    by: Sequence[Dimension]
    rows: list[Row]
    total: Tally

    def columns(self) -> list[str]:
        return [*_label_names(self.by), *FIGURE_COLUMNS]


def add_up(history: History, by: Sequence[Dimension], prices: Prices) -> Report:
    rows: dict[tuple[Any, ...], Row] = {}
    total = Tally()
    projects = Projects()
    names = _label_names(by)
    for number, session in enumerate(history.sessions(any_start=True)):
        slices = _slice(session, history.turns(session), history.selection, prices)
        about = {
            "session": session.id,
            "agent": session.agent,
            "start": session.start,
            "project": projects.of(session.working_dir),
            "title": session.title,
        }
        parts: dict[tuple[Any, ...], list[Tally]] = defaultdict(list)
        for where, tally in slices.items():
            labels = about | where.labels()
            # A session goes by its number: ids may repeat, and sessions come in order of start.
            key = tuple(number if name == "session" else labels[name] for name in by)
            if key not in rows:
                rows[key] = Row({name: labels[name] for name in names}, Tally())
            parts[key].append(tally)
        for key, tallies in parts.items():
            rows[key].tally.add_session(tallies)
        if slices:
            total.add_session(list(slices.values()))
        del session  # Or it would live on while the next one is parsed.
    return Report(by, _in_order(rows, by), total)


def _label_names(by: Sequence[Dimension]) -> list[str]:
    return list(dict.fromkeys([*by, *(SESSION_DETAILS if "session" in by else ())]))


def _slice(
    session: Session, turns: list[Turn], selection: Selection, prices: Prices
) -> dict[Slice, Tally]:
    """Split what a session did within the time bounds by day and model."""
    slices: dict[Slice, Tally] = defaultdict(Tally)

    def tally_at(time: datetime | None, model: str | None) -> Tally:
        local = time and time.astimezone(selection.timezone)
        return slices[Slice(local and local.date(), model)]

    has_total = False
    for _, entries in session.threads():
        calls = [entry for entry in entries if isinstance(entry, Call)]
        for call in calls:
            has_total |= call.purpose == "total"
            time = session.end if call.purpose == "total" else call.timestamp
            if selection.covers(time):
                rates = prices.rates(call, session.provider, time or session.end)
                tally_at(time, call.model).add_call(call, rates)
        for answer in () if calls else _answers(entries):
            if selection.covers(answer.timestamp):
                tally_at(answer.timestamp, answer.model or session.model).tokens_unknown = True

    for turn in turns:
        if selection.covers(turn.timestamp):
            tally = tally_at(turn.timestamp, turn.model or session.model)
            tally.turns += 1
            tally.interrupted_turns += turn.interrupted
            tally.needs_total |= has_total and turn.tokens_unknown and not turn.api_calls
            tally.tokens_unknown |= any(run.subagent.file is None for run in turn.subagents)

    if not slices and selection.covers(session.start):  # It still is a session.
        tally_at(session.start, session.model)
    return slices


def _answers(entries: list[Entry]) -> list[Message]:
    messages = [entry for entry in entries if isinstance(entry, Message)]
    return [message for message in messages if message.origin == "model" and not message.inherited]


def _in_order(rows: dict[tuple[Any, ...], Row], by: Sequence[Dimension]) -> list[Row]:
    """Periods and sessions go by time, and the rest by cost and then tokens, largest first."""
    cost: dict[tuple[str, Any], float] = defaultdict(float)
    tokens: dict[tuple[str, Any], int] = defaultdict(int)
    for key, row in rows.items():
        for label in zip(by, key, strict=True):
            cost[label] += row.tally.cost
            tokens[label] += row.tally.all_tokens

    def place(label: tuple[str, Any]) -> tuple[Any, ...]:
        name, value = label
        if name in PERIODS or name == "session":
            return value is None, value
        return -cost[label], -tokens[label], value or ""

    order = sorted(rows, key=lambda key: [place(label) for label in zip(by, key, strict=True)])
    return [rows[key] for key in order]
