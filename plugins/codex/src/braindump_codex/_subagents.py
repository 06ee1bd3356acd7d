"""Link each subagent's thread to the tool call that launched it."""

from collections.abc import Iterator

from braindump_core import Message, Subagent, ToolResult, ToolUse

from ._blocks import json_object
from ._thread import Thread


def link_subagents(session_id: str, main: Thread | None, sides: list[Thread]) -> list[Subagent]:
    subagents: dict[str, Subagent] = {}
    by_task: dict[tuple[str | None, str | None], list[str]] = {}
    for side in sides:
        header = side.log.header
        subagents[header.id] = Subagent(
            id=header.id,
            entries=side.entries,
            file=str(side.log.rollouts[0].path),
            slug=header.nickname,
            parent_id=None if header.parent == session_id else header.parent,
            finished_at=side.finished_at,
        )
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
            missing = Subagent(id=agent_id, parent_id=None if thread is main else parent)
            subagent = subagents.setdefault(agent_id, missing)
            if subagent.launched_by is None:
                subagent.launched_by, subagent.description = use.id, _brief(use)
    return list(subagents.values())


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
