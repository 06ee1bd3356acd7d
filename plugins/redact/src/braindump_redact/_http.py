"""Find the credentials of a request: in its headers, in its URL, and in curl's -u."""

import re
from collections.abc import Iterator

from ._assignments import GLANCE, QUOTE
from ._judge import is_stand_in, looks_random
from ._scan import Span, positions

_HEADER = re.compile(
    rf"""
      authorization (?:{QUOTE}\]?)? [ ]?[:=,][ ]? (?:{QUOTE})? (?:[a-z-]{{3,12}}[ ])?+
      ([\w.~+/=-]{{8,}}+)
    | bearer[ ] ([\w.~+/=-]{{16,}}+)
    | (?<=[?&-]) sig(?:nature)? = ([\w%+/=-]{{30,}}+)  # Of a signed URL.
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
    ) @(?=[\w\[$\{])
    """,
    re.VERBOSE,
)
_CURL = re.compile(r"""[ ]-(?:u|-user)[ =]["']?[\w.@-]{0,80}+:(?!\d+\s|//)([^\s"'\\]++)""")


def find_headers(text: str, folded: bytes) -> Iterator[Span]:
    end = 0
    for position in positions(
        folded, (b"authorization", b"bearer ", b"cookie", b"sig=", b"signature=")
    ):
        if position >= end and (found := _HEADER.match(folded, position)):
            start, end = found.span(found.lastindex or 0)
            value = text[start:end]
            is_basic = folded.endswith(b"basic ", 0, start) and not value[1:].islower()
            if is_basic or looks_random(value):
                yield Span(start, end, "secret")


def find_logins(text: str) -> Iterator[Span]:
    if "@" in text:
        for found in _URL.finditer(text):
            if found["secret"] and looks_random(found["secret"]):
                yield Span(*found.span("secret"), "secret")
            elif found["password"] and _is_spelled_out(found["password"]):
                yield Span(*found.span("password"), "password")
    if "curl " in text:
        for found in _CURL.finditer(text):
            if _is_spelled_out(found[1]):
                yield Span(*found.span(1), "password")


def _is_spelled_out(password: str) -> bool:
    """Here even `secret` or `password` is likely to be the real one."""
    return password.isalpha() or not is_stand_in(password[:GLANCE])
