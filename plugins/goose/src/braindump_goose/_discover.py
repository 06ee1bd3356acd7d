"""Find the stores, merge the copies of each session, and put subagents under their parents."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from braindump_core import Discovery, Home, Problems, SessionRef, find_files

from ._copies import Inheritance, Ledgers, find_inheritance
from ._database import Database, list_database
from ._legacy import list_legacy_file
from ._records import Header, Listing
from ._session import Member, Team

DATABASE = "sessions.db"


def discover(homes: list[Home], problems: Problems) -> Discovery:
    searched = list(dict.fromkeys(folder for home in homes for folder in _folders(home)))
    listings = [listing for folder in searched for listing in _list_folder(folder, problems)]
    listings = sorted(_without_imported_files(listings), key=_completeness)
    best_copies = {listing.key: listing for listing in listings}
    sessions = dict(sorted(best_copies.items(), key=lambda item: (item[1].seniority, item[0])))
    inheritances = find_inheritance(sessions)
    parents = _find_parents(listings)
    _stand_in_for_lost_parents(sessions, parents)
    stores = {listing.store.path: listing.store for listing in listings}
    ledgers = Ledgers([store for store in stores.values() if isinstance(store, Database)])
    teams = _form_teams(sessions, parents, inheritances)
    return Discovery(searched, [_ref(key, Team(members, ledgers)) for key, members in teams])


def _folders(home: Home) -> list[Path]:
    def configured(variable: str) -> Path | None:
        path = Path(home.env.get(variable, ""))
        return path if path.is_absolute() else None

    if root := configured("GOOSE_PATH_ROOT"):
        return [root / "data/sessions"]
    return [
        (configured("XDG_DATA_HOME") or home.path / ".local/share") / "goose/sessions",
        (configured("APPDATA") or home.path / "AppData/Roaming") / "Block/goose/data/sessions",
        home.path / "Library/Application Support/Block/goose/sessions",
    ]


def _list_folder(folder: Path, problems: Problems) -> list[Listing]:
    def files(pattern: str) -> list[Path]:
        found = find_files(folder, pattern, problems)
        # macOS leaves a `._` file beside each one that it copies.
        return [path for path in found if path.parent == folder and not path.name.startswith("._")]

    listings = [listing for path in files(DATABASE) for listing in list_database(path, problems)]
    imported = {listing.id for listing in listings}
    legacy = (list_legacy_file(p, problems) for p in files("*.jsonl") if p.stem not in imported)
    return listings + [listing for listing in legacy if listing]


def _without_imported_files(listings: list[Listing]) -> list[Listing]:
    """An old backup may hold the file of a session that another home has in its database."""
    imported = {(s.id, s.first_time) for s in listings if isinstance(s.store, Database)}
    return [
        s for s in listings if isinstance(s.store, Database) or (s.id, s.first_time) not in imported
    ]


def _completeness(listing: Listing) -> tuple[int, int, Path]:
    """Totals go first: they only grow, whereas `/clear` deletes rows."""
    return sum(listing.header.totals), listing.size, listing.store.path


def _find_parents(listings: list[Listing]) -> dict[str, str]:
    """Each subagent's key with its parent's. An id means something only in its own store."""
    by_id = {(listing.store.path, listing.id): listing for listing in listings}
    return {
        child.key: parent.key
        for child in listings
        if child.parent and (parent := by_id.get((child.store.path, child.parent)))
    }


def _stand_in_for_lost_parents(sessions: dict[str, Listing], parents: dict[str, str]) -> None:
    """The subagents of a deleted session still form a session under its id."""
    stand_ins: dict[tuple[Path, str], Listing] = {}
    for key, child in sessions.items():
        if child.parent and key not in parents:
            header = Header(working_dir=child.header.working_dir)
            stand_in = Listing(child.store, child.parent, header, child.created)
            parents[key] = stand_ins.setdefault((child.store.path, child.parent), stand_in).key
    sessions.update({stand_in.key: stand_in for stand_in in stand_ins.values()})


def _form_teams(
    sessions: dict[str, Listing], parents: dict[str, str], inheritances: dict[str, Inheritance]
) -> Iterator[tuple[str, list[Member]]]:
    children = defaultdict(list)
    for key in sessions:
        if key in parents:
            children[parents[key]].append(key)
    placed = set()
    # Subagents come last: only one in a cycle of parents is then still unplaced.
    for root in sorted(sessions, key=parents.__contains__):
        members = []
        pending: list[tuple[str, str | None]] = [(root, None)]
        for key, parent_id in pending:
            if key not in placed:
                placed.add(key)
                members.append(Member(sessions[key], parent_id, inheritances.get(key)))
                pending += [(child, sessions[key].id) for child in children.get(key, ())]
        if members:
            yield root, members


def _ref(key: str, team: Team) -> SessionRef:
    main = team.members[0]
    listing = main.listing
    return SessionRef(
        listing.id, main.start, listing.header.working_dir, listing.store.path, key, {}, team
    )
