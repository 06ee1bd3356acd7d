"""Read the newer format: a session's messages, which carry their usage, and its subagents'."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import json

from braindump_core import (
    Block,
    Media,
    Outcome,
    Problems,
    Session,
    SessionRef,
    Subagent,
    Text,
    Thinking,
    ThreadBuilder,
    ToolResult,
    ToolUse,
    decode_json,
    disjoint_tokens,
    link_subagents,
    parse_time,
    read_json,
)

from ._parts import blocks_of, text_of
from ._records import (
    ApiMessage,
    Logs,
    Manifest,
    Marks,
    Model,
    Part,
    SessionFolder,
    Transcript,
    decode_items,
)
from ._task import read_task

MESSAGES = ".messages.json"

_END_OF_TASK = "Warning: this is a legacy conversation"
_NOTICES = re.compile(r"(?:<(mode_notice|environment_notice)>.*?</\1>\s*)*", re.DOTALL)
_INPUT = re.compile(r"<user_input[^>]*>(.*)</user_input>", re.DOTALL)
_COMMAND = re.compile(r'<user_command slash="([^"]+)"[^>]*>(.*)</user_command>', re.DOTALL)
_TEAM_PREAMBLE = "spawn a team of agents for the following task:"
_TASK_PROMPT = re.compile(r"^<(task|feedback|user_message)>\n(.*?)(?:\n</\1>|\Z)", re.S | re.M)
_REFUSED = re.compile(r"rejected by the user|NOT a tool or system failure")


def read_session(ref: SessionRef, problems: Problems) -> Session | None:
    logs: Logs = ref.notes
    main = ThreadBuilder()
    session = read_task(logs.task, main, problems) if logs.task else Session(entries=main.entries)
    if folder := logs.session:
        if folder.main:
            session.client_version = _read_main(ref.id, logs, folder.main, main, problems)
            session.resume = ["cline", "--id", ref.id]
        details = folder.manifest.metadata
        session.title = (details.title if details else None) or session.title
        session.continues = origin_of(folder.manifest)
        threads = list(_read_subagents(folder, problems))
        session.subagents += [
            Subagent(id=thread.subagent_id, entries=thread.entries, file=str(path))
            for path, thread in threads
        ]
        main.launches += [launch for _, thread in threads for launch in thread.launches]
    session.subagents = link_subagents(ref.id, session.subagents, main.launches)
    return session if session.entries or session.subagents else None


def origin_of(manifest: Manifest) -> str | None:
    fork = manifest.metadata.fork if manifest.metadata else None
    return fork.forked_from_session_id if fork else None


def compaction_file(main: Path) -> Path:
    return main.with_name(f"{main.name.removesuffix(MESSAGES)}.compaction.json")


def read_messages(path: Path, problems: Problems) -> tuple[Transcript, list[ApiMessage]]:
    transcript = read_json(path, Transcript, problems) or Transcript([])
    return transcript, list(decode_items(transcript.messages, ApiMessage, path, problems).values())


def message_ids(path: Path, problems: Problems) -> Iterator[str]:
    return (message.id for message in read_messages(path, problems)[1] if message.id)


def _read_main(
    id_: str, logs: Logs, path: Path, builder: ThreadBuilder, problems: Problems
) -> str | None:
    """Add the main thread's messages to the builder, and return the client's version."""
    transcript, messages = read_messages(path, problems)
    # A resumed task is copied to the start of its session, with its totals on the last answer.
    copied = next((n for n, message in enumerate(messages) if _ends_task(message)), 0)
    is_fork = bool(logs.session and origin_of(logs.session.manifest))
    thread = _Thread(builder)
    summary = _latest_summary(path, problems)
    for position, message in enumerate(messages):
        is_copy = position < copied
        inherited = (is_copy and is_fork) or bool(
            message.id and logs.originals.owner(id_, message.id)
        )
        if summary and (message.ts or 0) > (summary.ts or 0):
            thread.add(summary, inherited=inherited)
            summary = None
        if not (is_copy and logs.task):
            thread.add(message, inherited=inherited, from_task=is_copy)
    if summary:
        thread.add(summary)
    return transcript.origin.version if transcript.origin else None


def _ends_task(message: ApiMessage) -> bool:
    first = message.parts[0].get("text") if message.role == "user" and message.parts else None
    return isinstance(first, str) and first.startswith(_END_OF_TASK)


def _latest_summary(main: Path, problems: Problems) -> ApiMessage | None:
    """The summary in the compacted history, whose other messages are only copies."""
    path = compaction_file(main)
    for message in read_messages(path, problems)[1] if path.exists() else ():
        if (marks := message.metadata) and marks.kind == "compaction_summary":
            return ApiMessage("user", message.content, ts=marks.generated_at, metadata=marks)
    return None


def _read_subagents(
    folder: SessionFolder, problems: Problems
) -> Iterator[tuple[Path, ThreadBuilder]]:
    """Yield them oldest first. A teammate's file for one task may repeat those for earlier ones."""
    logs = [(path, *read_messages(path, problems)) for path in folder.subagents]
    logs.sort(key=lambda log: ((log[2] and log[2][0].ts) or 0, len(log[2])))
    seen: set[str | None] = set()
    for path, transcript, messages in logs:
        builder = ThreadBuilder(transcript.session_id or path.name.removesuffix(MESSAGES))
        thread = _Thread(builder)
        for message in messages:
            thread.add(message, inherited=bool(message.id) and message.id in seen)
        seen.update(message.id for message in messages)
        yield path, builder


