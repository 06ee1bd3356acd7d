"""Turn options structs into a typer command, and a command line back into their values."""

import inspect
import io
import signal
from contextlib import redirect_stdout
from itertools import takewhile
from typing import Any, get_origin

import msgspec
from msgspec import Struct
from msgspec.structs import FieldInfo

from .._model.errors import UsageError
from .._plugins.declarations import Option
from .._plugins.manager import PluginError, Plugins
from .._plugins.options import annotation_parts, choices_of, flag_name
from .._plugins.registry import Plugin
from ._shared_options import RESERVED_FLAGS
from ._stderr import Stderr

Group = Plugin | str  # The plugin that declared some options, or a name for the core's own.


class HelpWantedError(Exception):
    """The user asked for help. Its text is this exception's."""


class Invocation(Struct):
    """One command, as it was typed."""

    name: str
    args: list[str]
    plugins: Plugins
    stderr: Stderr

    @property
    def flags(self) -> list[str]:
        return flags_in(self.args)

    def peek(self, flag: str) -> str | None:
        """Find a flag's value ahead of parsing, since it decides which other flags exist."""
        value = None
        for arg, following in zip(self.flags, [*self.flags[1:], None], strict=False):
            if arg == flag:
                value = following
            elif arg.startswith(f"{flag}="):
                value = arg.partition("=")[2]
        return value

    def parse(
        self, help_text: str, groups: dict[Group, type[Struct]], *, project_argument: bool = False
    ) -> dict[Group, dict[str, Any]]:
        """Return the values that were given, as text, by group and field.

        `project_argument` adds an optional positional argument, returned in the group "".
        """
        import typer

        owners: dict[str, Group] = dict.fromkeys(RESERVED_FLAGS, "the core")
        parameters: dict[tuple[Group, str], tuple[Any, Any]] = {}
        if project_argument:
            about = "Only sessions that began in this folder, or below it."
            argument = typer.Argument(None, metavar="[PROJECT_DIR]", help=about)
            parameters["", "project_dir"] = str | None, argument
        for group, options_type in groups.items():
            for field in msgspec.structs.fields(options_type):
                for flag in _spellings(field) if isinstance(group, Plugin) else ():
                    if (owner := owners.setdefault(flag, group)) != group:
                        raise PluginError(group, f"{flag} is taken by {owner}.")
                parameters[group, field.name] = _parameter(field)

        given: dict[Group, dict[str, Any]] = {group: {} for group in ("", *groups)}
        values = _run_typer(f"braindump {self.name}", help_text, self.args, [*parameters.values()])
        for (group, name), value in zip(parameters, values, strict=True):
            if value is not None and value != []:
                given[group][name] = value
        return given


def flags_in(args: list[str]) -> list[str]:
    """The arguments before `--`, which ends the flags."""
    return list(takewhile(lambda arg: arg != "--", args))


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


def _about(field: FieldInfo) -> Option:
    return next((p for p in annotation_parts(field.type) if isinstance(p, Option)), Option(""))


def _spellings(field: FieldInfo) -> list[str]:
    flag = flag_name(field.name)
    negation = [f"--no-{flag[2:]}"] if field.default is True else []
    return [flag, *negation, *_about(field).aliases]


def _parameter(field: FieldInfo) -> tuple[Any, Any]:
    """Declare a field to typer as text or a switch. msgspec converts the text afterwards."""
    import typer

    parts = list(annotation_parts(field.type))
    about = _about(field)
    choices = "|".join(choices_of(field.type))
    metavar = about.metavar or choices or field.name.upper()
    repeats = any(get_origin(part) in (list, tuple) for part in parts)
    hint: Any = list[str] if repeats else str
    if field.required:
        return hint, typer.Argument(metavar=metavar, help=about.help)
    flag = flag_name(field.name)
    if bool in parts:
        switch = f"{flag}/--no-{flag[2:]}" if field.default is True else flag
        return bool | None, typer.Option(None, switch, *about.aliases, help=about.help)
    return hint | None, typer.Option(None, flag, *about.aliases, metavar=metavar, help=about.help)
