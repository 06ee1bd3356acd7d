"""Time braindump beside plain decoders and ccusage, on a history built for the purpose.

Needs Linux or macOS. Each figure is the best of several runs, which take turns so that a slow
moment of the machine hits them all alike. Output goes to the null device.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
BRAINDUMP = str(Path(sys.executable).with_name("braindump"))
CONVERSATIONS = ["--exporter", "conversations", "--all"]
DECODE_EVERY_LINE = """
import pathlib, {module}
decode = {decoder}
for path in pathlib.Path.home().rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            try:
                decode(line)
            except ValueError:
                pass
"""
EMPTY_TYPER_APP = """
import typer
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False)
app.command()(lambda: None)
app(["--help"])
"""
SHAPES = [
    ("one_session", "one session of {} MB", 20, 200),
    ("tiny_sessions", "{:,} tiny sessions", 2_000, 20_000),
    ("resumes", "a chain of {} resumes", 100, 200),
    ("subagents", "{:,} subagents in one session", 500, 5_000),
    ("goose", "a Goose database of {:,} messages", 20_000, 200_000),
]


def python(code):
    return [sys.executable, "-c", code]


def measure(command, home):
    """Wall seconds, CPU seconds and peak MiB of one run."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed with {process.returncode}")
    peak = used.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, peak


def compare(title, commands, home, runs):
    """Print a table, with each wall time also as a share of the first command's."""
    samples = [[measure(command, home) for command in commands.values()] for _ in range(runs)]
    best = [
        [min(values) for values in zip(*each, strict=True)] for each in zip(*samples, strict=True)
    ]
    print(f"\n{title:44}{'wall s':>8}{'CPU s':>8}{'MiB':>6}{'ratio':>7}")
    for name, (wall, cpu, peak) in zip(commands, best, strict=True):
        print(f"  {name:42}{wall:8.2f}{cpu:8.2f}{peak:6.0f}{wall / best[0][0]:7.2f}", flush=True)


@contextmanager
def history(shape, *arguments):
    # Built by another process: a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, HERE / "histories.py", shape, home, *map(str, arguments)]
        subprocess.run(command, check=True)
        os.sync()
        files = (Path(folder, name) for folder, _, names in os.walk(home) for name in names)
        yield Path(home), sum(file.stat().st_size for file in files) / 1e6


def main_work(home, commands_too):
    decoder = "msgspec.json.Decoder().decode"
    largest = max(home.glob(".claude/projects/*/*-*-*.jsonl"), key=lambda f: f.stat().st_size)
    commands = {
        "json.loads of every line": python(
            DECODE_EVERY_LINE.format(module="json", decoder="json.loads")
        ),
        "msgspec decode of every line": python(
            DECODE_EVERY_LINE.format(module="msgspec", decoder=decoder)
        ),
        "unified": [BRAINDUMP],
        "conversations": [BRAINDUMP, *CONVERSATIONS],
        "--session (the largest)": [BRAINDUMP, "--session", largest.stem],
    }
    if ccusage := shutil.which("ccusage"):
        commands["ccusage"] = [ccusage, "claude", "daily", "--json", "--offline"]
    if commands_too:
        commands["stats"] = [BRAINDUMP, "stats", "--json", "--quiet"]
        commands["sql"] = [BRAINDUMP, "sql", "select count(*) from messages"]
        commands["unified --redact"] = [BRAINDUMP, "--redact"]
    return commands


def main():
    public = os.environ.get("BRAINDUMP_PUBLIC_SAMPLES")
    seed = Path(public, "claude") if public else HERE.parent / "fixtures/recorded/claude-2.1.358"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=float, default=300, help="least size of the history")
    parser.add_argument("--seed", type=Path, default=seed, help="the Claude Code home to grow")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--commands", action="store_true", help="also stats, sql and --redact")
    parser.add_argument(
        "--shapes", action="store_true", help="instead, shapes that could go quadratic"
    )
    args = parser.parse_args()

    if args.shapes:
        exporters = {"unified": [BRAINDUMP], "conversations": [BRAINDUMP, *CONVERSATIONS]}
        for shape, title, *sizes in SHAPES:
            for size in sizes:
                with history(shape, size) as (home, megabytes):
                    compare(f"{title.format(size)}, {megabytes:.0f} MB", exporters, home, args.runs)
        return
    with history("grown", args.seed, args.mb) as (home, megabytes):
        compare(f"{megabytes:,.0f} MB", main_work(home, args.commands), home, args.runs)
        helps = {"an empty typer app": python(EMPTY_TYPER_APP), "braindump": [BRAINDUMP, "--help"]}
        compare("--help", helps, home, 5 * args.runs)


if __name__ == "__main__":
    main()
