"""Say what each of Claude Code's tools does."""

from braindump_core import ToolKind, ToolUse

from ._rows import UseBlock

_KINDS: dict[str, ToolKind] = {
    **dict.fromkeys(["Bash", "PowerShell"], "shell"),
    **dict.fromkeys(["Read", "NotebookRead"], "read"),
    **dict.fromkeys(["Edit", "MultiEdit", "NotebookEdit", "Write"], "edit"),
    **dict.fromkeys(["Glob", "Grep", "LS"], "search"),
    **dict.fromkeys(["WebFetch", "WebSearch"], "web"),
    **dict.fromkeys(["Agent", "Task", "Workflow"], "subagent"),
}


def describe_use(block: UseBlock) -> ToolUse:
    """Make a tool use with its kind, and the file, command or skill that it names."""
    kind = _KINDS.get(block.name, "other")
    use = ToolUse(block.id, block.name, block.input, None, kind)
    if kind == "shell":
        use.command = use.argument("command")
    elif kind in ("read", "edit"):
        if path := use.argument("file_path") or use.argument("notebook_path"):
            use.paths = [path]
    elif block.name == "Skill":
        use.skill = use.argument("skill") or use.argument("command") or "unknown"
    return use
