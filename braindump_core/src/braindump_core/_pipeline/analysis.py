"""The default turn analysis: a pure pass over the model, which knows no agent."""

from bisect import bisect_left
from datetime import datetime

from .._model.entries import INTERRUPTS, Call, Entry, Event, Message, ToolResult, ToolUse
from .._model.session import Session, Subagent, is_missing
from .._model.threads import (
    answer_calls,
    first_time,
    has_total,
    main_model,
    own_entries,
    total_tokens,
    uncounted_answers,
)
from .._model.tool_runs import tool_runs
from .._model.turns import Figures, Skill, SubagentRun, Turn
from ..hookspecs import hookimpl

ERROR_LENGTH = 300


@hookimpl(trylast=True)
def analyze_turns(session: Session) -> list[Turn]:
    turns = _split(session.entries)
    launches: dict[str, list[Subagent]] = {}
    for subagent in session.subagents:
        if subagent.launched_by is not None:
            launches.setdefault(subagent.launched_by, []).append(subagent)
    for turn in turns:
        tool_use_ids = _measure(turn, turn.entries, turn.timestamp)
        if launches:
            turn.subagents = _runs([turn.id, *tool_use_ids], launches)
    _mark_unknown_tokens(turns, session.entries)
    _follow_interrupts(turns, session.entries)
    _place_completions(turns)
    return turns


def _split(entries: list[Entry]) -> list[Turn]:
    turns: list[Turn] = []
    stretch: list[Entry] = []  # What comes before the first prompt belongs to no turn.
    for entry in entries:
        if type(entry) is Message:
            if entry.inherited:
                continue
            if entry.origin == "human" and entry.opens_turn:
                stretch = []
                turns.append(
                    Turn(
                        index=len(turns),
                        id=entry.id,
                        timestamp=entry.timestamp,
                        user_text=entry.said,
                        entries=stretch,
                    )
                )
        stretch.append(entry)
    return turns


def _measure(figures: Figures, entries: list[Entry], start: datetime | None) -> list[str]:
    """Fill in the figures, and return the ids of the tool uses."""
    tool_use_ids: list[str] = []
    has_trouble = False
    activity: list[datetime | None] = []
    for entry in entries:
        if type(entry) is Message:
            if entry.origin in ("model", "tool"):
                activity.append(entry.finished_at or entry.timestamp)
            for block in entry.content:
                if type(block) is ToolUse:
                    tool_use_ids.append(block.id)
                    _note_tool_use(figures, block)
                elif type(block) is ToolResult and block.outcome != "ok":
                    has_trouble = True
        elif type(entry) is Event:
            _note_event(figures, entry)
            if entry.kind in INTERRUPTS:
                activity.append(entry.timestamp)
    calls = answer_calls(entries)
    figures.api_calls, figures.tokens = len(calls), total_tokens(calls)
    figures.model = main_model(calls) or figures.model
    figures.tokens_unknown |= any(call.tokens_unknown for call in calls)
    figures.skills = list(dict.fromkeys(figures.skills))
    if has_trouble:  # Most turns have none, and pairing takes time.
        _note_trouble(figures, entries)
    if start and (end := max(filter(None, activity), default=None)):
        figures.duration_seconds = max((end - start).total_seconds(), 0.0)
    return tool_use_ids


def _note_tool_use(figures: Figures, use: ToolUse) -> None:
    if use.skill is None:
        figures.tools[use.name] = figures.tools.get(use.name, 0) + 1
    else:
        figures.skills.append(Skill(use.skill, "model"))


def _note_trouble(figures: Figures, entries: list[Entry]) -> None:
    for run in tool_runs(entries):
        if run.outcome == "ok":
            continue
        if (error := run.error) is not None:
            figures.errors.append(error[:ERROR_LENGTH])
        elif run.outcome == "refused":
            figures.rejected_tools.append(run.name)


def _note_event(figures: Figures, event: Event) -> None:
    match event.kind:
        case "skill":
            figures.skills.append(Skill(event.text, "cli"))
        case "api_error":
            figures.api_errors.append(event.text)
        case "uncounted_calls":
            figures.tokens_unknown, figures.model = True, event.text or figures.model
        case "mid_turn_message" if isinstance(figures, Turn):
            figures.mid_turn_messages.append(event.text)
        case "interrupt" if isinstance(figures, Turn):
            figures.interrupted, figures.interrupt_inferred = True, False
        case "inferred_interrupt" if isinstance(figures, Turn) and not figures.interrupted:
            figures.interrupted = figures.interrupt_inferred = True


def _runs(ids: list[str], launches: dict[str, list[Subagent]]) -> list[SubagentRun]:
    """Take out of `launches` the subagents that these ids launched, and theirs in turn."""
    runs = []
    pending = list(ids)
    for launcher in pending:
        for subagent in launches.pop(launcher, ()):
            own = own_entries(subagent.entries)
            run = SubagentRun(subagent=subagent)
            pending += _measure(run, own, first_time(own))
            if subagent.log_missing:
                run.tokens = total_tokens(run.calls())
                run.model = run.model or main_model(run.calls())
            run.tokens_unknown |= _lacks_tokens(subagent)
            runs.append(run)
    return runs


def _lacks_tokens(subagent: Subagent) -> bool:
    entries = subagent.entries
    return is_missing(subagent) or has_total(entries) or bool(uncounted_answers(entries))


def _mark_unknown_tokens(turns: list[Turn], entries: list[Entry]) -> None:
    """Mark the turns of a thread that has no calls, and those that only a total pays for."""
    purposes = {entry.purpose for entry in entries if type(entry) is Call}
    if not purposes:
        for turn in turns:
            turn.tokens_unknown |= bool(uncounted_answers(turn.entries))
    elif "total" in purposes:
        covered = False
        for turn in reversed(turns):
            covered = covered or has_total(turn.entries)
            turn.tokens_unknown |= covered and not turn.api_calls


def _follow_interrupts(turns: list[Turn], entries: list[Entry]) -> None:
    """Give each interrupted turn the next prompt and, if it has no call, an estimate of input."""
    interrupted = [turn for turn in turns if turn.interrupted]
    if not interrupted:
        return
    calls = answer_calls(entries)
    sizes = sorted((c.timestamp, c.tokens.prompt_size) for c in calls if c.timestamp and c.tokens)
    for turn in interrupted:
        is_last = turn is turns[-1]
        turn.post_interrupt_text = "" if is_last else turns[turn.index + 1].user_text
        if not turn.api_calls:
            turn.estimated_input_tokens = _nearest_size(sizes, turn.timestamp)


def _nearest_size(sizes: list[tuple[datetime, int]], time: datetime | None) -> int:
    if not sizes or time is None:
        return 0
    after = bisect_left(sizes, (time, 0))
    return min(sizes[max(after - 1, 0) : after + 1], key=lambda size: abs(size[0] - time))[1]


def _place_completions(turns: list[Turn]) -> None:
    """Note the later turn in which each background subagent finished."""
    starts = sorted((turn.timestamp, turn.index) for turn in turns if turn.timestamp)
    for turn in turns:
        for run in turn.subagents:
            finish = run.subagent.finished_at
            if finish and (begun := bisect_left(starts, (finish, 0))):
                index = starts[begun - 1][1]
                run.completed_in_turn = index if index > turn.index else None
