"""Read the one setting that says where the logs are."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from braindump_core import Home, Problems, read_json


class _Settings(Struct, rename="camel"):
    session_dir: str | None = None


def session_folder(settings: Path, home: Home, problems: Problems) -> Path | None:
    """The folder that `sessionDir` names, if it names one in reach."""
    with suppress(OSError):  # `read_json` reports it.
        if settings.is_file() and b"sessionDir" not in settings.read_bytes():
            return None  # Then no fault in the file can hide a session.
    read = read_json(settings, _Settings, problems)
    if not (read and read.session_dir) or "\0" in read.session_dir:
        return None
    folder = Path(read.session_dir)
    if folder.parts[:1] == ("~",):
        folder = home.path.absolute().joinpath(*folder.parts[1:])
    elif not folder.is_absolute():
        return _out_of_reach(settings, "inside each project", problems)
    folder = Path(os.path.normpath(folder))
    # The settings in a backup speak of another machine's folders.
    if not home.env and not folder.is_relative_to(os.path.abspath(home.path)):
        return _out_of_reach(settings, "outside this home", problems)
    return folder


def _out_of_reach(settings: Path, where: str, problems: Problems) -> Path | None:
    advice = "To read them, set PI_CODING_AGENT_SESSION_DIR to their folder, without --home."
    problems.warn(settings, f"keeps sessions {where}. Those were left out. {advice}")
    return None
