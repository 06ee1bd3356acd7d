"""The `braindump` command. It is no part of the Python API."""

import gc
import signal
import sys
from typing import NoReturn

from ._run import run_command_line


def main() -> NoReturn:
    # Log records hold no cycles, so frequent collections would only cost time.
    gc.freeze()
    gc.set_threshold(50_000)
    # Unwind on a polite kill too, so that temporary files are removed.
    signal.signal(signal.SIGTERM, _raise_terminated)
    sys.exit(run_command_line(sys.argv[1:]))


def _raise_terminated(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)
