"""The commands that the core provides, and the way into those of plugins."""

import os
from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec import Struct

from .._model.errors import BraindumpError, UsageError
from .._plugins.declarations import Option
from .._plugins.manager import PluginError, Plugins
from .._plugins.options import build_options
from .._reports.text import one_line
from ._flags import Invocation
from ._inventory import list_plugins
from ._reading import Request, read_request
from ._shared_options import RunOptions
from ._target import open_output

DEFAULT_EXPORTER = "unified"
OVERVIEW = """\
Usage: braindump [COMMAND] [OPTIONS]

  Read the logs of AI coding agents. Without a command, it runs 'dump':

    braindump --summary
    braindump --agent NAME --since 7d --pretty -o sessions.json

Commands:
{commands}

Options:
  --version   Show the version.
  -h, --help  Show this page. 'braindump COMMAND --help' lists a command's options.
"""


class SchemaOptions(Struct):
    exporter: Annotated[str, Option("An installed exporter that writes JSON.")]


def dump(invocation: Invocation) -> int:
    """Write the selected sessions, through an exporter."""
    plugins = invocation.plugins
    plugin = plugins.get("exporter", invocation.peek("--exporter") or DEFAULT_EXPORTER)
    exporter = plugins.exporter(plugin)
    names = ", ".join(plugins.registry.names("exporter"))
    about = Option(
        f"One of {names}; each has its own options. Default: {DEFAULT_EXPORTER}.", "NAME"
    )
    request = read_request(
        invocation,
        plugin,
        leading=msgspec.defstruct("Dump", [("exporter", Annotated[str, about], "")]),
        in_current_folder=exporter.scope == "current_folder",
    )
    file, folder = request.run.output, None
    if exporter.target == "folder":
        if file is None or str(file) == "-":
            raise UsageError(f"the {plugin.name} exporter writes a folder: name it with -o DIR.")
        file, folder = None, file
    _protect_earlier_output(request)
    with open_output(file, invocation.stderr, folder=folder) as output:
        plugins.call(
            plugin, "export", history=request.history, output=output, options=request.options
        )
    request.history.sum_up()
    return 0


def _protect_earlier_output(request: Request) -> None:
    """A result that is empty because reading failed would only destroy."""
    path = request.run.output
    if path is None or not (os.path.isfile(path) or os.path.isdir(path)):
        return
    if request.history.is_empty_by_failure():
        raise BraindumpError(f"no session could be read, so {path} was left as it is.")


def schema(invocation: Invocation) -> int:
    """Print the JSON Schema of an exporter's output."""
    given = invocation.parse(schema.__doc__ or "", {"own": SchemaOptions, "core": RunOptions})
    plugins = invocation.plugins
    plugin = plugins.get("exporter", given["own"]["exporter"])
    if (document_type := plugins.exporter(plugin).schema) is None:
        raise UsageError(f"the {plugin.name} exporter has no JSON Schema.")
    generated = plugins.guarded(plugin, "has a wrong schema", msgspec.json.schema, document_type)
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}
    with open_output(build_options(RunOptions, given["core"]).output, invocation.stderr) as output:
        output.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    return 0


BUILT_IN: dict[str, Callable[[Invocation], int]] = {
    "dump": dump,
    "plugins": list_plugins,
    "schema": schema,
}


def run_plugin(invocation: Invocation) -> int:
    plugins = invocation.plugins
    plugin = plugins.get("command", invocation.name)
    request = read_request(invocation, plugin)
    with open_output(request.run.output, invocation.stderr) as output:
        status = plugins.call(
            plugin, "run_command", history=request.history, output=output, options=request.options
        )
        if not isinstance(status, int | None):
            raise PluginError(plugin, f"run_command must return int, not {type(status).__name__}.")
    request.history.sum_up()
    return status or 0


def overview(plugins: Plugins) -> str:
    """List the commands. Those of plugins are described by their distributions, unimported."""
    summaries = {name: command.__doc__ or "" for name, command in BUILT_IN.items()}
    for name in plugins.registry.names("command"):
        summaries.setdefault(name, plugins.registry.holder("command", name).metadata("Summary"))
    width = max(map(len, summaries))
    lines = [f"  {name:{width}}  {one_line(text, 76 - width)}" for name, text in summaries.items()]
    return OVERVIEW.format(commands="\n".join(lines))
