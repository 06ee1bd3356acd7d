import pytest

from braindump_core import Call, Event, History, Message, Session, Text, Tokens, UsageError
from claude_logs import user, write_session
from support import SAMPLE_HOME


def test_three_lines_give_typed_turns():
    history = History("/home/dev/blog", homes=SAMPLE_HOME)

    [turn] = [turn for session in history.sessions() for turn in history.turns(session)]

    assert (turn.user_text, turn.tokens) == ("Add an RSS feed", Tokens(18, 15800, 17300, 1460))


def test_sessions_are_parsed_only_when_asked_for_and_problems_are_values(home, capfd):
    write_session(home, "first", user("Go"))
    with write_session(home, "second", user("Go"), start=9).open("a") as log:
        log.write("junk\n")
    history = History()
    sessions = history.sessions()

    assert (next(sessions).id, len(history.problems)) == ("first", 0)
    assert (next(sessions).id, [p.severity for p in history.problems]) == ("second", ["warning"])
    assert capfd.readouterr() == ("", "")


def test_a_wrong_argument_raises():
    with pytest.raises(UsageError, match="Installed: claude"):
        History(agents="acme")


def exchange(*entries):
    return [Message("human", [Text("Go")]), Message("model", [Text("Done")]), *entries]


def test_a_total_makes_the_turns_before_it_unknown():
    total, call = Call("t", Tokens(90), purpose="total"), Call("c", Tokens(10))
    session = Session(entries=[*exchange(), *exchange(total, call), *exchange()])

    turns = History().turns(session)

    assert [(t.tokens.input, t.tokens_unknown) for t in turns] == [
        (0, True),
        (10, False),
        (0, False),
    ]
    assert (session.usage().api_calls, session.usage().tokens) == (None, Tokens(100))


def test_a_logged_interrupt_is_not_marked_as_inferred():
    inferred, logged = Event("inferred_interrupt"), Event("interrupt")
    session = Session(entries=[*exchange(inferred), *exchange(logged, inferred)])

    turns = History().turns(session)

    assert [(t.interrupted, t.interrupt_inferred) for t in turns] == [(True, True), (True, False)]
