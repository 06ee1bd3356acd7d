"""Read what a plugin's module says about itself, without running any of it."""

import ast
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path


def read_constant(module: str, name: str) -> object:
    """The literal that a module assigns to a name at its top level, or None."""
    with suppress(ImportError, OSError, SyntaxError, TypeError, ValueError):
        for statement in _parse(_source(module)):
            match statement:
                case ast.Assign([ast.Name(target)], value) | ast.AnnAssign(
                    ast.Name(target), _, ast.expr() as value
                ) if target == name:
                    return ast.literal_eval(value)
    return None


@cache
def _parse(source: bytes) -> list[ast.stmt]:
    return ast.parse(source).body


def _source(module: str) -> bytes:
    """Find a module's file, without importing the packages that hold it."""
    top, *below = module.split(".")
    spec = find_spec(top)
    for name in below:
        spec = spec and PathFinder.find_spec(name, spec.submodule_search_locations or [])
    return Path(spec.origin).read_bytes() if spec and spec.origin else b""
