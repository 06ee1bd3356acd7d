import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

AGENT_VARIABLES = ("XDG_", "CLAUDE_", "GOOSE_", "CODEX_", "GEMINI_", "OPENCODE_", "PI_")
OTHER_VARIABLES = ("APPDATA", "LOCALAPPDATA", "COLUMNS", "NO_COLOR", "FORCE_COLOR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, which is also $HOME: no test can see the machine's own logs."""
    for name in list(os.environ):
        if name.startswith(AGENT_VARIABLES) or name in OTHER_VARIABLES:
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder
