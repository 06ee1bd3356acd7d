"""Tell what a person typed from what the client put in their name."""

import re

from braindump_core import Message

from ._records import ItemCompleted, UserMessage, UserMessageItem

_IDE_CONTEXT = "# Context from my IDE setup:"
_IDE_REQUEST = re.compile(r"^## My request for Codex:[ \t]*\r?$", re.MULTILINE)
_INJECTED = ("<", "# AGENTS.md instructions")
_SKILL = re.compile(r"<skill>\s*<name>([^<]+)</name>")


def prompt_in(payload: object) -> str | None:
    """The prompt that an event reports, if it does."""
    if type(payload) is UserMessage:
        return payload.message if payload.kind in (None, "plain") else None
    if type(payload) is ItemCompleted and type(payload.item) is UserMessageItem:
        return "\n".join(part.text for part in payload.item.content if part.text)
    return None


def typed_part(prompt: str) -> str:
    if prompt.startswith(_IDE_CONTEXT) and (request := _IDE_REQUEST.search(prompt)):
        return prompt[request.end() :].strip()
    return prompt


def is_message_of(prompt: str, message: Message) -> bool:
    """Whether the user message before an event is that prompt's. A review's prompt has none."""
    if message.origin == "human" or not message.text.startswith(_INJECTED):
        return True
    return prompt.partition("\n")[0] in message.text


def skill_in(message: Message) -> str | None:
    """The client injects each skill that a prompt mentions as `$name`."""
    found = _SKILL.match(message.text)
    return found[1] if found else None
