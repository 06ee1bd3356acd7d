"""The public API of braindump, for plugins and for scripts. All else is private."""

from ._declarations import Exporter, Option
from ._decode import RECORD_LIMIT, Count, decode_json
from ._discovery import Discovery, Home, SessionRef
from ._encode import encode_json, write_csv, write_json
from ._errors import BraindumpError, UsageError
from ._files import find_files, replace_file
from ._history import History
from ._hookspecs import hookimpl
from ._jsonl import read_json, read_jsonl
from ._model import (
    Block,
    Call,
    Entry,
    Event,
    Media,
    Message,
    Origin,
    Outcome,
    Session,
    Subagent,
    Text,
    Thinking,
    Tokens,
    ToolResult,
    ToolUse,
    Unknown,
    Usage,
)
from ._output import Output
from ._problems import Problem, Problems
from ._selection import Selection
from ._sqlite import read_sqlite
from ._sqlite_rows import fetch_rows
from ._text import one_line, printable
from ._times import Timestamp, parse_time
from ._tool_runs import ToolRun, tool_runs
from ._turns import Skill, SubagentRun, Turn

__all__ = [
    "RECORD_LIMIT",
    "Block",
    "BraindumpError",
    "Call",
    "Count",
    "Discovery",
    "Entry",
    "Event",
    "Exporter",
    "History",
    "Home",
    "Media",
    "Message",
    "Option",
    "Origin",
    "Outcome",
    "Output",
    "Problem",
    "Problems",
    "Selection",
    "Session",
    "SessionRef",
    "Skill",
    "Subagent",
    "SubagentRun",
    "Text",
    "Thinking",
    "Timestamp",
    "Tokens",
    "ToolResult",
    "ToolRun",
    "ToolUse",
    "Turn",
    "Unknown",
    "Usage",
    "UsageError",
    "decode_json",
    "encode_json",
    "fetch_rows",
    "find_files",
    "hookimpl",
    "one_line",
    "parse_time",
    "printable",
    "read_json",
    "read_jsonl",
    "read_sqlite",
    "replace_file",
    "tool_runs",
    "write_csv",
    "write_json",
]
