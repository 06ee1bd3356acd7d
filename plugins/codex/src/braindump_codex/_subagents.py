"""Link each subagent's thread to the tool call that launched it."""

from collections.abc import Iterator

from braindump_core import Launch, Message, Subagent, ToolResult, ToolUse, link_subagents

from ._blocks import json_object
from ._thread import Thread


def find_subagents(session_id: str, main: Thread | None, sides: list[Thread]) -> list[Subagent]:
    subagents = [
        Subagent(
            id=side.log.header.id,
            entries=side.entries,
            file=str(side.log.rollouts[0].path),
            slug=side.log.header.nickname,
            parent_id=side.log.header.parent,
            finished_at=side.finished_at,
        )
        for side in sides
    ]
    return link_subagents(session_id, subagents, _launches(main, sides))


def _launches(main: Thread | None, sides: list[Thread]) -> Iterator[Launch]:
    by_task: dict[tuple[str | None, str | None], list[str]] = {}
    for header in (side.log.header for side in sides):
        by_task.setdefault((header.parent, header.task_name), []).append(header.id)
    for thread in filter(None, [main, *sides]):
        parent = thread.log.header.id
        for use, result in _spawns(thread):
            match json_object(result.text):
                case {"agent_id": str(agent_id)}:
                    pass
                case {"task_name": str(name)}:  # Newer tools name an agent by its task.
                    waiting = by_task.get((parent, name))
                    agent_id = waiting.pop(0) if waiting else name
                case _:
                    continue
            yield Launch(use.id, agent_id, parent, description=_brief(use))


def _spawns(thread: Thread) -> Iterator[tuple[ToolUse, ToolResult]]:
    uses: dict[str, ToolUse] = {}
    for entry in thread.entries:
        if type(entry) is Message and not entry.inherited:
            for block in entry.content:
                if type(block) is ToolUse and block.name == "spawn_agent":
                    uses[block.id] = block
                elif type(block) is ToolResult and block.tool_use_id in uses:
                    yield uses.pop(block.tool_use_id), block


def _brief(use: ToolUse) -> str:
    match use.input:
        case {"message": str(text)} | {"items": [{"text": str(text)}, *_]}:
            return text
    return ""
