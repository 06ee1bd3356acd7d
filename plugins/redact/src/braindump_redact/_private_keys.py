"""Find PEM and PGP private keys, also where a tool numbered their lines or showed only one end."""

import re
from collections.abc import Iterator

from ._scan import Rule, Span

_MARKER = re.compile(r"----[- ](BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----")
_LINE = "[A-Za-z0-9+/=]{32,}+"
_KEY_MATERIAL = re.compile(rf"{_LINE}|\A(?:\s|\\+[rn])++[A-Za-z0-9+/=][A-Za-z0-9+/=\s\\]*+\Z")
# Between two lines there may be quotes, a line number or a file name. The last may be short.
_LINES = re.compile(
    rf"(?:.{{0,120}}?{_LINE})++(?:(?:\s|\\+[rn])++(?:\d++[\t→:|-] ?)?[A-Za-z0-9+/=]++)?", re.DOTALL
)
_SHORT_LINE = re.compile(r"(?:\s|\\+[rn])++[A-Za-z0-9+/=]{12,}")


def _find(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    """Code that only mentions the markers has no key material beside them, and stays."""
    if b"private key" not in folded:
        return
    markers = list(_MARKER.finditer(text))
    for before, marker, after in zip([None, *markers], markers, [*markers[1:], None], strict=False):
        if marker[1] == "BEGIN":
            body = text[marker.end() : after.start() if after else None]
            if after and after[1] == "END" and _KEY_MATERIAL.search(body):
                yield Span(marker.start(), after.end(), "private-key")
            elif lines := _LINES.match(body) or _SHORT_LINE.match(body):
                yield Span(marker.start(), marker.end() + lines.end(), "private-key")
        elif not before or before[1] == "END":
            body = text[before.end() if before else 0 : marker.start()]
            if lines := _LINES.match(body[::-1]):
                yield Span(marker.start() - lines.end(), marker.end(), "private-key")


PRIVATE_KEYS = Rule((b"key",), _find)
