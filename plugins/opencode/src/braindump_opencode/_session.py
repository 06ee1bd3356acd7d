"""Put a session together from its main thread and its child sessions."""

from msgspec import Struct

from braindump_core import Problems, Session, Subagent

from ._catalog import Catalog, StoredSession
from ._records import SessionInfo
from ._thread import Thread


class Family(Struct):
    catalog: Catalog
    main: StoredSession | None = None  # None if only its subagents are left.
    children: list[StoredSession] = []  # At any depth, oldest first.


def read_session(family: Family, problems: Problems) -> Session | None:
    def read(stored: StoredSession) -> Thread:
        messages = stored.read(problems)
        inherited = family.catalog.inherited(stored, messages)
        return Thread(stored.info, messages, inherited, is_main=stored is family.main)

    main = read(family.main) if family.main else Thread(SessionInfo(), [], {})
    threads: dict[str | None, Thread] = {None: main}
    subagents = {}
    for child in family.children:
        thread = threads[child.info.id] = read(child)
        subagents[child.info.id] = Subagent(
            id=child.info.id,
            entries=thread.entries,
            file=str(child.file),
            description=child.info.title or "",
            parent_id=child.info.parent_id,
        )
    if not any(thread.entries for thread in threads.values()):
        return None
    _link(threads, subagents)
    origin = next(reversed(main.inherited.values()), None)
    return Session(
        entries=main.entries,
        subagents=list(subagents.values()),
        title=main.info.title,
        client_version=main.info.version,
        provider=main.provider,
        is_continuation=main.starts_with_copies,
        continues=origin and family.catalog.root_of(origin),
    )


def _link(threads: dict[str | None, Thread], subagents: dict[str, Subagent]) -> None:
    """Tie each subagent to the tool call that launched it, and add those whose log is missing."""
    for subagent in subagents.values():
        if subagent.parent_id not in subagents:
            subagent.parent_id = None
    for parent_id, thread in threads.items():
        for launch in thread.launches:
            if launch.session_id in (parent_id, threads[None].info.id):
                continue
            missing = Subagent(id=launch.session_id, parent_id=parent_id)
            subagent = subagents.setdefault(launch.session_id, missing)
            if subagent.launched_by is None:  # A later call only resumes it.
                subagent.launched_by = launch.tool_use_id
                subagent.description = launch.description or subagent.description
