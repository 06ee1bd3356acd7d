"""The source for pi."""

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


@hookimpl
def discover_sessions(homes: list[Home], problems: Problems) -> Discovery:
    folders: list[Path] = []
    for home in homes:
        agent = folder_from_env(home, "PI_CODING_AGENT_DIR", default=".pi/agent")
        chosen = folder_from_env(home, "PI_CODING_AGENT_SESSION_DIR")
        if not chosen and not all_absent([settings := agent / "settings.json"]):
            from ._settings import session_folder

            chosen = session_folder(settings, home, problems)
        # Choosing a folder does not move the earlier sessions there.
        folders += filter(None, [agent / "sessions", chosen])
    if all_absent(folders):
        return Discovery(folders, [])
    from ._discover import discover

    return discover(list(dict.fromkeys(folders)), problems)


@hookimpl
def parse_session(ref: SessionRef, problems: Problems) -> Session | None:
    from ._session import read_session

    return read_session(ref, problems)
