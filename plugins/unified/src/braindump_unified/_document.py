"""The document's types, from which its JSON Schema is generated."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.json import schema_components

from braindump_core import Origin, Usage


class TextBlock(Struct, tag="text", gc=False):
    text: str


class ThinkingBlock(Struct, tag="thinking", gc=False):
    text: str


class ToolUseBlock(Struct, tag="tool_use", gc=False):
    tool_name: str
    tool_use_id: str
    tool_input: dict[str, Any]


class ToolResultBlock(Struct, tag="tool_result", gc=False):
    tool_use_id: str
    tool_content: str
    is_error: bool


class ImageBlock(Struct, tag="image", omit_defaults=True, gc=False):
    media_type: str | None
    data: str | None = None


class DocumentBlock(ImageBlock, tag="document"):
    pass


KNOWN_BLOCKS = (TextBlock, ThinkingBlock, ToolUseBlock, ToolResultBlock, ImageBlock, DocumentBlock)
KNOWN_TYPES = [block.__struct_config__.tag for block in KNOWN_BLOCKS]
_OTHER_BLOCK = {
    "type": "object",
    "required": ["type"],
    "properties": {"type": {"type": "string", "not": {"enum": KNOWN_TYPES}}},
}
# No msgspec union can say "or any other object", so this part of the schema is put together here.
_BLOCK_SCHEMAS = [*schema_components(KNOWN_BLOCKS)[1].values(), _OTHER_BLOCK]
ContentBlock = Annotated[Any, Meta(extra_json_schema={"anyOf": _BLOCK_SCHEMAS})]


class MessageTokens(Struct, gc=False):
    input_tokens: int
    output_tokens: int
    total_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


class MessageMetadata(Struct, omit_defaults=True, gc=False):
    origin: Origin
    is_sidechain: bool
    agent_id: str | None = None
    tokens: MessageTokens | None = None
    model: str | None = None
    request_id: str | None = None
    inherited: bool = False
    hidden: bool = False


class MessageRecord(Struct, gc=False):
    uuid: str
    parent_uuid: str | None
    timestamp: datetime | None
    role: Literal["user", "assistant"]
    content: list[ContentBlock]
    metadata: MessageMetadata


class SubagentRecord(Struct, kw_only=True, omit_defaults=True, gc=False):
    agent_id: str | None
    slug: str | None
    parent_agent_id: str | None = None
    messages: list[MessageRecord]


class SessionMetadata(Struct, gc=False):
    working_dir: str | None
    git_branch: str | None
    model: str | None
    provider: str | None
    name: str | None
    extra: dict[str, str]


class SessionRecord(Struct, gc=False):
    agent_type: str
    session_id: str
    created_at: datetime | None
    updated_at: datetime | None
    metadata: SessionMetadata
    usage: Usage
    messages: list[MessageRecord]
    subagents: list[SubagentRecord]


class Document(Struct):
    version: Literal["1.0.0"]
    generated_at: datetime
    sessions: list[SessionRecord]
