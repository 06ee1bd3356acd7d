"""Write every message of the selected sessions as one JSON document."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from braindump_core import Exporter, History, Option, Output, encode_json, hookimpl, write_json

from ._convert import convert_session
from ._document import Document
from ._summary import write_summaries


class Options(msgspec.Struct):
    pretty: Annotated[bool, Option("Indent by two spaces.")] = False
    jsonl: Annotated[bool, Option("One session a line, without the outer object.")] = False
    summary: Annotated[bool, Option("A few lines about each session, for people.")] = False
    include_media: Annotated[bool, Option("Include the data of images and documents.")] = False

    def __post_init__(self) -> None:
        if self.jsonl and (self.pretty or self.summary):
            raise ValueError("--jsonl cannot be combined with --pretty or --summary.")


@hookimpl
def declare_options() -> type[Options]:
    return Options


@hookimpl
def describe_exporter() -> Exporter:
    return Exporter(schema=Document)


@hookimpl
def export(history: History, output: Output, options: Options) -> None:
    if options.summary:
        write_summaries(history, output)
    elif options.jsonl:
        for session in filter(None, _encoded_sessions(history, options)):
            output.write(session)
            output.write(b"\n")
    else:
        outline = Document("1.0.0", datetime.now(UTC).replace(microsecond=0), sessions=[])
        write_json(output, outline, _encoded_sessions(history, options), pretty=options.pretty)


def _encoded_sessions(history: History, options: Options) -> Iterator[bytes]:
    for session in history.sessions():
        where = f"{session.agent} session {session.id}"
        yield encode_json(convert_session(session, options.include_media), history.problems, where)
        del session  # Or it would live on while the next one is parsed.
