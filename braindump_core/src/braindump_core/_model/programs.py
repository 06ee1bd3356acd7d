"""Tell which programs a shell command runs, without being a shell."""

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
# A program that finds another in a project's environment and runs it, as in `uv run pytest`.
_RUNNER = re.compile(
    r"""
    (?: (?:uv|poetry|pipenv|pdm|hatch|pipx)\ run | (?:bundle|npm|pnpm|yarn)\ (?:exec|dlx)
      | npx | bunx | uvx | (?:python[\d.]*+|py)(?=\ -m\ ) )
    (?: \ (?:--(?:with|from|extra|group|package|project|directory|python)|-p)\ \S++ | \ -\S*+ )*+
    \ (\S++)
    """,
    re.X,
)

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
        if name := _program(filter(None, words)):
            if name.lower() not in _ASIDES:
                return name
            first = first or name
    return first


def programs_of(command: str) -> list[str]:
    """Every program that does more than prepare the work, with runners looked through."""
    names = []
    for words in _simple_commands(command[:_READ_LENGTH]):
        remaining = filter(None, words)
        if (name := _program(remaining)) and name.lower() not in _ASIDES:
            arguments = " ".join(remaining)
            while found := _RUNNER.match(line := f"{name} {arguments}"):
                name, arguments = _name(found[1]), line[found.end() + 1 :]
            names.append(name)
    return names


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


def _name(word: str) -> str:
    return re.split(r"[\\/]", word)[-1].strip("'\"").removesuffix(".exe")


def _program(remaining: Iterator[str]) -> str | None:
    """Take words up to the program's name, which leaves its arguments."""
    launcher = None
    for word in remaining:
        name = _name(word)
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
