"""Reconcile Goose's three accounts of tokens: the ledger, the rows' usage and the totals."""

from collections import defaultdict, deque

from msgspec import Struct

from braindump_core import Call

from ._authors import Kind
from ._copies import Inheritance, Ledgers
from ._records import Charge, Counts, Log, Row


class Bill(Struct, gc=False):
    by_row: dict[int, Call]  # By the position of the call's first row.
    rowless: list[Call]  # Their rows were deleted.
    total: Call | None  # What is known only as a sum, or not at all.


def settle(log: Log, kinds: list[Kind], inheritance: Inheritance | None, ledgers: Ledgers) -> Bill:
    own = range(inheritance.rows if inheritance else 0, len(log.rows))
    unused: defaultdict[tuple[Counts, bool], deque[Charge]] = defaultdict(deque)
    for charge in log.ledger:
        unused[charge.counts, charge.is_compaction].append(charge)
    in_own_ledger = {charge.counts for charge in log.ledger}

    placed: dict[int, Charge] = {}
    explained = [charge.counts for charge in log.ledger]
    for index in own:
        row = log.rows[index]
        if row.metadata.usage is None:
            continue
        counts, is_compaction = row.metadata.usage.counts, kinds[index] == "summary"
        if matches := unused[counts, is_compaction] or unused[counts, not is_compaction]:
            placed[index] = matches.popleft()
            continue
        explained.append(counts)
        # If another ledger has it, this is a copy whose original was cleared.
        if counts in in_own_ledger or counts not in ledgers:
            placed[index] = Charge(f"row:{index}", counts, row.time, None, is_compaction)

    used = {charge.id for charge in placed.values()}
    compactions = [c for c in log.ledger if c.is_compaction and c.id not in used]
    summaries = [index for index in own if kinds[index] == "summary" and index not in placed]
    placed.update(zip(reversed(summaries), reversed(compactions), strict=False))
    used = {charge.id for charge in placed.values()}

    remainder = _remainder(log, explained, inheritance)
    is_unbilled = not explained and any(kinds[index] == "model" for index in own)
    return Bill(
        {index: _call(charge, log.rows[index], log) for index, charge in placed.items()},
        [_call(charge, None, log) for charge in log.ledger if charge.id not in used],
        _total(remainder, log) if any(remainder) or is_unbilled else None,
    )


def requested_model(row: Row) -> str | None:
    return row.metadata.inference.requested_model if row.metadata.inference else None


def _call(charge: Charge, row: Row | None, log: Log) -> Call:
    model = charge.model or (requested_model(row) if row else None) or log.model
    call = Call(charge.id, charge.counts.disjoint(), charge.time, model)
    call.purpose = "compaction" if charge.is_compaction else "answer" if row else "other"
    return call


def _remainder(log: Log, explained: list[Counts], inheritance: Inheritance | None) -> Counts:
    columns = zip(log.header.totals, *explained, strict=True)
    remainder = Counts._make(max(total - sum(calls), 0) for total, *calls in columns)
    if inheritance:  # An import brings its origin's totals along.
        has_usage = any(row.metadata.usage for row in log.rows[: inheritance.rows])
        if has_usage or remainder == inheritance.origin_totals:
            return Counts()
    return remainder


def _total(remainder: Counts, log: Log) -> Call:
    if not any(remainder):
        return Call("total", None, model=log.model, purpose="total")
    # The first call after an upgrade starts the cache totals at 0, whatever went before.
    may_predate_cache = log.header.accumulated_cache_read_tokens is None or bool(log.ledger)
    unknown = may_predate_cache and not (remainder.cache_read or remainder.cache_write)
    tokens = remainder.disjoint()
    return Call("total", tokens, model=log.model, purpose="total", cache_unknown=unknown)
