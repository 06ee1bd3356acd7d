"""Copy the selected sessions' logs into DIR, where they outlive the agents' clean-ups.

DIR is laid out as a home: read it with --home DIR. Only what changed is copied, and nothing is
deleted, so it is safe to run from cron.
"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from braindump_core import (
    BraindumpError,
    History,
    Option,
    Output,
    Problems,
    SessionRef,
    UsageError,
    hookimpl,
)

from ._archive import Archive
from ._location import check_location

OVERVIEW = ("Keep and export", "Copy the logs to a folder that outlives the agents' clean-ups.")


class Options(Struct):
    folder: Annotated[str, Option("The archive. It is made if it does not exist.", "DIR")]

    def __post_init__(self) -> None:
        if not self.folder:  # An unset variable in a script, which must not mean "here".
            raise ValueError("DIR is empty.")


@hookimpl
def declare_options() -> type[Options]:
    return Options


@hookimpl
def run_command(history: History, output: Output, options: Options) -> None:
    for name in history.transforms:
        raise UsageError(
            f"archive copies the logs as they are, so it cannot apply --{name}. "
            f"Pass --{name} when you read the archive."
        )
    refs = history.refs()
    # Sessions may share a file, such as an index of titles.
    files = list(dict.fromkeys(file for ref in refs for file in (ref.files or {}).items()))
    folder = check_location(Path(options.folder), files)

    archive = Archive(folder, history.problems)
    outcomes = Counter(archive.add(place, source) for place, source in files)
    for ref in refs:
        try:
            extracts = history.extracts(ref)
        except BraindumpError as error:
            history.problems.error(ref.file, f"{error} A part of it was not archived.", error)
            continue
        outcomes.update(archive.add(place, ref.file, data) for place, data in extracts.items())
    if not outcomes["failed"]:
        _report_missing(refs, folder, history.problems)

    for agent, count in sorted(Counter(ref.agent for ref in refs if ref.files == {}).items()):
        sessions = _count(count, "session")
        output.write(f"Not archived: {agent} ({sessions}) keeps a database, and expires nothing.\n")
    usual = [f"{outcomes[outcome]} {outcome}" for outcome in ("new", "updated", "unchanged")]
    rare = [f"{outcomes[o]} {o}" for o in ("not replaced", "failed") if outcomes[o]]
    archived = _count(sum(bool(ref.files) for ref in refs), "session")
    output.write(f"{_count(outcomes.total(), 'file')} of {archived}: {', '.join(usual + rare)}.\n")


def _report_missing(refs: list[SessionRef], folder: Path, problems: Problems) -> None:
    """A copy is of use only where its source looks, and the source alone knows where that is."""
    wanted = {(ref.agent, ref.key) for ref in refs if ref.files != {}}
    if not wanted:
        return
    found = History(agents={agent for agent, _ in wanted}, homes=folder).refs()
    missing = Counter(agent for agent, _ in wanted - {(ref.agent, ref.key) for ref in found})
    for agent, count in sorted(missing.items()):
        cause = "Its source may not know where its logs belong in a home"
        problems.error(folder, f"lacks {_count(count, 'session')} of {agent}. {cause}.")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
