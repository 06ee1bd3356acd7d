"""What the model works out for its users."""

import pytest

from braindump_core import Message, Text, ToolUse


@pytest.mark.parametrize(
    ("tool_input", "expected"),
    [({"path": "a.py"}, "a.py"), ({"path": 7}, None), ({}, None), ("path", None), (None, None)],
)
def test_an_argument_is_text_or_nothing(tool_input, expected):
    assert ToolUse("t", "Read", tool_input).argument("path") == expected


@pytest.mark.parametrize(("typed", "expected"), [(None, "<ide> Go"), ("Go", "Go"), ("", "")])
def test_what_was_said_is_what_was_typed_or_else_the_text(typed, expected):
    assert Message("human", [Text("<ide> Go")], typed=typed).said == expected
