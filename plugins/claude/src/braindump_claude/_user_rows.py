"""Tell what a `user` row is. Few of them were typed by a person."""

from typing import Literal

from braindump_core import Block, Media, Text

from ._blocks import INTERRUPT_MARKERS
from ._rows import UserRow

Kind = Literal[
    "prompt",
    "skill_command",
    "local_command",
    "shell_command",
    "interrupt",
    "summary",
    "notification",
    "output",
]

NOTIFICATION = "<task-notification>"
_INJECTED = ("ide_opened_file", "ide_selection", "system-reminder")
_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>", "<bash-stdout>", "<bash-stderr>")


def classify(row: UserRow, text: str, blocks: list[Block]) -> Kind:
    """For a row of the main thread that holds no tool result. The first match wins."""
    if row.is_meta:
        return "output"
    if row.is_compact_summary:
        return "summary"
    if row.origin and row.origin.kind not in (None, "human"):
        return "notification"
    if not row.origin and not row.prompt_source and text.startswith(NOTIFICATION):
        return "notification"
    if text.startswith("<command-message>") and "<command-name>" in text:
        return "skill_command"
    if text.startswith("<command-name>"):
        return "local_command"
    if row.prompt_source:
        return "prompt"
    if text in INTERRUPT_MARKERS:
        return "interrupt"
    if text.startswith("<bash-input>"):
        return "shell_command"
    if text.startswith(_OUTPUT) or not (text or any(type(b) is Media for b in blocks)):
        return "output"
    return "prompt"


def own_text(blocks: list[Block]) -> str:
    """The text, without the blocks that an editor or the client put beside it."""
    return "\n".join([b.text for b in blocks if type(b) is Text and not _is_injected(b.text)])


def command_name(text: str) -> str:
    return element(text, "command-name").strip().lstrip("/")


def command_line(text: str) -> str:
    """A command as it was typed. Its arguments may quote the closing tag."""
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{command_name(text)} {arguments.strip()}".rstrip()


def element(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _is_injected(text: str) -> bool:
    text = text.strip()
    return text.startswith("<") and any(
        text.startswith(f"<{tag}>") and text.partition(f"</{tag}>")[1:] == (f"</{tag}>", "")
        for tag in _INJECTED
    )
