"""Find the passwords that programs are given on a command line."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any, Literal

from ._judge import GLANCE, is_spelled_out
from ._scan import Rule, Span, fold

# What a flag takes: a password; one that must touch a short flag, as in `-pPASSWORD`, because the
# flag alone asks for it; a user and a password; or cookies, if they are not in a file.
Takes = Literal["password", "attached", "login", "cookies"]

# `--password` and its like need no row.
_PROGRAMS: dict[str, dict[str, Takes]] = {
    "curl": {
        "-u -U --user --proxy-user": "login",
        "-b --cookie": "cookies",
        "--pass --oauth2-bearer": "password",
    },
    "http https xh": {"-a --auth": "login"},
    "smbclient rpcclient": {"-U --user": "login"},
    "lftp": {"-u": "login"},
    "etcdctl": {"--user": "login"},
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlbinlog mysqlpump mysqlsh "
    "mariadb mariadb-dump mariadb-admin mariadb-import mariadb-check": {"-p": "attached"},
    "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles": {
        "-p": "password"
    },
    "redis-cli redis-benchmark valkey-cli keydb-cli": {"-a --pass": "password"},
    "sqlcmd bcp osql isql tsql sqsh mssql-cli": {"-P": "password"},
    "beeline cqlsh cypher-shell mycli ncftp rabbitmqadmin sshpass twine": {"-p": "password"},
    "mosquitto_pub mosquitto_sub ipmitool unzip zip": {"-P": "password"},
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": {"-w": "password"},
    "7z 7za unrar": {"-p": "attached"},
    "plink pscp psftp": {"-pw": "password"},
    "login": {"-p": "password"},
}
_FLAGS = {name.encode(): flags for names, flags in _PROGRAMS.items() for name in names.split()}
# What must stand before a name that is also an ordinary word.
_LOGIN_OF = re.compile(r"(?:docker|podman|buildah|skopeo|nerdctl|registry|oras|\b(?:oc|az|cf)) \Z")
_CURL_SWITCHES = "[#0-6BfgGiIjJkLlnNOqRsSvZ]{0,8}+"  # They may share a flag's dash: `-sSu`.
_EVERY_FLAG = {flag for rows in _PROGRAMS.values() for row in rows for flag in row.split()}
# Most strings have no flag of the table, and are not searched for programs. `-Users-` is a folder.
_FLAG_START = re.compile(
    rf"""-(?<=[\s"']-)(?!Users-){_CURL_SWITCHES}"""
    f"(?:{'|'.join(sorted(flag[1:] for flag in _EVERY_FLAG))})".encode()
)
# These touch a program's name, but are no part of it: an escape, a color, the minus of a diff.
_GLUE = re.compile(rb"\\n-?|\\t|\x1b\[[\d;]{0,12}[mk]|\n-")
_WORDS = bytes(byte if re.match(rb"[\w-]", bytes([byte])) else 32 for byte in range(256))

# What parts two words, on a command line or in a list of them.
_GAP = r"""(?:(?:[ \t]|[\\^`]\r?\n)++|["'],\s{0,40}+(?=["']))"""
# The rest of a command, which may run over several lines.
_ARGUMENTS = re.compile(
    r"""(?: [ =]'[^']{0,4000}+' | [ =]"(?:\\.|[^"\\]){0,4000}+"
          | [ =]\\"[^"\n]{0,4000}+"
          | [\\^`,]\r?\n | (?![|;&]\s|&&|\|\|) [^\n] )*+""",
    re.VERBOSE,
)
# The options of `sshpass` end where the command that it runs begins.
_OWN_OPTIONS = re.compile(rf"(?:{_GAP}-[ve]\b)*+{_GAP}-p{_GAP}?+.?")
# One word of a shell, without its quotes.
_VALUE = re.compile(
    r"""
      '(?P<single>[^'\n]++)' | "(?P<double>(?:\\.|[^"\\\n])++)"
    | (?P<escape>\\{1,7}+["']) (?P<escaped>(?:(?!(?P=escape)).)++) (?P=escape)
    | ["']?+ (?P<bare> (?:[^\s"'`\\;&|]|\\[^\snrt"'\\]|[;&|]++(?![\s"']|\Z))++ )
    """,
    re.VERBOSE,
)
_NAME = r"[\w.@\\/${}+-]{0,200}+"
_USER = re.compile(f"{_NAME}[:%,]")
_ODD_USER = re.compile(r"[^:\s]{1,200}+:")
_USER_BEFORE_QUOTE = re.compile(rf"""(["']?){_NAME}\1[:%,](?=\\*+["'])""")  # bob:'…'
# After a flag with no value, as in `sh -c "mysql -p"`.
_CLOSING_QUOTE = re.compile(r"""\\*+["'](?:,?\s|,["']|[\])}]+[,;]?(?!\S)|\Z)""")
# What else may follow a flag: another flag, a redirection, a pair of ports, or punctuation.
_NO_PASSWORD = re.compile(
    r"""
      -[a-zA-Z] | --[a-z-]++(?:=.*)? | \d?[<>]++(?:/.*|&\d)? | \d++:\d++ | //.* | \W{1,2}
    | \([A-Z][A-Za-z]++-[A-Z][A-Za-z]++  # A command of PowerShell.
    | rint0? | rune  # `find . -path mysql -print`
    | (?:[A-Z]++_)*+(?:PASS|PASSWORD|TEXT|STRING|VALUE)\W?  # In a program's help.
    | (?: an? | and | are | arguments? | a[st] | but | by | can | does | flags? | for | from | has
        | i[fns] | instead | may | must | not | o[fnr] | only | options? | parameters? | requires
        | should | so | str(?:ing)? | switch | that | then? | to | value | via | was | when | which
        | will | with(?:out)? ) \W?  # In a sentence about the flag.
    """,
    re.VERBOSE,
)
# These are a password's flags in any program.
_LONG_FLAG = re.compile(
    rb"(?:pass(?:word|wd|phrase)|(?<=store)pass|(?<=key)pass)(?:=| (?! |= ))|pass(?:in|out)? pass:"
)
_LONG_FLAG_START = re.compile(
    rb"(?:(?:(?<!\w)|(?<=\\n|\dm))"
    rb"--(?!(?:no|ask|prompt|show|skip|use|reset|change|generate|random)-)(?:\w++-)*+"
    rb"| -(?:src|dest)?(?:store|key)?)\Z"
)


def find_in_arguments(words: list[Any]) -> dict[int, list[Span]]:
    """Search a command that is a list of words. Return the finds in each, by its index."""
    if not all(isinstance(word, str) for word in words) or not any(w[:1] == "-" for w in words):
        return {}
    quoted = [word if word.startswith("-") or " " not in word else f"'{word}'" for word in words]
    line = " ".join(quoted)
    starts = [0, *accumulate(len(word) + 1 for word in quoted)]
    finds: dict[int, list[Span]] = {}
    for start, _, kind in _find(line, fold(line), []):
        index = bisect_right(starts, start) - 1
        word = words[index]
        if " " not in word or start == starts[index] + 1:  # Else it is a command of its own.
            offset = start - starts[index] - (quoted[index] != word)
            finds.setdefault(index, []).append(Span(offset, len(word), kind))
    return finds


def _find(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    """Search the rest of each command that a program of the table begins."""
    before_last_flag = folded[: max(places, default=len(folded))]
    unglued = _GLUE.sub(lambda glue: b" " * len(glue[0]), b"\n" + before_last_flag)
    words = unglued.translate(_WORDS) + b" "  # One ahead of the text, for the space in front.
    for program in sorted(_FLAGS.keys() & words.split()):
        end = 0
        while (start := words.find(b" %b " % program, end)) >= 0:
            end = start + len(program)
            if _is_run(program, text, start, end):
                reach = _OWN_OPTIONS if program == b"sshpass" else _ARGUMENTS
                if arguments := reach.match(text, end):
                    end = arguments.end()
                    yield from _flag_values(program, text, arguments.start(), end)


def _is_run(program: bytes, text: str, start: int, end: int) -> bool:
    """Whether the word is a program's name, and not that of a container, a user or a folder."""
    if program == b"login":
        return bool(_LOGIN_OF.search(text, max(start - 10, 0), start))
    return text.startswith((" ", "\t", '",', "',", ".exe"), end) and not text.endswith(
        ("--name ", "-name ", "-u ", "-o ", "-g "), 0, start
    )


def _flag_values(program: bytes, text: str, start: int, end: int) -> Iterator[Span]:
    for pattern, takes in _flag_patterns(program):
        done = start
        while flag := pattern.search(text, done, end):
            done, span = _read_value(text, takes, flag.end())
            if span:
                yield span


def _read_value(text: str, takes: Takes, start: int) -> tuple[int, Span | None]:
    """Return where a flag's value ends, and the secret in it."""
    user = _USER_BEFORE_QUOTE.match(text, start) if takes == "login" else None
    if user and not _CLOSING_QUOTE.match(text, user.end()):
        takes, start = "password", user.end()
    is_absent = not text[start - 1].isspace() and _CLOSING_QUOTE.match(text, start)
    if is_absent or not (value := _VALUE.match(text, start)):
        return start, None
    return value.end(), _secret_in(text, takes, *value.span(value.lastgroup or 0))


def _secret_in(text: str, takes: Takes, start: int, end: int) -> Span | None:
    """The part of a flag's value that is a secret, if any."""
    kind = "password"
    if takes == "cookies":
        _, has_cookie, first = text[start:end].partition("=")
        return Span(start, end, "secret") if has_cookie and is_spelled_out(first) else None
    if takes == "login":
        if text.find(":", start, end) == end - 1:  # A key in place of the user, and no password.
            end, kind = end - 1, "secret"
        elif user := _USER.match(text, start, end) or _ODD_USER.match(text, start, end):
            start = user.end()
        else:
            return None
    value = text[start : min(end, start + GLANCE)]
    is_secret = is_spelled_out(value) and not _NO_PASSWORD.fullmatch(value)
    if value.endswith(")") and "(" not in value and not text.startswith(("'", '"', "\\"), end):
        end -= 1  # It closes a bracket around the command.
    return Span(start, end, kind) if is_secret else None


def _find_long_flags(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    done = 0
    for place in places:
        flag = place >= done and _LONG_FLAG.match(folded, place)
        if flag and _LONG_FLAG_START.search(folded, max(place - 40, 0), place):
            done, span = _read_value(text, "password", flag.end())
            if span:
                yield span


@cache
def _flag_patterns(program: bytes) -> list[tuple[re.Pattern[str], Takes]]:
    """For each row of a program, a pattern that ends where the flag's value begins."""
    switches = _CURL_SWITCHES if program == b"curl" else ""
    patterns = []
    for flags, takes in _FLAGS[program].items():
        gap = "" if takes == "attached" else f"(?:{_GAP}|=)?+"
        spellings = [
            f"{flag}(?:{_GAP}|=)" if flag.startswith("--") else f"-{switches}{flag[1:]}{gap}"
            for flag in flags.split()
        ]
        patterns.append((re.compile(rf"""(?<=[\s"'])(?:{"|".join(spellings)})"""), takes))
    return patterns


def _flag_starts(batch: bytes) -> list[int]:
    return [found.start() for found in _FLAG_START.finditer(batch)]


COMMANDS = Rule((_flag_starts,), _find)
LONG_FLAGS = Rule((b"pass",), _find_long_flags)
