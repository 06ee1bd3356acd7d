"""Put a session together from its own log and those of its subagents."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from braindump_core import Entry, Problems, Session, Subagent, ToolUse

from ._authors import Kind, classify
from ._calls import settle
from ._copies import Inheritance, Ledgers
from ._records import Listing, Log, Row
from ._thread import lay_out

_FROM_A_PERSON = ("prompt", "skill", "steer", "local")


class Member(Struct, gc=False):
    listing: Listing
    parent_id: str | None  # None for the main thread.
    inheritance: Inheritance | None

    @property
    def start(self) -> datetime | None:
        """An import is created long after its messages."""
        first = self.inheritance.first_own_time if self.inheritance else self.listing.first_time
        return min(filter(None, [self.listing.created, first]), default=None)


class Team(Struct, gc=False):
    """A ref's notes: the main thread, and then its subagents."""

    members: list[Member]
    ledgers: Ledgers


class _Thread(Struct, gc=False):
    member: Member
    log: Log
    own_rows: list[Row]
    entries: list[Entry]
    end: datetime | None
    starts_from_summary: bool


def read_session(team: Team, problems: Problems) -> Session | None:
    main_member, *side_members = team.members
    main = _read_thread(main_member, team.ledgers, problems)
    if main is None:
        return None
    sides = [_read_thread(member, team.ledgers, problems) for member in side_members]
    readable = [side for side in sides if side]
    header, inheritance = main.log.header, main_member.inheritance
    side_ends = [side.end for side in readable if side.end]
    return Session(
        entries=main.entries,
        subagents=_subagents(main, readable),
        title=header.name or header.description or None,
        provider=header.provider_name,
        model=main.log.model,
        end=main.end if main.own_rows else max(side_ends, default=main.end),
        is_continuation=main.starts_from_summary,
        continues=inheritance.origin if inheritance else None,
    )


def _read_thread(member: Member, ledgers: Ledgers, problems: Problems) -> _Thread | None:
    log = member.listing.read(problems)
    if log is None:
        return None
    kinds: list[Kind] = classify(log.rows)
    if log.header.session_type == "sub_agent":  # Its parent wrote its prompt.
        kinds = ["system" if kind in _FROM_A_PERSON else kind for kind in kinds]
    inherited = member.inheritance.rows if member.inheritance else 0
    own_rows = log.rows[inherited:]
    end = max([row.time for row in own_rows if row.time], default=member.start)
    bill = settle(log, kinds, member.inheritance, ledgers)
    if bill.total:
        bill.total.timestamp = end
    entries = lay_out(log.rows, kinds, inherited, bill)
    return _Thread(member, log, own_rows, entries, end, kinds[:1] == ["summary"])


def _subagents(main: _Thread, sides: list[_Thread]) -> list[Subagent]:
    def nesting(parent_id: str | None) -> str | None:
        return None if parent_id == main.member.listing.id else parent_id

    subagents = [
        Subagent(
            id=side.member.listing.id,
            entries=side.entries,
            file=str(side.member.listing.store.path),
            parent_id=nesting(side.member.parent_id),
            finished_at=side.end,
        )
        for side in sides
    ]
    by_id = {subagent.id: subagent for subagent in subagents}
    for thread in [main, *sides]:
        for named, use in _mentions(thread.own_rows):
            is_launch = use.name.rpartition("__")[2] == "delegate"
            if is_launch and named not in by_id:  # Its log is gone.
                by_id[named] = Subagent(id=named, parent_id=nesting(thread.member.listing.id))
                subagents.append(by_id[named])
            if (subagent := by_id.get(named)) and subagent.launched_by is None:
                subagent.launched_by = use.id
                subagent.description = use.argument("instructions") or ""
    return subagents


def _mentions(rows: list[Row]) -> Iterator[tuple[str, ToolUse]]:
    """Each subagent that a result names, with the tool use that the result answers."""
    uses = {}
    for row in rows:
        uses.update({block.id: block for block in row.blocks if isinstance(block, ToolUse)})
        yield from ((named, uses[id_]) for named, id_ in row.subagents.items() if id_ in uses)
