"""Write the selected sessions as a Markdown transcript, to read or to share."""

from typing import Annotated

from msgspec import Struct

from braindump_core import History, Option, Output, hookimpl

from ._transcript import Transcript


class Options(Struct):
    no_tool_output: Annotated[
        bool, Option("Leave out tool results, thinking and injected context.")
    ] = False


@hookimpl
def declare_options() -> type[Options]:
    return Options


@hookimpl
def export(history: History, output: Output, options: Options) -> None:
    separator = ""
    for session in history.sessions():
        transcript = Transcript(session, history, with_output=not options.no_tool_output)
        for block in transcript.blocks():
            output.write(f"{separator}{block}\n")
            separator = "\n"
        del session, transcript  # Or they would live on while the next one is parsed.
