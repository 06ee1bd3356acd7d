"""Real installs into new environments, used from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT, SAMPLE_HOME

pytestmark = pytest.mark.skipif(
    not os.environ.get("BRAINDUMP_TEST_INSTALLS"), reason="BRAINDUMP_TEST_INSTALLS is not set"
)

EXAMPLES = ROOT / "docs/examples"
PLUGINS = sorted(path.parent for path in ROOT.glob("plugins/*/pyproject.toml"))
# Taken before the tests hide the user's home: pip needs its settings and its cache.
PIP_ENVIRONMENT = dict(os.environ)


class Environment:
    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def run(self, program, *args, env=None):
        path = self.folder / ("Scripts" if os.name == "nt" else "bin") / program
        options = {"cwd": self.folder, "env": env, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run([path, *args], check=False, **options)

    def pip(self, *args, **variables):
        result = self.run("pip", *args, env={**PIP_ENVIRONMENT, **variables})
        assert result.returncode == 0, result.stderr

    def braindump(self, *args):
        return self.run(
            "braindump", *args, "--home", SAMPLE_HOME, "--home", EXAMPLES / "pi/tests/home"
        )

    def agents(self):
        return [
            session["agent_type"] for session in json.loads(self.braindump().stdout)["sessions"]
        ]

    def plugins(self):
        return {
            row["name"]: row["status"]
            for row in json.loads(self.braindump("plugins", "--json").stdout)
        }


@pytest.fixture
def venv(tmp_path):
    return Environment(tmp_path / "venv")


def assert_whole_bundle(venv):
    assert venv.plugins() == dict.fromkeys(["parquet", *(p.name for p in PLUGINS)], "ok")
    assert venv.agents() == ["claude"] * 3


def test_a_few_parts_work_alone_and_strangers_plugins_come_and_go(venv, tmp_path):
    venv.pip("install", ROOT / "braindump_core", ROOT / "plugins/claude", ROOT / "plugins/unified")
    assert (venv.plugins(), venv.agents()) == ({"claude": "ok", "unified": "ok"}, ["claude"] * 3)
    assert "Installed: unified." in venv.braindump("--exporter", "conversations").stderr

    venv.pip(
        "install", ROOT / "plugins/conversations", EXAMPLES / "pi", EXAMPLES / "extras", "pytest"
    )
    analysis = json.loads(venv.braindump("--exporter", "conversations", "--all").stdout)
    listed = [session for each in analysis["conversations"] for session in each["sessions"]]
    assert venv.agents() == [s["agent"] for s in listed] == [*["claude"] * 3, "pi", "pi"]
    assert listed[-1]["turns"][0]["annotations"] == {"cache_share": 0.92}
    prompts = venv.braindump("--exporter", "prompts", "--max-length", "8", "--agent", "pi")
    assert prompts.stdout == "Run the…\nRewrite…\nNo, jus…\nAdd a t…\n"
    assert venv.braindump("slowest").stdout.startswith("52 s: Have an agent")
    assert venv.braindump("--no-thinking").stderr == "--no-thinking made 3 changes: 3 thinking.\n"
    own_tests = venv.run("pytest", shutil.copytree(EXAMPLES / "pi/tests", tmp_path / "tests"))
    assert own_tests.returncode == 0, own_tests.stdout

    broken = shutil.copytree(EXAMPLES / "pi", tmp_path / "broken")
    (broken / "braindump_pi.py").write_text("import a_missing_dependency\n")
    venv.pip("install", broken)
    assert (venv.plugins()["pi"], venv.agents()) == ("broken", ["claude"] * 3)

    venv.pip("uninstall", "--yes", "braindump-pi")
    assert ("pi" in venv.plugins(), venv.braindump().stderr) == (False, "")


def test_the_bundle_installs_from_released_wheels(venv, tmp_path):
    members = [ROOT, ROOT / "braindump_core", *PLUGINS]
    venv.pip("wheel", "--no-deps", "-w", tmp_path / "dist", *members, BRAINDUMP_RELEASE="1")

    venv.pip("install", "--find-links", tmp_path / "dist", "braindump-all==0.1.0+braindump")

    assert_whole_bundle(venv)
    [metadata] = venv.folder.rglob("braindump_all-*/METADATA")
    assert "file:" not in metadata.read_text("utf-8")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_bundle_installs_from_a_git_url(venv):
    url = ROOT.as_uri().replace("file://", "git+file://localhost")  # pip 23 demands a host.

    venv.pip("install", "--no-cache-dir", f"braindump-all @ {url}")

    assert_whole_bundle(venv)
