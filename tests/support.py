"""Paths and helpers that the tests share."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from braindump_core import History

ROOT = Path(__file__).parent.parent
RECORDED = ROOT / "tests/fixtures/recorded"
CASES = ROOT / "tests/fixtures/cases"
SAMPLE_HOME = ROOT / "docs/sample-home"
COUNTS = ("input", "cache_read", "cache_write", "output")
COMMAND = [sys.executable, "-m", "braindump_core"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def public(name):
    """A home of other people's real logs. They stay outside the project, so the test may skip."""
    samples = os.environ.get("BRAINDUMP_PUBLIC_SAMPLES")
    if not samples:
        pytest.skip("BRAINDUMP_PUBLIC_SAMPLES is not set")
    return Path(samples, name)


def heed_ctrl_c():
    """A `preexec_fn`: where the tests are a background job, children inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def run(*args, **options):
    """Run the real command line, and require that it shows no traceback."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    result = subprocess.run([*COMMAND, *map(str, args)], encoding="utf-8", check=False, **options)
    assert "--debug" in args or "Traceback" not in result.stderr, result.stderr
    return result


def run_json(*args, **options):
    """Run a command that must succeed without a warning, and parse what it prints."""
    result = run(*args, "--quiet", **options)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def sessions(home, *args):
    """The sessions of the unified dump."""
    return run_json("dump", "--home", home, *args)["sessions"]


def analyzed(home, *args):
    """The sessions of the conversations exporter, for every project."""
    document = run_json("dump", "--exporter", "conversations", "--all", "--home", home, *args)
    return [session for each in document["conversations"] for session in each["sessions"]]


def figures(items):
    """Sum the calls and the four token counts of usages, turns or subagents."""
    items = list(items)
    calls = sum(item["api_calls"] or 0 for item in items)
    return (calls, *(sum(item["tokens"][count] for item in items) for count in COUNTS))


def write_jsonl(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(json.dumps(record).encode() + b"\n" for record in records))
    return path


def snapshot(folder):
    """Every file's bytes, to show that a run changed none."""
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def read_history(agent, homes, **selection):
    """The sessions, each with its turns, and the warnings. The source must not have raised."""
    history = History(agents=agent, homes=homes, **selection)
    found = [(session, history.turns(session)) for session in history.sessions()]
    assert not any(problem.traceback for problem in history.problems), history.problems
    return found, [str(problem) for problem in history.problems]
