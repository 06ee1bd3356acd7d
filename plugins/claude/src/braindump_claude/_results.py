"""Tell what came of a tool call: by what its row states, and only then by its wording."""

import re

from braindump_core import Outcome, ToolResult

from ._rows import INTERRUPT_MARKERS, UserRow
from ._user_rows import without_paste_tags

_STOPPED = ("stopped_during_run", "stopped_before_run")
# Matched at the start only: further on is what the tool printed.
_REFUSAL = re.compile(
    r"""The\ user\ doesn't\ want\ to
    | Claude\ requested\ permissions\ to
    | This\ command\ requires\ approval
    | This\ Bash\ command\ contains\ multiple\ operations
    | Permission\ to\ (use|read|edit)\ .*\ (has\ been|was)\ (auto-)?denied
    | Permission\ for\ this\ (action|command|tool\ use)\ (has\ been|was)\ denied
    | File\ is\ in\ a\ directory\ that\ is\ denied\ by\ your\ permission\ settings""",
    re.VERBOSE | re.DOTALL,
)
_BEFORE_FEEDBACK = re.compile("the user said:|provided the following reason for the rejection:")
_AFTER_FEEDBACK = "\n\nNote: The user's next message may contain"


def outcome_of(error: str, row: UserRow) -> Outcome:
    """For a result that is marked `is_error`."""
    if row.tool_call_ended in _STOPPED or error in INTERRUPT_MARKERS:
        return "stopped"
    if row.tool_denial_kind:
        return "refused"
    was_allowed = row.permission_decision and row.permission_decision.decision == "accept"
    return "refused" if not was_allowed and _REFUSAL.match(error) else "failed"


def words_in_refusal(result: ToolResult, row: UserRow) -> str:
    """What the person typed as they refused a tool, if anything."""
    if row.user_feedback is not None:
        return without_paste_tags(row.user_feedback)
    if result.outcome == "refused" and result.text.startswith("The user doesn't want to"):
        _, *words = _BEFORE_FEEDBACK.split(result.text, maxsplit=1)
        return "".join(words).partition(_AFTER_FEEDBACK)[0].strip()
    return ""
