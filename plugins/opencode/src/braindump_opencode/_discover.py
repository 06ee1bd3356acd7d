"""Find the stores, and sort what they hold into sessions."""

import os
from collections.abc import Iterator
from pathlib import Path

from braindump_core import (
    Discovery,
    Home,
    Originals,
    Problems,
    SessionRef,
    find_roots,
    folder_from_env,
)

from ._database import Database
from ._parts import to_time
from ._records import SessionInfo
from ._session import SessionThreads
from ._stored import StoredSession
from ._tree import Tree


def discover(homes: list[Home], problems: Problems) -> Discovery:
    searched = [path for home in homes for path in _places(home)]
    stores = dict.fromkeys(store for home in homes for store in _stores(home))
    sessions: dict[str, StoredSession] = {}
    for store in stores:
        for info, file in store.sessions(problems):
            copy = StoredSession(info, store, file)
            sessions[info.id] = _best(sessions[info.id], copy) if info.id in sessions else copy
    for store in stores:  # Messages may outlive their session's record.
        for id_, file in store.owners():
            if id_ not in sessions:
                sessions[id_] = StoredSession(SessionInfo(id_), store, file)

    by_age = sorted(sessions.values(), key=lambda each: each.seniority)
    roots = find_roots({each.info.id: each.info.parent_id for each in by_age})
    originals = Originals()
    by_root: dict[str, SessionThreads] = {}
    for session in by_age:
        id_ = session.info.id
        originals.add(id_, to_time(session.info.time.created), session.fingerprints)
        threads = by_root.setdefault(roots[id_], SessionThreads(originals, roots))
        if roots[id_] == id_:
            threads.main = session
        else:
            threads.subagents.append(session)
    return Discovery(searched, [_ref(id_, threads) for id_, threads in by_root.items()])


def _places(home: Home) -> list[Path]:
    """The data folder, and then the database that the environment names, if it does."""
    data = folder_from_env(home, "XDG_DATA_HOME", default=".local/share") / "opencode"
    named = home.env.get("OPENCODE_DB")
    return [data, data / named] if named else [data]


def _stores(home: Home) -> Iterator[Database | Tree]:
    data, *named = _places(home)
    for path in [data / "opencode.db", *sorted(data.glob("opencode-*.db")), *named]:
        if os.path.lexists(path):
            yield Database(path)
    yield Tree(data / "storage")


def _best(*copies: StoredSession) -> StoredSession:
    if len(set(map(_precedence, copies))) > 1:
        return max(copies, key=_precedence)
    # An answer can grow while its session's time stands still.
    return max(copies, key=lambda copy: copy.store.size(copy.info.id))


def _precedence(copy: StoredSession) -> tuple[bool, int]:
    """The upgrade to a database leaves the files behind."""
    return isinstance(copy.store, Database), copy.info.time.updated or 0


def _ref(id_: str, threads: SessionThreads) -> SessionRef:
    first = threads.main or threads.subagents[0]
    created = first.info.time.created
    if created is None:
        created = next((message.info.time.created for message in first.read(Problems())), None)
    start = to_time(created)
    return SessionRef(id_, start, first.info.directory, first.file, files={}, notes=threads)
