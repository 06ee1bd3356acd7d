"""The `braindump` command. It is no part of the Python API."""

import gc
import os
import signal
import sys
from typing import NoReturn

from .._registry import core_version


def main() -> NoReturn:
    args = sys.argv[1:]
    if args == ["--version"]:
        print(f"braindump {core_version()}")
        sys.exit(0)

    from ._run import run

    # Log records hold no cycles, so frequent collections would only cost time.
    gc.freeze()
    gc.set_threshold(50_000)
    # Unwind on a polite kill too, so that temporary files are removed.
    signal.signal(signal.SIGTERM, _raise_terminated)
    status = run(args)
    # Python flushes stdout once more as it exits, and would complain of a closed pipe.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)


def _raise_terminated(number: int, frame: object) -> NoReturn:
    raise KeyboardInterrupt(number)
