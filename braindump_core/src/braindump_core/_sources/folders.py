"""Find the folder in which an agent keeps its data."""

import os
from pathlib import Path
from typing import overload

from .._model.discovery import Home


@overload
def folder_from_env(
    home: Home, *variables: str, default: str | Path, ignore_relative: bool = ...
) -> Path: ...
@overload
def folder_from_env(home: Home, *variables: str, ignore_relative: bool = ...) -> Path | None: ...
def folder_from_env(
    home: Home, *variables: str, default: str | Path | None = None, ignore_relative: bool = False
) -> Path | None:
    """The folder in the first of these variables that is set, or else `default` under the home.

    The result is absolute, with `~` expanded. Set `ignore_relative` for an agent that treats a
    relative value as not set. Example: `folder_from_env(home, "ACME_HOME", default=".acme")`.
    """
    for value in filter(None, map(home.env.get, variables)):
        folder = Path(value)
        if folder.parts[:1] == ("~",):
            return home.path.joinpath(*folder.parts[1:]).absolute()
        folder = Path(os.path.expanduser(folder))  # As in `~name/logs`.
        if folder.is_absolute() or not ignore_relative:
            return folder.absolute()
    return None if default is None else (home.path / default).absolute()
