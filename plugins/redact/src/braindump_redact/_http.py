"""Find the credentials of a request: in its headers, in its URL, and on a command line."""

import re
from collections.abc import Iterator

from ._assignments import GLANCE, QUOTE
from ._judge import could_be_issued, is_stand_in, looks_random
from ._scan import Rule, Span

_HEADER_CLUES = (b"authorization", b"bearer ", b"cookie", b"sig=", b"signature=", b"key=")
_HEADER = re.compile(
    rf"""
      authorization (?:{QUOTE}\]?)? [ ]?[:=,][ ]? (?:{QUOTE})? (?:[a-z-]{{3,12}}[ ])?+
      ([\w.~+/=-]{{8,}}+)
    | bearer[ ] ([\w.~+/=-]{{16,}}+)
    | (?<=[?&-]) sig(?:nature)? = ([\w%+/=-]{{30,}}+)  # Of a signed URL.
    | (?<=[?&]) key = ([\w-]{{30,}}+)
    | cookie (?:{QUOTE})? :[ ]? (?:{QUOTE})? ([\w.-]{{1,60}}=[^\r\n"'\\]{{8,}}+)
    """.encode(),
    re.VERBOSE,
)
_URL = re.compile(
    r"""
    :(?:\\?/){2}
    (?: [^\s/:"'<>\[]*+ : (?!\d+[/?,])  # Not a port.
        (?P<password> [^\s/"<>`]+ | (?:(?!:\\?/)[^\s"'<>`@])++ )  # It may hold an @ or a slash.
      | (?P<secret> [\w-]{20,}+ )  # A token in place of the user.
    ) @(?!sha256:)(?=[\w\[$\{])
    """,
    re.VERBOSE,
)
_PASSWORD = r"""["']?([^\s"'`\\]++)"""
_OPTIONS = r"(?: [^\s|;&]{1,80}+){0,10}?"
# Each pattern is tried only on text that holds its clue.
_LOGINS = {
    "curl ": re.compile(rf""" -(?:u ?|-user[ =])["']?[\w.@-]{{0,80}}+:(?!\d+\s|//){_PASSWORD}"""),
    "sshpass ": re.compile(f"sshpass -p ?{_PASSWORD}"),
    "docker login": re.compile(f"docker login{_OPTIONS} -p {_PASSWORD}"),
    "mysql": re.compile(f"mysql(?:dump|admin)?(?= -[uh-]){_OPTIONS} -p(?![0-9]+:){_PASSWORD}"),
    "IDENTIFIED ": re.compile(r"IDENTIFIED (?:WITH \w{1,40} )?BY '([^'\n]++)"),
    "@tcp(": re.compile(r""":([^\s:"'`]{1,80})@tcp\("""),  # Go's MySQL driver.
}


def _find_headers(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    end = 0
    for position in places:
        if position >= end and (found := _HEADER.match(folded, position)):
            start, end = found.span(found.lastindex or 0)
            value = text[start:end]
            is_basic = folded.endswith(b"basic ", 0, start) and not value[1:].islower()
            if is_basic or could_be_issued(value):
                yield Span(start, end, "secret")


def _find_logins(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    if "@" in text:
        for found in _URL.finditer(text):
            if found["secret"] and looks_random(found["secret"]):
                yield Span(*found.span("secret"), "secret")
            elif found["password"] and _is_spelled_out(found["password"]):
                yield Span(*found.span("password"), "password")
    for clue, pattern in _LOGINS.items():
        for found in pattern.finditer(text) if clue in text else ():
            if _is_spelled_out(found[1]):
                yield Span(*found.span(1), "password")


def _is_spelled_out(password: str) -> bool:
    """Here even `secret` or `password` is likely to be the real one."""
    return password.isalpha() or not is_stand_in(password[:GLANCE])


HEADERS = Rule(_HEADER_CLUES, _find_headers)
LOGINS = Rule([b"@", *(clue.lower().encode() for clue in _LOGINS)], _find_logins)
