"""Find the logs, and sort them into sessions."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from msgspec import Struct

from braindump_core import Discovery, Home, Problems, SessionRef, find_files

from ._catalog import Catalog, LogFile, MainLog, SessionLogs, SubagentLog
from ._duplicates import archive_places, distinct, folder_of, fullest_first
from ._folders import log_folders
from ._logs import Head, read_head, read_session_id

AGENT_PREFIX, LOG_SUFFIX, META_SUFFIX = "agent-", ".jsonl", ".meta.json"


class _Copies(Struct):
    """The files that bear one session's id, from every folder and home."""

    main: list[LogFile] = []
    subagents: dict[str, list[LogFile]] = {}
    metas: dict[str, list[LogFile]] = {}
    compaction_calls: list[LogFile] = []


def discover(homes: list[Home], problems: Problems) -> Discovery:
    searched = list(dict.fromkeys(each for home in homes for each in log_folders(home, problems)))
    sessions: defaultdict[str, _Copies] = defaultdict(_Copies)
    for projects in searched:
        _sort_in(_log_files(projects, problems), sessions, problems)
    catalog = Catalog()
    refs = [_ref(id_, copies, catalog, problems) for id_, copies in sessions.items()]
    return Discovery(searched, [ref for ref in refs if ref])


def _log_files(projects: Path, problems: Problems) -> Iterator[LogFile]:
    depth = len(projects.parts)
    for path in find_files(projects, "*.json*", problems):
        try:
            status = path.stat()
        except FileNotFoundError:  # The client's clean-up got there first.
            continue
        except OSError as error:
            problems.warn(path, f"cannot be read ({error.strerror}). It was left out.")
            continue
        yield LogFile(path, "/".join(path.parts[depth:]), status.st_size, status.st_mtime)


def _sort_in(
    files: Iterator[LogFile], sessions: defaultdict[str, _Copies], problems: Problems
) -> None:
    parents: dict[str, str] = {}  # By agent, for 2.0, whose subagents lie beside the sessions.
    for file in files:  # In order of name: a subagent's log comes before its meta file.
        *folders, name = file.place.split("/")
        is_log, is_agent = name.endswith(LOG_SUFFIX), name.startswith(AGENT_PREFIX)
        agent = name.removeprefix(AGENT_PREFIX).removesuffix(LOG_SUFFIX if is_log else META_SUFFIX)
        match folders:
            case [_] if is_agent:
                if is_log and (parent := read_session_id(file.path, problems)) is not None:
                    parents[agent] = parent or agent
                if agent not in parents:
                    continue
                copies = sessions[parents[agent]]
            case [_] if is_log and not name.startswith("._"):  # macOS leaves these when it copies.
                copies = sessions[name.removesuffix(LOG_SUFFIX)]
            case [_, session, "subagents", *_]:
                copies = sessions[session]
            case _:
                continue
        if is_agent and is_log:
            copies.subagents.setdefault(agent, []).append(file)
        elif is_agent and name.endswith(META_SUFFIX):
            copies.metas.setdefault(agent, []).append(file)
        elif is_log and len(folders) == 1:
            copies.main.append(file)
        elif name == "calls.jsonl.record":
            copies.compaction_calls.append(file)


def _ref(id_: str, copies: _Copies, catalog: Catalog, problems: Problems) -> SessionRef | None:
    warnings: list[tuple[Path, str]] = []
    subagents, side_logs, metas = [], [], []
    for agent, files in sorted(copies.subagents.items()):
        side_logs += (files := distinct(files))
        metas += (meta := distinct(copies.metas.get(agent, [])))
        fullest = fullest_first(files, warnings)[0]
        subagents.append(SubagentLog(agent, fullest.path, meta[-1].path if meta else None))
    compaction_calls = distinct(copies.compaction_calls)
    side_logs += compaction_calls
    main_logs = distinct(copies.main)

    main = None
    if found := next(_with_heads(fullest_first(main_logs, warnings), problems), None):
        main = catalog.main[id_] = MainLog(id_, found[0].path, folder_of(found[0]), found[1])
        catalog.subagents[id_] = subagents
    elif not (found := min(_with_heads(side_logs, problems), key=_start, default=None)):
        return None
    file, head = found
    by_size = sorted(compaction_calls, key=lambda file: (file.size, file.place))
    return SessionRef(
        id_,
        head.start,
        head.cwd,
        file.path,
        files=archive_places([*main_logs, *side_logs, *metas]),
        notes=SessionLogs(main, subagents, [each.path for each in by_size], catalog, warnings),
        last_active=_last_change(copies),
    )


def _last_change(copies: _Copies) -> datetime | None:
    """Meta files and empty logs do not count: nothing in them happened at any time."""
    logs = chain(copies.main, copies.compaction_calls, *copies.subagents.values())
    try:
        return datetime.fromtimestamp(max(log.modified for log in logs if log.size), UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _with_heads(files: list[LogFile], problems: Problems) -> Iterator[tuple[LogFile, Head]]:
    for file in files:
        if head := read_head(file.path, problems):
            yield file, head


def _start(found: tuple[LogFile, Head]) -> float:
    start = found[1].start
    return start.timestamp() if start else float("inf")
