"""Find the credentials that their shape gives away, whatever stands around them."""

import re
import string
from collections.abc import Iterator
from itertools import groupby

from ._scan import Rule, Span


def _word(prefix: str) -> str:
    """For a prefix that also ends ordinary words, as `sk-` does. `\\n` and `%3D` are no word."""
    escapes = "|".join(f"(?<={escape}{prefix})" for escape in (r"\\[nrt]", r"%\w\w", r"[\[\d]m"))
    return f"{prefix}(?:(?<![A-Za-z0-9]{prefix})|{escapes})"


_ALNUM = "[A-Za-z0-9]"
_END = f"(?!{_ALNUM})"
_NOT_WORDS = r"(?=[\w-]{0,40}?(?:\d[A-Za-z]+\d|[A-Z][a-z]?[A-Z\d]|[a-z0-9]{20}))"

# For speed, each pattern begins with a plain character and captures nothing. For linear time,
# none can fail after an unbounded run in which it might begin again. The first match wins.
_SHAPES = [
    ("anthropic-key", r"sk-ant-[a-z]{2,8}\d\d-[\w-]{8,}"),  # API keys and OAuth tokens.
    ("anthropic-key", _word("sk-ant-") + r"[\w-]{20,}"),
    ("openrouter-key", r"sk-or-v1-\w{20,}"),
    ("openai-key", r"sk-(?:proj|svcacct|admin)-" + _NOT_WORDS + r"[\w-]{20,}"),
    ("openai-token", _word("rt_") + r"[\w-]{30,100}\.[\w-]{30,}"),
    ("api-key", _word("sk-") + _NOT_WORDS + r"[\w-]{20,}"),  # Many providers and gateways.
    ("google-key", r"AIza[\w-]{35,45}" + _END),
    ("google-token", r"ya29\.[\w.-]{20,}"),
    ("google-token", r"1//0[\w-]{30,}"),
    ("google-secret", r"GOCSPX-[\w-]{20,}"),
    ("groq-key", f"gsk_{_ALNUM}{{40,}}"),
    ("xai-key", f"xai-{_ALNUM}{{40,}}"),
    ("perplexity-key", f"pplx-{_ALNUM}{{40,}}"),
    ("huggingface-token", f"hf_{_ALNUM}{{30,}}"),
    ("replicate-token", _word("r8_") + f"{_ALNUM}{{30,}}"),
    ("nvidia-key", "nvapi-" + _NOT_WORDS + r"[\w-]{50,}"),
    ("langsmith-key", r"lsv2_(?:pt|sk)_\w{32,}"),
    ("tavily-key", f"tvly-(?:dev-|prod-)?{_ALNUM}{{30,}}"),
    ("aws-key", "A[KS]IA[A-Z0-9]{16}(?![A-Z0-9])"),
    ("aws-key", _word("ABSK") + "[A-Za-z0-9+/]{100,}=*"),
    ("supabase-key", f"sb(?:p_{_ALNUM}{{40,}}|_secret_{_NOT_WORDS}[\\w-]{{30,}})"),
    ("tailscale-key", r"tskey-[a-z]{3,8}-\w{6,20}-\w{20,}"),
    ("digitalocean-token", "do[opr]_v1_[a-f0-9]{40,}"),
    ("databricks-token", _word("dapi") + "[a-f0-9]{32,}"),
    ("vault-token", _word(r"hv[sb]\.") + _NOT_WORDS + r"[\w-]{24,}"),
    ("github-token", f"gh[opsur]_{_ALNUM}{{20,}}"),
    ("github-token", r"github_pat_" + _NOT_WORDS + r"\w{20,}"),
    ("gitlab-token", r"gl(?:pat|dt|rt|ptt|oas|cbt)-[\w-]{20,}(?:\.\w\w\.\w+)?"),
    ("atlassian-token", r"AT(?:ATT3|CTT3|BB)[\w=-]{28,}"),
    ("npm-token", f"npm_{_ALNUM}{{30,}}"),
    ("pypi-token", r"pypi-Ag[\w-]{40,}"),
    ("docker-token", r"dckr_[po]at_[\w-]{20,}"),
    ("slack-token", r"x(?:ox[abeprs]|app)-\d[\w-]{10,}"),
    ("slack-webhook", r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}"),
    ("discord-webhook", r"discord(?:app)?\.com/api/webhooks/\d{15,22}/[\w-]{40,}"),
    ("telegram-token", r"AA(?<=\d{8}:AA)[\w-]{32,34}(?![\w-])"),
    ("shopify-token", "shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}"),
    ("linear-key", f"lin_api_{_ALNUM}{{32,}}"),
    ("notion-token", _word("ntn_") + f"{_ALNUM}{{40,}}"),
    ("stripe-key", f"sk_(?:live|test)_{_ALNUM}{{16,}}"),
    ("stripe-key", _word("rk_") + f"(?:live|test)_{_ALNUM}{{16,}}"),
    ("stripe-key", f"whsec_{_ALNUM}{{24,}}"),
    ("sendgrid-key", r"SG\.[\w-]{20,24}\.[\w-]{39,}"),
    ("age-key", "AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    ("jwt", r"eyJ(?:(?!eyJ)[\w-]){8,}+\.[\w-]*+(?:\.[\w-]++){1,3}"),
    ("jwt", r"eyJ(?:(?!eyJ)[\w-]){8,}+\.eyJ[\w-]++"),  # Unsigned, or cut short.
]
_SHAPES.sort(key=lambda shape: shape[1][0])
# Shapes that begin alike share a branch, so that each character is tried against fewer.
_BRANCHES = [
    first + "(?:" + "|".join(f"{pattern[1:]}()" for _, pattern in shapes) + ")"
    for first, shapes in groupby(_SHAPES, key=lambda shape: shape[1][0])
]
_TOKEN = re.compile("|".join(_BRANCHES).encode())
# Its mark follows four characters of its own, and it may have no long run.
_AZURE = re.compile(r"Q~(?<=[\w~.-]{3}\dQ~)[\w~.-]{31,34}(?![\w~-])", re.ASCII)

# Every other token has such a run of letters, digits, dashes and underscores. Few other words do.
_LONG_RUN = b"x" * 16
_CLASSES = bytes(
    ord("x" if char.isalnum() or char in "-_" else " " if char in string.whitespace else ".")
    for char in map(chr, range(256))
)


def _words_with_tokens(batch: bytes) -> list[int]:
    """Where each word begins that holds a token."""
    classes = batch.translate(_CLASSES) + b" "
    starts = []
    clean = set()  # Paths and names repeat.
    end = 0
    while (run := classes.find(_LONG_RUN, end)) >= 0:
        start, end = classes.rfind(b" ", 0, run) + 1, classes.find(b" ", run)
        if (word := batch[start:end]) in clean:
            continue
        if _TOKEN.search(word):
            starts.append(start)
        else:
            clean.add(word)
    return starts


def _find_tokens(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    for found in _TOKEN.finditer(text.encode("ascii", "replace"), places[0]):
        kind, _ = _SHAPES[(found.lastindex or 0) - 1]
        yield Span(*found.span(), kind)


def _find_azure_secrets(text: str, folded: bytes, places: list[int]) -> Iterator[Span]:
    for found in _AZURE.finditer(text):
        yield Span(found.start() - 4, found.end(), "azure-secret")


TOKENS = Rule((_words_with_tokens,), _find_tokens)
AZURE_SECRETS = Rule((b"~",), _find_azure_secrets)
