"""Check what a plugin hands back, and fill in what a source may leave out.

A wrong value is refused here, under its plugin's name, before it can break a document halfway.
"""

import os
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from .._model.checks import check_entry, check_fields, expect
from .._model.discovery import Discovery, Home, SessionRef
from .._model.entries import Call, Entry, Message
from .._model.paths import valid_unicode
from .._model.problems import Problems
from .._model.session import Session, Subagent, first_time, main_model
from .._model.turns import Turn
from .launches import separate_launches

_UNREAL_YEARS = (MINYEAR, MAXYEAR)  # Placeholders, on which a change of zone may overflow.


def accept_discovery(found: object, agent: str, homes: list[Home], problems: Problems) -> Discovery:
    """Complete each ref, and keep the largest of those that share a key."""
    discovery = expect(found, Discovery, "the result")
    refs: dict[str, SessionRef] = {}
    for ref in discovery.refs:
        check_fields(expect(ref, SessionRef, "each of Discovery.refs"))
        for place, file in (ref.files or {}).items():
            expect(place, str, "each key of SessionRef.files")
            expect(file, Path, "each value of SessionRef.files")
        ref = replace(
            ref,
            agent=agent,
            id=valid_unicode(ref.id),
            key=valid_unicode(ref.key or ref.id),
            start=_in_utc(ref.start, "SessionRef.start"),
            files=_under_home(ref.file, homes) if ref.files is None else ref.files,
        )
        if (other := refs.setdefault(ref.key, ref)) is not ref:
            refs[ref.key], lesser = sorted((other, ref), key=_size, reverse=True)
            if other.start != ref.start:
                message = f"has the id of another session, in {refs[ref.key].file}."
                problems.warn(lesser.file, f"{message} It was left out.")
    return Discovery(list(dict.fromkeys(discovery.searched)), list(refs.values()))


def accept_session(parsed: object, ref: SessionRef) -> Session:
    """Complete what a source parsed."""
    session: Session = expect(parsed, Session, "the result")
    session.agent, session.id, session.key = ref.agent, ref.id, ref.key
    session.working_dir, session.file = ref.working_dir or None, valid_unicode(str(ref.file))
    normalize_session(session)
    separate_launches(session)
    entries = session.entries
    session.start = ref.start or first_time(entries)
    if session.end is None:
        every = (entry for _, thread in session.threads() for entry in thread)
        times = ((type(e) is Message and e.finished_at) or e.timestamp for e in every)
        session.end = max(filter(None, times), default=session.start)
    if session.model is None:
        answers = [e for e in entries if type(e) is Call and e.purpose in ("answer", "total")]
        session.model = main_model(answers)
    session.is_continuation |= session.continues is not None
    return session


def normalize_session(result: object) -> Session:
    """Check the types, put the times in UTC, and fill in ids, roles and subagents' files."""
    session: Session = expect(result, Session, "the result")
    check_fields(session)
    for text in (*session.extra, *session.extra.values()):
        expect(text, str, "each key and value of Session.extra")
    session.end = _in_utc(session.end, "Session.end")
    _normalize_thread(session.entries, session.id)
    for subagent in session.subagents:
        expect(subagent, Subagent, "each of Session.subagents")
        if subagent.file is not None or subagent.entries:
            subagent.file = valid_unicode(os.fspath(subagent.file or session.file))
        check_fields(subagent)
        subagent.id = subagent.id and valid_unicode(subagent.id)
        subagent.finished_at = _in_utc(subagent.finished_at, "Subagent.finished_at")
        _normalize_thread(subagent.entries, subagent.id or session.id)
    return session


def check_turns(result: object) -> list[Turn]:
    turns: list[Turn] = expect(result, list, "the result")
    for turn in turns:
        expect(expect(turn, Turn, "each turn").user_text, str, "Turn.user_text")
        if turn.annotations:
            msgspec.json.encode(expect(turn.annotations, dict, "Turn.annotations"))
    return turns


def _normalize_thread(entries: list[Entry], thread_id: str) -> None:
    for position, entry in enumerate(entries):
        if type(entry) is Message:
            if entry.origin == "model":
                entry.role = "assistant"
            if entry.finished_at is not None:
                entry.finished_at = _in_utc(entry.finished_at, "Message.finished_at")
            if not entry.id:
                entry.id = f"{thread_id}:{position}"
        check_entry(entry)
        time = entry.timestamp
        if type(time) is not datetime or time.tzinfo is not UTC or time.year in _UNREAL_YEARS:
            entry.timestamp = _in_utc(time, f"{type(entry).__name__}.timestamp")


def _in_utc(time: datetime | None, what: str) -> datetime | None:
    if time is None:
        return None
    if expect(time, datetime, what).tzinfo is None:
        raise ValueError(f"{what} has no time zone; use Timestamp or parse_time")
    return None if time.year in _UNREAL_YEARS else time.astimezone(UTC)


def _under_home(file: Path, homes: list[Home]) -> dict[str, Path] | None:
    holders = [home.path for home in homes if file.is_relative_to(home.path)]
    return {file.relative_to(max(holders)).as_posix(): file} if holders else None


def _size(ref: SessionRef) -> int:
    if ref.size is not None:
        return ref.size
    try:
        return ref.file.stat().st_size
    except OSError:
        return -1
