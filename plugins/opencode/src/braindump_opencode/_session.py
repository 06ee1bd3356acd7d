"""Put a session together from its main thread and its subagents."""

from msgspec import Struct

from braindump_core import Originals, Problems, Session, Subagent, link_subagents

from ._records import SessionInfo
from ._stored import StoredSession
from ._thread import Thread


class SessionThreads(Struct):
    originals: Originals
    roots: dict[str, str]  # For each stored session of the run, the main one that it works for.
    main: StoredSession | None = None  # None if only its subagents are left.
    subagents: list[StoredSession] = []  # At any depth, oldest first.


def read_session(session_id: str, threads: SessionThreads, problems: Problems) -> Session | None:
    def read(stored: StoredSession, subagent_id: str | None = None) -> Thread:
        messages = stored.read(problems)
        inherited = stored.inherited(messages, threads.originals)
        return Thread(stored.info, messages, inherited, subagent_id)

    main = read(threads.main) if threads.main else Thread(SessionInfo(), [], {})
    subagents, launches = [], main.built.launches
    for stored in threads.subagents:
        thread = read(stored, stored.info.id).built
        launches += thread.launches
        subagents.append(
            Subagent(
                id=stored.info.id,
                entries=thread.entries,
                file=str(stored.file),
                description=stored.info.title or "",
                parent_id=stored.info.parent_id,
            )
        )
    if not main.built.entries and not any(subagent.entries for subagent in subagents):
        return None
    origin = next(reversed(main.inherited.values()), None)
    return Session(
        entries=main.built.entries,
        subagents=link_subagents(session_id, subagents, launches),
        title=main.info.title,
        client_version=main.info.version,
        provider=main.provider,
        is_continuation=main.starts_with_copies,
        continues=origin and threads.roots[origin],
    )
