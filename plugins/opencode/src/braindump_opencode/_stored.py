"""A stored session, and which of its messages a fork copied from an older one."""

import hashlib
import math
from pathlib import Path

import msgspec

from braindump_core import Originals, Problems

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

    def fingerprints(self, problems: Problems) -> list[bytes]:
        messages = self.store.messages(self.info.id, problems, with_parts=False)
        return [_fingerprint(message.info) for message in messages]

    def inherited(self, messages: list[StoredMessage], originals: Originals) -> dict[str, str]:
        """The ids of the messages that an older session holds too, each with that session's."""
        return {
            message.id: owner
            for message in messages
            if message.info.time.created < self.seniority[0]
            if (owner := originals.owner(self.info.id, _fingerprint(message.info)))
        }


def _fingerprint(info: MessageInfo) -> bytes:
    """A copy gets a new id, but keeps its role, times and tokens."""
    parts = [info.time] if isinstance(info, User) else [info.time, info.tokens]
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=12).digest()
