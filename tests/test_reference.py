"""The reference declares every public name as the code does: its arguments, types and defaults."""

import ast
import inspect
import re
from functools import cache
from typing import get_args

import msgspec
import pytest

import braindump_core
from braindump_core import Event, Step, hookspecs
from braindump_core.testing import SourceConformance
from support import ROOT

TEXT = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("api.md", "kits.md"))
PUBLIC = {name: getattr(braindump_core, name) for name in braindump_core.__all__}
HOOKS = dict(inspect.getmembers(hookspecs, inspect.isfunction))
FUNCTIONS = {name: each for name, each in (PUBLIC | HOOKS).items() if inspect.isfunction(each)}
CLASSES = {
    name: each
    for name, each in PUBLIC.items()
    if inspect.isclass(each) and not issubclass(each, Exception)
}


def code_in(text):
    return [span.replace(r"\|", "|") for span in re.findall("`([^`\n]+)`", text)]


def section(name):
    found = re.search(rf"^### `{name}`\n(.*?)(?=^#|\Z)", TEXT, re.M | re.S)
    return found and found[1]


@cache
def definition(value):
    return ast.parse(inspect.getsource(value)).body[0]


def written(node):
    """Code as the manual writes it. A default that only the core can name is `…`."""
    text = ast.unparse(node).replace("'", '"')
    text = re.sub(r'"([A-Z][a-z]\w+)"', r"\1", text)  # A forward reference.
    text = re.sub(r"field\(default_factory=(\w+)\)", r"\1()", text)
    return re.sub(r"=(_\w+|open_log)", "=…", text).replace("=", " = ").replace("  =  ", " = ")


def signature(node, name=None):
    arguments = re.sub(r"^(self|cls)(, |$)", "", written(node.args))
    if name:
        return f"{name}({arguments})"
    is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
    return f"{node.name}{'' if is_property else f'({arguments})'} -> {written(node.returns)}"


def members(cls):
    """The declarations of a class's public fields, and of its methods, each by name."""
    fields, methods = {}, {}
    for base in (each for each in cls.__mro__[::-1] if each.__module__.startswith("braindump")):
        for node in definition(base).body:
            match node:
                case ast.AnnAssign(ast.Name(name)) if name[0] != "_":
                    fields[name] = written(node)
                case ast.FunctionDef("__init__"):
                    methods[node.name] = signature(node, cls.__name__)
                case ast.FunctionDef(name) if name[0] != "_":
                    methods[name] = signature(node)
    return fields, methods


@cache
def aliases():
    files = (ROOT / "braindump_core/src").rglob("*.py")
    statements = (node for file in files for node in ast.parse(file.read_bytes()).body)
    return {written(node) for node in statements if isinstance(node, ast.Assign)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_declared_as_in_the_code(name):
    declared = [code for code in code_in(TEXT) if re.match(rf"{name}\(.*\) ->", code)]

    assert signature(definition(FUNCTIONS[name])) in declared


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_is_declared_as_in_the_code(name):
    fields, methods = members(CLASSES[name])
    if not (text := section(name)):  # A small struct is given as its constructor.
        assert f"{name}({', '.join(fields.values())})" in code_in(TEXT)
        assert not methods
        return
    first_cells = "".join(re.findall(r"^\| (`.*?) \| ", text, re.M))
    declared = [code for code in code_in(first_cells) if code[0] != '"' and code != "kind"]

    assert sorted(declared) == sorted([*fields.values(), *methods.values()])
    if issubclass(CLASSES[name], msgspec.Struct):
        assert [code for code in declared if code in fields.values()] == [*fields.values()]
        first, *_ = inspect.signature(CLASSES[name]).parameters.values()
        assert ("Keywords only." in text) == (first.kind is first.KEYWORD_ONLY)


def test_no_function_is_declared_that_the_code_lacks():
    known = {signature(definition(each)) for each in FUNCTIONS.values()}
    known |= {method for cls in CLASSES.values() for method in members(cls)[1].values()}

    assert {code for code in code_in(TEXT) if " -> " in code} <= known


def test_type_aliases_are_as_in_the_code():
    declared = {code for code in code_in(TEXT) if re.match(r"[A-Z][a-z]\w* = ", code)}

    assert declared
    assert declared <= aliases()


@pytest.mark.parametrize("struct", [Event, Step])
def test_every_kind_is_explained(struct):
    listed = re.findall(r'`"(\w+)"`', section(struct.__name__))

    assert set(listed) == set(get_args(struct.__annotations__["kind"]))


def test_every_other_public_name_is_mentioned():
    words = set(re.findall(r"\w+", " ".join(code_in(TEXT))))

    assert {*PUBLIC, *SourceConformance.__annotations__} <= words
