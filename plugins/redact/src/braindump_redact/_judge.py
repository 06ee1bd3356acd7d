"""Judge whether a value is a secret, by its name and by its look."""

import re
from functools import lru_cache
from typing import Literal

# How much a name says: people choose a "password", so any value may be one; a "secret" is
# issued, and so is longer; a "maybe" also has innocent meanings, so its value must look random.
Strength = Literal["password", "secret", "maybe"]

GLANCE = 200  # A value is judged by this much, so that refusing one costs constant time.

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_STAGE = "(?:_(?:base|value|data|str|string|prod|production|staging|dev|test|live|old|new|v))?"
_KEY_USES = "api|access|secret|private|signing|encryption|master|account|auth|client|license|admin"
_KEY_ISSUERS = (
    "app|application|consumer|subscription|shared|preshared|service|role"
    "|openai|anthropic|claude|gemini|google|azure|aws|stripe"
)
_FACTS = "id|ids|sid|name|hash|sha|digest|prefix|header|file|path|url|arn|version"
_ENDINGS: dict[str, Strength | None] = {
    "(?:page|next|continuation|cancellation|cancel|resume|[be]os|pad|design)_?token": None,
    "(?:public|pub|publishable|cache|primary|foreign|sort|idempotency|gpg|ssh)_key": None,
    "(?:forgot|show|hide|min|max)_password": None,
    "passwords?|passwd|pass_?phrase|_pwd|(?:db|user|admin|root)_pw": "password",
    "(?:db|user|admin|smtp|mail|ssh|require|store|key)_?pass": "password",
    f"secret|(?:{_KEY_USES})_?keys?|(?:api|access|auth|refresh|bearer|bot)_?token": "secret",
    "token|secrets|credentials?|(?:^|_)(?:auth|pass|pat)|^pwd|_key": "maybe",
    f"(?:api|secret)_key_(?!(?:{_FACTS})$)[a-z]+": "maybe",  # One of several: API_KEY_WORK.
}
_REFERENCE = re.compile(
    r"""
      \$[{(] | \$[A-Za-z_]+\d?$ | \$[A-Z_][A-Z0-9_]*$ | \$\w+[:.>-] | \{\{ | \#\{ | <.*>$
    | \{.*\}$ | %(?:\w*%|\w?)$ | %[(s] | \[REDACTED | \[[A-Za-z _]+\]$ | \\[nrt]
    | [~.]{0,2}/[a-z_.-]+(?:/|$) | /Users/ | [A-Z]:\\ | [a-z]{2,12}://
    """,
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"""
      [\W_x]*$ | your[ _-] | .*(?:\.\.\.|…|[ _-]here)$
    | [\^~]?\d{1,2}\.\d{1,3}\.\d{1,3}$ | \d{4}-\d\d-\d\dT  # A package's version, or a time.
    | (?: true|false|null|none|nil|undefined|str|string|bytes|text|number|boolean|object|unknown
        | required|optional|include|omit|same-origin|await|redacted|password|pwd|secret|token
        | base64|sha-?\d+|argon2\w* )(?:-encoded)?$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Only a whole value of these shapes, since a random password may begin as any of them does.
_VARIABLE = re.compile(
    r"""
      \$(?:env:)? (?: [A-Z_]{2,}+[A-Z_\d]{0,2} | [A-Z\d]++(?:_[A-Z\d]++)++ | [a-z_]++\d?
                    | [A-Za-z][a-z]++(?:[A-Z][a-z]{2,}+)++ | [A-Z][a-z]{3,}+ | \w )
    | \$\{[A-Za-z_][\w.]*+(?::?[-?=][^}]*+)?\} | \$\([a-z_/.]{2,}+(?:[ -].*|\w*\))? | \$\([A-Z_]++\)
    | \$?\{\{(?:[ ].*|[\w.]*+\}\})? | \#?\{(?:[a-z_.]*+|[A-Z_]*+|\d)\}
    | <[A-Za-z _-]++>? | \[[a-z _]++\]
    | %[A-Z_]{2,}+% | %[sv] | %\(\w++\)s | \[REDACTED.* | [*xX.…•?_-]*+ | (?i:your)[ _-].*
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"[&*!@:]{0,2}[A-Za-z_$][\w$]*+(?:(?:[?!]?\.|::|->)[A-Za-z_$][\w$]*+)*+[?!:.]?")
_NAME = re.compile(r"[A-Za-z_.]+")
_NAMES = re.compile(r"(?:[^A-Za-z\d!^&]|[A-Z]?[a-z]{2,}+\d*+|[A-Z]{2,}+\d*+|\w(?![^\W_]))*+")
_RANDOM = re.compile(r"\d[A-Za-z]+\d|(?:[a-z]{1,2}[A-Z]+){4}|[A-Za-z]\d{4}|[a-z]{20}|[A-Z]{20}")
_CAMEL_CASE = re.compile(r"[a-z]{2,12}+(?:[A-Z][a-z]{1,12}+)++")
_PIECE = re.compile(rf"{_WORD.pattern}|\d+")
_DIGIT_BY_LETTER = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)")
_SYMBOL = re.compile(r"[!@#$^*]")
_LABEL = re.compile(r"(?i)pass(?:word|phrase)|\b(?:secret|key|token)s?\b")
_WORD_OF_CODE = re.compile(
    r"(?i)pass|pw|secret|cred|auth|hash|user|login|str|text|char|byte|buffer|data|value|input|field"
    r"|form|control|optional|type|schema|state|rule|prop|param|config|setting|default|empty|\bany\b"
)
_SHORT_FOR_PASSWORD = ("pass", "pwd")
_TYPE = re.compile(r"(?:\w+\.)*[A-Z]\w*(?:Private|Secret|Signing)Key")
_MINIMUM = {"password": 3, "secret": 6, "maybe": 12}


