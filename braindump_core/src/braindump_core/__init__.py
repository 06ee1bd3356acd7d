"""The public API of braindump, for plugins and for scripts. All else is private."""

# Each name is imported when it is first used. So a run loads only what it needs, and the command
# line is ready for Ctrl-C before anything slow has begun.
from ._lazy import importer

TYPE_CHECKING = False  # Type checkers take this name as true. Importing `typing` takes time.

if TYPE_CHECKING:
    from ._model.cost import Cost, Rates, StandInPrice
    from ._model.discovery import Discovery, Home, SessionRef
    from ._model.entries import (
        Block,
        Call,
        Entry,
        Event,
        Media,
        Message,
        Origin,
        Outcome,
        Text,
        Thinking,
        Tokens,
        ToolKind,
        ToolResult,
        ToolUse,
        Unknown,
    )
    from ._model.errors import BraindumpError, UsageError
    from ._model.paths import absolute_path, fold_worktree, path_key
    from ._model.problems import Problem, Problems
    from ._model.session import Session, Subagent, Usage
    from ._model.tally import Tally
    from ._model.tool_runs import ToolRun, tool_runs
    from ._model.turns import Skill, SubagentRun, Turn, turn_finder
    from ._pipeline.history import History
    from ._pipeline.selection import Selection
    from ._plugins.declarations import Exporter, Option
    from ._reports.encode import encode_json, write_csv, write_json
    from ._reports.outline import Step, outline, title_of
    from ._reports.output import Output
    from ._reports.replace import replace_file
    from ._reports.resume import resume_line
    from ._reports.text import cell_width, fit, format_duration, one_line, plural, printable, wrap
    from ._sources.copies import distinct_copies
    from ._sources.decode import RECORD_LIMIT, Count, decode_json
    from ._sources.editors import app_folders, path_from_uri, workspace_folder
    from ._sources.files import all_absent, find_files
    from ._sources.folders import folder_from_env, moved_folder
    from ._sources.forks import Originals
    from ._sources.jsonl import read_json, read_jsonl
    from ._sources.logs import LogFile, find_logs, last_change
    from ._sources.patches import patch_paths
    from ._sources.sqlite import read_sqlite
    from ._sources.sqlite_rows import columns_or_null, fetch_rows, table_columns
    from ._sources.subagents import Launch, find_roots, link_subagents
    from ._sources.threads import ThreadBuilder
    from ._sources.times import Timestamp, parse_time
    from ._sources.tokens import disjoint_tokens
    from ._sources.tools import ToolTable
    from .hookspecs import hookimpl
else:
    __getattr__ = importer(__name__)

__all__ = [
    "RECORD_LIMIT",
    "Block",
    "BraindumpError",
    "Call",
    "Cost",
    "Count",
    "Discovery",
    "Entry",
    "Event",
    "Exporter",
    "History",
    "Home",
    "Launch",
    "LogFile",
    "Media",
    "Message",
    "Option",
    "Origin",
    "Originals",
    "Outcome",
    "Output",
    "Problem",
    "Problems",
    "Rates",
    "Selection",
    "Session",
    "SessionRef",
    "Skill",
    "StandInPrice",
    "Step",
    "Subagent",
    "SubagentRun",
    "Tally",
    "Text",
    "Thinking",
    "ThreadBuilder",
    "Timestamp",
    "Tokens",
    "ToolKind",
    "ToolResult",
    "ToolRun",
    "ToolTable",
    "ToolUse",
    "Turn",
    "Unknown",
    "Usage",
    "UsageError",
    "absolute_path",
    "all_absent",
    "app_folders",
    "cell_width",
    "columns_or_null",
    "decode_json",
    "disjoint_tokens",
    "distinct_copies",
    "encode_json",
    "fetch_rows",
    "find_files",
    "find_logs",
    "find_roots",
    "fit",
    "fold_worktree",
    "folder_from_env",
    "format_duration",
    "hookimpl",
    "last_change",
    "link_subagents",
    "moved_folder",
    "one_line",
    "outline",
    "parse_time",
    "patch_paths",
    "path_from_uri",
    "path_key",
    "plural",
    "printable",
    "read_json",
    "read_jsonl",
    "read_sqlite",
    "replace_file",
    "resume_line",
    "table_columns",
    "title_of",
    "tool_runs",
    "turn_finder",
    "workspace_folder",
    "wrap",
    "write_csv",
    "write_json",
]


def __dir__() -> list[str]:
    return __all__
