"""What the model works out for its users."""

import pytest

from braindump_core import History, Message, Session, Text, ToolResult, ToolUse, tool_runs


@pytest.mark.parametrize(
    ("tool_input", "expected"),
    [({"path": "a.py"}, "a.py"), ({"path": 7}, None), ({}, None), ("path", None), (None, None)],
)
def test_an_argument_is_text_or_nothing(tool_input, expected):
    assert ToolUse("t", "Read", tool_input).argument("path") == expected


@pytest.mark.parametrize(("typed", "expected"), [(None, "<ide> Go"), ("Go", "Go"), ("", "")])
def test_what_was_said_is_what_was_typed_or_else_the_text(typed, expected):
    assert Message("human", [Text("<ide> Go")], typed=typed).said == expected


def test_a_repr_stays_short_however_much_a_session_holds():
    long = "word " * 10_000
    use = ToolUse("t", "run", {str(number): [long] * 9 for number in range(99)}, command=long)
    work = [
        Message("model", [Text(long), use] * 50),
        Message("tool", [ToolResult("t", long, "failed")]),
    ]
    history = History.of(Session(entries=[Message("human", [Text(long)]), *work * 50], title=long))

    [session] = history.sessions()
    [turn] = history.turns(session)

    records = [session, turn, *history.refs(), *work, use, *tool_runs(work)]
    assert max(len(repr(record)) for record in records) < 1000
    assert "entries=<101>" in repr(turn)
    assert (
        repr(Message("human", [Text("Go")])) == "Message(origin='human', content=[Text(text='Go')])"
    )


def test_of_two_results_a_failure_decides():
    results = [ToolResult("t", "disk is full", "failed"), ToolResult("t", "done")]
    entries = [Message("human", [Text("Go")]), Message("model", [ToolUse("t", "run")])]
    history = History.of(Session(entries=[*entries, Message("tool", results)]))

    [session] = history.sessions()
    [(_, run)] = session.tool_runs()

    assert (run.outcome, run.error) == ("failed", "disk is full")
    assert history.turns(session)[0].errors == ["disk is full"]
