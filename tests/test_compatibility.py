"""Guard the promise that programs and plugins keep working.

Run this file to add what is new to `public_surface.txt`. It never removes a line.
"""

import inspect
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import msgspec

import braindump_core
from braindump_core import hookspecs, testing
from support import DOC_HOME, RECORDED, SAMPLE_HOME, run, run_json

SNAPSHOT = Path(__file__).with_name("public_surface.txt")


def promised():
    return set(SNAPSHOT.read_text("utf-8").splitlines())


def parameters(name, function):
    """A line for each, so that adding an optional one changes no line."""
    every = inspect.signature(function).parameters.values()
    declared = [p for p in every if p.name != "self" and not p.name.startswith("_")]
    required = [p.name for p in declared if p.default is p.empty]
    yield f"{name}({', '.join(required)})"
    for position, each in enumerate(declared):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else f"position {position}"
        plain = isinstance(each.default, str | int | tuple | None)
        yield f"{name}: {each.name}{f'={each.default!r}' if plain else ''}, {place}"


def literals(name, annotation):
    if get_origin(annotation) is Literal:
        yield from (f"{name} may be {value!r}" for value in get_args(annotation))


def python_api():
    for name in braindump_core.__all__:
        value = getattr(braindump_core, name)
        yield name
        yield from literals(name, value)
        if inspect.isfunction(value):
            yield from parameters(name, value)
        elif inspect.isclass(value) and not issubclass(value, Exception | float):
            yield from parameters(name, value)
            if issubclass(value, msgspec.Struct):
                for field in msgspec.structs.fields(value):
                    yield from literals(f"{name}.{field.name}", field.type)
            for member, attribute in inspect.getmembers(value):
                if member.startswith("_") or inspect.ismemberdescriptor(attribute):
                    continue
                yield f"{name}.{member}"
                if inspect.isfunction(attribute):
                    yield from parameters(f"{name}.{member}", attribute)
    yield from (f"History.{name}" for name in vars(braindump_core.History()) if name[0] != "_")
    yield from (f"Output.{name}" for name in braindump_core.Output.__annotations__)
    yield from (f"SourceConformance.{name}" for name in testing.SourceConformance.__annotations__)
    for name, hook in inspect.getmembers(hookspecs, inspect.isfunction):
        yield f"hook {name}"
        yield from (f"hook {name}: {argument}" for argument in inspect.signature(hook).parameters)


def command_line():
    rows = run_json("plugins", "--json")
    yield from (f"{row['kind']} {row['name']}" for row in rows)
    commands = ["plugins", "schema", "dump --redact"]
    commands += [row["name"] for row in rows if row["kind"] == "command"]
    commands += [f"dump --exporter {row['name']}" for row in rows if row["kind"] == "exporter"]
    flags = {command: flags_of(command) for command in commands}
    shared = set.intersection(*(flags[command] for command in commands[2:]))
    yield from (f"every command that reads sessions: {flag}" for flag in shared)
    for command in commands:
        for flag in flags[command]:
            line = f"{command}: {flag}"
            # A flag that one command had first may since have come to all.
            if command in commands[:2] or flag not in shared or line in promised():
                yield line


def flags_of(command):
    listed = re.findall(r"^  (-\S+(?: -\S+)?)", run(*command.split(), "--help").stdout, re.M)
    return {flag for spellings in listed for flag in spellings.split(", ")}


def schema_fields(schema, definitions, path):
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], schema)
    for part in [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        yield from schema_fields(part, definitions, path)
    for name, part in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from schema_fields(part, definitions, f"{path}.{name}")


def document_fields(value, path, depth):
    for item in value if isinstance(value, list) else [value]:
        for name, part in item.items() if isinstance(item, dict) and depth else ():
            yield f"{path} {name}"
            yield from document_fields(part, f"{path} {name}", depth - 1)


def output_fields():
    for exporter in ("unified", "conversations"):
        schema = run_json("schema", exporter)
        yield from schema_fields(schema, schema["$defs"], f"output {exporter}")
    homes = ["--json", "--home", SAMPLE_HOME, "--home", RECORDED / "claude-2.1.358"]
    for command in (
        "plugins",
        "interrupts",
        "search cart",
        "stats --by session",
        "stats --by tool",
    ):
        document = run_json(*command.split(), *homes)
        rows = document["rows"] if isinstance(document, dict) else document
        yield from (f"output {command}: {field}" for row in rows for field in row)
    for command in ("sessions", "show 0cc175b9", "files", "files cart.py", "friction", "report"):
        document = run_json(*command.split(), "--json", "--home", DOC_HOME)
        yield from document_fields(document, f"output {command}:", depth=2)
    for row in run_json("sql", "select * from information_schema.columns", *homes):
        yield f"table {row['table_name']}: {row['column_name']} {row['data_type']}"


def surface():
    return {*python_api(), *command_line(), *output_fields()}


def test_nothing_public_has_gone_or_come_unnoticed():
    present = surface()

    assert sorted(promised() - present) == [], "These were promised, and must keep working."
    assert sorted(present - promised()) == [], f"To promise these too, run: python {__file__}"


if __name__ == "__main__":
    import os
    import tempfile

    with tempfile.TemporaryDirectory() as empty_home:
        os.environ.clear()
        os.environ.update(HOME=empty_home, USERPROFILE=empty_home)
        lines = surface() | promised()
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(lines)), "utf-8")
