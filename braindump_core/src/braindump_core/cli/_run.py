"""Pick the command, run it, and turn the outcome into messages and an exit status."""

import signal
import traceback

from .._model.errors import BraindumpError, UsageError, cause_of, unknown_name
from .._model.problems import Problems
from .._pipeline import analysis
from .._plugins.manager import Plugins
from .._plugins.registry import core_version
from .._reports.output import ClosedPipeError
from . import _commands
from ._flags import HelpWantedError, Invocation, flags_in
from ._stderr import Stderr
from ._target import open_output


def run(args: list[str]) -> int:
    problems = Problems()
    flags = flags_in(args)  # These three must hold even where the rest cannot be parsed.
    stderr = Stderr(quiet="--quiet" in flags)
    debug, strict = "--debug" in flags, "--strict" in flags
    failure = None
    try:
        status = _dispatch(args, Plugins(problems, analysis), stderr)
    except ClosedPipeError:
        status = 0
    except KeyboardInterrupt as interrupt:
        stderr.stop_progress()
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except Exception as error:
        failure, status = error, 2 if isinstance(error, UsageError) else 1

    for problem in problems:
        stderr.say(str(problem), problem.traceback if debug else None)
        if problem.severity == "error" or strict:
            status = status or 1
    if failure:
        details = "".join(traceback.format_exception(failure)) if debug else None
        stderr.say(f"error: {_describe(failure)}", details)
    stderr.finish()
    return status


def _dispatch(args: list[str], plugins: Plugins, stderr: Stderr) -> int:
    if args == ["--version"]:
        text = f"braindump {core_version()}\n"
    elif args[:1] in (["--help"], ["-h"], ["help"]):
        text = _commands.overview(plugins)
    else:
        name, *rest = args if args and not args[0].startswith("-") else ["dump", *args]
        try:
            return _run_command(Invocation(name, rest, plugins, stderr))
        except HelpWantedError as wanted:
            text = str(wanted)
    with open_output(None, stderr) as output:
        output.write(text)
    return 0


def _run_command(invocation: Invocation) -> int:
    name, plugins = invocation.name, invocation.plugins
    installed = plugins.registry.names("command")
    if name in _commands.BUILT_IN:
        if name in installed:
            rival = plugins.registry.holder("command", name)
            plugins.problems.warn(str(rival), "not used: its name is taken by braindump-core.")
        return _commands.BUILT_IN[name](invocation)
    if name not in installed:
        raise unknown_name("command", name, {*_commands.BUILT_IN, *installed})
    return _commands.run_plugin(invocation)


def _describe(error: Exception) -> str:
    if isinstance(error, BraindumpError):
        return str(error)
    return f"unexpected {type(error).__name__}: {cause_of(error)}. --debug shows where."
