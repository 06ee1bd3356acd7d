"""Write a turn-by-turn analysis of the sessions of this folder, or of --all, as JSON."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from braindump_core import Exporter, History, Option, Output, encode_json, hookimpl, write_json

from ._convert import convert_session
from ._document import Document
from ._grouping import Member, group


class Options(msgspec.Struct):
    pretty: Annotated[bool, Option("Indent by two spaces.")] = False


@hookimpl
def declare_options() -> type[Options]:
    return Options


@hookimpl
def describe_exporter() -> Exporter:
    return Exporter(schema=Document, scope="current_folder")


@hookimpl
def export(history: History, output: Output, options: Options) -> None:
    conversations = group(list(_members(history)))
    outline = Document(
        project=history.project or "ALL",
        generated_at=datetime.now(UTC).replace(microsecond=0),
        conversation_count=len(conversations),
        session_count=sum(map(len, conversations)),
        conversations=[],
    )
    write_json(output, outline, map(_encode, conversations), pretty=options.pretty)


def _members(history: History) -> Iterator[Member]:
    """Keep only the encoded turns of each session: grouping must wait for the last one."""
    for session in history.sessions():
        encoded = b""
        if turns := history.turns(session):
            where = f"{session.agent} session {session.id}"
            encoded = encode_json(convert_session(session, turns), history.problems, where)
        yield Member(session.agent, session.key, session.slug, session.continues, encoded)
        del session, turns  # Or they would live on while the next one is parsed.


def _encode(conversation: list[Member]) -> bytes:
    slug = next((member.slug for member in conversation if member.slug), None)
    sessions = [msgspec.Raw(member.encoded) for member in conversation]
    return msgspec.json.encode({"slug": slug, "sessions": sessions})
