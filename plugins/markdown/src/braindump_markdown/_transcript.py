"""Lay a session out as Markdown blocks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from braindump_core import (
    Block,
    Entry,
    Event,
    History,
    Media,
    Message,
    Session,
    Subagent,
    Text,
    Thinking,
    ToolResult,
    ToolUse,
    Turn,
    Unknown,
    one_line,
    tool_runs,
)

from . import _tools
from ._answers import answer
from ._facts import session_heading, turn_heading
from ._markup import fence, fold, quote, text

DEEPEST_NESTING = 8  # Subagents further down follow at the end, with those that no call launched.


class _Thread:
    """What is known about the thread that is being written."""

    def __init__(self, entries: list[Entry], depth: int) -> None:
        self.depth = depth
        self.turn: Turn | None = None
        self.speaker = ""
        messages = [entry for entry in entries if isinstance(entry, Message)]
        asides = [m for m in messages if m.origin == "human" and not m.opens_turn]
        self.asides = {words for message in asides for words in (message.text, message.typed)}

        answered = [run for run in tool_runs(entries) if run.use and run.results]
        self.result_of = {id(run.use): run.results[0] for run in answered}
        self.paired = set(map(id, self.result_of.values()))

    def introduce(self, speaker: str) -> Iterator[str]:
        """Say who acts, unless that has just been said."""
        if speaker != self.speaker:
            self.speaker = speaker
            yield f"**{speaker}**"


class Transcript:
    def __init__(self, session: Session, history: History, *, with_output: bool) -> None:
        self._session = session
        self._problems = history.problems
        self._selection = history.selection
        self._with_output = with_output
        self._turns = history.turns(session)
        self._turn_of_prompt = {id(turn.entries[0]): turn for turn in self._turns if turn.entries}
        self._launches: defaultdict[str | None, list[Subagent]] = defaultdict(list)
        for subagent in session.subagents:
            self._launches[subagent.launched_by].append(subagent)

    def blocks(self) -> Iterator[str]:
        yield session_heading(self._session, self._turns, self._selection)
        yield from self._thread(self._session.entries, depth=0)
        if self._launches:
            yield "## Other subagents"
        for subagent in self._session.subagents:
            yield from self._subagents(subagent.launched_by, depth=1)

    def _thread(self, entries: list[Entry], depth: int) -> Iterator[str]:
        thread = _Thread(entries, depth)
        shown = (entry for entry in entries if isinstance(entry, Message | Event))
        for inherited, stretch in groupby(shown, lambda e: isinstance(e, Message) and e.inherited):
            blocks = (block for entry in stretch for block in self._entry(entry, thread))
            yield from fold("History from an earlier session", blocks) if inherited else blocks
            thread.speaker = ""

    def _entry(self, entry: Message | Event, thread: _Thread) -> Iterator[str]:
        if isinstance(entry, Event):
            yield from _event(entry, thread)
            return
        if turn := self._turn_of_prompt.get(id(entry)):
            thread.turn = turn
            yield turn_heading(turn, self._selection)
        rewound = " (rewound or hidden)" if entry.hidden else ""
        said = entry.said
        if entry.origin == "human":
            thread.speaker = ""
            yield from thread.introduce(f"{'Brief' if thread.depth else 'User'}{rewound}")
            if said.strip():
                yield quote(said)
        elif entry.origin != "model" and said.strip() and self._with_output:
            yield from fold(f"Context: {one_line(said[:1000], 60)}", [fence(said)])
        blocks = [shown for block in entry.content for shown in self._block(block, entry, thread)]
        if blocks and entry.origin == "model":
            yield from thread.introduce(f"{'Subagent' if thread.depth else 'Assistant'}{rewound}")
        yield from blocks

    def _block(self, block: Block, message: Message, thread: _Thread) -> Iterator[str]:
        match block:
            case Text() if message.origin == "model":
                yield from answer(block.text)
            case Thinking() if self._with_output and block.text.strip():
                yield from fold("Thinking", answer(block.text))
            case ToolUse():
                yield from self._tool_call(block, thread)
            case ToolResult() if self._with_output and id(block) not in thread.paired:
                yield from fold(f"Tool result{_tools.outcome(block)}", [fence(block.text)])
            case Media() if self._with_output or message.origin != "tool":
                yield f"*Not shown: {text(block.media_type or '') or text(block.kind)}*"
            case Unknown() if self._with_output:  # It may well be a tool's result.
                yield from fold(f"Block: {block.kind}", self._data(block.fields))

    def _tool_call(self, use: ToolUse, thread: _Thread) -> Iterator[str]:
        result = thread.result_of.get(id(use))
        body = self._data(use.input)
        if thread.depth < DEEPEST_NESTING:
            body += self._subagents(use.id, thread.depth + 1)
        if result and result.text.strip() and self._with_output:
            body += ["Result:", fence(result.text)]
        return fold(_tools.summary(use, result), body)

    def _subagents(self, launched_by: str | None, depth: int) -> Iterator[str]:
        """Each is shown once: it leaves `_launches` here."""
        for subagent in self._launches.pop(launched_by, ()):
            name = subagent.description or subagent.id or "unnamed"
            is_missing = subagent.file is None
            body = (
                ["*Its log is missing.*"] if is_missing else self._thread(subagent.entries, depth)
            )
            yield from fold(f"Subagent: {one_line(name, _tools.SUMMARY_LENGTH)}", body)

    def _data(self, data: Any) -> list[str]:
        try:
            return list(_tools.data_blocks(data))
        except (TypeError, ValueError, RecursionError) as error:
            message = f"a block cannot be written as JSON ({error!r:.200}). It was left out."
            self._problems.warn(self._session.file, message, error)
            return ["*Not shown: data that cannot be written.*"]


def _event(event: Event, thread: _Thread) -> Iterator[str]:
    match event.kind:
        case "interrupt" | "inferred_interrupt":  # One interrupt may leave both.
            inferred = " (inferred)" if thread.turn and thread.turn.interrupt_inferred else ""
            yield from thread.introduce(f"⏹ Interrupted by the user{inferred}")
        case "compaction":
            yield "*The history was compacted here.*"
        case "api_error":
            yield f"**API error:** {text(event.text)}"
        case "mid_turn_message" if event.text not in thread.asides:
            yield from thread.introduce("User")
            yield quote(event.text)
