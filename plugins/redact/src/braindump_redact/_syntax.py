"""Find the credentials that a syntax gives away: in headers, URLs, SQL, settings and calls."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator

from ._assignments import QUOTE
from ._judge import GLANCE, could_be_issued, is_spelled_out, is_telling_name, looks_random
from ._scan import Rule, Span, compiled

_LOOK_BACK = 300


def _form(
    clue: str,
    pattern: str,
    kind: str = "password",
    *,
    after: str = "",
    judge: Callable[[str], bool] = is_spelled_out,
) -> Rule:
    """Make the rule for one way to write a credential.

    `pattern` begins at the clue, and its last group is the credential. `after` must end at the
    clue. Both are verbose, and see the text in lower case. A clue in capitals must stand so.
    """
    before = rf"(?:{after})\Z"

    def find(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
        match = compiled(pattern).match
        done = 0
        if clue.isupper():
            places = [place for place in places if text.startswith(clue, place)]
        for place in places:
            if place < done or not (found := match(folded, place)):
                continue
            if not after or compiled(before).search(folded, max(place - _LOOK_BACK, 0), place):
                start, done = found.span(found.lastindex or 0)
                if judge(text[start : min(done, start + GLANCE)]):
                    yield Span(start, done, kind)

    return Rule((clue.lower().encode(),), find)


def _is_no_word(value: str) -> bool:
    return is_spelled_out(value) and not re.fullmatch(
        r"[A-Za-z][a-z]+(?:[A-Z][a-z]{2,})*\d?|[A-Z_]+|[a-z_.-]+", value
    )


def _is_no_field(value: str) -> bool:
    """A template has fields where the password would be: `Pwd={password}`, `Pwd=@password`."""
    is_field = re.fullmatch(r".|@[a-z]+|[a-z_]+(?:\.[a-z_]+)+|[a-z_.]{3,}[\[(].*[\])]", value)
    return not is_field and not is_telling_name(value) and is_spelled_out(value)


def _is_cookie(value: str) -> bool:
    return bool(re.search(r'=\\?"\w', value)) or could_be_issued(value)


def _is_encoded_login(value: str) -> bool:
    """Docker keeps `user:password` in base64."""
    is_padded = len(value) % 4 == 0 and "===" not in value
    return _is_no_word(value) or (is_padded and bool(re.match(rb"[!-~]+:", b64decode(value))))


def _is_encoded_key(value: str) -> bool:
    return b"PRIVATE KEY" in b64decode(value[:60])


def _is_no_sample(value: str) -> bool:
    return "unique phrase" not in value


# In single or double quotes, which may be escaped. A quote inside it is doubled or escaped.
_LITERAL = r"""
    (?: '((?:[^'\\\n]|\\.|''){1,500}+)' | "((?:[^"\\\n]|\\.){1,500}+)"
      | \\{1,7}+["']((?:(?!\\{1,7}["']).){1,500}+)\\ )"""
_ASSIGNED = rf"(?:{QUOTE}\]?)? [ ]?[:=,][ ]? (?:{QUOTE})?"

_BASIC = rf"authorization {_ASSIGNED} basic[ ] ([\w+/=]{{8,}}+)"
_ANY_SCHEME = rf"authorization {_ASSIGNED} (?:[a-z-]{{3,12}}[ ])?+ ([\w.~+/=-]{{8,}}+)"
_COOKIES = r"""([\w.-]{1,60}+ (?==.{8}) (?: =\\?"(?!\s)[^\n"\\;]*+\\?" | [^\r\n"'\\] )++)"""

# In a URL, a password may hold an @ or a slash, but is no port.
_URL_LOGIN = r"""
    :(?:\\?/){2} [^\s/:"'<>\[]*+ : (?!\d+[/?,])
    ( [^\s/"<>`]+ | (?:(?!:\\?/)[^\s"'<>`@])++ ) @(?!sha256:)(?=[\w\[$\{])"""

_SQL_ACCOUNT = r"(?:(?:create|alter)\s++(?:role|user|login|group)|grant|set)\s[^;]*+"
_SQL_USER = r"(?:(?:create|alter)\s(?:user|role)|grant\s.*\sto)\s\S++\s++"
_IDENTIFIED = r"identified\s++ (?:with\s\S{1,40}+\s++)? (?:by|as)\s++ (?:password\s)?"
_SQL_WORD = r"""(?!random\s|password\s|values\s) ([^\s;"'`\\]{1,200}+)"""

_SPACE = r"(?:\s|\\n){1,40}+(?:\d{1,7}[\t?]\s{0,40}+)?"  # A tool may have numbered the lines.
_NETRC_ENTRY = rf"""
    (?: machine{_SPACE} (?:[\w-]++[.:][\w.:-]++|localhost){_SPACE}
      | (?:machine{_SPACE}[\w.:-]++|default){_SPACE} login{_SPACE}[^\s\\]++{_SPACE}
      | \n[ \t]*+ login[ ]++\S++ \r?\n[ \t]*+
    ) (?:account{_SPACE}[^\s\\]++{_SPACE})?"""
_NETRC_WORD = r"""((?:[^\s\\"'`]|\\[^\snr"]|["'`]\w)++)"""

_SETTING = "(?:server|source|driver|dsn|host|database|catalog|id|user|username)[ ]?="
_CONNECTION = f"{_SETTING}.*;[ ]?"
_BRACED = r"[ ]?=[ ]?\{((?:[^}\n]|\}\}){1,200}+)\}"
_UP_TO_SEMICOLON = r"""=(?!\{)([^;\s"'`\\]{1,200}+)"""

_ARGUMENT = rf"""(?:[fbu]?{QUOTE}[^"'\n]{{0,80}}+["']|[\w.\[\]"']{{1,80}}+)"""
_USER_AND_PASSWORD = rf"\s{{0,40}}+{_ARGUMENT},\s{{0,40}}+b?{_LITERAL},?\s{{0,40}}+[)\]]"
_AUTH = rf"auth (?: (?:{QUOTE})?[ ]?[:=][ ]?[(\[] | \( )"
_SCHEME = "[^a-z]|^|basic|digest|proxy|ntlm|http"

_WORDPRESS = rf"define\([ ]?{QUOTE}(?:auth|logged_in|secure_auth|nonce)_"
_DEFINED = rf"{QUOTE},\s{{0,40}}+{_LITERAL}"

_DOCKER_LOGIN = rf"auth{QUOTE}:[ ]?{QUOTE}([a-z0-9+/]{{8,}}+=*+){QUOTE}"
_BASE64 = rf"{_ASSIGNED}(?:[|>]-?\s{{1,40}}+)?([a-z0-9+/]{{16,}}+=*+)(?![\w.(-])"


def _find_go_logins(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    """Go's MySQL driver takes `user:password@tcp(host)`: here the clue follows the password."""
    for place in places:
        if text.startswith(("@tcp(", "@unix("), place):
            found = compiled(r""":([^\s:"'`]++)\Z""").search(folded, max(place - 80, 0), place)
            if found and is_spelled_out(text[found.start(1) : place]):
                yield Span(*found.span(1), "password")


SYNTAXES = [
    # Headers and URLs.
    _form("auth", _BASIC, "secret", judge=_is_no_word),
    _form("auth", _ANY_SCHEME, "secret", judge=could_be_issued),
    _form("bearer ", r"bearer[ ]([\w.~+/=-]{16,}+)", "secret", judge=could_be_issued),
    _form("cookie", f"cookie(?:{QUOTE})?:[ ]?(?:{QUOTE})?{_COOKIES}", "secret", judge=_is_cookie),
    _form(":/", _URL_LOGIN),
    _form(":\\/", _URL_LOGIN),
    _form(":/", r"://([\w-]{20,}+):?@(?=[\w\[$\{])", "secret", judge=looks_random),
    _form("sig", r"(?<=[?&-])sig(?:nature)?=([\w%+/=-]{30,}+)", "secret", judge=could_be_issued),
    _form("key", r"(?<=[?&])key=([\w-]{30,}+)", "secret", judge=could_be_issued),
    # SQL.
    _form("pass", rf"password(?:\s++|\s*+[=(]\s*+)[en]?{_LITERAL}", after=_SQL_ACCOUNT),
    _form("pass", rf"password\sfor\s\S{{1,100}}+\s=\s{_LITERAL}", after=r"set\s"),
    _form("identified", _IDENTIFIED + _LITERAL, after=rf"{_SQL_ACCOUNT}|(?:['`]|@\S++)\s++"),
    _form("identified", _IDENTIFIED + _LITERAL, judge=_is_no_word),
    _form("IDENTIFIED", _IDENTIFIED + _LITERAL),
    _form("identified", _IDENTIFIED + _SQL_WORD, after=_SQL_USER),
    # .netrc, and connection strings.
    _form("pass", f"password{_SPACE}(?:{_LITERAL}|{_NETRC_WORD})", after=_NETRC_ENTRY),
    _form("pass", r"password\s([^\s]{1,200}+)\s++login\s", after=r"machine\s\S++\s++"),
    _form("pw", f"pwd{_BRACED}", judge=_is_no_field),
    _form("pass", f"password{_BRACED};", judge=_is_no_field),
    _form("pass", f"password{_BRACED}", after=_CONNECTION, judge=_is_no_field),
    _form("pw", f"pwd{_UP_TO_SEMICOLON}", after=_CONNECTION, judge=_is_no_field),
    _form("pass", f"password{_UP_TO_SEMICOLON}", after=_CONNECTION, judge=_is_no_field),
    _form("pw", f"pwd{_UP_TO_SEMICOLON};(?:[a-z ]{{0,8}}){_SETTING}", judge=_is_no_field),
    Rule((b"@",), _find_go_logins),
    # A user and a password as a pair: auth=(…), HTTPBasicAuth(…), NetworkCredential(…).
    _form("auth", _AUTH + _USER_AND_PASSWORD, after=_SCHEME),
    _form("auth", rf"""{_AUTH}{_LITERAL},[ ]?(?:''|"")\)""", "secret", after=_SCHEME),
    _form("credential", rf"credentials?\({_USER_AND_PASSWORD}", after="network|password|plain"),
    # The keys and salts of WordPress, which hold spaces and symbols.
    _form("key", f"key{_DEFINED}", "secret", after=_WORDPRESS, judge=_is_no_sample),
    _form("_salt", f"_salt{_DEFINED}", "secret", after=_WORDPRESS[:-1], judge=_is_no_sample),
    # The settings of Docker and Kubernetes.
    _form("auth", _DOCKER_LOGIN, "secret", after=r"""auths\\*["']:(?s:.*)["']"""),
    _form("auth", _DOCKER_LOGIN, "secret", after="[\"']", judge=_is_encoded_login),
    _form("key", f"key{_BASE64}", "secret", after=r"(?:tls|ca|server|client)\.", judge=_is_no_word),
    _form("ls0tls1crudj", "([a-z0-9+/]{60,}+=*+)", "private-key", judge=_is_encoded_key),
    _form(".dockerc", rf"\.docker(?:configjson|cfg){_BASE64}", "secret"),
]
