"""Encode a session in pieces, so that a large one is never in memory twice."""

from collections.abc import Iterator

import msgspec

from braindump_core import Problems, encode_json

from ._document import MessageRecord, SessionRecord, SubagentRecord

MESSAGES_PER_PIECE = 32


class _NotEncodedError(Exception):
    """A part could not be encoded, and that has been reported."""


def encode_pieces(record: SessionRecord, problems: Problems, *, pretty: bool) -> list[bytes]:
    """Encode a record, emptying it as this goes. No pieces if it cannot be encoded."""
    try:
        return list(_Encoder(record, problems, pretty).pieces())
    except _NotEncodedError:
        return []


class _Encoder:
    def __init__(self, record: SessionRecord, problems: Problems, pretty: bool) -> None:
        self._record = record
        self._problems = problems
        self._pretty = pretty

    def pieces(self) -> Iterator[bytes]:
        """Encode the record without messages, then put each thread's into the gap that it left."""
        threads: list[SessionRecord | SubagentRecord] = [self._record, *self._record.subagents]
        taken = [thread.messages for thread in threads]
        for thread in threads:
            thread.messages = []
        # Inside a string the quotes would be escaped, so log text cannot look like a gap.
        key = b'"messages": ' if self._pretty else b'"messages":'
        *leads, tail = self._encode(self._record).split(key + b"[]")
        for lead, messages in zip(leads, taken, strict=True):
            yield lead + key + b"["
            yield from self._messages(messages, lead[lead.rfind(b"\n") :] if self._pretty else b"")
        yield tail

    def _messages(self, messages: list[MessageRecord], indent: bytes) -> Iterator[bytes]:
        """Yield a list's items and its closing bracket. `indent` begins the line of its key."""
        messages.reverse()  # Taking from the end of a list is cheap.
        if not messages:
            yield b"]"
        while messages:
            encoded = self._encode(messages[: -MESSAGES_PER_PIECE - 1 : -1])
            del messages[-MESSAGES_PER_PIECE:]
            yield encoded[1:-2].replace(b"\n", indent) if self._pretty else encoded[1:-1]
            yield b"," if messages else indent + b"]"

    def _encode(self, part: object) -> bytes:
        where = f"{self._record.agent_type} session {self._record.session_id}"
        if not (encoded := encode_json(part, self._problems, where)):
            raise _NotEncodedError
        return msgspec.json.format(encoded) if self._pretty else encoded
