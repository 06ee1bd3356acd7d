"""Sort threads into trees, and tie each subagent to the tool use that launched it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from .._model.entries import Message
from .._model.session import Subagent


class Launch(Struct, frozen=True, gc=False):
    """A tool use that started a subagent, which it names by its id or else by its brief."""

    tool_use_id: str
    subagent_id: str | None = None
    parent_id: str | None = None  # The subagent that made the use, if the main thread did not.
    brief: str | None = None  # The text of the subagent's first message.
    description: str | None = None


def find_roots(parents: Mapping[str, str | None]) -> dict[str, str]:
    """Give each id the root of its tree, from each one's parent (or each fork's origin).

    A parent that is not among the keys is a root: its log is gone. In a loop, the root is the first
    of its ids to be reached, so give the oldest first.
    """
    roots: dict[str, str] = {}
    for id_ in parents:
        climbed: dict[str, None] = {}
        while id_ not in roots and id_ not in climbed:
            climbed[id_] = None
            id_ = parents.get(id_) or id_
        roots.update(dict.fromkeys(climbed, roots.get(id_, id_)))
    return roots


def link_subagents(
    session_id: str, subagents: Iterable[Subagent], launches: Iterable[Launch]
) -> list[Subagent]:
    """Make `Session.subagents` from those that have a log, and the launches of every thread.

    The first launch of a subagent gives its `launched_by`, its `description` and, if its log names
    none, its parent: a later one only resumes it. One that was launched but has no log is added as
    missing. A parent that is no subagent, or that closes a loop, becomes the main thread.
    """
    linked = list(subagents)
    by_id = {subagent.id: subagent for subagent in linked if subagent.id}
    for launch, id_ in _with_ids(list(launches), by_id):
        if id_ in (session_id, launch.parent_id):
            continue
        if id_ not in by_id:
            by_id[id_] = Subagent(id=id_)
            linked.append(by_id[id_])
        if (subagent := by_id[id_]).launched_by is None:
            subagent.launched_by = launch.tool_use_id
            subagent.parent_id = subagent.parent_id or launch.parent_id
            subagent.description = launch.description or subagent.description
    roots = find_roots({id_: subagent.parent_id for id_, subagent in by_id.items()})
    for subagent in linked:
        closes_loop = subagent.id and roots[subagent.id] == subagent.id
        if closes_loop or subagent.parent_id not in by_id:
            subagent.parent_id = None
    return linked


def _with_ids(launches: list[Launch], by_id: dict[str, Subagent]) -> Iterator[tuple[Launch, str]]:
    """Yield each launch with its subagent's id. Those with the same brief pair off in order."""
    named = {launch.subagent_id for launch in launches}
    by_brief: defaultdict[str | None, deque[str]] = defaultdict(deque)
    for id_, subagent in by_id.items():
        if id_ not in named and subagent.launched_by is None:
            messages = (e for e in subagent.entries if type(e) is Message and not e.inherited)
            if first := next(messages, None):
                by_brief[first.text].append(id_)
    for launch in launches:
        if launch.subagent_id:
            yield launch, launch.subagent_id
        elif waiting := by_brief.get(launch.brief):
            yield launch, waiting.popleft()
