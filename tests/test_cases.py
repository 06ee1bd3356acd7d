"""Each case is a fault that users have reported against another tool."""

import json

import jq
import pytest

from support import CASES, run

CHECKS = [
    pytest.param(case.parent, check, id=f"{case.parent.name}-{number}")
    for case in sorted(CASES.glob("*/CASE.json"))
    for number, check in enumerate(json.loads(case.read_bytes())["checks"])
]


@pytest.mark.parametrize(("case", "check"), CHECKS)
def test_a_reported_fault_does_not_occur(case, check):
    result = run(*check["args"], "--quiet", "--home", case)

    assert jq.all(check["jq"], text=result.stdout) == [check["equals"]]
    assert bool(result.stderr) == check["warns"], result.stderr
    assert result.returncode == 0
