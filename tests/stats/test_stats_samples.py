"""Every way to group a sample adds up to what the unified dump says."""

import io
import json

import pytest

import braindump_stats
import braindump_unified
from braindump_core import History, Output
from support import CASES, RECORDED, figures, public, run_json

SAMPLES = [*sorted(RECORDED.iterdir()), *sorted(CASES.iterdir())]
GROUPINGS = [["day", "model"], ["week", "project", "agent"], ["month", "branch"], ["session"]]


def written(hook, history, options):
    stream = io.BytesIO()
    hook(history, Output(stream), options)
    return json.loads(stream.getvalue())


def check_totals(home):
    history = History(homes=home)
    dump = written(braindump_unified.export, history, braindump_unified.Options())
    usages = [session["usage"] for session in dump["sessions"]]
    calls, *tokens = figures(usages)
    only_totals = any(usage["api_calls"] is None for usage in usages)
    measured = [(len(history.turns(each)), history.cost(each)) for each in history.sessions()]
    turns = sum(count for count, _ in measured)
    if not usages:
        pytest.skip("no installed source reads this sample")

    for by in GROUPINGS:
        options = braindump_stats.Options(by=by, json=True)
        report = written(braindump_stats.run_command, history, options)
        rows, total = report["rows"], report["total"]

        assert list(figures(rows)[1:]) == list(figures([total])[1:]) == tokens
        assert total["api_calls"] == (None if only_totals else calls)
        assert figures(rows)[0] == calls or only_totals
        assert sum(row["turns"] for row in rows) == total["turns"] == turns
        assert total["sessions"] == len(usages)
        cost = sum(row["cost_usd"] or 0 for row in rows)
        assert cost == pytest.approx(total["cost_usd"] or 0, abs=1e-3)

    # The last grouping has a row for each session.
    for row, usage, (_, cost) in zip(rows, usages, measured, strict=True):
        assert row["tokens_unknown"] == usage.get("tokens_unknown", False) == cost.tokens_unknown
        assert row["cost_usd"] == cost.usd


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_totals_by_each_dimension_equal_the_unified_dump(sample):
    check_totals(sample)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "goose-1.45.0"])
def test_totals_of_real_logs_equal_the_unified_dump(name):
    check_totals(public(name))


def test_the_cost_of_real_claude_logs_is_what_ccusage_calculates():
    total = run_json("stats", "--json", "--home", public("claude"))["total"]

    # From `ccusage claude daily --offline`, version 20.0.24.
    assert (round(total["cost_usd"], 2), total["unpriced_calls"]) == (222.55, 0)


def test_a_real_session_with_uncounted_work_is_a_lower_bound_in_stats_and_sql():
    where = "--json", "--home", public("claude"), "--session", "2f7a33aa"

    assert run_json("stats", *where)["total"]["tokens_unknown"] is True
    assert run_json("sql", "SELECT tokens_unknown FROM sessions", *where) == [
        {"tokens_unknown": True}
    ]
