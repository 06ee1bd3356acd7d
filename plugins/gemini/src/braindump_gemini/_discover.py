"""Find the logs, and sort them into sessions."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec import Struct

from braindump_core import (
    Discovery,
    Home,
    Originals,
    Problems,
    SessionRef,
    find_logs,
    find_roots,
    folder_from_env,
    last_change,
)

from ._projects import STANDARD_TMP, Projects
from ._records import MESSAGE_TYPES, Record
from ._session import SessionLogs, message_keys
from ._transcript import read_records
from ._whole_file import peek_header

_UNDATED = datetime.max.replace(tzinfo=UTC)
_SHORT_ID = 8  # A main log's name ends with this much of its id.
_LEFTOVERS = (".tmp-", ".unreadable-")


class _Log(Struct, gc=False):
    path: Path
    project: Path
    size: int
    start: datetime | None
    project_hash: str | None
    id: str | None  # None if a main log has lost its header.
    parent_id: str | None  # Set for a subagent.


def discover(homes: list[Home], problems: Problems) -> Discovery:
    searched = list(dict.fromkeys(map(_tmp_folder, homes)))
    logs = [log for tmp in searched for log in _find_logs(tmp, problems)]
    logs.sort(key=lambda log: (log.start or _UNDATED, log.path.suffix != ".json", log.size))
    projects = Projects(list(dict.fromkeys(log.project for log in logs)), problems)
    originals = Originals()
    refs = [_ref(id_, own, projects, originals) for id_, own in _by_session(logs).items()]
    return Discovery(searched, refs)


def _tmp_folder(home: Home) -> Path:
    return folder_from_env(home, "GEMINI_CLI_HOME", default=".") / STANDARD_TMP


def _find_logs(tmp: Path, problems: Problems) -> Iterator[_Log]:
    read_head = partial(_first_record, tmp)
    for log in find_logs(tmp, "[!.]*.json*", read_head, problems, place=STANDARD_TMP):
        path, first = log.path, log.head
        project, _, *parents, _ = path.parts[len(tmp.parts) :]
        parent_id = parents[-1] if parents else None
        id_ = first.session_id
        if parent_id:
            id_ = id_ or path.stem
        elif first.kind == "subagent":  # Beside the main logs, it bears its session's id.
            id_, parent_id = path.stem, id_
        start = first.start_time or first.timestamp
        yield _Log(path, tmp / project, log.size, start, first.project_hash, id_, parent_id)


def _is_log(tmp: Path, path: Path) -> bool:
    if path.suffix not in (".json", ".jsonl") or any(mark in path.name for mark in _LEFTOVERS):
        return False
    match path.parts[len(tmp.parts) :]:
        case [_, "chats", *parents, name]:
            return bool(parents) or name.startswith("session-")
    return False


def _first_record(tmp: Path, path: Path, problems: Problems) -> Record | None:
    """The header or, if that is lost, the first message."""
    if not _is_log(tmp, path):
        return None
    if path.suffix == ".json" and (header := peek_header(path)) and header.session_id:
        return header
    for record in read_records(path, problems):
        is_message = record.type in MESSAGE_TYPES
        if record.session_id or is_message or (record.new_header or record).messages:
            return record
    return None


def _by_session(logs: list[_Log]) -> dict[str, list[_Log]]:
    known_ids = [id_ for log in logs if (id_ := log.parent_id or log.id)]
    by_short_id = {id_[:_SHORT_ID]: id_ for id_ in known_ids}
    mains = {log.id for log in logs if not log.parent_id}
    roots = find_roots({log.id: log.parent_id for log in logs if log.id and log.id not in mains})
    sessions = defaultdict(list)
    for log in logs:
        stem = log.path.stem
        id_ = log.parent_id or log.id or by_short_id.get(stem[-_SHORT_ID:], stem)
        sessions[roots.get(id_, id_)].append(log)
    return sessions


def _ref(id_: str, logs: list[_Log], projects: Projects, originals: Originals) -> SessionRef:
    mains = [log for log in logs if not log.parent_id]
    leading = mains or logs
    notes = SessionLogs([log.path for log in mains], {}, leading[0].start, originals)
    originals.add(id_, notes.start, partial(message_keys, notes.main))
    files: dict[str, Path] = {}
    for log in logs:  # Of two copies, the larger comes later.
        if log.parent_id and log.id:
            notes.subagents.setdefault(log.id, []).append(log.path)
        inside = "/".join(log.path.parts[len(log.project.parts) :])
        files[f"{projects.place(log.project)}/{inside}"] = log.path
        files |= projects.side_files(log.project)
    folders = (projects.working_dir(log.project, log.project_hash) for log in leading)
    working_dir = next(filter(None, folders), None)
    # A resume may leave a stub with a later start.
    fullest = max({log.start: log for log in leading}.values(), key=lambda log: log.size)
    changed = last_change(log.path for log in logs)
    return SessionRef(
        id_, notes.start, working_dir, fullest.path, files=files, notes=notes, last_active=changed
    )
