"""Where Claude Code keeps its logs: in a terminal, in the desktop app and in Xcode."""

import os
from pathlib import Path

from braindump_core import Home, Problems, folder_from_env

_DESKTOP = "Claude/local-agent-mode-sessions"
_XCODE = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"


def log_folders(home: Home, problems: Problems) -> list[Path]:
    """Each `projects` folder that this home may have."""
    if configured := folder_from_env(home, "CLAUDE_CONFIG_DIR"):
        return [configured / "projects"]
    roots = [
        home.path / ".claude",
        folder_from_env(home, "XDG_CONFIG_HOME", default=".config") / "claude",
        home.path / _XCODE,
        *_desktop_roots(home.path / "Library/Application Support" / _DESKTOP, problems),
        *_desktop_roots(
            folder_from_env(home, "APPDATA", default="AppData/Roaming") / _DESKTOP, problems
        ),
    ]
    return [root / "projects" for root in roots]


def _desktop_roots(sessions: Path, problems: Problems) -> list[Path]:
    """The app gives each session a root of its own. Beside it lies the work, which is no log."""
    folders = [sessions]
    for pattern in ("*", "*", "local_*"):
        folders = [child for folder in folders for child in _children(folder, pattern, problems)]
    return [folder / ".claude" for folder in folders if not os.path.isfile(folder)]


def _children(folder: Path, pattern: str, problems: Problems) -> list[Path]:
    """Like `Path.glob`, but it reports a folder that it cannot list."""
    try:
        return sorted(child for child in folder.iterdir() if child.match(pattern))
    except OSError as error:
        if os.path.islink(folder) or not isinstance(error, FileNotFoundError | NotADirectoryError):
            problems.warn(folder, f"cannot be listed ({error.strerror}). It was left out.")
        return []
