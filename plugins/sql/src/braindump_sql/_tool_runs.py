"""Pair a thread's tool uses with their results."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from braindump_core import Message, ToolResult, ToolUse


class ToolRun(Struct, gc=False):
    id: str
    message: Message
    message_index: int
    use: ToolUse | None  # None if the log holds only the result.
    results: list[ToolResult] = []
    finished_at: datetime | None = None


def tool_runs(messages: Iterable[Message]) -> list[ToolRun]:
    """Pair each result with the latest use of its id, since some providers repeat their ids.

    An inherited use is left out, with its results: it counts where it was made.
    """
    runs: list[ToolRun] = []
    latest: dict[str, ToolRun] = {}
    for index, message in enumerate(messages):
        for block in message.content:
            if isinstance(block, ToolUse):
                latest[block.id] = ToolRun(block.id, message, index, block)
                runs.append(latest[block.id])
            elif isinstance(block, ToolResult):
                if (run := latest.get(block.tool_use_id)) is None:
                    run = ToolRun(block.tool_use_id, message, index, None)
                    latest[run.id] = run
                    runs.append(run)
                run.results.append(block)
                run.finished_at = message.timestamp
    return [run for run in runs if not run.message.inherited]
