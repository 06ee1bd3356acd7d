"""What the model works out for its users."""

import pytest

from braindump_core import ToolUse


@pytest.mark.parametrize(
    ("tool_input", "expected"),
    [({"path": "a.py"}, "a.py"), ({"path": 7}, None), ({}, None), ("path", None), (None, None)],
)
def test_an_argument_is_text_or_nothing(tool_input, expected):
    assert ToolUse("t", "Read", tool_input).argument("path") == expected
