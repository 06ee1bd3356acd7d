"""Build the histories that the benchmark reads: `histories.py SHAPE HOME [ARGUMENT...]`."""

import hashlib
import math
import re
import sys
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from claude_logs import assistant, stamped, tool_result, tool_use, user, write_session

# A uuid, or the id of a message, request or tool call: what ties rows and files together.
ID = re.compile(rb"([0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-)|(?<=msg_|req_)\w{12}|(?<=toolu_)\w{12})")


def grown(home, seed, megabytes):
    """Whole copies of a home's Claude Code logs, each with ids of its own."""
    projects = Path(seed, ".claude/projects")
    files = [path for path in sorted(projects.rglob("*.json*")) if path.is_file()]
    copies = math.ceil(float(megabytes) * 1e6 / sum(path.stat().st_size for path in files))
    for path in files:
        place = ID.split(path.relative_to(projects).as_posix().encode())
        content = ID.split(path.read_bytes())
        for copy in range(copies):
            name = renamed(place, copy).decode()
            if len(place) == 1:  # Without an id in its name, it needs a folder of its own.
                name = f"{copy}{name}"
            target = home / ".claude/projects" / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(renamed(content, copy))


def renamed(parts, copy):
    return b"".join(fresh(part, copy) if n % 2 else part for n, part in enumerate(parts))


@cache
def fresh(old, copy):
    return hashlib.sha256(b"%d:%b" % (copy, old)).hexdigest()[: len(old)].encode()


def turn(name, output="ok"):
    return [
        user(f"Prompt {name}"),
        assistant(f"a{name}", [tool_use(f"t{name}", command="ls")]),
        tool_result(f"t{name}", output),
        assistant(f"b{name}"),
    ]


def one_session(home, megabytes):
    turns = range(int(megabytes) * 100)
    write_session(home, "huge", *(row for n in turns for row in turn(n, "x" * 8700)))


def tiny_sessions(home, count):
    for n in range(int(count)):
        write_session(home, f"s{n}", user("Hi"), assistant(f"c{n}"), start=n)


def resumes(home, count):
    rows = []
    for n in range(int(count)):
        rows += stamped(turn(n), n, 10 * n)
        write_session(home, f"s{n}", *rows)


def subagents(home, count):
    rows = []
    for n in range(int(count)):
        write_session(home, "s", *turn(f"sub{n}"), agent=f"a{n}", start=3 * n)
        launch = tool_use(f"t{n}", "Agent", description="Look", prompt=f"Prompt sub{n}")
        rows += [user("Go"), assistant(f"c{n}", [launch]), tool_result(f"t{n}")]
    write_session(home, "s", *rows)


def goose(home, messages):
    from goose_history import build

    build(home, int(messages))


if __name__ == "__main__":
    shape, folder, *arguments = sys.argv[1:]
    globals()[shape](Path(folder), *arguments)
