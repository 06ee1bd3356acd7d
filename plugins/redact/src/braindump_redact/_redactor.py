"""Run every finder over a string, and replace what they find."""

import hashlib
import re
from collections import Counter

from ._assignments import GLANCE, NAME_LENGTH, find_assignments
from ._http import find_headers, find_logins
from ._judge import is_secret_literal, kind_of, strength_of
from ._private_keys import find_private_keys
from ._scan import Span, fold
from ._tokens import find_tokens
from ._users import UserNames

_HEADERS = ("authorization", "cookie")


class Redactor:
    """Redacts the strings of one session, and counts what it replaces."""

    def __init__(self, users: UserNames, patterns: list[str], tally: Counter[str]) -> None:
        self._users = users
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._tally = tally
        self._clean: set[str] = {""}  # Names, ids and keys repeat all the time.

    def text(self, text: str) -> str:
        if text in self._clean:
            return text
        if spans := self._find(text):
            return self._replace(text, spans)
        self._clean.add(text)
        return text

    def value(self, name: str, text: str) -> str:
        """Redact the value of a key, which may itself say that it is a secret."""
        name = name[-NAME_LENGTH:]
        if name.lower().endswith(_HEADERS):
            line = f"{name}: {text}"
            shift = len(line) - len(text)
            found = [s for s in find_headers(line, fold(line)) if s.start >= shift]
            spans = [Span(start - shift, end - shift, kind) for start, end, kind in found]
        elif (strength := strength_of(name)) and is_secret_literal(name, strength, text[:GLANCE]):
            spans = [Span(0, len(text), kind_of(strength))]
        else:
            return self.text(text)
        return self._replace(text, self._find(text) + spans)

    def id(self, text: str) -> str:
        """Redact an id so that equal ones stay equal, and different ones different."""
        if (redacted := self.text(text)) == text:
            return text
        return f"{redacted}~{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}"

    def _find(self, text: str) -> list[Span]:
        """Every finder sees the original text, so that no replacement hides another secret."""
        folded = fold(text)
        spans = [*find_tokens(text, folded), *find_logins(text)]
        spans += find_private_keys(text)
        spans += find_headers(text, folded)
        spans += find_assignments(text, folded)
        spans += self._users.find(text, folded)
        for pattern in self._patterns:
            spans += [Span(*found.span(), "custom") for found in pattern.finditer(text) if found[0]]
        return spans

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
