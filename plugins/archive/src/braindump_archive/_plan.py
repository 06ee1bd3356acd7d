"""What it would take to put a session into one home, and what that would lose."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from ._home import ArchiveHome, Step
from ._losses import Loss, Reading, loss_between, reading_of
from ._originals import Bundle, Change, Original


class Plan:
    def __init__(self, bundle: Bundle, home: ArchiveHome, steps: list[Step]) -> None:
        self.bundle, self.home, self.steps = bundle, home, steps
        self.is_newcomer = steps[0].change == "new"  # The home lacks its main log.
        self.rewritten = self.originals("rewritten")

    def originals(self, *changes: Change) -> list[Original]:
        return [step.original for step in self.steps if step.change in changes]

    def writes(self) -> list[Step]:
        """Rewritten files come last: replacing one may be safe only once the others are there."""
        order = ("new", "appended", "rewritten")
        return [step for change in order for step in self.steps if step.change == change]

    @property
    def distance(self) -> tuple[bool, bool, bool]:
        """Least for the home whose copies the originals descend from."""
        return self.is_newcomer, bool(self.rewritten), bool(self.originals("shortened"))

    def loss(self) -> Loss:
        """What the home would lose. Appending loses nothing, so only other changes are read."""
        if self.is_newcomer and self._held() and self._has_parted_ways():
            return Loss.WORK
        if not self.rewritten:
            return Loss.NONE
        # Thousands of sessions may share the rewritten file, so a refusal is remembered.
        rewrite = tuple(self.rewritten)
        if rewrite not in self.home.refused and (loss := self._loss_by_rewriting()) < Loss.WORK:
            return loss
        self.home.refused.add(rewrite)
        return Loss.WORK

    def adds_nothing(self) -> bool:
        """Whether the home has all of the session already, though in other bytes."""
        if not ((self.is_newcomer or self.rewritten) and (held := self._held())):
            return False
        with self._read(self.bundle.originals) as offered, self._read(held) as kept:
            return loss_between(offered, kept) == Loss.NONE and not offered.problems

    def _has_parted_ways(self) -> bool:
        """Whether the session's copies at the old and the new place would hide one another."""
        held, offered = self._held(), self.bundle.originals
        for one in (held, offered):
            with self._read(one) as alone, self._read([*held, *offered]) as both:
                if loss_between(alone, both) == Loss.WORK:
                    return True
        return False

    def _loss_by_rewriting(self) -> Loss:
        contents = self.home.contents(self.bundle.ref.agent)
        places = {place for each in self.rewritten for place in contents.read_with(each.place)}
        places |= {each.place for each in self.bundle.originals}
        before = [*self._copies(places), *self.originals("new", "appended")]
        with self._read(before) as earlier, self._read([*before, *self.rewritten]) as later:
            loss = loss_between(earlier, later)
            if loss < Loss.WORK and len(places) > 1:
                # Of several copies of a log a source may read just one, so read each alone too.
                hidden = (self._is_lost_alone(original, later) for original in self.rewritten)
                return Loss.WORK if any(hidden) else loss
        return loss

    def _is_lost_alone(self, original: Original, later: Reading) -> bool:
        with self._read(self._copies([original.place])) as copy:
            if not copy.refs:
                return False
            with self._read([original]) as alone:
                return all(loss_between(copy, each) == Loss.WORK for each in (alone, later))

    def _held(self) -> list[Original]:
        """The copies of the session that the home has, at any place."""
        ref = self.bundle.ref
        places = self.home.contents(ref.agent).of_session(ref.key)
        return self._copies(places and places | {each.place for each in self.bundle.originals})

    def _copies(self, places: Iterable[str]) -> list[Original]:
        copies = (Original(place, self.home.folder / place) for place in sorted(places))
        return [copy for copy in copies if copy.path.is_file()]

    def _read(self, originals: list[Original]) -> AbstractContextManager[Reading]:
        return reading_of(self.bundle.ref.agent, originals, self.home.archive)
