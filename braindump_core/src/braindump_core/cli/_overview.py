"""`braindump --help`: the commands, grouped by what they are for, with no plugin imported."""

from .._plugins.constants import read_constant
from .._plugins.registry import Plugin, Registry
from .._reports.text import one_line

_PAGE = """\
Usage: braindump [COMMAND] [OPTIONS]

  Read the logs of AI coding agents. Without a command, it runs 'dump':

    braindump --summary
    braindump --agent NAME --since 7d --pretty -o sessions.json

{groups}
Options:
  --version   Show the version.
  -h, --help  Show this page. 'braindump COMMAND --help' lists its options.
"""
_GROUPS = ("Find and read", "Review", "Keep and export", "Set up")
_BUILT_IN = {
    "dump": ("Keep and export", "Write sessions as JSON, or through another exporter."),
    "plugins": ("Set up", "List the plugins, where each source looks, and what it finds."),
    "schema": ("Set up", "Print the JSON Schema of an exporter's output."),
}


def overview(registry: Registry) -> str:
    commands = {
        name: _describe(registry.holder("command", name)) for name in registry.names("command")
    }
    commands |= _BUILT_IN
    width = max(map(len, commands))
    lines: dict[str, str] = dict.fromkeys(_GROUPS, "")
    for name, (group, text) in sorted(commands.items()):
        lines[group] = lines.get(group, "") + f"  {name:{width}}  {one_line(text, 76 - width)}\n"
    groups = [f"{one_line(group)}:\n{listed}" for group, listed in lines.items() if listed]
    return _PAGE.format(groups="\n".join(groups))


def _describe(command: Plugin) -> tuple[str, str]:
    """The group and the line in its module's `OVERVIEW`, or else its distribution's summary."""
    match read_constant(command.entry_point.module, "OVERVIEW"):
        case (str(group), str(line)):
            return group, line
    return "Other", command.metadata("Summary")
