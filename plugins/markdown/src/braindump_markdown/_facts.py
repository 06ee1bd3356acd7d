"""The headings and figures of a session and of its turns."""

from datetime import datetime, tzinfo

from braindump_core import Session, Tokens, Turn, one_line

from ._markup import text

TITLE_LENGTH = 80


def session_heading(session: Session, turns: list[Turn], zone: tzinfo | None) -> str:
    title = session.title or (turns[0].user_text if turns else "")
    usage = session.usage()
    facts = {
        "Session": session.id,
        "Agent": " ".join(filter(None, [session.agent, session.client_version])),
        "Model": session.model,
        "Started": _time(session.start, zone),
        "Folder": session.working_dir,
        "Branch": session.git_branch,
        "Tokens": _tokens(usage.tokens, usage.tokens_unknown),
    }
    lines = [f"- **{label}:** {text(value)}" for label, value in facts.items() if value]
    return "\n".join([f"# {text(one_line(title, TITLE_LENGTH) or session.id)}", "", *lines])


def turn_heading(turn: Turn, zone: tzinfo | None) -> str:
    parts = [f"Turn {turn.index}", _time(turn.timestamp, zone)]
    return "## " + " · ".join(filter(None, parts))


def _tokens(tokens: Tokens, partly_unknown: bool) -> str:
    if partly_unknown and tokens == Tokens():
        return "unknown"
    counts = {
        "in": tokens.input,
        "cache read": tokens.cache_read,
        "cache write": tokens.cache_write,
        "out": tokens.output,
    }
    known = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return f"at least {known}" if partly_unknown else known


def _time(time: datetime | None, zone: tzinfo | None) -> str:
    if time is None or not 1 < time.year < 9999:  # Further out, a change of zone may overflow.
        return ""
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}"
