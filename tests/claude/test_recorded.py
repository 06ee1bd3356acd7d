"""The real client's logs, against the ledger of the API that it talked to."""

import json
from collections import Counter

import pytest

from support import RECORDED, analyzed, figures, sessions

SAMPLE = RECORDED / "claude-2.1.358"
TRUTH = json.loads((SAMPLE / "TRUTH.json").read_bytes())


def test_usage_equals_the_ledger():
    dumped = sessions(SAMPLE)

    totals = TRUTH["totals"]
    assert {s["session_id"]: s["metadata"]["working_dir"] for s in dumped} == {
        session_id: truth["working_dir"] for session_id, truth in TRUTH["sessions"].items()
    }
    assert sum(len(s["subagents"]) for s in dumped) == totals["subagents"]
    assert figures(s["usage"] for s in dumped) == figures(
        totals["recoverable"][part] for part in ("main_and_subagent", "side")
    )


def test_the_tokens_on_messages_add_up_to_the_ledger():
    threads = [thread for s in sessions(SAMPLE) for thread in (s, *s["subagents"])]
    tokens = [m["metadata"].get("tokens") for thread in threads for m in thread["messages"]]
    tokens = [each for each in tokens if each]

    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    assert (len(tokens), *(sum(each[name] for each in tokens) for name in names)) == figures(
        [TRUTH["totals"]["recoverable"]["main_and_subagent"]]
    )


def test_a_session_dumped_alone_equals_itself_in_the_full_dump():
    for session in sessions(SAMPLE):
        assert sessions(SAMPLE, "--session-id", session["session_id"]) == [session]


def work(truths):
    """The ledger's figures for a turn, with the messages that it absorbed, or for a subagent."""
    tools = sum((Counter(truth["tools"]) for truth in truths), Counter())
    kinds = sum((Counter(truth["error_kinds"]) for truth in truths), Counter())
    del tools["Skill"]
    return {
        "figures": figures(truth["recoverable"] for truth in truths),
        "tools": dict(tools),
        "skills": [skill for truth in truths for skill in truth["skills"]],
        "errors": kinds["bash_failure"] + kinds["tool_error"],
    }, kinds["permission_rejected"]


def reported(item):
    names = {"tools": item["tools"], "skills": item["skills"]}
    return {"figures": figures([item]), **names, "errors": len(item["errors"])}


@pytest.mark.parametrize("session_id", TRUTH["sessions"])
def test_every_turn_equals_the_ledger(session_id):
    [session] = analyzed(SAMPLE, "--session", session_id)

    inputs = TRUTH["sessions"][session_id]["turns"]
    prompts = [each for each in inputs if each["kind"] in ("prompt", "skill")]
    numbers = {each["index"]: number for number, each in enumerate(prompts)}
    assert session["is_continuation"] == ("forked_from" in TRUTH["sessions"][session_id])
    for turn, truth in zip(session["turns"], prompts, strict=True):
        absorbed = [each for each in inputs if each.get("absorbed_by_turn") == truth["index"]]
        expected, refusals = work([truth, *absorbed])
        assert (turn["uuid"], turn["user_text"]) == (truth["logged"]["uuid"], truth["text"])
        assert reported(turn) == expected
        assert len(turn.get("rejected_tools", [])) == refusals
        assert turn.get("mid_turn_messages", []) == [each["text"] for each in absorbed]
        assert turn["interrupted"] == truth["interrupted"]
        assert turn.get("post_interrupt_text") == truth.get("post_interrupt_text")
        assert ("estimated_input_tokens" in turn) == (turn["interrupted"] and not turn["api_calls"])
        assert ("subagents" in turn) == bool(truth["subagents"])
        for subagent, sub_truth in zip(turn.get("subagents", []), truth["subagents"], strict=True):
            assert reported(subagent) == work([sub_truth])[0]
            assert subagent["description"] == sub_truth["description"]
            assert subagent["completed_in_turn"] == numbers.get(sub_truth["completed_in_turn"])
            assert subagent["file"] == str(
                SAMPLE / ".claude/projects" / sub_truth["logged"]["file"]
            )
