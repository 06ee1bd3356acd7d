"""Run every rule over the strings of a session, and replace what they find."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

from ._assignments import ASSIGNMENTS, GLANCE, NAME_LENGTH
from ._http import HEADERS, LOGINS
from ._judge import is_secret_literal, kind_of, strength_of
from ._private_keys import PRIVATE_KEYS
from ._scan import Rule, Span, scan
from ._tokens import AZURE_SECRETS, TOKENS

# What a field is for. A "key" tells a session from all others, in exports made with any patterns.
# An "id" links the parts of a session, and a "model" is looked up in the table of prices.
Role = Literal["text", "key", "id", "model"]

# Every rule sees the original text, so that no replacement hides another secret.
_SECRETS = (AZURE_SECRETS, TOKENS, LOGINS, PRIVATE_KEYS, HEADERS, ASSIGNMENTS)
_HEADER_NAMES = ("authorization", "cookie")
_CUSTOM = "custom"


class Redactor:
    """Redacts the strings of one session, and counts what it replaces. `search` comes first."""

    def __init__(self, users: Rule, patterns: list[str], tally: Counter[str]) -> None:
        self._rules = (*_SECRETS, users)
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._tally = tally
        self.finds: dict[str, list[Span]] = {}

    def search(self, texts: Iterable[str]) -> None:
        """Fill `finds` with what these strings hold."""
        distinct = dict.fromkeys(texts)
        self.finds = scan(distinct, self._rules)
        for pattern in self._patterns:
            for text in filter(pattern.search, distinct):
                spans = [Span(*each.span(), _CUSTOM) for each in pattern.finditer(text) if each[0]]
                self.finds.setdefault(text, []).extend(spans)

    def field(self, role: Role, text: str) -> str:
        """Redact a field of the model. Equal ids stay equal, and different ones different."""
        spans = [span for span in self.finds[text] if _applies(span, role, text)]
        redacted = self._replace(text, spans)
        if spans and role in ("key", "id"):
            return f"{redacted}~{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"
        return redacted

    def value(self, name: str, value: Any) -> Any:
        """Redact a plain value of JSON data, whose key may itself say that it is a secret."""
        if type(value) is int and name:  # A password may be all digits.
            return value if (new := self.value(name, str(value))) == str(value) else new
        if not isinstance(value, str):
            return value
        spans = self.finds.get(value, []) + _named_secrets(name[-NAME_LENGTH:], value)
        return self._replace(value, spans) if spans else value

    def _replace(self, text: str, spans: list[Span]) -> str:
        """Spans that overlap become one, of the kind that was found first at their start."""
        pieces = []
        done = 0
        for start, end, kind in sorted(spans, key=lambda span: span.start):
            if start >= done:
                pieces += [text[done:start], f"[REDACTED:{kind}]"]
                self._tally[kind] += 1
            done = max(done, end)
        return "".join([*pieces, text[done:]])


def _applies(span: Span, role: Role, text: str) -> bool:
    """A pattern never changes a key. In an id or a model's name, a mere number is chance."""
    if span.kind != _CUSTOM or role == "text":
        return True
    return role != "key" and any(map(str.isalpha, text[span.start : span.end]))


def _named_secrets(name: str, text: str) -> list[Span]:
    if name.lower().endswith(_HEADER_NAMES):
        line = f"{name}: {text}"
        shift = len(line) - len(text)
        found = scan([line], [HEADERS]).get(line, [])
        return [Span(s.start - shift, s.end - shift, s.kind) for s in found if s.start >= shift]
    if (strength := strength_of(name)) and is_secret_literal(name, strength, text[:GLANCE]):
        return [Span(0, len(text), kind_of(strength))]
    return []
