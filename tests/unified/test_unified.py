import json

import jq
import pytest

from claude_logs import MODEL, assistant, at, tool_result, tool_use, user, write_session
from support import SAMPLE_HOME, run, sessions

IMAGE = {"type": "image", "source": {"media_type": "image/png", "data": "AA=="}}


def test_the_whole_document_of_a_small_session(home):
    write_session(
        home,
        "s1",
        user("List", gitBranch="main", version="2.1.9"),
        assistant("c1", [{"type": "thinking", "thinking": "Hm"}], (1, 2, 3, 1), parentUuid="s1-0"),
        assistant("c1", [tool_use("t1", command="ls")], (1, 2, 3, 4)),
        tool_result("t1", [{"type": "text", "text": "No"}], True),
    )

    [session] = sessions(home)

    messages = session.pop("messages")
    assert session == {
        "agent_type": "claude",
        "session_id": "s1",
        "created_at": at(0),
        "updated_at": at(3),
        "metadata": {
            "working_dir": "/home/dev/shop",
            "git_branch": "main",
            "model": MODEL,
            "provider": "anthropic",
            "name": None,
            "extra": {"client_version": "2.1.9"},
        },
        "usage": {
            "api_calls": 1,
            "tokens": {"input": 1, "cache_read": 2, "cache_write": 3, "output": 4},
        },
        "subagents": [],
    }
    assert messages[1] == {
        "uuid": "s1-1",
        "parent_uuid": "s1-0",
        "timestamp": at(1),
        "role": "assistant",
        "content": [{"type": "thinking", "text": "Hm"}],
        "metadata": {
            "origin": "model",
            "is_sidechain": False,
            "model": MODEL,
            "request_id": "req-c1",
            "tokens": {
                "input_tokens": 1,
                "output_tokens": 4,
                "total_tokens": 5,
                "cache_read_tokens": 2,
                "cache_write_tokens": 3,
            },
        },
    }
    assert [message["content"] for message in messages[2:]] == [
        [
            {
                "type": "tool_use",
                "tool_name": "Bash",
                "tool_use_id": "t1",
                "tool_input": {"command": "ls"},
            }
        ],
        [{"type": "tool_result", "tool_use_id": "t1", "tool_content": "No", "is_error": True}],
    ]
    assert [(m["role"], m["metadata"]["origin"], "tokens" in m["metadata"]) for m in messages] == [
        ("user", "human", False),
        ("assistant", "model", True),
        ("assistant", "model", False),
        ("user", "tool", False),
    ]


def test_media_data_is_left_out_unless_asked_for_and_unknown_blocks_stay(home):
    write_session(home, "s1", user([IMAGE, {"type": "hologram", "depth": 3}]))

    [plain], [full] = (sessions(home, *flags)[0]["messages"] for flags in ([], ["--include-media"]))

    assert plain["content"] == [
        {"type": "image", "media_type": "image/png"},
        {"type": "hologram", "depth": 3},
    ]
    assert full["content"][0]["data"] == "AA=="


@pytest.mark.parametrize("selection", [[], ["--session", "none"]])
def test_pretty_and_jsonl_hold_the_same_sessions(selection):
    plain = sessions(SAMPLE_HOME, *selection)
    pretty = run("--home", SAMPLE_HOME, "--pretty", *selection).stdout
    lines = run("--home", SAMPLE_HOME, "--jsonl", *selection).stdout.splitlines()

    assert json.loads(pretty)["sessions"] == [json.loads(line) for line in lines] == plain
    assert pretty == json.dumps(json.loads(pretty), indent=2, ensure_ascii=False) + "\n"


def test_the_summary_shows_what_people_said_not_what_was_injected(home):
    write_session(
        home,
        "s1",
        *(user("Caveat", isMeta=True), user("First"), assistant("c1", "One")),
        *(user("Last"), assistant("c2", "Two"), assistant("c3", [tool_use("t1")])),
        *(tool_result("t1", "Output"), assistant("c4", "Three")),
    )

    assert run("--summary").stdout == (
        "s1  claude  2026-06-10 09:00 UTC\n"
        "  Folder        /home/dev/shop\n"
        "  Model         claude-sonnet-4-6\n"
        "  First prompt  First\n"
        "  Last prompt   Last\n"
        "  Last answers  Two\n"
        "                Three\n"
        "  Counts        2 turns, 8 messages, 1 tool call\n"
        "  Tokens        40 in, 20 out, 0 cache read, 0 written\n"
    )


def test_the_command_lines_of_the_go_tool_still_work(home, tmp_path):
    write_session(home, "s1", user("Go"), assistant("c1", [tool_use("t1")]), assistant("c2"))
    bounds = ["--since", "2026-01-01T00:00:00+01:00", "--until", "2027-02-01T00:00:00Z"]

    run("--agent", "claude", *bounds, "--session-id", "s1", "--pretty", "--output", tmp_path / "o")

    tokens = "[.sessions[].messages[].metadata.tokens.total_tokens] | add"
    tools = '.sessions[].messages[].content[] | select(.type=="tool_use") | .tool_name'
    for text in (run().stdout, (tmp_path / "o").read_text()):
        assert (jq.all(tokens, text=text), jq.all(tools, text=text)) == ([30], ["Bash"])


@pytest.mark.parametrize("count", [1, 32, 33, 70])
def test_a_session_in_pieces_is_laid_out_as_a_whole_one_would_be(home, count):
    rows = [user(f'{number} "messages":[] "messages": []') for number in range(count)]
    write_session(home, "s1", *rows)
    write_session(home, "s1", *rows, agent="a1")
    write_session(home, "orphans", *rows, agent="a2", start=999)

    compact, pretty = run().stdout, run("--pretty").stdout

    document = json.loads(pretty)
    assert pretty == json.dumps(document, indent=2) + "\n"
    assert compact == json.dumps(json.loads(compact), separators=(",", ":")) + "\n"
    texts = [message["content"][0]["text"] for message in document["sessions"][0]["messages"]]
    assert texts == [row["message"]["content"] for row in rows]
