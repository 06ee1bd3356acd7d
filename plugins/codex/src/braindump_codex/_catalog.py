"""What discovery learns, and hands on to parsing."""

from collections.abc import Hashable
from typing import Self

from msgspec import Struct

from ._records import Header
from ._rollouts import Rollout


class ThreadLog(Struct, frozen=True, gc=False):
    """A session's main thread, or a subagent."""

    rollouts: list[Rollout]  # In the order in which they were written.

    @property
    def header(self) -> Header:
        return self.rollouts[0].header

    @property
    def age(self) -> tuple[float, str]:
        """Sorts the oldest first."""
        start = self.header.timestamp
        return start.timestamp() if start else float("inf"), self.header.id


class Catalog(Struct):
    """Every thread, selected or not: any of them may hold the original of a copied call."""

    threads: dict[str, ThreadLog]  # The oldest first.
    session_of: dict[str, str] = {}
    # A family is all the threads that descend from one by forks, and bears that one's id.
    family_of: dict[str, str] = {}
    families: dict[str, list[ThreadLog]] = {}
    # Filled as the need arises: for an origin or a family, the oldest thread with each call.
    holders: dict[tuple[str, str], dict[Hashable, str]] = {}

    @classmethod
    def of(cls, logs: list[ThreadLog]) -> Self:
        catalog = cls({log.header.id: log for log in sorted(logs, key=lambda log: log.age)})
        for thread_id, log in catalog.threads.items():
            catalog._find_session(thread_id)
            ancestor = log.rollouts[0].ancestor or thread_id
            family = catalog.family_of[thread_id] = catalog.family_of.get(ancestor, ancestor)
            catalog.families.setdefault(family, []).append(log)
        return catalog

    def __repr__(self) -> str:
        return f"Catalog({len(self.threads)} threads)"

    def _find_session(self, thread_id: str) -> None:
        """Climb the parent links to the main thread, which may be gone. A loop ends the climb."""
        climbed: dict[str, None] = {}
        while thread_id not in self.session_of and thread_id not in climbed:
            climbed[thread_id] = None
            if (log := self.threads.get(thread_id)) and (parent := log.header.parent):
                if parent not in self.threads and log.header.session_id != thread_id:
                    parent = log.header.session_id or parent
                thread_id = parent
        self.session_of.update(dict.fromkeys(climbed, self.session_of.get(thread_id, thread_id)))


class SessionLogs(Struct, frozen=True, gc=False):
    main: ThreadLog | None  # None if only the subagents' logs are left.
    subagents: list[ThreadLog]
    title: str | None
    catalog: Catalog
