"""Import a package's names on first use, by the `from` lines that it has for type checkers."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module


def importer(package: str) -> Callable[[str], object]:
    """Make the `__getattr__` of a package."""

    def import_name(name: str) -> object:
        if name not in vars(sys.modules[package])["__all__"]:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f".{_modules(package)[name]}", package), name)
        setattr(sys.modules[package], name, value)
        return value

    return import_name


@cache
def _modules(package: str) -> dict[str, str | None]:
    """By name, the module that holds it."""
    import ast
    import inspect

    statements = ast.parse(inspect.getsource(sys.modules[package])).body
    lines = [line for block in statements if isinstance(block, ast.If) for line in block.body]
    return {
        name.name: line.module
        for line in lines
        if isinstance(line, ast.ImportFrom)
        for name in line.names
    }
