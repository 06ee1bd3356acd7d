"""Every stored session of a run, and which of them a fork's copied messages belong to."""

import hashlib
import math
from pathlib import Path

import msgspec

from braindump_core import Problems

from ._database import Database
from ._records import MessageInfo, SessionInfo, StoredMessage, User
from ._tree import Tree


class StoredSession(msgspec.Struct, gc=False):
    """A main thread or a subagent: the client stores both as sessions."""

    info: SessionInfo
    store: Database | Tree
    file: Path

    @property
    def seniority(self) -> tuple[float, str]:
        created = self.info.time.created
        return math.inf if created is None else created, self.info.id

    def read(self, problems: Problems) -> list[StoredMessage]:
        messages = self.store.messages(self.info.id, problems)
        return sorted(messages, key=lambda message: (message.info.time.created, message.id))


class Catalog:
    """Shared by all the refs of a run. It reads other sessions only if a fork is parsed."""

    def __init__(self, sessions: dict[str, StoredSession]) -> None:
        self._parents = {id_: up for id_, each in sessions.items() if (up := each.info.parent_id)}
        self._unread = sorted(sessions.values(), key=lambda each: each.seniority, reverse=True)
        self._holders: dict[bytes, StoredSession] = {}

    def root_of(self, session_id: str) -> str:
        """The main session that a subagent works for, which may be gone."""
        climbed: set[str] = set()
        while session_id in self._parents and session_id not in climbed:
            climbed.add(session_id)
            session_id = self._parents[session_id]
        self._parents.update(dict.fromkeys(climbed, session_id))  # No chain is climbed twice.
        return session_id

    def inherited(self, session: StoredSession, messages: list[StoredMessage]) -> dict[str, str]:
        """The ids of the messages that an older session holds too, each with that session's."""
        copies = [m for m in messages if m.info.time.created < session.seniority[0]]
        while copies and self._unread and self._unread[-1].seniority < session.seniority:
            older = self._unread.pop()
            for message in older.store.messages(older.info.id, Problems(), with_parts=False):
                self._holders.setdefault(_fingerprint(message.info), older)
        return {
            copy.id: holder.info.id
            for copy in copies
            if (holder := self._holders.get(_fingerprint(copy.info)))
            if holder.seniority < session.seniority
        }


def _fingerprint(info: MessageInfo) -> bytes:
    """A copy gets a new id, but keeps its role, times and tokens."""
    parts = [info.time] if isinstance(info, User) else [info.time, info.tokens]
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=12).digest()
