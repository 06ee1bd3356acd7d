"""Reach every string of a session. The model's own declarations say where they may be.

So a field that the model gains is searched without a change here, and a value of a type that
cannot be searched stops the run.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields, force_setattr

from braindump_core import Media, Session, Tokens

from ._redactor import Redactor, Role

# A field that is named `*_id` is an "id" too, and any other is "text".
_ROLES: dict[str, Role] = {
    "key": "key",
    "continues": "key",
    "id": "id",
    "agent": "key",
    "slug": "id",
    "launched_by": "id",
    "model": "model",
}
_BINARY = ("image/", "application/pdf")
_TEXTLESS = (bool, int, float, datetime, Tokens, type(None))


def redacted_copy(session: Session, redactor: Redactor) -> Session:
    """Leave the original alone: a source may share its parts with sessions yet to be read."""
    walk = _Walk()
    copy: Session = walk.copy(session)
    redactor.search(walk.texts)
    for struct, field, role, text in walk.fields:
        if text in redactor.finds:
            force_setattr(struct, field, redactor.field(role, text))
    for name, container in walk.containers:
        if type(container) is list:
            container[:] = redactor.items(name, container)
        elif any(map(redactor.may_change, map(str, container), container.values())):
            _redact_dict(container, redactor.value)
    return copy


class _Walk:
    """Copies a session, and lists the places of its strings, so that all are searched at once.

    It does not recurse: a tool's input may be nested very deep.
    """

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.fields: list[tuple[Struct, str, Role, str]] = []
        # The lists and dicts that hold plain values, each with the key that it is the value of.
        self.containers: list[tuple[str, Any]] = []
        self._pending: list[tuple[str, Any]] = []

    def copy(self, session: Session) -> Any:
        root = self._take("", session)
        for name, item in self._pending:
            if type(item) is list:
                self._visit_list(name, item)
            elif type(item) is dict:
                for key, value in item.items():
                    self._take("", key)
                    item[key] = self._take(str(key), value)
                self.containers.append((name, item))
            else:
                self._visit(item)
        return root

    def _visit_list(self, name: str, items: list[Any]) -> None:
        has_plain_values = False
        for index, item in enumerate(items):
            if isinstance(item, Struct):  # Nearly all are: this is `_take`, without its call.
                items[index] = copy = item.__copy__()  # type: ignore[attr-defined]
                self._pending.append(("", copy))
            else:
                items[index] = self._take(name, item)
                has_plain_values = True
        if has_plain_values:
            self.containers.append((name, items))

    def _visit(self, struct: Struct) -> None:
        for field, role in _fields_with_text(type(struct)):
            if not (value := getattr(struct, field)):
                continue
            if not isinstance(value, str):
                force_setattr(struct, field, self._take("", value))
            elif field != "data" or not _is_binary(struct):
                self.texts.append(value)
                self.fields.append((struct, field, role, value))

    def _take(self, name: str, value: Any) -> Any:
        """Note a string, or return a shallow copy of a container and visit that in its turn."""
        if isinstance(value, str):
            self.texts.append(value)
            return value
        if isinstance(value, (list, tuple, set, frozenset)):
            value = list(value)
        elif isinstance(value, dict):
            value = dict(value)
        elif isinstance(value, Struct):
            value = value.__copy__()  # type: ignore[attr-defined]
        elif isinstance(value, _TEXTLESS):
            if type(value) is int and name:
                self.texts.append(str(value))
            return value
        else:
            raise TypeError(f"cannot look for secrets in a {type(value).__name__}")
        self._pending.append((name, value))
        return value


def _redact_dict(mapping: dict[Any, Any], redact: Callable[[str, Any], Any]) -> None:
    # {"name": "DB_PASSWORD", "value": "…"}
    label = mapping.get("name") or mapping.get("key") or mapping.get("Name") or "value"
    redacted = {}
    repeats: dict[str, int] = {}
    for key, value in mapping.items():
        name = label if key in ("value", "Value") and isinstance(label, str) else str(key)
        if (new_key := redact("", key)) != key:
            base = new_key
            while new_key in redacted or new_key in mapping:
                repeats[base] = repeats.get(base, 1) + 1
                new_key = f"{base}~{repeats[base]}"
        redacted[new_key] = redact(name, value)
    mapping.clear()
    mapping.update(redacted)


def _is_binary(struct: Struct) -> bool:
    """Whatever matched in an image's base64 would be chance, and replacing it would break it."""
    return isinstance(struct, Media) and (struct.media_type or "").startswith(_BINARY)


@cache
def _fields_with_text(struct_type: type[Struct]) -> list[tuple[str, Role]]:
    """Name the fields that may hold log text, each with its role."""
    return [
        (field.name, _ROLES.get(field.name, "id" if field.name.endswith("_id") else "text"))
        for field in fields(struct_type)
        if _may_hold_text(field.type)
    ]


def _may_hold_text(annotation: Any) -> bool:
    if get_origin(annotation) is Literal:  # The model's own words, which exporters rely on.
        return False
    if arguments := get_args(annotation):
        return get_origin(annotation) is dict or any(map(_may_hold_text, arguments))
    return annotation not in _TEXTLESS
