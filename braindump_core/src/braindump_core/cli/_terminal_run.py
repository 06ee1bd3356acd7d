"""The run of the command line, which shows its progress and says how it went."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from .._pipeline.history import History
from .._pipeline.run import Run
from ._shared_options import RunOptions
from ._stderr import Stderr

T = TypeVar("T")


class TerminalRun(Run):
    def __init__(self, options: RunOptions) -> None:
        super().__init__()
        self.stderr = Stderr()
        self.options = options

    def take_options(self, options: RunOptions) -> None:
        self.options, self.stderr.quiet = options, options.quiet

    def track(self, results: Iterable[T], total: int) -> Iterator[T]:
        return self.stderr.track(results, total)

    def count_found(self) -> int:
        return sum(len(found.refs) for found in self.discoveries.values() if found)

    def sum_up(self, history: History) -> None:
        """Say why nothing was selected, which prices went unused, and what transforms changed."""
        if self.selected_nothing:
            self.stderr.hint(self._explain_nothing(history))
        elif self.pricing.named_file:
            self._name_unused_prices()
        for name, tally in self.changes.items():
            kinds = ", ".join(f"{count} {kind}" for kind, count in sorted(tally.items()) if count)
            changes = "1 change" if tally.total() == 1 else f"{tally.total()} changes"
            self.stderr.say_last(f"--{name} made {changes}{f': {kinds}' if kinds else ''}.")

    def _name_unused_prices(self) -> None:
        file = self.pricing.files()[0]
        if not self.pricing.was_asked:
            self.stderr.hint(f"{file.path} was not used, since this output holds no cost.")
        elif unused := [name for name in file.rates if name not in self.pricing.used]:
            self.stderr.hint(f"{file.path}: no selected call used {', '.join(unused)}.")

    def _explain_nothing(self, history: History) -> str:
        found = self.count_found()
        lead = f"no session matches, of {found} found" if found else "no sessions found"
        if history.project is not None:
            lead += f". Only {history.project} is selected; --all selects every project"
        places = [
            f"{agent}: {place}"
            for agent, discovery in self.discoveries.items()
            for place in (discovery.searched if discovery else ())
        ]
        if not places:
            return f"{lead}. 'braindump plugins' lists the installed sources."
        return "\n".join([f"{lead}. Looked in:", *places])
