import pytest

from claude_logs import assistant, interrupt, tool_result, tool_use, user, write_session


@pytest.fixture
def flat_rate(install):
    """A pricer that charges a dollar for each output token, but knows no model named `secret`."""
    code = """
        @hookimpl
        def price_call(call):
            return None if call.model == "secret" or not call.tokens else call.tokens.output
    """
    install("pricer", "flat", code)


@pytest.fixture
def shop(home):
    """Two turns in /home/dev/shop. The first runs a subagent; the second is interrupted."""
    write_session(
        home,
        "s1",
        user("Fix the tests"),
        assistant("c1", [tool_use("t1", command="pytest -q")], tokens=(1, 20, 300, 4000)),
        tool_result("t1", "2 failed", is_error=True),
        assistant("c2", [tool_use("t2", "Task", prompt="Look")], tokens=(2, 0, 0, 10)),
        tool_result("t2", "Found it", toolUseResult={"agentId": "a1"}),
        user("Now deploy"),
        assistant("c3", [tool_use("t3", command="make deploy")], tokens=(4, 0, 0, 20)),
        interrupt(),
    )
    write_session(home, "s1", user("Look"), assistant("c4", "Found it"), agent="a1", start=3)
    return home
