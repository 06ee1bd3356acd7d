"""Hold the values that a plugin made to the types of the model, which msgspec does not."""

from collections.abc import Iterator
from functools import cache, reduce
from operator import or_
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields

from .entries import (
    Block,
    Call,
    Entry,
    Message,
    Origin,
    Outcome,
    Purpose,
    Text,
    Thinking,
    Tokens,
    ToolResult,
    ToolUse,
)

_ORIGINS, _OUTCOMES, _PURPOSES = get_args(Origin), get_args(Outcome), get_args(Purpose)
_TEXT_OR_NONE = {str, NoneType}


def expect(value: object, expected: Any, what: str) -> Any:
    if not isinstance(value, expected):
        names = " or ".join(kind.__name__ for kind in get_args(expected) or [expected])
        raise TypeError(f"{what} must be {names}, not {type(value).__name__}")
    return value


def check_fields(struct: Struct) -> None:
    """Raise TypeError for a field of the wrong type. What a field contains is not looked into."""
    for name, kinds, choices in _rules(type(struct)):
        value = getattr(struct, name)
        if not isinstance(value, kinds) or (choices and value not in choices):
            what = f"{type(struct).__name__}.{name}"
            expect(value, kinds, what)
            raise TypeError(f"{what} must be one of {choices}")


def check_entry(entry: Entry) -> None:
    """This runs on every entry, so the common kinds first get a test that calls nothing."""
    if type(entry) is Message:
        optional = entry.parent_id, entry.model, entry.call_id, entry.request_id, entry.typed
        if not (
            type(entry.id) is str
            and type(entry.content) is list
            and type(entry.opens_turn) is type(entry.inherited) is type(entry.hidden) is bool
            and entry.origin in _ORIGINS
            and entry.role in ("user", "assistant")
            and _TEXT_OR_NONE.issuperset(map(type, optional))
        ):
            check_fields(entry)
        for block in entry.content:
            if not _is_sound_block(block):
                check_fields(expect(block, Block, "each of Message.content"))
    elif type(entry) is not Call or not _is_sound_call(entry):
        check_fields(expect(entry, Entry, "each entry"))
        if type(entry) is Call and entry.tokens is not None and not _are_counts(entry.tokens):
            raise TypeError("Call.tokens must be None, or a Tokens of four integers")


def _is_sound_block(block: Block) -> bool:
    if type(block) is ToolResult:
        return (
            type(block.text) is type(block.tool_use_id) is str
            and type(block.error) in _TEXT_OR_NONE
            and block.outcome in _OUTCOMES
        )
    if type(block) is ToolUse:
        return type(block.id) is type(block.name) is str and type(block.skill) in _TEXT_OR_NONE
    return (type(block) is Text or type(block) is Thinking) and type(block.text) is str


def _is_sound_call(call: Call) -> bool:
    return (
        type(call.id) is str
        and type(call.model) in _TEXT_OR_NONE
        and type(call.cache_write_1h) is int
        and type(call.fast) is type(call.cache_unknown) is bool
        and call.purpose in _PURPOSES
        and type(call.tokens) is Tokens
        and _are_counts(call.tokens)
    )


def _are_counts(tokens: Tokens) -> bool:
    return (
        type(tokens.input)
        is type(tokens.cache_read)
        is type(tokens.cache_write)
        is type(tokens.output)
        is int
    )


@cache
def _rules(struct_type: type[Struct]) -> list[tuple[str, Any, tuple[str, ...]]]:
    """Each field's name, what `isinstance` can test of its type, and its choices if it has any."""
    rules: list[tuple[str, Any, tuple[str, ...]]] = []
    for field in fields(struct_type):
        if get_origin(field.type) is Literal:
            rules.append((field.name, str, get_args(field.type)))
        elif field.type is not Any:
            rules.append((field.name, reduce(or_, _classes(field.type)), ()))
    return rules


def _classes(annotation: Any) -> Iterator[type]:
    for member in get_args(annotation) if isinstance(annotation, UnionType) else [annotation]:
        yield get_origin(member) or member
