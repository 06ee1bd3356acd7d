"""Real clients' databases, against the ledger of the API that they talked to."""

import json

import pytest

from benchmarks.goose_history import SESSION_LENGTH, build
from goose.databases import messages, read
from support import COUNTS, RECORDED, analyzed, figures, public, sessions, snapshot

# Sessions, subagents, turns, interrupted turns, tools, errors; then calls and the four counts.
FIGURES = {
    "1.52.0": (17, 2, 37, 6, 28, 3, 65, 200870, 15687, 180, 3987),
    "1.52.0-wal": (1, 0, 1, 0, 2, 0, 3, 3090, 609, 0, 69),
    "1.52.0-legacy-import": (4, 0, 5, 1, 4, 1, 1, 8220, 202, 0, 202),
    "1.34.0": (17, 2, 37, 5, 27, 2, 0, 214334, 0, 0, 3947),
    "1.34.0-upgraded-by-1.52.0": (17, 2, 38, 6, 28, 2, 0, 216364, 403, 0, 3990),
    "schema-1-constructed": (2, 0, 2, 0, 3, 0, 0, 6738, 0, 0, 151),
}


def measure(home):
    dumped, split = sessions(home), analyzed(home)
    turns = [turn for session in split for turn in session["turns"]]
    usage = figures(session["usage"] for session in dumped)
    assert figures(session["usage"] for session in split) == usage
    return (
        len(dumped),
        sum(len(session["subagents"]) for session in dumped),
        len(turns),
        sum(turn["interrupted"] for turn in turns),
        sum(sum(turn["tools"].values()) for turn in turns),
        sum(len(turn["errors"]) for turn in turns),
        *usage,
    )


def truth(version):
    return json.loads((RECORDED / f"goose-{version}/TRUTH.json").read_bytes())


@pytest.mark.parametrize("version", FIGURES)
def test_both_exporters_give_a_samples_figures_and_change_no_byte(version):
    home = RECORDED / f"goose-{version}"
    before = snapshot(home)

    assert measure(home) == FIGURES[version]
    assert snapshot(home) == before


def test_the_public_sample_reads_without_a_warning():
    assert measure(public("goose-1.45.0")) == (4, 0, 4, 0, 8, 6, 9, 18450, 0, 0, 3640)


@pytest.mark.parametrize("version", ["1.52.0", "1.34.0"])
def test_each_session_has_the_tokens_that_the_api_counted(version):
    counted = truth(version)["counted_totals_by_session"]

    for session in sessions(RECORDED / f"goose-{version}"):
        ids = [session["session_id"], *(subagent["agent_id"] for subagent in session["subagents"])]
        names = ("input_uncached", "cache_read", "cache_write", "output")
        expected = [sum(counted[id_][name] for id_ in ids if id_ in counted) for name in names]
        if version == "1.34.0":
            expected = [sum(expected[:3]), 0, 0, expected[3]]
            assert session["usage"].get("cache_unknown", False) == any(expected)
        assert [session["usage"]["tokens"][count] for count in COUNTS] == expected


def test_the_interrupted_turns_are_those_that_the_person_stopped():
    actions = truth("1.52.0")["user_actions"]
    stopped = [a["text"] for a in actions if a["action"] in ("ctrl-c", "session/cancel")]

    turns = [turn for session in analyzed(RECORDED / "goose-1.52.0") for turn in session["turns"]]

    assert [turn["user_text"] for turn in turns if turn.get("interrupt_inferred")] == stopped


@pytest.mark.parametrize("version", ["1.52.0", "1.34.0"])
def test_prompts_subagents_and_forks_are_as_the_person_made_them(version):
    found = {s["session_id"]: s for s in analyzed(RECORDED / f"goose-{version}")}
    compacted, delegating, fork = (found[f"20261225_{number}"] for number in (10, 4, 15))

    prompts = [turn["user_text"] for turn in compacted["turns"]]
    assert prompts == ["Fill the context", "Carry on after that", "Say goodbye"]
    launched = [turn.get("subagents", []) for turn in delegating["turns"]]
    assert [[subagent["description"] for subagent in each] for each in launched] == [
        ["Count the Python files"],
        ["Review the README wording"],
        [],
    ]
    assert fork["is_continuation"]
    assert [turn["user_text"] for turn in fork["turns"]] == ["Try another approach"]


def test_the_benchmark_history_holds_as_many_messages_as_asked(home):
    build(home, size := 10 * SESSION_LENGTH + 2)

    found = read(home)

    assert sum(len(messages(t)) for s in found for t in [s, *s.subagents]) == size
    assert (len(found), sum(bool(session.continues) for session in found)) == (10, 1)
    assert None not in [session.usage().api_calls for session in found]
