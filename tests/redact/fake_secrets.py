"""Fake secrets, put together at run time so that no scanner finds one in the repository."""

import random
import string

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


KEY_LINES = [*(f"{noise(30, seed=n)}+/{noise(32, seed=n)}" for n in range(3)), noise(14) + "=="]


def private_key(label="RSA "):
    """The lines of a key file."""
    begin, end = (f"{'-' * 5}{word} {label}PRIVATE KEY{'-' * 5}" for word in ("BEGIN", "END"))
    return [begin, *KEY_LINES, end]


TOKENS = [
    (kind, "".join(parts))
    for kind, *parts in [
        ("anthropic-key", "sk-ant-", "api03-", noise(40), "_-", noise(53)),
        ("anthropic-key", "sk-ant-", "oat01-", noise(95)),
        ("anthropic-key", "sk-ant-", "ort01-", noise(94)),
        ("openai-key", "sk-", "proj-", noise(70), "-", noise(80)),
        ("openai-token", "rt_", noise(43), ".", noise(44)),
        ("api-key", "sk-", noise(48)),
        ("api-key", "sk-", noise(32, HEX)),
        ("openrouter-key", "sk-", "or-v1-", noise(64, HEX)),
        ("google-key", "AIza", noise(35)),
        ("google-token", "ya29.", "a0", noise(120)),
        ("google-token", "1//", "0g", noise(90)),
        ("google-secret", "GOCSPX-", noise(28)),
        ("groq-key", "gsk_", noise(52)),
        ("xai-key", "xai-", noise(80)),
        ("perplexity-key", "pplx-", noise(49)),
        ("huggingface-token", "hf_", noise(34)),
        ("replicate-token", "r8_", noise(37)),
        ("aws-key", "AKIA", noise(16, string.ascii_uppercase + "234567")),
        ("aws-key", "ASIA", noise(16, string.ascii_uppercase)),
        ("aws-key", "ABSK", noise(127), "="),
        ("azure-secret", "abc8", "Q~", noise(20), "~.", noise(12)),
        ("nvidia-key", "nvapi-", noise(64)),
        ("langsmith-key", "lsv2_", "pt_", noise(32, HEX), "_", noise(10, HEX)),
        ("tavily-key", "tvly-", "dev-", noise(32)),
        ("supabase-key", "sbp_", noise(40, HEX)),
        ("supabase-key", "sb_", "secret_", noise(31)),
        ("tailscale-key", "tskey-", "auth-", noise(12), "-", noise(33)),
        ("discord-webhook", "discord.com/api/", "webhooks/", "1" * 18, "/", noise(68)),
        ("shopify-token", "shpat_", noise(32, HEX)),
        ("linear-key", "lin_", "api_", noise(40)),
        ("notion-token", "ntn_", noise(46)),
        ("digitalocean-token", "dop_", "v1_", noise(64, HEX)),
        ("databricks-token", "dapi", noise(33, HEX)),
        ("vault-token", "hvs.", noise(91)),
        ("github-token", "ghp_", noise(36)),
        ("github-token", "gho_", noise(38)),
        ("github-token", "github_", "pat_", noise(22), "_", noise(59)),
        ("gitlab-token", "glpat-", noise(20)),
        ("atlassian-token", "ATATT3", noise(180), "=", noise(8)),
        ("npm-token", "npm_", noise(39)),
        ("pypi-token", "pypi-", "AgEI", noise(150)),
        ("docker-token", "dckr_", "pat_", noise(27)),
        ("slack-token", "xoxb-", "1234567890-", "1234567890123-", noise(24)),
        ("slack-webhook", "hooks.slack.com/", "services/T0123/B0123/", noise(25)),
        ("stripe-key", "sk_", "live_", noise(26)),
        ("stripe-key", "rk_", "live_", noise(29)),
        ("stripe-key", "whsec_", noise(31)),
        ("sendgrid-key", "SG.", noise(22), ".", noise(45)),
        ("age-key", "AGE-SECRET-", "KEY-1", noise(58, string.ascii_uppercase)),
        ("jwt", "eyJ", noise(33), ".eyJ", noise(60), ".", noise(41), "-_"),
        ("jwt", "eyJ", noise(33), ".eyJ", noise(61)),
    ]
]
