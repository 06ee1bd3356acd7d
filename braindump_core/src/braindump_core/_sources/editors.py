"""What the sources of editors have in common: their folders, workspaces and URIs."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from .._model.discovery import Home
from .._model.problems import Problems
from .folders import folder_from_env
from .jsonl import read_json

_URI = re.compile(r"([\w+.-]+)://([^/]*)(/[^?#]*)")
_DRIVE = re.compile(r"/[A-Za-z]:(/|$)")


class _Workspace(Struct):
    folder: str | None = None  # Absent if it has several.


def app_folders(home: Home) -> dict[str, Path]:
    """Where desktop apps keep their data on Linux, macOS and Windows.

    Each is given by its POSIX path under a standard home, which is its place in an archive.
    """
    variables = {
        ".config": ["XDG_CONFIG_HOME"],
        "Library/Application Support": [],
        "AppData/Roaming": ["APPDATA"],
    }
    return {
        place: folder_from_env(home, *names, default=place, ignore_relative=True)
        for place, names in variables.items()
    }


def workspace_folder(path: Path, problems: Problems) -> str | None:
    """The folder that a `workspace.json` names. None if it has several, or the file is missing."""
    workspace = read_json(path, _Workspace, problems) if os.path.lexists(path) else None
    return path_from_uri(workspace.folder) if workspace and workspace.folder else None


def path_from_uri(uri: str) -> str | None:
    r"""The path in a URI, as its own platform spells it. None if it has none.

    `file:///c%3A/shop` is `c:\shop`, and `file://host/shop` is `\\host\shop`. Any other scheme
    gives the path on the remote machine.
    """
    if not (parts := _URI.match(uri)):
        return None
    scheme, host, path = map(unquote, parts.groups())
    if _DRIVE.match(path):
        return path[1:].replace("/", "\\")
    if scheme == "file" and host not in ("", "localhost"):
        return f"//{host}{path}".replace("/", "\\")
    return path
