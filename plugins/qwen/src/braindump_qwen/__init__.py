"""The source for Qwen Code."""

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
    own = [(home, folder_from_env(home, "QWEN_HOME", default=".qwen")) for home in homes]
    moved = [folder for home in homes if (folder := folder_from_env(home, "QWEN_RUNTIME_DIR"))]
    folders = [*moved, *(folder for _, folder in own)]
    if all_absent(folders):
        return Discovery([folder / "projects" for folder in folders], [])
    from ._discover import discover, folder_in_settings

    if not moved:  # The variable overrides the setting.
        folders += filter(None, (folder_in_settings(*each, problems) for each in own))
    return discover([folder / "projects" for folder in dict.fromkeys(folders)], problems)


@hookimpl
def parse_session(ref: SessionRef, problems: Problems) -> Session | None:
    from ._session import read_session

    return read_session(ref.id, ref.notes, problems)


@hookimpl
def extract_for_archive(ref: SessionRef, problems: Problems) -> dict[str, bytes]:
    from ._session import metas_without_settings

    return metas_without_settings(ref.notes, problems)
