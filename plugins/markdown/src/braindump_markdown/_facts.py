"""The headings and figures of a session and of its turns."""

from braindump_core import Selection, Session, Tokens, Turn, one_line

from ._markup import text

TITLE_LENGTH = 80


def session_heading(session: Session, turns: list[Turn], selection: Selection) -> str:
    title = session.title or (turns[0].user_text if turns else "")
    usage = session.usage()
    facts = {
        "Session": session.id,
        "Agent": " ".join(filter(None, [session.agent, session.client_version])),
        "Model": session.model,
        "Started": selection.format_time(session.start) if session.start else None,
        "Folder": session.working_dir,
        "Branch": session.git_branch,
        "Tokens": _tokens(usage.tokens, usage.tokens_unknown),
    }
    lines = [f"- **{label}:** {text(value)}" for label, value in facts.items() if value]
    return "\n".join([f"# {text(one_line(title, TITLE_LENGTH) or session.id)}", "", *lines])


def turn_heading(turn: Turn, selection: Selection) -> str:
    when = f" · {selection.format_time(turn.timestamp)}" if turn.timestamp else ""
    return f"## Turn {turn.index}{when}"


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
