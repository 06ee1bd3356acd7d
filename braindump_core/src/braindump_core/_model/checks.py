"""Hold the values that a plugin made to the types of the model, which msgspec does not.

Every entry of every session passes through here. So each struct's annotations are compiled, once,
into a single expression, much as `dataclasses` compiles its methods.
"""

from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from msgspec import Struct
from msgspec.structs import fields

Test = Callable[[Any], bool]


def expect(value: object, expected: Any, what: str) -> Any:
    """Return the value if it is an instance of `expected`. Raises TypeError."""
    if not isinstance(value, expected):
        raise TypeError(f"{what} must be {_describe(expected)}, not {type(value).__name__}")
    return value


def check_fields(value: object, expected: Any, what: str) -> Any:
    """Like `expect`, for a struct and its fields. A list of structs is not looked into."""
    struct = type(expect(value, expected, what))
    for field in () if FIELD_TESTS[struct](value) else fields(struct):
        if not _compile({field.name: field.type})(value):
            wanted, held = _describe(field.type), getattr(value, field.name)
            raise TypeError(f"{struct.__name__}.{field.name} must be {wanted}, not {held!r:.60}")
    return value


class _FieldTests(dict[type, Test]):
    def __missing__(self, struct: type[Struct]) -> Test:
        self[struct] = _compile({field.name: field.type for field in fields(struct)})
        return self[struct]


# By struct type, a function that tells whether all its fields are sound.
FIELD_TESTS = _FieldTests()


def _compile(annotations: dict[str, Any]) -> Test:
    names: dict[str, Any] = {}
    tests = [_expression(f"struct.{name}", kind, names) for name, kind in annotations.items()]
    test: Test = eval(f"lambda struct: {' and '.join(tests)}", names)
    return test


def _expression(value: str, annotation: Any, names: dict[str, Any]) -> str:
    """Python that tests `value` against an annotation. The classes it needs go into `names`."""
    kind, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Any:
        return "True"
    if kind is NoneType:
        return f"{value} is None"
    if kind is Literal:
        return f"{value} in {arguments!r}"
    if kind in (UnionType, Union):
        members = sorted(arguments, key=lambda member: member is not NoneType)
        return f"({' or '.join(_expression(value, member, names) for member in members)})"
    names[kind.__name__] = int | float if kind is float else kind
    # The first of the two is the faster, and nearly always enough.
    test = f"(type({value}) is {kind.__name__} or isinstance({value}, {kind.__name__}))"
    if issubclass(kind, Struct):
        inner = (_expression(f"{value}.{each.name}", each.type, names) for each in fields(kind))
        return " and ".join([test, *inner])
    if arguments[:1] != (str,):
        return test
    each, items = _expression("key", str, names), f"key in {value}"
    if issubclass(kind, Mapping):
        each += f" and {_expression('item', arguments[1], names)}"
        items = f"key, item in {value}.items()"
    return f"{test} and (not {value} or all({each} for {items}))"


def _describe(annotation: Any) -> str:
    kind, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Literal:
        return f"one of {arguments}"
    if kind in (UnionType, Union):
        return " or ".join(map(_describe, arguments))
    name = "None" if kind is NoneType else str(kind.__name__)
    return f"{name}[{', '.join(map(_describe, arguments))}]" if arguments else name
