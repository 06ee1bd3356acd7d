"""Find the stores, and sort what they hold into sessions."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from braindump_core import Discovery, Home, Problems, SessionRef

from ._catalog import Catalog, StoredSession
from ._database import Database
from ._parts import to_time
from ._records import SessionInfo
from ._session import Family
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

    catalog = Catalog(sessions)
    families: defaultdict[str, Family] = defaultdict(lambda: Family(catalog))
    for session in sorted(sessions.values(), key=lambda each: each.seniority):
        root = catalog.root_of(session.info.id)
        if root == session.info.id:
            families[root].main = session
        else:
            families[root].children.append(session)
    return Discovery(searched, [_ref(id_, family) for id_, family in families.items()])


def _places(home: Home) -> list[Path]:
    """The data folder, and then the database that the environment names, if it does."""
    data = Path(home.env.get("XDG_DATA_HOME") or home.path / ".local/share", "opencode").absolute()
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


def _ref(id_: str, family: Family) -> SessionRef:
    first = family.main or family.children[0]
    created = first.info.time.created
    if created is None:
        created = next((message.info.time.created for message in first.read(Problems())), None)
    start = to_time(created)
    return SessionRef(id_, start, first.info.directory, first.file, files={}, notes=family)
