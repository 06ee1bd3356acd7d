"""What the client stores, as far as it is used. A database and a file tree hold the same."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from braindump_core import Count, Unknown

Milliseconds = Annotated[int, Meta(ge=0, le=253_402_300_799_999)]  # Up to the year 9999.


class SessionTime(Struct, gc=False):
    created: Milliseconds | None = None
    updated: Milliseconds | None = None


class Revert(Struct, gc=False):
    message_id: str | None = field(default=None, name="messageID")


class SessionInfo(Struct, gc=False):
    """With only its id, it stands in for one that cannot be read."""

    id: str = ""
    parent_id: str | None = field(default=None, name="parentID")
    directory: str | None = None
    title: str | None = None
    version: str | None = None
    time: SessionTime = field(default_factory=SessionTime)
    revert: Revert | None = None


class Cache(Struct, gc=False):
    read: Count = 0
    write: Count = 0


class TokenCounts(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: Cache = field(default_factory=Cache)
    total: Count | None = None


class MessageTime(Struct, gc=False):
    created: Milliseconds
    completed: Milliseconds | None = None


class ErrorData(Struct, gc=False):
    message: str | None = None


class Error(Struct, gc=False):
    name: str = ""
    data: ErrorData | None = None


class User(Struct, tag_field="role", tag="user", gc=False):
    time: MessageTime


class Assistant(Struct, tag_field="role", tag="assistant", gc=False):
    time: MessageTime
    parent_id: str | None = field(default=None, name="parentID")
    model_id: str | None = field(default=None, name="modelID")
    provider_id: str | None = field(default=None, name="providerID")
    tokens: TokenCounts | None = None
    error: Error | None = None
    summary: bool | None = None


class TextPart(Struct, tag="text", gc=False):
    text: str
    synthetic: bool | None = None
    ignored: bool | None = None


class ReasoningPart(Struct, tag="reasoning", gc=False):
    text: str


class FilePart(Struct, tag="file", gc=False):
    mime: str | None = None
    url: str = ""


class ToolMetadata(Struct, rename="camel", gc=False):
    # Any tool may put anything here.
    exit: Any = None
    session_id: Any = None


class ToolTime(Struct, gc=False):
    end: Milliseconds | None = None


class ToolState(Struct, gc=False):
    status: str
    input: Any = None
    output: str | None = None
    error: str | None = None
    metadata: ToolMetadata | None = None
    time: ToolTime | None = None
    attachments: list[FilePart] | None = None


class ToolPart(Struct, tag="tool", gc=False):
    tool: str
    call_id: str = field(name="callID")
    state: ToolState


class SubtaskPart(Struct, tag="subtask", gc=False):
    prompt: str


class CompactionPart(Struct, tag="compaction", gc=False):
    auto: bool | None = None


class StepStart(Struct, tag="step-start", gc=False):
    pass


class StepFinish(Struct, tag="step-finish", gc=False):
    tokens: TokenCounts | None = None


class Snapshot(Struct, tag="snapshot", gc=False):
    pass


class Patch(Struct, tag="patch", gc=False):
    pass


MessageInfo = User | Assistant
_Content = TextPart | ReasoningPart | FilePart | ToolPart | SubtaskPart
Part = _Content | CompactionPart | StepStart | StepFinish | Snapshot | Patch | Unknown


class StoredMessage(Struct, gc=False):
    id: str
    info: MessageInfo
    parts: list[Part] = []


def without_ids(part: Part) -> Part:
    """Only a file holds a part's ids, and both stores must give the same session."""
    if isinstance(part, Unknown):
        for name in ("id", "sessionID", "messageID"):
            part.fields.pop(name, None)
    return part
