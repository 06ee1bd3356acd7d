"""Write a review in Markdown: what was spent, what was delivered, and what kept going wrong.

Cost is at API list prices, as in `stats`. --since and --until apply to each call's and turn's own
time, so `--since 2026-04 --until 2026-04` reviews one month.
"""

from typing import Annotated

from msgspec import Struct

from braindump_core import History, Option, Output, hookimpl

from ._exclude import Exclude, refs_without
from ._gather.review import gather_review
from ._layout.budget import LEAST_TOKENS
from ._layout.data import review_json
from ._layout.markdown import review_markdown

OVERVIEW = ("Review", "Write a review of spend, deliveries and friction.")
WORKER_SAFE = True

MAX_TOKENS_HELP = "Keep what matters most within N tokens, at four characters each."


class Options(Struct):
    max_tokens: Annotated[int | None, Option(MAX_TOKENS_HELP, "N")] = None
    exclude: Exclude = []
    json: Annotated[bool, Option("Write the whole review as JSON.")] = False

    def __post_init__(self) -> None:
        if self.max_tokens is not None and self.json:
            raise ValueError("give only one of --max-tokens and --json, which always has all.")
        if self.max_tokens is not None and self.max_tokens < LEAST_TOKENS:
            raise ValueError(f"--max-tokens must be at least {LEAST_TOKENS}.")


@hookimpl
def declare_options() -> type[Options]:
    return Options


@hookimpl
def run_command(history: History, output: Output, options: Options) -> None:
    review = gather_review(history, refs_without(history, output, options.exclude))
    if options.json:
        output.write(review_json(review))
    else:
        output.write(review_markdown(review, history.short_id, options.max_tokens))
