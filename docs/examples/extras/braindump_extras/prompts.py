"""List every prompt, one to a line."""

from typing import Annotated

from msgspec import Meta, Struct

from braindump_core import History, Option, Output, hookimpl, one_line


class Options(Struct):
    max_length: Annotated[int, Meta(gt=0), Option("Cut prompts to this length.", "N")] = 200


@hookimpl
def declare_options() -> type[Options]:
    return Options


@hookimpl
def export(history: History, output: Output, options: Options) -> None:
    for session in history.sessions():
        for turn in history.turns(session):
            output.write(one_line(turn.user_text, options.max_length) + "\n")
