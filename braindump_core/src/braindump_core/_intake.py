"""Check what a plugin hands back, and fill in what a source may leave out.

A wrong value is refused here, under its plugin's name, before it can break a document halfway.
"""

import os
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from ._discovery import Discovery, Home, SessionRef
from ._launches import separate_launches
from ._model import (
    Block,
    Call,
    Entry,
    Event,
    Message,
    Origin,
    Session,
    Subagent,
    Text,
    Thinking,
    Tokens,
    ToolResult,
    main_model,
)
from ._problems import Problems
from ._text import valid_unicode
from ._turns import Turn

_ORIGINS = frozenset(get_args(Origin))
_UNREAL_YEARS = (MINYEAR, MAXYEAR)  # Placeholders, on which a change of zone may overflow.
_BLOCKS = frozenset(get_args(Block))
_BLOCKS_WITH_TEXT = frozenset({Text, Thinking, ToolResult})


def accept_discovery(found: object, agent: str, homes: list[Home], problems: Problems) -> Discovery:
    """Complete each ref, and keep the largest of those that share a key."""
    discovery = _expect(found, Discovery, "the result")
    refs: dict[str, SessionRef] = {}
    for ref in discovery.refs:
        _expect(ref, SessionRef, "each of Discovery.refs")
        _expect(ref.id, str, "SessionRef.id")
        _expect(ref.working_dir, str | None, "SessionRef.working_dir")
        _expect(ref.file, Path, "SessionRef.file")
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
    session: Session = _expect(parsed, Session, "the result")
    session.agent, session.id, session.key = ref.agent, ref.id, ref.key
    session.working_dir, session.file = ref.working_dir or None, valid_unicode(str(ref.file))
    normalize_session(session)
    separate_launches(session)
    entries = session.entries
    session.start = ref.start or next((e.timestamp for e in entries if e.timestamp), None)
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
    session: Session = _expect(result, Session, "the result")
    session.end = _in_utc(session.end, "Session.end")
    for name in ("title", "slug", "git_branch", "client_version", "provider", "model"):
        if (value := getattr(session, name)) is not None:
            _expect(value, str, f"Session.{name}")
    _normalize_thread(session.entries, session.id)
    for subagent in _expect(session.subagents, list, "Session.subagents"):
        _expect(subagent, Subagent, "each of Session.subagents")
        subagent.id = subagent.id and valid_unicode(subagent.id)
        if subagent.file is not None or subagent.entries:
            subagent.file = valid_unicode(os.fspath(subagent.file or session.file))
        subagent.finished_at = _in_utc(subagent.finished_at, "Subagent.finished_at")
        _normalize_thread(subagent.entries, subagent.id or session.id)
    return session


def check_turns(result: object) -> list[Turn]:
    turns: list[Turn] = _expect(result, list, "the result")
    for turn in turns:
        _expect(_expect(turn, Turn, "each turn").user_text, str, "Turn.user_text")
        if turn.annotations:
            msgspec.json.encode(_expect(turn.annotations, dict, "Turn.annotations"))
    return turns


def _normalize_thread(entries: list[Entry], thread_id: str) -> None:
    # This runs on every entry, so each test tries the usual case before it calls anything.
    for position, entry in enumerate(_expect(entries, list, "entries")):
        if type(entry) is Message:
            if entry.origin == "model":
                entry.role = "assistant"
            elif entry.origin not in _ORIGINS:
                raise ValueError(f"Message.origin must be one of {get_args(Origin)}")
            if entry.finished_at is not None:
                entry.finished_at = _in_utc(entry.finished_at, "Message.finished_at")
            if not entry.id:
                entry.id = f"{thread_id}:{position}"
            if type(entry.content) is not list:
                _expect(entry.content, list, "Message.content")
            for block in entry.content:
                if type(block) in _BLOCKS_WITH_TEXT:
                    if type(block.text) is not str:  # type: ignore[union-attr]
                        raise TypeError(f"{type(block).__name__}.text must be str")
                elif type(block) not in _BLOCKS:
                    raise TypeError(f"Message.content must hold blocks, not {type(block).__name__}")
        elif type(entry) is Call:
            if (tokens := entry.tokens) is not None and not _are_counts(tokens):
                raise TypeError("Call.tokens must be None, or a Tokens of four integers")
        elif type(entry) is not Event:
            raise TypeError(f"an entry must be Message, Call or Event, not {type(entry).__name__}")
        time = entry.timestamp
        if type(time) is not datetime or time.tzinfo is not UTC or time.year in _UNREAL_YEARS:
            entry.timestamp = _in_utc(time, f"{type(entry).__name__}.timestamp")


def _are_counts(tokens: Tokens) -> bool:
    return type(tokens) is Tokens and (
        type(tokens.input)
        is type(tokens.cache_read)
        is type(tokens.cache_write)
        is type(tokens.output)
        is int
    )


def _in_utc(time: datetime | None, what: str) -> datetime | None:
    if time is None:
        return None
    if _expect(time, datetime, what).tzinfo is None:
        raise ValueError(f"{what} has no time zone; use Timestamp or parse_time")
    return None if time.year in _UNREAL_YEARS else time.astimezone(UTC)


def _expect(value: object, expected: Any, what: str) -> Any:
    if not isinstance(value, expected):
        names = " or ".join(kind.__name__ for kind in get_args(expected) or [expected])
        raise TypeError(f"{what} must be {names}, not {type(value).__name__}")
    return value


def _under_home(file: Path, homes: list[Home]) -> dict[str, Path]:
    holders = [home.path for home in homes if file.is_relative_to(home.path)]
    return {file.relative_to(max(holders)).as_posix(): file} if holders else {}


def _size(ref: SessionRef) -> int:
    try:
        return ref.file.stat().st_size
    except OSError:
        return -1
