"""Find the files that a patch changes."""

import re
from collections.abc import Iterator

_FILE_LINE = re.compile(
    r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to):[ \t]*(\S.*)", re.MULTILINE
)
_DIFF_HEADER = re.compile(
    r"^(?:--- (?P<old>.+)\n\+\+\+ (?P<new>.+)\n@@|rename (?:from|to) (?P<renamed>.+))", re.MULTILINE
)
_ESCAPE = re.compile(rb'\\(?:([0-3][0-7]{2})|(["\\]))')
_NO_FILE = "/dev/null"


def patch_paths(patch: str) -> list[str]:
    """List the files that a patch adds, changes, moves or deletes, each once and as it names them.

    It reads unified diffs, and patches with lines such as `*** Update File: cart.py`.
    """
    paths = [path.rstrip() for path in _FILE_LINE.findall(patch)] or _diff_paths(patch)
    return list(dict.fromkeys(filter(None, paths)))


def _diff_paths(diff: str) -> Iterator[str]:
    for header in _DIFF_HEADER.finditer(diff):
        if header["renamed"]:
            yield _file_name(header["renamed"])
            continue
        old, new = _file_name(header["old"]), _file_name(header["new"])
        if old.startswith(("a/", _NO_FILE)) and new.startswith(("b/", _NO_FILE)):
            old, new = old.removeprefix("a/"), new.removeprefix("b/")
        if names := [name for name in (new, old) if name != _NO_FILE]:
            yield names[0]


def _file_name(text: str) -> str:
    """Drop the time that `diff` puts after a name, and the quoting that git gives an odd one."""
    name = text.partition("\t")[0].strip()
    if not (name.startswith('"') and name.endswith('"')):
        return name
    quoted = name[1:-1].encode(errors="replace")
    plain = _ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 8)]), quoted)
    return plain.decode(errors="replace")
