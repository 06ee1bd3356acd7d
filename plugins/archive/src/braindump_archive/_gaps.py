"""Make an error of whatever may be missing from the archive, so that status 0 can be trusted."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from braindump_core import History, Problem, Problems, SessionRef, plural

_SQLITE_HEADER = b"SQLite format 3\0"


def report_unfindable(refs: list[SessionRef], home: Path, problems: Problems) -> None:
    """Report the sessions that a home of the archive would not give back.

    A copy is of use only where its source looks, and the source alone knows where that is.
    """
    if not refs:
        return
    found = History(agents={ref.agent for ref in refs}, homes=home).refs()
    missing = {(ref.agent, ref.key) for ref in refs} - {(ref.agent, ref.key) for ref in found}
    missing |= {(ref.agent, ref.key) for ref in refs if ref.files is None}
    for agent, count in sorted(Counter(agent for agent, _ in missing).items()):
        cause = "Its source may not know where its logs belong in a home"
        problems.error(home, f"lacks {plural(count, 'session')} of {agent}. {cause}.")


def report_unseen(history: History, of_discovery: list[Problem]) -> None:
    """Make an error of each warning that may stand for logs that the sources did not find.

    A source may word that in any way, so every warning counts unless it is known to be harmless.
    One about a session's own file is, as that file is copied whole or was not selected.
    """
    warnings = [p for p in of_discovery if p.severity == "warning" and "name_taken" not in p.codes]
    if not warnings:
        return
    everything = History(agents=history.selection.agents, homes=history.selection.homes)
    refs = everything.refs() + everything.passed_over()
    known = {str(path) for ref in refs for path in (ref.files or {"": ref.file}).values()}
    for warning in warnings:
        if warning.where not in known and not _is_database(Path(warning.where)):
            history.problems.error(warning.where, "So the archive may lack logs.")


def _is_database(path: Path) -> bool:
    """Damage inside one is no loss to the archive, which would not have copied it."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False
