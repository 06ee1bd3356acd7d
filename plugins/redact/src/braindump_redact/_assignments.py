"""Find the values that are given to a secret's name, in code, settings and command lines."""

import re
import string
from collections.abc import Iterator

from ._judge import (
    GLANCE,
    is_generated,
    is_secret_by_hint,
    is_secret_in_prose,
    is_secret_literal,
    is_secret_word,
    kind_of,
    may_be_code,
    strength_of,
)
from ._scan import Rule, Span

NAME_LENGTH = 60
QUOTE = r"""\\{0,7}["'`]"""  # It is escaped in JSON that sits inside a string.

_CLUES = (b"pass", b"pw", b"secret", b"token", b"key", b"credential", b"auth", b"_pat")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_SPOKEN_NAME = re.compile(r"(?i)\b(?:api|access|secret|license) key\Z")
_SETTER = re.compile(r"(?i)set|with|secretstr")
_COLOR = r"(?:\x1b\[[\d;]{0,12}[mk]){0,4}+"  # As `grep` and `jq` write it.
# The rest of the name, and what links it to its value.
_LINK = re.compile(
    rf"""
    (?!_pat[ht]|pass[ei]|auth(?:or|en)|token(?:[iu]|s(?!t)))  # Common, and name no secret.
    [\w-]{{1,30}}+
    (?: (?P<record>  # name: DB_PASSWORD, and on the next line value: …
          (?:{QUOTE})? ,? \s{{1,40}}+ (?:\d{{1,7}}[\t?]\s{{0,40}}+)?
          (?:{QUOTE})? value (?:{QUOTE})? [:=][ ]?
        )
      | (?P<operator>
          (?:{QUOTE}\]?|\*\*)? {_COLOR} [ \t]{{0,40}}+
          (?: :[ ]?&?(?:[a-z]{{3,9}}(?:\[\w{{3,9}}\])?(?:[ ]\|[ ][a-z]{{4,9}})?)[ ]=[ ]  # A type.
            | := | => | \?= | =(?!=) | :(?!:)(?:\*\*(?=[ ]))?
          )
          [ \t]{{0,40}}+ {_COLOR}
          (?:\r?\n[ \t]{{1,40}}+(?={QUOTE}[\w+/=.-]{{20,200}}+{QUOTE}(?!:)))?  # Wrapped.
        )
      | (?P<element> (?:{QUOTE})? >(?=[^<\n]{{1,{GLANCE}}}+</) )
      | (?P<pair> {QUOTE},[ ]{{0,40}}+(?={QUOTE}) )
      | (?P<call> \((?={QUOTE}) )
      | (?P<fallback> (?:{QUOTE}[\])])? [ ](?:\|\||\?\?|or)[ ](?={QUOTE}) )
      | (?P<column> `?[ ]{{1,40}}+\|[ ] | [ ]{{2,40}}+ | \t | [ ]\[none\]:[ ] )
      | (?P<space> [ ](?:is:?[ ])?(?=[^\s-]) )
    )
    """.encode(),
    re.VERBOSE,
)
_QUOTED = re.compile(
    r"""
      (?: [bu] | [fr](?=["'][\w+/=.-]++(?:["']|\Z)) )?  # But no template, and no pattern.
      (?P<quote>"{3}|'{3}|["'`]) (?![\s),;])
      (?P<plain> (?:(?!(?P=quote))(?:\\.|[^\\\n]))++ ) (?:(?P=quote)|\\?\Z)
    | (?P<escape>\\{1,7}["']) (?P<escaped> (?:(?!(?P=escape)).)++ ) (?:(?P=escape)|\Z)
    """,
    re.VERBOSE,
)
_INNER_PUNCTUATION = r"[&,;](?!(?:Data\s|User\s|Initial\s)?[\w-]{1,40}=|[\s&\"']|\Z)"
_WORD = re.compile(
    rf"""(?:[^\s"'`\\,;&<>()\[\]{{}}]|{_INNER_PUNCTUATION})++(?![(\[]|<(?!/)|(?<=\$)\{{)"""
)
_SPOKEN = re.compile(rf"""["'`]?({_WORD.pattern})""")
# Outside code, brackets are just characters.
_SHELL_WORD = re.compile(rf"""(?:[^\s"'`\\,;&]|{_INNER_PUNCTUATION})++""")
# A generated password may hold brackets, or begin as a variable does.
_JUMBLE = re.compile(r"""(["'])?([\w!@#$%^&*()=+-]{16,150}+)(?(1)\1|(?![^\r\n]))""", re.ASCII)
_CALL = re.compile(r"[\w.]*+[(\[](?:[\w.]*+[)\]]?\Z)")
_LINE_END = re.compile(r"""[ \t]{0,40}(?:[\r\n#&"']|\\n|;\w|\Z)""")
_VARIABLE_NAME = re.compile(rf"{QUOTE}[A-Z]{{1,20}}+(?:_[A-Z]{{1,20}}+\d?){{1,8}}+{QUOTE}")
_TYPE_OR_VARIABLE = re.compile(r"[A-Z]{0,5}+(?:[a-z]{2,}+\d*+(?:[A-Z][a-z]++\d*+)*+[A-Z]{0,4})?")
_REST_OF_LINE = re.compile(r".*")


