"""Find the rollouts, and sort them into sessions."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from braindump_core import (
    Discovery,
    Home,
    Problems,
    SessionRef,
    find_files,
    folder_from_env,
    last_change,
    read_jsonl,
)

from ._catalog import Catalog, SessionLogs, ThreadLog
from ._records import IndexEntry
from ._rollouts import Rollout, read_head

STANDARD_ROOT = ".codex"
FOLDERS = ("sessions", "archived_sessions")
INDEX = "session_index.jsonl"

Titles = dict[Path, dict[str, IndexEntry]]  # By root, then by thread.


def discover(homes: list[Home], problems: Problems) -> Discovery:
    roots = list(dict.fromkeys(map(_root, homes)))
    catalog = Catalog(_threads(roots, problems))
    titles = {root: _read_titles(root, problems) for root in roots}
    sessions = defaultdict(list)
    for thread_id, log in catalog.threads.items():
        sessions[catalog.session_of[thread_id]].append(log)
    return Discovery(
        [root / folder for root in roots for folder in FOLDERS],
        [_ref(session_id, logs, titles, catalog) for session_id, logs in sessions.items()],
    )


def _root(home: Home) -> Path:
    return folder_from_env(home, "CODEX_HOME", default=STANDARD_ROOT)


def _threads(roots: list[Path], problems: Problems) -> list[ThreadLog]:
    copies: dict[str, dict[str, list[Rollout]]] = defaultdict(lambda: defaultdict(list))
    for root in roots:
        for rollout in _rollouts(root, problems):
            copies[rollout.header.id][rollout.part].append(rollout)
    return [ThreadLog([_best(parts[part]) for part in sorted(parts)]) for parts in copies.values()]


def _rollouts(root: Path, problems: Problems) -> Iterator[Rollout]:
    for folder in FOLDERS:
        for path in find_files(root / folder, "rollout-*.jsonl*", problems):
            is_rollout = path.name.endswith((".jsonl", ".jsonl.zst"))
            if is_rollout and (rollout := read_head(path, root, problems)):
                yield rollout


def _best(copies: list[Rollout]) -> Rollout:
    """The longest copy of a file. An archive may hold it plain, and from later on compressed."""
    if len(copies) == 1:
        return copies[0]
    return max(copies, key=lambda c: (c.text_size(), not c.header_lost, not c.is_compressed))


def _read_titles(root: Path, problems: Problems) -> dict[str, IndexEntry]:
    if not os.path.isfile(root / INDEX):
        return {}
    return {entry.id: entry for entry in read_jsonl(root / INDEX, IndexEntry, problems)}


def _ref(session_id: str, logs: list[ThreadLog], titles: Titles, catalog: Catalog) -> SessionRef:
    main = catalog.threads.get(session_id)
    first = (main or logs[0]).rollouts[0]
    files = {_place(each.path, each.root): each.path for log in logs for each in log.rollouts}
    title, last_active = None, last_change(files.values())
    if roots := [root for root in titles if session_id in titles[root]]:
        root = max(roots, key=lambda root: titles[root][session_id].updated_at or "")
        title = titles[root][session_id].thread_name
        files[_place(root / INDEX, root)] = root / INDEX
    subagents = [log for log in logs if log is not main]
    return SessionRef(
        session_id,
        first.header.timestamp,
        first.header.cwd,
        first.path,
        files=files,
        notes=SessionLogs(main, subagents, title or None, catalog),
        last_active=last_active,
    )


def _place(path: Path, root: Path) -> str:
    return "/".join((STANDARD_ROOT, *path.parts[len(root.parts) :]))