@lru_cache(maxsize=4096)
def strength_of(name: str) -> Strength | None:
    """The last words decide: `dbPassword` names a secret, `password_file` does not."""
    words = "_".join(_WORD.findall(name)).lower()
    strength = next(
        (s for end, s in _ENDINGS.items() if re.search(f"(?:{end}){_STAGE}$", words)), None
    )
    if strength == "maybe":
        if name == "Pwd":  # As a connection string spells it.
            return "password"
        if name.isupper() and words.endswith(("_token", "_pass")):
            return "password" if words.endswith("_pass") else "secret"
        if words.endswith("_key") and not name.isupper():
            # Outside the environment, most keys index something.
            return "maybe" if re.search(f"(?:^|_)(?:{_KEY_ISSUERS})_key$", words) else None
    return strength


def kind_of(strength: Strength) -> str:
    return "password" if strength == "password" else "secret"


def is_stand_in(value: str) -> bool:
    """Whether a value only stands for a secret: a variable, a path or a placeholder."""
    return bool(_REFERENCE.match(value) or _PLACEHOLDER.match(value))


def is_spelled_out(value: str) -> bool:
    """For a value that its syntax makes a password. Only a variable or a mask is none."""
    return not _VARIABLE.fullmatch(value)


def is_telling_name(value: str) -> bool:
    """Whether it is the name of a variable that holds a secret, such as `DB_PASSWORD`."""
    return bool(_NAME.fullmatch(value) and (strength_of(value) or value == "pw"))


def may_be_code(strength: Strength | None, value: str) -> bool:
    """Whether a word in a setting may be a type or a variable. Those of passwords say so."""
    return strength != "password" or bool(_WORD_OF_CODE.search(value))


def looks_random(value: str) -> bool:
    if _CAMEL_CASE.fullmatch(value):
        return False
    if _RANDOM.search(value):
        return True
    # The words of a name are longer than those that chance makes.
    return value.isalnum() and 16 <= len(value) < 3 * len(_PIECE.findall(value))


def could_be_issued(value: str) -> bool:
    """A laxer test than `looks_random`, for a value that cannot be the name of a variable."""
    return looks_random(value) or (len(value) >= 16 and value.isalnum() and _is_mixed(value))


def is_generated(value: str) -> bool:
    """Whether it mixes letters, digits and symbols as a password generator does, and code not."""
    is_command = value.startswith("$(") and value.endswith(")")
    has_symbol = bool(_SYMBOL.search(value))
    return has_symbol and not is_command and len(_DIGIT_BY_LETTER.findall(value)) >= 3


def is_secret_literal(name: str, strength: Strength, value: str) -> bool:
    """For a value that is certainly data: quoted, or a string in a tool's input."""
    if name in _SHORT_FOR_PASSWORD and " " not in value and _is_mixed(value):
        strength = "password"
    if len(value) < _MINIMUM[strength] or is_stand_in(value):
        return strength == "password" and _is_jumble(value)
    if " " in value:  # A passphrase, unless it is a label or a message about one.
        return strength != "maybe" and not _LABEL.search(value)
    if strength == "maybe":
        return could_be_issued(value) or (name.lower().endswith("token") and "-" in value)
    is_variable_name = value.isupper() and "_" in value and strength_of(value)
    return not is_variable_name and _squeezed(value) != _squeezed(name)


def is_secret_word(name: str, strength: Strength, value: str, *, in_settings: bool) -> bool:
    """For a value without quotes, which is code unless it or its place says otherwise."""
    if not is_secret_literal(name, strength, value) or _TYPE.fullmatch(value):
        return False
    if value.isdigit():
        return strength == "password" or len(value) > 12
    if not _CODE.fullmatch(value) or looks_random(value):
        return True
    if "." in value or "::" in value or "->" in value:
        is_data = name.isupper() or not may_be_code(strength, value)
        return in_settings and is_data and not strength_of(value)
    is_plain = value.isalnum() or name.isupper() or not may_be_code(strength, value)
    has_digit = strength == "password" and any(map(str.isdigit, value)) and not strength_of(value)
    return has_digit or (in_settings and is_plain)


def is_secret_in_prose(name: str, strength: Strength, value: str) -> bool:
    """For a value after a mere space or "is", where the next word is usually just a word."""
    if strength == "maybe" or not _is_mixed(value):
        return False
    return is_secret_word(name, strength, value.rstrip(".:"), in_settings=False)


def is_secret_by_hint(name: str, strength: Strength, value: str) -> bool:
    """For a value that only stands near the name: as the next argument, or in the next column."""
    if strength == "password":  # A column may as well hold a type, a file or a time.
        is_likely = not re.search(r"[./:]|(?i:char|text)", value)
    else:
        is_likely = len(value) >= 16 and looks_random(value)
    return is_likely and is_secret_in_prose(name, strength, value)


def _is_jumble(value: str) -> bool:
    """Whether it only begins as a variable or a path does, and goes on as no name would."""
    is_word = " " not in value and is_spelled_out(value) and not _PLACEHOLDER.match(value)
    return is_word and len(value) >= 8 and not _NAMES.fullmatch(value)


def _is_mixed(value: str) -> bool:
    return len(value) >= 7 and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _squeezed(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