class _Thread:
    def __init__(self, builder: ThreadBuilder) -> None:
        self._thread = builder
        self._waiting_since: datetime | None = None  # Set while the model owes an answer.

    def add(self, message: ApiMessage, *, inherited: bool = False, from_task: bool = False) -> None:
        time, marks = parse_time(message.ts), message.metadata or Marks()
        results = [part for part in message.parts if part.get("type") == "tool_result"]
        blocks = list(blocks_of(p for p in message.parts if p.get("type") != "tool_result"))
        text = text_of(blocks)
        typed = None if message.role != "user" or results else _typed(text, marks, from_task)
        opens_turn = typed is not None and marks.user_run_span != 0
        if opens_turn and self._waiting_since:
            self._thread.event("inferred_interrupt", time=self._waiting_since)
        self._thread.at(time, message.id, inherited=inherited)
        for part in results:
            result, media = _result(part)
            self._thread.result(result, *media)
            if result.outcome == "stopped":
                self._thread.event("interrupt")
            self._waiting_since = None if part.get("name") == "submit_and_exit" else time
        if marks.display_role == "error":
            self._thread.event("api_error", text)
            self._waiting_since = None
        elif marks.kind == "compaction_summary":
            self._thread.compaction(blocks)
        elif message.role == "assistant":
            self._add_answer(message, blocks, from_task)
            self._waiting_since = time if any(type(b) is ToolUse for b in blocks) else None
        elif typed is not None:
            self._thread.prompt(blocks, typed, mid_turn=not opens_turn)
            self._waiting_since = time
        elif blocks:
            self._thread.note(blocks)
        if inherited or from_task:  # A copy does not tell how its turn ended.
            self._waiting_since = None

    def _add_answer(self, message: ApiMessage, blocks: list[Block], from_task: bool) -> None:
        model = message.model_info or Model()
        answer = self._thread.answer(blocks, model.id)
        for use in blocks:
            if type(use) is ToolUse and use.kind == "subagent" and (task := use.argument("task")):
                self._thread.launch(use.id, brief=task, description=task)
        if not (metrics := message.metrics):
            return
        tokens = disjoint_tokens(
            prompt=metrics.input_tokens,
            output=metrics.output_tokens,
            cache_read=metrics.cache_read_tokens,
            cache_write=metrics.cache_write_tokens,
        )
        if from_task:
            call = self._thread.call(tokens, model.id, purpose="total")
        else:  # A server that reports no usage is logged with zeros.
            known = tokens.prompt_size or tokens.output
            call = self._thread.call(tokens if known else None, model.id, answer=answer)
        call.provider, call.logged_cost = model.provider, metrics.cost or None
        # Cline drops the reasoning that an API counts apart, as all but Anthropic's do.
        if model.provider != "anthropic" and "claude" not in (model.id or ""):
            call.lower_bound = any(type(block) is Thinking for block in blocks)


def _typed(text: str, marks: Marks, from_task: bool) -> str | None:
    """The person's own words in a user message, or None if the client wrote it."""
    if from_task:
        return found[2] if (found := _TASK_PROMPT.search(text)) else None
    if marks.kind or marks.display_role or text.startswith(("[SYSTEM]", _END_OF_TASK)):
        return None
    text = _NOTICES.sub("", text, count=1)
    if found := _INPUT.match(text):
        text = _NOTICES.sub("", found[1], count=1)
    if found := _COMMAND.match(text):
        return f"/{found[1]} {found[2].removeprefix(_TEAM_PREAMBLE).strip()}".rstrip()
    return None if text.startswith("[TASK RESUMPTION]") else text


def _result(part: Part) -> tuple[ToolResult, list[Media]]:
    """One call may run several commands or read several files, and reports on each."""
    content = part.get("content")
    if isinstance(content, str) and content.startswith(('{"query":', '{"error":', '[{"query":')):
        with suppress(ValueError):
            content = decode_json(content, Any)
    blocks: list[Block] = []
    errors = []
    for item in content if isinstance(content, list) else [content]:
        if isinstance(item, dict) and (
            "success" in item or (part.get("is_error") and "error" in item)
        ):
            own = list(_output(item.get("result") or item.get("error")))
            if not item.get("success"):
                errors.append((str(item.get("error") or ""), text_of(own)))
            blocks += own
        else:
            blocks += _output(item)
    text = text_of(blocks)
    if part.get("is_error") and not errors:
        errors.append((text, text))
    outcome: Outcome = "failed" if errors else "ok"
    if any(error.endswith("Command was aborted") for error, _ in errors):
        outcome = "stopped"
    elif any(_REFUSED.search(error) for error, _ in errors):
        outcome = "refused"
    result = ToolResult(str(part.get("tool_use_id")), text, outcome)
    if outcome == "failed":
        error, output = errors[0]
        result.error = (
            output if error.removeprefix("Command failed: ") in output else f"{error}\n{output}"
        )
    return result, [block for block in blocks if type(block) is Media]


def _output(value: Any) -> Iterator[Block]:
    match value:
        case None | "":
            pass
        case str():
            yield Text(value)
        case {"type": "text" | "image"}:
            yield from blocks_of([value])
        case [{"type": "text" | "image"}, *_]:
            yield from (block for item in value for block in _output(item))
        case _:
            yield Text(json.encode(value).decode())
