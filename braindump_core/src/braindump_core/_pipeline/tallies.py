"""Split what a session did within the time bounds by day and model."""

from collections import defaultdict
from datetime import date, datetime

from .._model.entries import Call
from .._model.session import Session, uncounted_work
from .._model.tally import Tally
from .._model.threads import total_tokens
from .._model.turns import Turn
from .pricing import Pricing
from .selection import Selection

DayAndModel = tuple[date | None, str | None]


def split_session(
    session: Session, turns: list[Turn], selection: Selection, pricing: Pricing
) -> dict[DayAndModel, Tally]:
    def key(time: datetime | None, model: str | None) -> DayAndModel:
        return time.astimezone(selection.timezone).date() if time else None, model

    is_within = selection.within(session)
    calls: dict[DayAndModel, list[Call]] = defaultdict(list)
    has_total = False
    for call in session.calls():
        has_total |= call.purpose == "total"
        if is_within(call):
            calls[key(call.timestamp, call.model)].append(call)
    tallies = defaultdict(Tally, {at: _add_up(each, pricing) for at, each in calls.items()})

    for entry, model in uncounted_work(session):
        time = entry.timestamp if entry else session.start
        if is_within(entry) if entry else selection.covers(time):
            tallies[key(time, model or session.model)].cost.tokens_unknown = True

    for turn in turns:
        if is_within(turn):
            tally = tallies[key(turn.timestamp, turn.model or session.model)]
            tally.turns += 1
            tally.interrupted_turns += turn.interrupted
            tally._needs_total |= has_total and turn.tokens_unknown and not turn.api_calls

    if not tallies and selection.covers(session.start):  # It still is a session.
        return {key(session.start, session.model): Tally()}
    return dict(tallies)


def _add_up(calls: list[Call], pricing: Pricing) -> Tally:
    return Tally(
        calls=len(calls),
        tokens=total_tokens(calls),
        cost=pricing.cost_of_calls(calls),
        cache_unknown=any(call.cache_unknown for call in calls),
        _has_total=any(call.purpose == "total" for call in calls),
    )
