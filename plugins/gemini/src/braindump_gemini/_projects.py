"""Recover the working folder, which the logs themselves do not name."""

import os
from collections import defaultdict
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from braindump_core import Problems, read_json

STANDARD_TMP = ".gemini/tmp"
MARKER, REGISTRY = ".project_root", "projects.json"


class _Registry(Struct):
    projects: dict[str, str] = {}  # The name of the folder under `tmp`, by path.


class Projects:
    """The folders `.gemini/tmp/<project>` that hold logs, in all homes."""

    def __init__(self, folders: list[Path], problems: Problems) -> None:
        self._markers = {folder: _read_marker(folder / MARKER, problems) for folder in folders}
        self._registries = {folder: path for folder in folders if (path := _registry_of(folder))}
        self._paths = {
            registry: _read_registry(registry, problems)
            for registry in dict.fromkeys(self._registries.values())
        }
        self._namesakes: defaultdict[str, set[str | None]] = defaultdict(set)
        for folder in folders:
            self._namesakes[folder.name].add(self.working_dir(folder))

    def working_dir(self, folder: Path, project_hash: str | None = None) -> str | None:
        paths = self._paths[self._registries[folder]] if folder in self._registries else {}
        return self._markers[folder] or paths.get(folder.name) or paths.get(project_hash or "")

    def place(self, folder: Path) -> str:
        """The folder's path in an archive, where another home's `shop` may be another project."""
        name, working_dir = folder.name, self.working_dir(folder)
        if len(self._namesakes[name]) > 1 and working_dir:
            name = _hash(working_dir)  # As old clients named it.
        return f"{STANDARD_TMP}/{name}"

    def side_files(self, folder: Path) -> dict[str, Path]:
        """What an archive needs to tell the working folder."""
        place = self.place(folder)
        files = {f"{place}/{MARKER}": folder / MARKER} if self._markers[folder] else {}
        if registry := self._registries.get(folder):
            # A home has room for one registry. Of several, each goes with its projects.
            files[f"{place if len(self._paths) > 1 else '.gemini'}/{REGISTRY}"] = registry
        return files


def _registry_of(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, [folder / REGISTRY, folder.parents[1] / REGISTRY]), None)


def _read_registry(registry: Path, problems: Problems) -> dict[str, str]:
    """Each project's path, by its short name and by its hash."""
    projects = (read_json(registry, _Registry, problems) or _Registry()).projects
    return {key: path for path, name in projects.items() for key in (name, _hash(path))}


def _read_marker(marker: Path, problems: Problems) -> str | None:
    try:
        return marker.read_text("utf-8-sig").strip() if marker.is_file() else None
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not UTF-8")
        problems.warn(marker, f"cannot be read ({cause}). The working folder may be unknown.")
        return None


def _hash(path: str) -> str:
    return sha256(path.encode()).hexdigest()
