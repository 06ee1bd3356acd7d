"""Show an edit as a diff, whichever of the common shapes its tool's input has."""

import re
from collections.abc import Iterator
from typing import Any

# Names of arguments, in lower case and without underscores.
_OLD = ("oldstring", "oldstr", "oldtext", "before")
_NEW = ("newstring", "newstr", "newtext", "after", "newsource", "inserttext")
_CONTENT = ("content", "contents", "filetext", "code", "codeedit")
_PATH = ("path", "filepath")

_LONGEST_COMPARED = 2000  # Lines. The time to compare two texts grows with the square.
_BEGIN, _END = "*** Begin Patch", "*** End Patch"
_PATCH = re.compile(r"\*\*\* Begin Patch\r?\n(.*?)(?:^\*\*\* End Patch|\Z)", re.S | re.M)
_QUOTED_PATCH = re.compile(r"\*\*\* Begin Patch\\n.*?(?:\\n\*\*\* End Patch|\Z)", re.S)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_HUNK = re.compile(r"^@@ -\d", re.M)
_FILE_HEADER = re.compile(r"^--- (.+)\n\+\+\+ (.+)\n(?=@@)", re.M)
_SEARCH = re.compile(r"^[-<]{3,9} SEARCH>?\r?\n", re.M)
_DIVIDER = re.compile(r"^={3,9}\r?\n", re.M)
_REPLACE = re.compile(r"^[+>]{3,9} REPLACE", re.M)


def split_edit(tool_input: Any) -> tuple[Any, list[str]]:
    """Split an edit's input into the arguments that a diff cannot show, and the diff's lines."""
    if isinstance(tool_input, str):
        return _split_patch(tool_input)
    if not isinstance(tool_input, dict):
        return tool_input, []
    rest, lines = _split_replacement(tool_input)
    for name, value in list(rest.items()):
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            if all(parts := [_one_of_several(each) for each in value]):
                lines += [line for part in parts for line in part]
                del rest[name]
        elif not lines:
            script = value[-1] if isinstance(value, list) and value else value
            if isinstance(script, str):
                around, lines = _split_patch(script)
                if around is None:
                    del rest[name]
    return rest, lines


def _split_replacement(arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A new text in the place of an old one, or a whole file's content."""
    old, new = _name_of(arguments, _OLD), _name_of(arguments, _NEW + _CONTENT)
    if new is None:
        return dict(arguments), []
    rest = {name: value for name, value in arguments.items() if name not in (old, new)}
    lines = _compare(arguments[old] if old else "", arguments[new])
    return (rest, lines) if lines else (dict(arguments), [])


def _one_of_several(arguments: dict[str, Any]) -> list[str]:
    _, lines = _split_replacement(arguments)
    path = _name_of(arguments, _PATH)
    return lines and [_heading(arguments[path] if path else ""), *lines]


def _name_of(arguments: dict[str, Any], wanted: tuple[str, ...]) -> str | None:
    texts = (name for name, value in arguments.items() if isinstance(value, str))
    names = {str(name).lower().replace("_", ""): name for name in texts}
    return next((names[name] for name in wanted if name in names), None)


def _compare(old: str, new: str) -> list[str]:
    before, after = _lines(old), _lines(new)
    if not before or max(len(before), len(after)) > _LONGEST_COMPARED:
        return [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    from difflib import unified_diff

    lines = list(unified_diff(before, after, lineterm=""))[3:]
    # The numbers count from the start of the replaced text, not of the file, and would mislead.
    return ["@@" if line.startswith("@@") else line for line in lines]


def _split_patch(text: str) -> tuple[str | None, list[str]]:
    """The text stays beside the diff unless it is a patch and nothing else."""
    if _BEGIN in text:
        unquoted = "\n".join(map(_unquote, _QUOTED_PATCH.findall(text)))
        patches = _PATCH.findall(text) or _PATCH.findall(unquoted)
        lines = [_patch_line(line) for patch in patches for line in _lines(patch)]
        is_bare = text.lstrip().startswith(_BEGIN) and text.rstrip().endswith(_END)
        return None if is_bare and lines else text, lines
    if _HUNK.search(text):
        return None, [_patch_line(line) for line in _lines(_FILE_HEADER.sub(_file_name, text))]
    lines = list(_search_and_replace(text))
    return None if lines else text, lines


def _search_and_replace(text: str) -> Iterator[str]:
    for block in _SEARCH.split(text)[1:]:
        old, new, *_ = *_DIVIDER.split(_REPLACE.split(block)[0], maxsplit=1), ""
        yield "@@"
        yield from _compare(old, new)


def _patch_line(line: str) -> str:
    if line.startswith(("+", "-", " ", "@@")):
        return line
    return _heading(line.removeprefix("*** ")) if line else " "


def _file_name(header: re.Match[str]) -> str:
    old, new = header.groups()
    return _heading(old if new.startswith("/dev/null") else new) + "\n"


def _heading(text: str) -> str:
    return " ".join(["@@", *text.split()])


def _unquote(literal: str) -> str:
    """Undo the escapes in a script's string, where an emoji may be a pair of surrogates."""
    text = _ESCAPE.sub(_unescape, literal)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(escape: re.Match[str]) -> str:
    code, letter = escape.groups()
    return chr(int(code, 16)) if code else {"n": "\n", "t": "\t", "r": "\r"}.get(letter, letter)


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
