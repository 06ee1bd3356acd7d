import pytest

from claude_logs import assistant, read, tool_use, user, write_session


def described(home, block, **fields):
    write_session(home, "s1", user("Go"), assistant("c1", [block], **fields))
    [(session, _)] = read(home)
    [(_, run)] = session.tool_runs()
    return run.use.kind, run.use.paths, run.use.command


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Bash", {"command": "ls  -l\npwd"}, ("shell", [], "ls  -l\npwd")),
        ("Read", {"file_path": "/etc/hosts"}, ("read", ["/etc/hosts"], None)),
        ("Write", {"file_path": "src/../a.py"}, ("edit", ["/home/dev/shop/a.py"], None)),
        ("Edit", {"file_path": ["a.py"]}, ("edit", [], None)),
        ("MultiEdit", {"file_path": "/a.py"}, ("edit", ["/a.py"], None)),
        ("NotebookEdit", {"notebook_path": "/a.ipynb"}, ("edit", ["/a.ipynb"], None)),
        ("Grep", {"pattern": "x", "path": "/src"}, ("search", [], None)),
        ("WebFetch", {"url": "https://example.com"}, ("web", [], None)),
        ("Task", {"prompt": "Look"}, ("subagent", [], None)),
        ("mcp__db__run", {"command": "select 1", "file_path": "/a"}, ("other", [], None)),
    ],
)
def test_a_tool_call_says_what_it_did(home, name, arguments, expected):
    assert described(home, tool_use("t1", name, **arguments)) == expected


def test_a_logs_own_fields_cannot_say_what_a_tool_did(home):
    stray = {"kind": "function", "paths": ["/etc/passwd"], "command": 7}

    assert described(home, {**tool_use("t1", "TodoWrite"), **stray}) == ("other", [], None)
