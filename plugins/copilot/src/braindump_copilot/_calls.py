"""Work out a session's calls. Each run of the client keeps its usage in one of three places."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from operator import attrgetter

from msgspec import Struct

from braindump_core import Call, Problems, Tokens

from ._events import Event, ModelTotals, Requests, Usage
from ._store import Store, UsageRow

PROVIDER = "github-copilot"
_NANO_CREDITS_PER_DOLLAR = 1e11  # A credit is a cent.
_CONVERSATION = (None, "user", "agent", "sub-agent")  # Who asks for an answer.
_TIME = attrgetter("time")
_UNDATED = datetime.min.replace(tzinfo=UTC)


class Step(Struct, gc=False):
    """An event, with what the rest of its log says about it."""

    event: Event
    agent: str | None  # The subagent whose event it is.
    inherited: bool = False
    model: str | None = None
    by_model: bool = False  # It is a message that the model wrote.
    call: Call | None = None  # The one that produced that message.


# A call of a thread, and the position in its run of the step that it comes before.
Placed = tuple[int, str | None, Call]


class Ledger:
    """Bills one session's runs, in order."""

    def __init__(self, store: Store, problems: Problems) -> None:
        self._store, self._problems = store, problems
        self._rows: list[UsageRow] | None = None
        self._totals: dict[str, list[int]] = {}  # The latest, by model.
        self._copies_since_totals = False

    def bill(self, run: list[Step], since: datetime | None, until: datetime | None) -> list[Placed]:
        """Give each of the model's messages its call, and return the calls that have none."""
        responses = _responses(run)
        calls = list(_records(run)) or list(self._rows_of(run, since, until))
        loose = _pair(run, responses, calls) if calls else list(self._totals_of(run, responses))
        if totals := _last_totals(run):
            self._totals, self._copies_since_totals = totals, False
        else:
            self._copies_since_totals |= any(step.inherited and step.by_model for step in run)
        return loose

    def _rows_of(
        self, run: list[Step], since: datetime | None, until: datetime | None
    ) -> Iterator[Placed]:
        if self._rows is None:
            self._rows = self._store.rows(self._problems)
        first = bisect_left(self._rows, since, key=_TIME) if since else 0
        last = bisect_left(self._rows, until, key=_TIME) if until else None
        times = list(accumulate((step.event.timestamp or _UNDATED for step in run), max))
        for row in self._rows[first:last]:
            call = call_of(row.usage(), row.time)
            yield bisect_left(times, row.time), row.agent_id, call

    def _totals_of(self, run: list[Step], responses: list[int]) -> Iterator[Placed]:
        """The last resort: a total for each model, from the event that ends the run."""
        if not responses:
            return
        answers = [run[position] for position in responses]
        totals = _last_totals(run)
        written = sum(s.event.data.output_tokens or 0 for s in run if s.by_model)
        totals = _own_share(totals, self._totals, written)
        requests = sum(counts[0] for counts in totals.values())
        # A fork's totals run on from its origin's, which may not have been written yet.
        if not requests or (self._copies_since_totals and requests > len(answers)):
            for model in dict.fromkeys(answer.model for answer in answers):
                yield len(run), None, Call("", None, None, model, "total")
            return
        for model, (count, *tokens, credits) in totals.items():
            if count or any(tokens):
                call = Call("", Tokens(*tokens), None, model, "total")
                call.logged_cost = credits / _NANO_CREDITS_PER_DOLLAR or None
                call.lower_bound = requests < len(answers)  # A rewind or compaction reset them.
                yield len(run), None, call
        # The subagents' tokens are in those totals. An empty one says that none are missing.
        for agent, model in {a.agent: a.model for a in answers if a.agent}.items():
            yield len(run), agent, Call("", Tokens(), None, model, "total")


def call_of(usage: Usage, time: datetime | None) -> Call:
    call = Call("", usage.tokens(), time, usage.model)
    call.purpose = "answer" if usage.initiator in _CONVERSATION else "other"
    if usage.is_byok:
        named = usage.model_provider != "other" and usage.model_provider
        call.provider = named or usage.provider_type or "other"
    if usage.copilot_usage and usage.copilot_usage.total_nano_aiu:
        call.logged_cost = usage.copilot_usage.total_nano_aiu / _NANO_CREDITS_PER_DOLLAR
    return call


def _responses(run: list[Step]) -> list[int]:
    """Where each response begins. A long one is logged as several messages."""
    return [
        position
        for position, step in enumerate(run)
        if step.by_model and not step.inherited and not step.event.data.chunk_index
    ]


def _records(run: list[Step]) -> Iterator[Placed]:
    for position, step in enumerate(run):
        usage = step.event.data.usage
        if usage and usage.initiator != "compaction" and not step.inherited:
            yield position, step.agent, call_of(usage, step.event.timestamp)


def _pair(run: list[Step], responses: list[int], calls: list[Placed]) -> list[Placed]:
    """A call is logged just before its response. Returns those that have no response."""
    loose = [placed for placed in calls if placed[2].purpose != "answer"]
    waiting: defaultdict[str | None, list[Placed]] = defaultdict(list)
    for placed in reversed(calls):
        if placed[2].purpose == "answer":
            waiting[placed[1]].append(placed)
    threads: defaultdict[str | None, list[int]] = defaultdict(list)
    for position in responses:
        threads[run[position].agent].append(position)
    for agent, positions in threads.items():
        own = waiting[agent]
        one_each = len(own) == len(positions)  # Then their order tells more than their times.
        for position in positions:
            due = [own.pop()] if one_each else []
            while own and not one_each and own[-1][0] <= position:
                due.append(own.pop())
            step = run[position]
            step.call = due.pop()[2] if due else Call("", None, step.event.timestamp, step.model)
            loose += due
    return loose + [placed for own in waiting.values() for placed in reversed(own)]


def _last_totals(run: list[Step]) -> dict[str, list[int]]:
    """By model: the requests, the four counts of `Tokens`, and the credits."""
    logged = (step.event.data.model_metrics for step in reversed(run) if not step.agent)
    return {model: _counts(totals) for model, totals in next(filter(None, logged), {}).items()}


def _counts(totals: ModelTotals) -> list[int]:
    tokens = (totals.usage and totals.usage.tokens()) or Tokens()
    counts = [tokens.input, tokens.cache_read, tokens.cache_write, tokens.output]
    return [(totals.requests or Requests()).count, *counts, round(totals.total_nano_aiu or 0)]


def _own_share(
    totals: dict[str, list[int]], earlier: dict[str, list[int]], written: int
) -> dict[str, list[int]]:
    """Take the earlier totals out, if these ran on from them. That depends on the version.

    `written` is the output that the run's messages state, which is 0 where they state none.
    """
    if not earlier.keys() <= totals.keys():
        return totals
    rest = {
        model: [now - then for now, then in zip(counts, earlier.get(model, [0] * 6), strict=True)]
        for model, counts in totals.items()
    }
    if any(count < 0 for counts in rest.values() for count in counts):
        return totals
    return min(totals, rest, key=lambda each: abs(sum(c[4] for c in each.values()) - written))
