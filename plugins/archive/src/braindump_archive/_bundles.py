"""List all that must be archived, including the copies that reading passes over."""

from collections.abc import Iterator
from pathlib import Path

from braindump_core import BraindumpError, History, Problems, SessionRef

from ._originals import Bundle, folder_files_of, originals_of


def bundles(history: History, refs: list[SessionRef], archive: Path) -> Iterator[Bundle]:
    """Yield a bundle for each of the refs, and then one for each further copy of their sessions."""
    for ref in refs:
        bundle = _bundle(history, ref, history.problems, is_spare=False)
        bundle.originals.extend(folder_files_of(ref, archive))
        yield bundle
    listed = {path for ref in refs for path in (ref.files or {}).values()}
    for finder, ref in _spares(history, refs):
        if ref.files is None or not listed.issuperset(ref.files.values()):
            listed.update((ref.files or {}).values())
            yield _bundle(finder, ref, history.problems, is_spare=True)


def _spares(history: History, refs: list[SessionRef]) -> Iterator[tuple[History, SessionRef]]:
    yield from ((history, ref) for ref in history.passed_over())
    # A source may choose between the copies in two homes, and list only the one that it reads.
    homes, wanted = history.selection.homes, {(ref.agent, ref.key) for ref in refs}
    for home in homes if len(homes) > 1 and refs else ():
        alone = History(agents={ref.agent for ref in refs}, homes=home)
        yield from ((alone, ref) for ref in alone.refs() if (ref.agent, ref.key) in wanted)
        for problem in alone.problems:
            if "not_extracted" in problem.codes:
                history.problems.error(problem.where, problem.message)


def _bundle(history: History, ref: SessionRef, problems: Problems, *, is_spare: bool) -> Bundle:
    extracts = {}
    try:
        extracts = history.extracts(ref)
    except BraindumpError as error:
        problems.error(ref.file, f"{error} A part of session {ref.id} was not archived.", error)
    return Bundle(ref, originals_of(ref, extracts), is_spare)
