"""Put a session together from its logs."""

from collections import defaultdict, deque
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from braindump_core import Message, Problems, Session, Subagent

from ._imports import Originals, is_import
from ._parts import convert_use
from ._thread import Thread
from ._transcript import Transcript


class SessionLogs(Struct):
    """Each thread's files, in the order in which to merge them."""

    main: list[Path]
    subagents: dict[str, list[Path]]
    start: datetime | None
    originals: Originals


def read_session(session_id: str, logs: SessionLogs, problems: Problems) -> Session | None:
    transcript = Transcript(logs.main, problems)
    imported = is_import(transcript)
    owners = _inherited(session_id, transcript, logs) if imported else {}
    main = Thread(transcript, is_main=True, inherited=owners)
    threads: dict[str | None, Thread] = {None: main}
    subagents = {}
    for id_, paths in logs.subagents.items():
        thread = Thread(Transcript(paths, problems), is_main=False)
        if thread.entries:
            threads[id_] = thread
            subagents[id_] = Subagent(id=id_, entries=thread.entries, file=str(paths[-1]))
    if not main.entries and not subagents:
        return None
    _link(threads, subagents)
    return Session(
        entries=main.entries,
        subagents=list(subagents.values()),
        title=transcript.title,
        provider="google",
        is_continuation=imported or main.starts_from_summary,
        continues=next(reversed(owners.values()), None),
    )


def _inherited(session_id: str, transcript: Transcript, logs: SessionLogs) -> dict[str, str]:
    """The messages that belong to an older session, each with that session's id."""
    return {
        id_: owner
        for id_, message in transcript.messages.items()
        if logs.start and message.timestamp and message.timestamp < logs.start
        if (owner := logs.originals.owner(message)) and owner != session_id
    }


def _link(threads: dict[str | None, Thread], subagents: dict[str, Subagent]) -> None:
    """Tie each subagent to the tool call that launched it, and add those whose log is missing."""
    calls = [(parent, call) for parent, thread in threads.items() for call in thread.tool_calls]
    named = {call.agent_id for _, call in calls}
    # A call names its subagent only once that has finished. Until then, the task tells.
    by_task: defaultdict[str | None, deque[str]] = defaultdict(deque)
    for id_, subagent in subagents.items():
        if id_ not in named and isinstance(task := subagent.entries[0], Message):
            by_task[task.text].append(id_)
    for parent_id, call in calls:
        prompt = convert_use(call).argument("prompt")
        agent_id = call.agent_id or (by_task[prompt].popleft() if by_task.get(prompt) else None)
        if agent_id and agent_id != parent_id:
            subagent = subagents.setdefault(agent_id, Subagent(id=agent_id))
            if subagent.launched_by is None:
                subagent.launched_by, subagent.parent_id = call.id, parent_id
                subagent.description = prompt or ""
