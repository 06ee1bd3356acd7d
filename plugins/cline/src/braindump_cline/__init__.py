"""The source for Cline: its command line, and its extension in any editor."""

from collections.abc import Iterator
from pathlib import Path

from braindump_core import (
    Discovery,
    Home,
    Problems,
    Session,
    SessionRef,
    all_absent,
    folder_from_env,
    hookimpl,
)

WORKER_SAFE = True
YIELDS_NAME = True

_DATA = ".cline/data"
_STORAGE = "User/globalStorage/saoudrizwan.claude-dev"


@hookimpl
def discover_sessions(homes: list[Home], problems: Problems) -> Discovery:
    places = {folder: place for home in homes for folder, place in _folders(home)}
    if all_absent(places):
        return Discovery(list(places), [])
    from ._discover import discover

    return Discovery(list(places), discover(places, problems))


@hookimpl
def parse_session(ref: SessionRef, problems: Problems) -> Session | None:
    from ._session import read_session

    return read_session(ref, problems)


@hookimpl
def extract_for_archive(ref: SessionRef, problems: Problems) -> dict[str, bytes]:
    from ._discover import headers_without_settings

    return headers_without_settings(ref.notes)


def _folders(home: Home) -> Iterator[tuple[Path, str]]:
    """Yield each folder of sessions or of tasks, with its place in an archive."""
    cline = folder_from_env(home, "CLINE_DIR", default=".cline")
    data = folder_from_env(home, "CLINE_DATA_DIR", default=cline / "data")
    sessions = folder_from_env(home, "CLINE_SESSION_DATA_DIR", default=data / "sessions")
    yield sessions, f"{_DATA}/sessions"
    yield data / "tasks", f"{_DATA}/tasks"
    for storage in _extensions(home):
        yield storage / "tasks", f".config/Code/{_STORAGE}/tasks"


def _extensions(home: Home) -> Iterator[Path]:
    """Find the extension's storage in VS Code, in its forks and in their servers."""
    root = home.path.absolute()
    for applications in (
        folder_from_env(home, "XDG_CONFIG_HOME", default=".config", ignore_relative=True),
        folder_from_env(home, "APPDATA", default="AppData/Roaming"),
        root / "Library/Application Support",
    ):
        yield from sorted(applications.glob(f"*/{_STORAGE}"))
    yield from sorted(root.glob(f".*-server*/data/{_STORAGE}"))
    yield from root.glob(f".local/share/code-server/{_STORAGE}")
