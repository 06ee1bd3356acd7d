"""Reach every string of a session. The model's own declarations say where they may be.

So a field that the model gains is searched without a change here, and a value of a type that
cannot be searched stops the run.
"""

from collections import defaultdict
from datetime import datetime
from functools import cache
from itertools import compress, count
from operator import attrgetter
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
_STRING_OR_NONE = frozenset({str, type(None)})


def redacted_copy(session: Session, redactor: Redactor) -> Session:
    """Leave the original alone: a source may share its parts with sessions yet to be read."""
    walk = _Walk()
    copy: Session = walk.copy(session)
    redactor.search(walk.texts)
    for structs, field, role, texts in walk.columns:
        for index in compress(count(), map(redactor.finds.get, texts)):
            force_setattr(structs[index], field, redactor.field(role, texts[index]))
    for name, container in walk.containers:
        if type(container) is list:
            container[:] = redactor.items(name, container)
        else:
            _redact_dict(container, redactor)
    return copy


class _Walk:
    """Copies a session, and lists the places of its strings, so that all are searched at once.

    It takes the structs of one type together, a field at a time, which is several times faster than
    one by one. It does not recurse: a tool's input may be nested very deep.
    """

    def __init__(self) -> None:
        self.texts: list[str] = []
        # Some structs, one of their fields, its role, and each struct's string there or None.
        self.columns: list[tuple[list[Struct], str, Role, list[Any]]] = []
        # The lists and dicts that hold plain values, each with the key that it is the value of.
        self.containers: list[tuple[str, Any]] = []
        self._unvisited_structs: defaultdict[type[Struct], list[Struct]] = defaultdict(list)
        self._unvisited_containers: list[tuple[str, Any]] = []

    def copy(self, session: Session) -> Any:
        root = self._take("", session)
        while self._unvisited_structs:
            level, self._unvisited_structs = self._unvisited_structs, defaultdict(list)
            for struct_type, structs in level.items():
                for field, role in _fields_with_text(struct_type):
                    self._visit_column(structs, field, role)
            for name, container in self._unvisited_containers:  # It grows on the way.
                self._visit_container(name, container)
            self._unvisited_containers.clear()
        return root

    def _visit_column(self, structs: list[Struct], field: str, role: Role) -> None:
        column = list(map(attrgetter(field), structs))
        if not any(column):
            return
        if field == "data" or not _STRING_OR_NONE.issuperset(map(type, column)):
            for index in compress(count(), column):
                struct, value = structs[index], column[index]
                if not isinstance(value, str):
                    force_setattr(struct, field, self._take("", value))
                if not isinstance(value, str) or (field == "data" and _is_binary(struct)):
                    column[index] = None
            column = [value or None for value in column]  # An empty list cannot be looked up.
        self.texts += filter(None, column)
        self.columns.append((structs, field, role, column))

    def _visit_container(self, name: str, container: list[Any] | dict[Any, Any]) -> None:
        if isinstance(container, dict):
            for key, value in container.items():
                self._take("", key)
                container[key] = self._take(str(key), value)
            self.containers.append((name, container))
            return
        has_plain_values = False
        for index, item in enumerate(container):
            if isinstance(item, Struct):  # Nearly all are: this is `_take`, without its call.
                container[index] = copy = item.__copy__()  # type: ignore[attr-defined]
                self._unvisited_structs[type(copy)].append(copy)
            else:
                container[index] = self._take(name, item)
                has_plain_values = True
        if has_plain_values:
            self.containers.append((name, container))

    def _take(self, name: str, value: Any) -> Any:
        """Note a string, or return a shallow copy of a container and visit that in its turn."""
        if isinstance(value, str):
            self.texts.append(value)
        elif isinstance(value, (list, tuple, set, frozenset, dict)):
            value = dict(value) if isinstance(value, dict) else list(value)
            self._unvisited_containers.append((name, value))
        elif isinstance(value, Struct):
            value = value.__copy__()  # type: ignore[attr-defined]
            self._unvisited_structs[type(value)].append(value)
        elif type(value) is int and name:
            self.texts.append(str(value))
        elif not isinstance(value, _TEXTLESS):
            raise TypeError(f"cannot look for secrets in a {type(value).__name__}")
        return value


def _redact_dict(mapping: dict[Any, Any], redactor: Redactor) -> None:
    if not any(map(redactor.may_change, map(str, mapping), mapping.values())):
        return
    redact = redactor.value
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
