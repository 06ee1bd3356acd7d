"""Tell which program a shell command is about, without being a shell."""

import re
from collections.abc import Iterator

_READ_LENGTH = 20_000  # A command names its program long before this.

_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*+['"\\]?([A-Za-z_]\w*+)['"]?([^\n]*+).*?(?:^\t*+\1$|\Z)""", re.S | re.M
)
_PIECE = re.compile(
    r"""
      (?P<gap> [^\S\n]++ | \\\r?\n | (?<![^\s;(])\#[^\n]*+ )
    | '[^']*+'? | "(?:[^"\\]++|\\.)*+"? | `[^`]*+`? | \\. | [<>]& | &>
    | (?P<nested> [$<>=]\( )
    | (?P<end> [;|&\n()] )
    | [^\s;|&()'"`\\$<>=]++ | .
    """,
    re.X | re.S,
)
_SETTING = re.compile(r"(?:\$env:|\$)?\w+\+?=")
_REDIRECTION = re.compile(r"[\d&]?[<>]+")
_LAUNCHER_OPTION = re.compile(r"-.*|[\d.]+[smhd]?")

# Words that stand before the program.
_KEYWORDS = {"!", "{", "do", "elif", "else", "if", "then", "until", "while"}
_LAUNCHERS = {"env", "exec", "nice", "nohup", "sudo", "time", "timeout"}
# Words that begin a part of a script in which no program is named.
_SYNTAX = {"}", "case", "done", "esac", "fi", "for", "function", "select"}
# Commands that prepare, label or pace the work.
_ASIDES = {
    *("cd", "pushd", "popd", "set-location", "push-location", "source", "."),
    *("export", "local", "set", "shopt", "trap", "ulimit", "umask", "unset"),
    *("echo", "printf", "write-host", "write-output", "sleep", "yes"),
    *("[", "[[", "test", "true", ":", "exit"),
}


def program_of(command: str) -> str | None:
    """The first program that does more than prepare the work, or else the first of all."""
    first = None
    for words in _simple_commands(command[:_READ_LENGTH]):
        if name := _program(words):
            if name.lower() not in _ASIDES:
                return name
            first = first or name
    return first


def _simple_commands(script: str) -> Iterator[list[str]]:
    """Yield the words between one `;`, `&&` or `|` and the next. A `$(…)` stays in its word."""
    words, depth = [""], 0
    for piece in _PIECE.finditer(_HERE_DOCUMENT.sub(r"\2", script)):
        if depth or piece.lastgroup == "nested":
            depth += (piece.lastgroup == "nested" or piece[0] == "(") - (piece[0] == ")")
            words[-1] += piece[0]
        elif piece.lastgroup == "end":
            yield words
            words = [""]
        elif piece.lastgroup == "gap":
            words.append("")
        else:
            words[-1] += piece[0]
    yield words


def _program(words: list[str]) -> str | None:
    launcher = None
    remaining = filter(None, words)
    for word in remaining:
        name = re.split(r"[\\/]", word)[-1].strip("'\"").removesuffix(".exe")
        if word in _SYNTAX or word == "=":
            return None
        if _REDIRECTION.fullmatch(word) or (launcher and word in ("-u", "-g", "-C", "-s")):
            next(remaining, None)  # Its file, user or the like.
        elif name in _LAUNCHERS:
            launcher = name
        elif not (
            word in _KEYWORDS
            or _SETTING.match(word)
            or _REDIRECTION.match(word)
            or (launcher and _LAUNCHER_OPTION.fullmatch(word))
        ):
            # PowerShell may set a variable with spaces around the sign.
            return None if name.startswith("$") and next(remaining, "") == "=" else name
    return launcher
