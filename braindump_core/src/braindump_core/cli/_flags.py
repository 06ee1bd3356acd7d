"""Turn options structs into a typer command, and a command line back into their values."""

import inspect
import io
import signal
from contextlib import redirect_stdout
from typing import Any, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import FieldInfo

from .._model.errors import UsageError
from .._plugins.manager import PluginError
from .._plugins.options import annotation_parts, build_options, choices_of, flag_name, option_of
from .._plugins.registry import Plugin
from ._shared_options import PROJECT_HELP, RESERVED_FLAGS, RunOptions
from ._terminal_run import TerminalRun

Group = Plugin | str  # The plugin that declared some options, or a name for the core's own.
Given = dict[Group, dict[str, Any]]  # The values that were typed, as text, by group and field.


class HelpWantedError(Exception):
    """The user asked for help. Its text is this exception's."""


class Invocation(Struct):
    """One command, as it was typed."""

    name: str
    args: list[str]
    run: TerminalRun

    def parse(
        self, help_text: str, groups: dict[Group, type[Struct]], *, project_argument: bool = False
    ) -> Given:
        """Parse the flags of these groups, and hand those of every command to the run.

        `project_argument` adds an optional positional argument, returned in the group "".
        """
        import typer

        groups = {**groups, "run": RunOptions}
        owners: dict[str, Group] = dict.fromkeys(RESERVED_FLAGS, "the core")
        parameters: dict[tuple[Group, str], tuple[Any, Any]] = {}
        if project_argument:
            argument = typer.Argument(None, metavar="[PROJECT_DIR]", help=PROJECT_HELP)
            parameters["", "project_dir"] = str | None, argument
        for group, options_type in groups.items():
            for field in msgspec.structs.fields(options_type):
                for flag in _spellings(field) if isinstance(group, Plugin) else ():
                    if (owner := owners.setdefault(flag, group)) != group:
                        raise PluginError(group, f"{flag} is taken by {owner}.")
                parameters[group, field.name] = _parameter(field)

        given: Given = {group: {} for group in ("", *groups)}
        values = _run_typer(f"braindump {self.name}", help_text, self.args, [*parameters.values()])
        for (group, name), value in zip(parameters, values, strict=True):
            if value is not None and value != []:
                given[group][name] = value
        self.run.take_options(build_options(RunOptions, given["run"]))
        return given


def flags_of(options_type: type[Struct]) -> set[str]:
    return {flag for field in msgspec.structs.fields(options_type) for flag in _spellings(field)}


def _run_typer(
    program: str, help_text: str, args: list[str], parameters: list[tuple[Any, Any]]
) -> list[Any]:
    import typer

    def command(**values: Any) -> list[Any]:
        return [values[name] for name in declared]

    declared = {f"p{number}": parameter for number, parameter in enumerate(parameters)}
    command.__annotations__ = {name: hint for name, (hint, _) in declared.items()}
    command.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=hint)
            for name, (hint, info) in declared.items()
        ]
    )
    app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False)
    app.command(help=help_text, context_settings={"help_option_names": ["-h", "--help"]})(command)
    try:
        with redirect_stdout(io.StringIO()) as printed:
            values = typer.main.get_command(app).main(args, program, standalone_mode=False)
    except typer.TyperException as error:
        message = error.format_message().rstrip(".")
        raise UsageError(f"{message}. See '{program} --help'.") from None
    if values == 128 + signal.SIGINT:  # typer has caught a Ctrl-C.
        raise KeyboardInterrupt
    if not isinstance(values, list):
        raise HelpWantedError(printed.getvalue())
    return values


def _spellings(field: FieldInfo) -> list[str]:
    if option_of(field).positional:
        return []
    flag = flag_name(field.name)
    negation = [f"--no-{flag[2:]}"] if field.default is True else []
    return [flag, *negation, *option_of(field).aliases]


def _parameter(field: FieldInfo) -> tuple[Any, Any]:
    """Declare a field to typer as text or a switch. msgspec converts the text afterwards."""
    import typer

    parts = list(annotation_parts(field.type))
    about = option_of(field)
    choices = "|".join(choices_of(field.type))
    metavar = about.metavar or choices or field.name.upper()
    repeats = any(get_origin(part) in (list, tuple) for part in parts)
    hint: Any = list[str] if repeats else str
    if field.required:
        return hint, typer.Argument(metavar=metavar, help=about.help)
    if about.positional:
        shown = f"[{metavar}{'...' * repeats}]"
        return hint | None, typer.Argument(None, metavar=shown, help=about.help)
    flag = flag_name(field.name)
    if bool in parts:
        switch = f"{flag}/--no-{flag[2:]}" if field.default is True else flag
        return bool | None, typer.Option(None, switch, *about.aliases, help=about.help)
    return hint | None, typer.Option(None, flag, *about.aliases, metavar=metavar, help=about.help)
