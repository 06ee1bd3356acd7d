"""One outline of a session, for every transcript."""

import pytest

from braindump_core import (
    Event,
    History,
    Message,
    Session,
    Subagent,
    Text,
    ToolResult,
    ToolUse,
    outline,
)


def said(origin, *blocks, **fields):
    return Message(origin, [Text(b) if isinstance(b, str) else b for b in blocks], **fields)


def steps_of(*entries, **fields):
    history = History.of(Session(entries=list(entries), **fields))
    (session,) = history.sessions()
    return outline(session, history.turns(session))


def shape(steps):
    return [(s.kind, s.text, shape(s.steps)) if s.steps else (s.kind, s.text) for s in steps]


def test_an_outline_has_the_work_before_in_and_after_the_turns():
    steps = steps_of(
        said("human", "Old", inherited=True),
        said("model", "Old answer", inherited=True),
        said("human", "/model", opens_turn=False),
        said("human", "Go"),
        said("model", "Looking.", ToolUse("t1", "Agent", {"type": "x", "description": "Survey"})),
        said("model", ToolUse("t2", "Read", kind="read", paths=["src/a.py", "/shop-admin/b.py"])),
        said("tool", ToolResult("t2", "No such file", "failed"), ToolResult("t0", "Stray")),
        Event("compaction"),
        working_dir="/shop",
        subagents=[
            Subagent(id="a", launched_by="t1", entries=[said("model", "Done")]),
            Subagent(id="b", description="Unlaunched"),
        ],
    )

    assert shape(steps) == [
        ("inherited", "", [("prompt", "Old"), ("answer", "Old answer")]),
        ("aside", "/model"),
        (
            "turn",
            "Go",
            [
                ("prompt", "Go"),
                ("answer", "Looking."),
                ("tool", "Survey", [("subagent", "a", [("answer", "Done")])]),
                ("tool", "src/a.py, /shop-admin/b.py"),
                ("tool", ""),
                ("compaction", ""),
            ],
        ),
        ("subagent", "Unlaunched"),
    ]
    assert steps[2].steps[3].trouble == "failed: No such file"


def test_what_is_logged_twice_is_one_step():
    (turn,) = steps_of(
        said("human", "Go"),
        said("human", "Faster", opens_turn=False),
        Event("mid_turn_message", text="Faster"),
        Event("mid_turn_message", text="Only an event"),
        Event("inferred_interrupt"),
        said("system", "[stopped]"),
        Event("interrupt"),
    )

    assert shape(turn.steps[1:]) == [
        ("mid_turn_message", "Faster"),
        ("mid_turn_message", "Only an event"),
        ("interrupt", ""),
        ("context", "[stopped]"),
    ]


def test_compacted_history_is_not_rewound():
    steps = steps_of(
        said("system", "Note", hidden=True),
        said("human", "Summed up", hidden=True, compacted=True),
        said("human", "Undone", hidden=True),
    )

    assert [step.rewound for step in steps] == [False, False, True]


def split(tool_input, kind="edit"):
    (step,) = steps_of(said("model", ToolUse("t", "Tool", tool_input, kind=kind)))
    return step.split_input()


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch"
PATCHED = ["@@ Update File: a.py", "@@", "-x = 1", "+x = 2"]


@pytest.mark.parametrize(
    ("tool_input", "rest", "diff"),
    [
        ({"old_string": "a\nb", "new_string": "a\nc", "all": 1}, {"all": 1}, [" a", "-b", "+c"]),
        ({"oldText": "a", "newText": ""}, {}, ["-a"]),
        ({"before": "a\r\n", "after": "b\r\n"}, {}, ["-a", "+b"]),
        ({"path": "p", "file_text": PATCH[:16]}, {"path": "p"}, ["+*** Begin Patch"]),
        (
            {"edits": [{"old_str": "a", "new_str": "b"}, {"filePath": "p", "newString": "c"}]},
            {},
            ["@@", "-a", "+b", "@@ p", "+c"],
        ),
        (PATCH, None, PATCHED),
        ({"patchText": PATCH, "why": "tax"}, {"why": "tax"}, PATCHED),
        (
            {"diff": "--- a\n+++ b\n@@ -1 +1 @@\n--- x\n+y\n"},
            {},
            ["@@ b", "@@ -1 +1 @@", "--- x", "+y"],
        ),
        ({"diff": "------- SEARCH\na\n=======\nb\n+++++++ REPLACE\n"}, {}, ["@@", "-a", "+b"]),
        ({"old_string": 7, "edits": [{}]}, {"old_string": 7, "edits": [{}]}, []),
        (None, None, []),
    ],
)
def test_an_edit_of_any_shape_is_a_diff(tool_input, rest, diff):
    assert split(tool_input) == (rest, diff)


@pytest.mark.parametrize(
    "tool_input",
    [
        f"await patch({PATCH!r}); await run('make')",
        {"command": ["bash", "-lc", f"patch <<'END'\n{PATCH}\nEND"]},
    ],
)
def test_a_script_stays_beside_the_patch_that_it_holds(tool_input):
    assert split(tool_input) == (tool_input, PATCHED)


def test_a_patch_is_unquoted_only_if_it_is_in_a_string():
    quoted = r'patch("*** Begin Patch\n+\"\ud83d\ude42\"\n*** End Patch")'

    assert split(quoted)[1] == ['+"🙂"']
    assert split(f"*** Begin Patch\n+{quoted}\n*** End Patch")[1] == [f"+{quoted}"]


def test_only_an_edit_has_a_diff():
    assert split({"content": "Hello"}, kind="other") == ({"content": "Hello"}, [])
