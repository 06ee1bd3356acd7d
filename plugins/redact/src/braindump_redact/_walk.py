"""Reach every string of a session. The model's own declarations say where they may be."""

from collections import Counter
from datetime import datetime
from functools import cache
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields, force_setattr

from braindump_core import Media, Session, Tokens

from ._redactor import Redactor

_LINKS = {"id", "key", "agent", "slug", "continues", "launched_by"}  # And every `*_id`.
_BINARY = ("image/", "application/pdf")
_TEXTLESS = (bool, int, float, datetime, Tokens, type(None))


def redact_session(session: Session, redactor: Redactor) -> None:
    _Walk(redactor).run(session)


class _Walk:
    """Changes things in place, and without recursion: a tool's input may be nested very deep."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._pending: list[tuple[str, Any]] = []  # Each with the key that it is the value of.

    def run(self, session: Session) -> None:
        self._pending.append(("", session))
        seen = set()
        for name, item in self._pending:
            if id(item) in seen:
                continue
            seen.add(id(item))
            if isinstance(item, Struct):
                self._visit_struct(item)
            elif isinstance(item, list):
                self._visit_list(name, item)
            else:
                self._visit_dict(item)

    def _visit_struct(self, struct: Struct) -> None:
        for field, is_link in _fields_with_text(type(struct)):
            if (value := getattr(struct, field)) and not (field == "data" and _is_binary(struct)):
                if isinstance(value, str):
                    new = self._redactor.id(value) if is_link else self._redactor.text(value)
                else:
                    new = self._redacted("", value)
                if new is not value:
                    force_setattr(struct, field, new)

    def _visit_list(self, name: str, items: list[Any]) -> None:
        label = name
        for index, item in enumerate(items):
            word = item if isinstance(item, str) else ""
            is_flag = word.startswith("--")
            items[index] = self._redacted(name if is_flag else label, item)
            # ["--password", "…"] in a command, or ["DB_PASSWORD", "…"] as a pair.
            label = word if is_flag or (len(items) == 2 and not word.islower()) else name

    def _visit_dict(self, mapping: dict[Any, Any]) -> None:
        # {"name": "DB_PASSWORD", "value": "…"}
        label = mapping.get("name") or mapping.get("key") or mapping.get("Name") or "value"
        redacted = {}
        repeats: Counter[str] = Counter()
        for key, value in mapping.items():
            name = label if key in ("value", "Value") and isinstance(label, str) else str(key)
            new_key = self._redacted("", key)
            if new_key != key:
                base = new_key
                while new_key in redacted or new_key in mapping:
                    repeats[base] += 1
                    new_key = f"{base}~{repeats[base] + 1}"
            redacted[new_key] = self._redacted(name, value)
        mapping.clear()
        mapping.update(redacted)

    def _redacted(self, name: str, value: Any) -> Any:
        """Redact a plain value now, and a container in its turn."""
        if isinstance(value, str):
            return self._redactor.value(name, value) if name else self._redactor.text(value)
        if isinstance(value, (Struct, list, dict)):
            self._pending.append((name, value))
        elif type(value) is int and name:  # A password may be all digits.
            digits = str(value)
            return value if (new := self._redactor.value(name, digits)) == digits else new
        elif isinstance(value, (tuple, set, frozenset)):
            return self._redacted(name, list(value))
        elif not isinstance(value, _TEXTLESS):
            raise TypeError(f"cannot look for secrets in a {type(value).__name__}")
        return value


def _is_binary(struct: Struct) -> bool:
    """Whatever matched in an image's base64 would be chance, and replacing it would break it."""
    return isinstance(struct, Media) and (struct.media_type or "").startswith(_BINARY)


@cache
def _fields_with_text(struct_type: type[Struct]) -> list[tuple[str, bool]]:
    """Name the fields that may hold log text, and tell whether each links things."""
    return [
        (field.name, field.name in _LINKS or field.name.endswith("_id"))
        for field in fields(struct_type)
        if _may_hold_text(field.type)
    ]


def _may_hold_text(annotation: Any) -> bool:
    if get_origin(annotation) is Literal:  # The model's own words, which exporters rely on.
        return False
    if arguments := get_args(annotation):
        return get_origin(annotation) is dict or any(map(_may_hold_text, arguments))
    return annotation not in _TEXTLESS