def _find(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    done = 0
    for position in places:
        if position >= done and (link := _LINK.match(folded, position)):
            form = link.lastgroup or ""
            done = link.start(form)
            if span := _assigned_secret(text, form, *link.span(form)):
                done = span.end
                yield span


def _assigned_secret(text: str, form: str, name_end: int, start: int) -> Span | None:
    earliest = max(name_end - NAME_LENGTH, 0)
    name = text[len(text[earliest:name_end].rstrip(_NAME_CHARACTERS)) + earliest : name_end]
    is_flag = name.startswith("--")
    in_words = name.lower() == "key" and _SPOKEN_NAME.search(text, earliest, name_end)
    strength = "secret" if in_words else strength_of(name)
    if not strength or (form == "call" and not _SETTER.match(name)):
        return None
    if text.endswith(("/passwd", "--- PASS"), 0, name_end) and text[name_end] != "=":
        return None  # A file's name, or a line from `go test`.
    if form == "pair" and _VARIABLE_NAME.match(text, start):  # The next in a list of names.
        return None

    is_hint = (
        in_words
        or form in ("call", "fallback", "column")
        or (form == "pair" and not is_flag and not name.isupper())
    )
    if is_hint or (form == "space" and not is_flag):
        spoken = _SPOKEN.match(text, start, start + GLANCE)
        is_secret = is_secret_by_hint if is_hint else is_secret_in_prose
        if not spoken or not is_secret(name, strength, spoken[1]):
            return None
        return Span(spoken.start(1), _whole(spoken), kind_of(strength))

    if (jumble := _JUMBLE.match(text, start)) and is_generated(jumble[2]):
        return Span(*jumble.span(2), kind_of(strength))

    if quoted := _QUOTED.match(text, start, start + GLANCE):
        group = quoted.lastgroup or ""
        if not is_secret_literal(name, strength, quoted[group]):
            return None
        whole = _QUOTED.match(text, start)
        end = whole.end(group) if whole else _end(_REST_OF_LINE, text, start)
        return Span(quoted.start(group), end, kind_of(strength))

    operator = text[name_end:start]
    in_shell = operator == "=" and (is_flag or name.isupper())
    pattern = _SHELL_WORD if in_shell else _WORD
    word = pattern.match(text, start, start + GLANCE)
    if not word or _CALL.match(word[0]):
        return None
    in_settings = in_shell or form in ("record", "element") or _is_setting(name, operator, word)
    if not is_secret_word(name, strength, word[0], in_settings=in_settings):
        return None
    return Span(start, _whole(word), kind_of(strength))


def _is_setting(name: str, operator: str, word: re.Match[str]) -> bool:
    """`password=swordfish` and `password: swordfish` are settings. `password: Secret` is a type."""
    if not _LINE_END.match(word.string, word.end()):
        return False
    value = word[0]
    is_code = _TYPE_OR_VARIABLE.fullmatch(value) and may_be_code(strength_of(name), value)
    return operator == "=" or (
        operator == ": " and (name.isupper() or value.islower() or not is_code)
    )


def _whole(word: re.Match[str]) -> int:
    """Where a word ends that may have been longer than a glance."""
    is_cut = word.end() == word.pos + GLANCE
    return _end(_SHELL_WORD, word.string, word.end()) if is_cut else word.end()


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


ASSIGNMENTS = Rule(_CLUES, _find)
