"""A `repr` that fits a few lines of a notebook, however much a session holds."""

import reprlib
from datetime import datetime

from msgspec import Struct
from msgspec.structs import fields

_COUNTED = ("entries", "subagents", "results", "files")
_LEFT_OUT = ("notes",)  # A source's own, and it may reach every session.

_short = reprlib.Repr()
_short.maxlevel, _short.maxlist, _short.maxstring, _short.maxother = 2, 3, 60, 160


def short_repr(record: Struct) -> str:
    """Show the fields that differ from their defaults, with long values cut or counted."""
    shown = []
    for field in fields(record):
        value = getattr(record, field.name)
        is_default = value == field.default or (not field.required and value in ([], {}))
        if not is_default and field.name not in _LEFT_OUT:
            shown.append(f"{field.name}={_show(field.name, value)}")
    return f"{type(record).__name__}({', '.join(shown)})"


def _show(name: str, value: object) -> str:
    if name in _COUNTED and isinstance(value, list | dict):
        return f"<{len(value)}>"
    return f"<{value:%Y-%m-%d %H:%M:%S %Z}>" if isinstance(value, datetime) else _short.repr(value)
