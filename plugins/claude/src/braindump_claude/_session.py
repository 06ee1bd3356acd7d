"""Put a session together from its logs."""

from collections.abc import Iterator
from pathlib import Path

from braindump_core import Message, Problems, Session, read_json

from ._calls import Counted, read_compaction_calls
from ._catalog import SessionLogs, SubagentLog
from ._copies import Inheritance, find_inheritance
from ._logs import Log, read_log
from ._rows import ChainRow, SubagentMeta, marked_origins
from ._subagents import SideThread, link_subagents
from ._thread import Thread


def read_session(logs: SessionLogs, problems: Problems) -> Session | None:
    main, sides = Thread(is_main=True), []
    log, marks, inheritance = Log([], None), set(), Inheritance([], None)
    if logs.main:
        log = read_log(logs.main.file.path, problems)
        marks = marked_origins(log.rows, logs.main.id)
        inheritance = find_inheritance(logs.main, log.rows, marks, logs.catalog)
        sides = _deal_rows(log.rows, inheritance.rows, main, logs.main.file.path)
    rows = log.rows
    if logs.subagents:
        side_logs = sorted(_read_subagents(logs.subagents, problems), key=_start)
        sides += [side for side, _ in side_logs]
        rows = rows or [row for _, side_rows in side_logs for row in side_rows]

    counted: Counted = set()
    for thread in [main, *(side.thread for side in sides)]:
        thread.finish(counted)
    sides = [side for side in sides if any(isinstance(e, Message) for e in side.thread.entries)]
    for file in logs.compaction_calls:
        main.entries += read_compaction_calls(file.path, problems)
    if not main.entries and not sides:
        return None
    return Session(
        entries=main.entries,
        subagents=link_subagents(main, sides) if sides or main.launches else [],
        title=log.title,
        slug=next((row.slug for row in rows if row.slug), None),
        git_branch=next((row.git_branch for row in rows if row.git_branch), None),
        client_version=next((row.version for row in rows if row.version), None),
        provider="anthropic",
        end=max([row.timestamp for row in rows if row.timestamp], default=None),
        is_continuation=bool(marks) or main.picks_up_earlier_work,
        continues=inheritance.origin,
    )


def _deal_rows(
    rows: list[ChainRow], inherited: list[bool], main: Thread, file: Path
) -> list[SideThread]:
    """Give each row to its thread. Version 1.0 interleaves subagents with the main one."""
    sides: list[SideThread] = []
    thread_of: dict[str | None, Thread] = {}
    for row, is_inherited in zip(rows, inherited, strict=True):
        thread = main
        if row.is_sidechain:
            if row.parent_uuid and row.parent_uuid in thread_of:
                thread = thread_of[row.parent_uuid]
            else:
                thread = Thread(is_main=False)
                sides.append(SideThread(row.uuid or f"#{len(sides)}", file, thread, SubagentMeta()))
            thread_of[row.uuid] = thread
        thread.add(row, is_inherited)
    return sides


def _read_subagents(
    logs: list[SubagentLog], problems: Problems
) -> Iterator[tuple[SideThread, list[ChainRow]]]:
    for log in logs:
        thread = Thread(is_main=False)
        rows = read_log(log.file.path, problems).rows
        for row in rows:
            thread.add(row)
        meta = read_json(log.meta.path, SubagentMeta, problems) if log.meta else None
        yield SideThread(log.id, log.file.path, thread, meta or SubagentMeta()), rows


def _start(side_log: tuple[SideThread, list[ChainRow]]) -> float:
    return next((row.timestamp.timestamp() for row in side_log[1] if row.timestamp), 0.0)
