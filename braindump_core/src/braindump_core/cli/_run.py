"""Pick the command, run it, and turn the outcome into messages and an exit status."""

import signal
import traceback

from .._errors import BraindumpError, UsageError, cause_of, unknown_name
from .._output import ClosedPipeError
from .._plugins import Plugins
from .._problems import Problems
from . import _commands
from ._flags import HelpShownError, Invocation
from ._stderr import Stderr


def run(args: list[str]) -> int:
    problems = Problems()
    stderr = Stderr(quiet="--quiet" in args)
    debug = "--debug" in args
    failure = None
    try:
        status = _dispatch(args, Plugins(problems), stderr)
    except (ClosedPipeError, HelpShownError):
        status = 0
    except KeyboardInterrupt as interrupt:
        stderr.stop_progress()
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except Exception as error:
        failure, status = error, 2 if isinstance(error, UsageError) else 1

    for problem in problems:
        stderr.say(str(problem), problem.traceback if debug else None)
        if problem.severity == "error" or "--strict" in args:
            status = status or 1
    if failure:
        details = "".join(traceback.format_exception(failure)) if debug else None
        stderr.say(f"error: {_describe(failure)}", details)
    stderr.finish()
    return status


def _dispatch(args: list[str], plugins: Plugins, stderr: Stderr) -> int:
    if args[:1] in (["--help"], ["-h"], ["help"]):
        return _commands.overview(plugins)
    name, *rest = args if args and not args[0].startswith("-") else ["dump", *args]
    invocation = Invocation(name, rest, plugins, stderr)
    if name in _commands.BUILT_IN:
        return _commands.BUILT_IN[name](invocation)
    if name not in plugins.registry.names("command"):
        names = {*_commands.BUILT_IN, *plugins.registry.names("command")}
        raise unknown_name("command", name, names)
    return _commands.run_plugin(invocation)


def _describe(error: Exception) -> str:
    if isinstance(error, BraindumpError):
        return str(error)
    return f"unexpected {type(error).__name__}: {cause_of(error)}. --debug shows where."
