from pathlib import Path

from braindump_core import History, Tokens
from braindump_core.testing import SourceConformance

HOME = Path(__file__).parent / "home"


class TestConformance(SourceConformance):
    source = "pi"
    home = HOME
    tokens = Tokens(input=200, cache_read=4350, cache_write=1150, output=100)


def test_a_fork_has_only_its_own_turns():
    history = History(agents="pi", homes=HOME)

    original, fork = (history.turns(session) for session in history.sessions())

    assert [(turn.tools, turn.errors, turn.interrupted) for turn in original] == [
        ({"bash": 1}, ["1 failed, 8 passed"], False),
        ({}, [], True),
        ({}, [], False),
    ]
    assert [turn.user_text for turn in fork] == ["Add a test for leap years"]
