"""Show the turn that took longest."""

from braindump_core import History, Output, hookimpl, one_line


@hookimpl
def run_command(history: History, output: Output) -> int:
    turns = (turn for session in history.sessions() for turn in history.turns(session))
    slowest = max(turns, key=lambda turn: turn.duration_seconds or 0, default=None)
    if slowest is None:
        return 1
    output.write(f"{slowest.duration_seconds or 0:.0f} s: {one_line(slowest.user_text)}\n")
    return 0
