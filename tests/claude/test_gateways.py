"""Calls through a cloud or a gateway. Some give every response or tool use the same id."""

import pytest

from claude_logs import assistant, read, tool_result, tool_use, turns_of, user, write_session
from support import run


def answer(size, request=None):
    return assistant("same", tokens=(size, 0, 0, 5 if size else 0), requestId=request)


def test_other_request_ids_and_sizes_are_other_calls(home):
    turns = turns_of(home, user("One"), answer(10, "r1"), user("Two"), answer(20, "r2"))

    assert [turn.tokens.input for turn in turns] == [10, 20]


def test_a_prompt_that_grows_within_one_request_is_one_call(home):
    [turn] = turns_of(home, user("Search"), answer(10, "r1"), answer(20, "r1"))

    assert (turn.api_calls, turn.tokens.input) == (1, 20)


def test_an_answer_without_usage_does_not_join_the_turn_before(home):
    turns = turns_of(home, user("One"), answer(10), user("Two"), answer(0))

    assert [(turn.api_calls, turn.tokens_unknown) for turn in turns] == [(1, False), (1, True)]


def test_parallel_subagents_of_one_size_both_count_but_a_replay_does_not(home):
    write_session(home, "s1", user("Go"), answer(10))
    write_session(home, "s1", user("Left"), answer(30), agent="a", start=5)
    write_session(home, "s1", user("Right"), answer(30), agent="b", start=6)
    write_session(home, "s1", user("Aside"), answer(10), agent="c", start=7)

    assert read(home)[0][0].usage().tokens.input == 70


def test_a_null_count_is_a_bad_record_not_a_zero(home):
    write_session(home, "s1", user("Go"), assistant("c1", tokens=(None, 0, 0, 5)))

    assert "got `null` at `message.usage.input_tokens`" in run().stderr


def test_a_refusal_names_its_own_tool_where_two_share_an_id(home):
    uses = assistant("c1", [tool_use("call_0", "Write"), tool_use("call_0", "Read")])
    refusal = tool_result("call_0", "The user doesn't want to proceed with this tool use.", True)

    [turn] = turns_of(home, user("Go"), uses, refusal, tool_result("call_0"))

    assert (turn.rejected_tools, turn.tools) == (["Write"], {"Write": 1, "Read": 1})


@pytest.mark.parametrize(
    ("id_", "model", "provider"),
    [
        ("msg_01", "claude-opus-4-6", "anthropic"),
        ("msg_bdrk_01", "claude-opus-4-6", "amazon-bedrock"),
        ("msg_01", "eu.anthropic.claude-opus-4-6-v1", "amazon-bedrock"),
        ("msg_vrtx_01", "claude-opus-4-6", "google-vertex"),
        ("msg_01", "claude-sonnet-4-5@20250929", "google-vertex"),
    ],
)
def test_a_call_has_the_provider_that_its_id_or_model_shows(home, id_, model, provider):
    write_session(home, "s1", user("Go"), assistant(id_, model=model), assistant("msg_02"))

    [(session, _)] = read(home)

    assert [call.provider for call in session.calls()] == [provider, "anthropic"]
