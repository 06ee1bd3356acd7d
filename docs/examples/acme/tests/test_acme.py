import shutil
from pathlib import Path

from braindump_core import History, Tokens
from braindump_core.testing import SourceConformance

HOME = Path(__file__).parent / "home"


class TestConformance(SourceConformance):
    source = "acme"
    home = HOME
    tokens = Tokens(input=2000, cache_read=6300, output=200)
    tool_kinds = {"run": "shell", "view": "read", "replace": "edit"}  # noqa: RUF012


def turns_in(home):
    history = History(agents="acme", homes=home)
    return {session.id: history.turns(session) for session in history.sessions()}


def test_a_subagent_counts_in_the_turn_that_launched_it():
    first, _ = turns_in(HOME)["leap"]

    [run] = first.subagents

    assert (first.api_calls, first.errors) == (4, ["1 failed, 8 passed"])
    assert (run.subagent.description, run.tokens) == (
        "Find the leap year rule",
        Tokens(input=500, cache_read=400, output=30),
    )


def test_a_refusal_ends_its_turn():
    _, second = turns_in(HOME)["leap"]

    assert (second.rejected_tools, second.interrupted) == (["run"], True)


def test_a_fork_has_only_its_own_turns():
    turns = turns_in(HOME)["docs"]

    assert [(turn.user_text, turn.tokens_unknown) for turn in turns] == [
        ("Document the rule", False),
        ("Now in verse", True),
    ]


def test_a_fork_takes_over_the_history_of_a_deleted_origin(tmp_path):
    home = shutil.copytree(HOME, tmp_path / "home")
    (home / ".acme/sessions/leap.jsonl").unlink()

    first, *_ = turns_in(home)["docs"]

    assert (first.user_text, first.api_calls) == ("Fix the leap year test", 4)
    assert [run.tokens_unknown for run in first.subagents] == [True]
