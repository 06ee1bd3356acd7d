"""What `dump` and the plugins' commands share: from a command line to a History."""

import os
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from .._model.discovery import SessionRef
from .._model.errors import UsageError
from .._pipeline.history import History
from .._plugins.declarations import Option
from .._plugins.options import build_options, flag_name
from .._plugins.registry import Plugin
from ._flags import Group, Invocation
from ._shared_options import RESERVED_COMMANDS, RESERVED_FLAGS, RunOptions, SelectionOptions


class ReportingHistory(History):
    """A History that shares the run's plugins, shows progress, and can explain an empty result."""

    def __init__(self, invocation: Invocation, project: str | None = None, **options: Any) -> None:
        self._plugins = invocation.plugins
        self._stderr = invocation.stderr
        self._nothing_selected = False
        super().__init__(project, **options)

    def refs(self, *, any_start: bool = False) -> list[SessionRef]:
        refs = super().refs(any_start=any_start)
        self._nothing_selected = not refs
        return refs

    def is_empty_by_failure(self) -> bool:
        """A mere warning counts only if no session was found: else the selection is the cause."""
        if self.refs(any_start=True):
            return False
        found = self._count_found()
        return any(problem.severity == "error" or not found for problem in self.problems)

    def sum_up(self) -> None:
        """Say why nothing was selected, and what the transforms changed."""
        if self._nothing_selected:
            self._stderr.hint(self._explain_nothing())
        for name, tally in self.transforms.items():
            kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(tally.items()) if count)
            changes = "1 change" if tally.total() == 1 else f"{tally.total()} changes"
            self._stderr.say_last(f"--{name} made {changes}{f': {kinds}' if kinds else ''}.")

    def _track(self, refs: list[SessionRef]) -> Iterable[SessionRef]:
        return self._stderr.track(refs)

    def _count_found(self) -> int:
        return sum(len(discovery.refs) for discovery in self._discoveries.values())

    def _explain_nothing(self) -> str:
        found = self._count_found()
        lead = f"no session matches, of {found} found" if found else "no sessions found"
        if self.project is not None:
            lead += f". Only {self.project} is selected; --all selects every project"
        places = [
            f"{agent}: {place}"
            for agent, discovery in self._discoveries.items()
            for place in discovery.searched
        ]
        if not places:
            return f"{lead}. 'braindump plugins' lists the installed sources."
        return "\n".join([f"{lead}. Looked in:", *places])


class Request(Struct):
    history: ReportingHistory
    run: RunOptions
    options: Struct  # The exporter's or command's own.


def read_request(
    invocation: Invocation,
    plugin: Plugin,
    *,
    leading: type[Struct] | None = None,
    in_current_folder: bool = False,
) -> Request:
    """Parse the flags of the core, of `plugin` and of the transforms that are switched on."""
    plugins = invocation.plugins
    options_type = plugins.options_type(plugin)
    own_flags = {flag_name(name) for name in options_type.__struct_fields__}
    available = _available_transforms(invocation, RESERVED_FLAGS | own_flags)
    transforms = [
        plugins.get("transform", available[flag].name)
        for flag in dict.fromkeys(invocation.flags)
        if flag in available
    ]
    groups: dict[Group, type[Struct]] = {
        **({"dump": leading} if leading else {}),
        plugin: options_type,
        "selection": SelectionOptions,
        "switches": _switches(available.values()),
        **{transform: plugins.options_type(transform) for transform in transforms},
        "run": RunOptions,
    }
    has_arguments = any(field.required for field in msgspec.structs.fields(options_type))
    given = invocation.parse(plugins.help(plugin), groups, project_argument=not has_arguments)

    selection = build_options(SelectionOptions, given["selection"])
    history = ReportingHistory(
        invocation,
        _project(invocation, given[""].get("project_dir"), selection, in_current_folder),
        subdirs=not selection.no_subdirs,
        agents=selection.agent,
        session_id=_session_id(selection),
        since=selection.since,
        until=selection.until,
        timezone=selection.timezone,
        homes=selection.home,
        transforms={transform.name: given[transform] for transform in transforms},
    )
    run = build_options(RunOptions, given["run"])
    return Request(history, run, build_options(options_type, given[plugin]))


def _available_transforms(invocation: Invocation, taken: set[str]) -> dict[str, Plugin]:
    available = {}
    registry = invocation.plugins.registry
    for name in registry.names("transform"):
        plugin = registry.holder("transform", name)
        flag = flag_name(name)
        if flag not in taken and name.replace("-", "_").isidentifier():
            available[flag] = plugin
        elif flag in invocation.flags:
            invocation.plugins.problems.warn(str(plugin), f"not used: {flag} is taken.")
    return available


def _switches(transforms: Iterable[Plugin]) -> type[Struct]:
    """A flag for each transform, described by its distribution so that it is not imported."""
    fields: list[Any] = [
        (plugin.name.replace("-", "_"), Annotated[bool, Option(plugin.metadata("Summary"))], False)
        for plugin in transforms
    ]
    return msgspec.defstruct("Switches", fields)


def _session_id(options: SelectionOptions) -> str | None:
    if len(options.session_id) > 1:
        raise UsageError("give only one --session. A prefix selects every id that begins with it.")
    return next(iter(options.session_id), None)


def _project(
    invocation: Invocation, argument: str | None, options: SelectionOptions, in_current_folder: bool
) -> str | None:
    commands = [*RESERVED_COMMANDS, *invocation.plugins.registry.names("command")]
    if argument in commands and invocation.args[0] != argument and not os.path.isdir(argument):
        raise UsageError(f"the command comes first: 'braindump {argument} ...'.")
    named = [folder for folder in (argument, *options.project) if folder is not None]
    if len(named) + options.all_ > 1:
        raise UsageError("give only one of PROJECT_DIR, --project and --all, and only once.")
    if named:
        return named[0]
    if options.all_ or options.session_id:
        return None
    return os.curdir if in_current_folder or options.no_subdirs else None
