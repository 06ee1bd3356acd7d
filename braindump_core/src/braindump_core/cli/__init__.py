"""The `braindump` command. It is no part of the Python API."""

import gc
import os
import signal
import sys


def main() -> None:
    """Run the command line, and exit with its status."""
    # Unwind on a polite kill or a closed terminal too, so that temporary files are removed.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _interrupt)
    # Log records hold no cycles, so frequent collections would only cost time.
    gc.set_threshold(50_000)
    try:
        from ._run import run_command_line  # Ctrl-C may come while this loads.

        gc.freeze()
        status = run_command_line(sys.argv[1:])
    except KeyboardInterrupt as interrupt:
        status = 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    _drop_unwritable_messages()
    gc.freeze()  # Or Python would search all that is left for cycles, only to exit.
    sys.exit(status)


def _interrupt(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _drop_unwritable_messages() -> None:
    """Python exits with 120 if its last flush of stderr fails, as it does on a closed pipe."""
    try:
        if sys.stderr:
            sys.stderr.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
