"""Find the logs, and sort them into sessions."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from braindump_core import Discovery, Home, Problems, SessionRef, find_files

from ._catalog import Catalog, LogFile, MainLog, SessionLogs, SubagentLog
from ._duplicates import fullest_first
from ._logs import Head, read_head

STANDARD_PLACE = ".claude/projects"
AGENT_PREFIX, LOG_SUFFIX, META_SUFFIX = "agent-", ".jsonl", ".meta.json"


class _Copies(Struct):
    """The files that bear one session's id, from every folder and home."""

    main: list[LogFile] = []
    subagents: dict[str, list[LogFile]] = {}
    metas: dict[str, LogFile] = {}
    compaction_calls: list[LogFile] = []


def discover(homes: list[Home], problems: Problems) -> Discovery:
    searched = list(dict.fromkeys(root / "projects" for home in homes for root in _roots(home)))
    sessions: defaultdict[str, _Copies] = defaultdict(_Copies)
    for projects in searched:
        for file in _log_files(projects, problems):
            _sort_in(file, sessions, problems)
    catalog = Catalog()
    refs = [_ref(id_, copies, catalog, problems) for id_, copies in sessions.items()]
    return Discovery(searched, [ref for ref in refs if ref])


def _roots(home: Home) -> list[Path]:
    if configured := home.env.get("CLAUDE_CONFIG_DIR"):
        return [Path(configured).expanduser().absolute()]
    config = Path(home.env.get("XDG_CONFIG_HOME") or home.path / ".config").absolute()
    return [home.path / ".claude", config / "claude"]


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
        yield LogFile(path, "/".join(path.parts[depth:]), status.st_size, status.st_mtime_ns)


def _sort_in(file: LogFile, sessions: defaultdict[str, _Copies], problems: Problems) -> None:
    *folders, name = file.place.split("/")
    agent = name.removeprefix(AGENT_PREFIX) if name.startswith(AGENT_PREFIX) else ""
    match folders:
        case [_] if name.startswith("._"):  # macOS leaves these beside files that it copies.
            pass
        case [_] if agent.endswith(LOG_SUFFIX):
            if head := read_head(file.path, problems):
                agent = agent.removesuffix(LOG_SUFFIX)
                sessions[head.session_id or agent].subagents.setdefault(agent, []).append(file)
        case [_] if name.endswith(LOG_SUFFIX):
            sessions[name.removesuffix(LOG_SUFFIX)].main.append(file)
        case [_, session, "subagents", *_] if agent.endswith(LOG_SUFFIX):
            sessions[session].subagents.setdefault(agent.removesuffix(LOG_SUFFIX), []).append(file)
        case [_, session, "subagents", *_] if agent.endswith(META_SUFFIX):
            sessions[session].metas[agent.removesuffix(META_SUFFIX)] = file
        case [_, session, "subagents", "model-calls"] if name == "calls.jsonl.record":
            sessions[session].compaction_calls.append(file)


def _ref(id_: str, copies: _Copies, catalog: Catalog, problems: Problems) -> SessionRef | None:
    warnings: list[tuple[Path, str]] = []
    subagents = [
        SubagentLog(agent, fullest_first(files, warnings)[0], copies.metas.get(agent))
        for agent, files in sorted(copies.subagents.items())
    ]
    compaction_calls = sorted(copies.compaction_calls, key=lambda file: (file.size, file.place))
    files = [*(log.file for log in subagents), *compaction_calls]

    main = None
    if found := next(_with_heads(fullest_first(copies.main, warnings), problems), None):
        main = MainLog(id_, *found)
        catalog.add(main)
        catalog.subagents[id_] = subagents
        files.append(main.file)
    elif not (found := min(_with_heads(files, problems), key=_start, default=None)):
        return None
    file, head = found
    files += [log.meta for log in subagents if log.meta]
    return SessionRef(
        id_,
        head.start,
        head.cwd,
        file.path,
        files={f"{STANDARD_PLACE}/{each.place}": each.path for each in files},
        notes=SessionLogs(main, subagents, compaction_calls, catalog, warnings),
        last_active=_last_change(files),
    )


def _last_change(files: list[LogFile]) -> datetime | None:
    try:
        return datetime.fromtimestamp(max(file.modified for file in files) / 1e9, UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _with_heads(files: list[LogFile], problems: Problems) -> Iterator[tuple[LogFile, Head]]:
    for file in files:
        if head := read_head(file.path, problems):
            yield file, head


def _start(found: tuple[LogFile, Head]) -> float:
    start = found[1].start
    return start.timestamp() if start else float("inf")
