"""Rebuild the subagents whose logs are gone, from the `progress` rows of their parents."""

from braindump_core import Problems, decode_json, tool_runs

from ._logs import Echo
from ._rows import CHAIN_ROWS, ROW, ChainRow, SubagentMeta
from ._side_threads import SideThread
from ._thread import Thread


def rebuild_from_echoes(
    echoes: list[Echo], main: Thread, sides: list[SideThread], problems: Problems
) -> list[SideThread]:
    """Make a thread for each subagent that the main log or another's echoes, and that has none."""
    logged = {side.id for side in sides if side.rows}
    echoes = [*echoes, *(echo for side in sides for echo in side.echoes)]
    if not (echoes := [echo for echo in echoes if echo.agent_id not in logged]):
        return []
    inherited = _inherited_tool_uses([main, *(side.thread for side in sides)])
    rebuilt: dict[str, SideThread] = {}
    seen: set[str | None] = set()
    for echo in echoes:
        row = None if echo.launch_id in inherited else _decode(echo, problems)
        if row is None or (row.uuid and row.uuid in seen):
            continue
        seen.add(row.uuid)
        if (agent := echo.agent_id) not in rebuilt:
            meta = SubagentMeta(tool_use_id=echo.launch_id)
            rebuilt[agent] = SideThread(agent, echo.file, meta, Thread(), log_missing=True)
        rebuilt[agent].thread.add(row)
    return list(rebuilt.values())


def _inherited_tool_uses(threads: list[Thread]) -> set[str]:
    """A fork copies a launch with its echoes, and both count in the origin."""
    runs = [run for thread in threads for run in tool_runs(thread.entries)]
    return {run.id for run in runs} - {run.id for run in runs if not run.message.inherited}


def _decode(echo: Echo, problems: Problems) -> ChainRow | None:
    try:
        row = decode_json(bytes(echo.row), ROW)
    except ValueError as error:
        problems.skip(echo.file, f"in a `progress` row, {error}")
        return None
    return row if type(row) in CHAIN_ROWS else None
