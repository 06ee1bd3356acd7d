"""Say what a tool call did, and how it ended."""

import re
from typing import Any

from braindump_core import Outcome, ToolTable, ToolUse

_TOOLS = ToolTable(
    shell={"shell": "command", "automation_script": "script"},
    read={"read": "path", "view": "path", "read_image": "source", "image_processor": "path"},
    edit={"edit": "path", "write": "path", "text_editor": "path"},
    search=["tree", "analyze"],
    web=["web_scrape"],
    subagent=["delegate", "subagent"],
)
# A name begins with its extension's. Any other extension is an MCP server, whose tools are unknown.
_BUILT_IN = {"", "developer", "computercontroller", "summon", "skills"}
_REFUSAL = re.compile(
    r"(?:-\d+: )*(?:The user has declined to run this tool|Tool call denied by policy hook)"
)
_SKIPPED = "Let the user know the tool call was skipped in goose chat mode"
_INTERRUPTS = (
    "Interrupted by the user to make a correction",
    "Tool call was interrupted before completing",
)


def tool_use(id_: str, name: str, arguments: Any) -> ToolUse:
    extension, _, tool = name.rpartition("__")
    match tool, arguments:
        case "text_editor", {"command": "view"}:
            tool = "view"
        case "read_image", {"source": str(source)} if "://" in source:
            tool = "web_scrape"
    use = _TOOLS.use(id_, name, arguments, like=tool if extension in _BUILT_IN else name)
    if tool == "load_skill" and extension in _BUILT_IN:
        use.skill = use.argument("name") or "unknown"
    return use


def outcome_of(text: str, is_error: bool | None, exit_code: int | None) -> Outcome:
    """Judge a result. Its words count only where they can be Goose's own, and not the tool's."""
    if exit_code is None:
        # Old versions do not say whether a result is an error.
        if (is_error is not False and _REFUSAL.match(text)) or text.startswith(_SKIPPED):
            return "refused"
        if is_error and text.endswith(_INTERRUPTS):
            return "stopped"
    return "failed" if is_error or exit_code else "ok"
