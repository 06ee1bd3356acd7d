from braindump_core import History, Tokens
from claude_logs import assistant, at, read, stamped, user, write_session
from support import run_json

HISTORY = stamped([user("One"), assistant("c1"), user("Two"), assistant("c2")], "h")
SUMMARY = user("So far", isCompactSummary=True)


def outline(home, **selection):
    return {
        session.id: ([turn.user_text for turn in turns], session.usage().api_calls)
        for session, turns in read(home, **selection)
    }


def test_an_unmarked_copy_belongs_to_the_session_that_ended_first(home):
    write_session(home, "z-original", *HISTORY)
    write_session(home, "a-resume", *HISTORY, user("Three"), assistant("c3"))

    assert outline(home) == {"z-original": (["One", "Two"], 2), "a-resume": (["Three"], 1)}
    assert outline(home, session_id="a-resume") == {"a-resume": (["Three"], 1)}


def test_a_marked_copy_yields_to_an_original_that_went_on_longer(home):
    write_session(home, "original", *HISTORY, user("Late"), assistant("c9"), start=500)
    branch = [
        {
            **row,
            "uuid": f"new-{n}",
            "forkedFrom": {"sessionId": "original", "messageUuid": row["uuid"]},
        }
        for n, row in enumerate(HISTORY)
    ]
    write_session(home, "branch", *branch, user("Three"), assistant("c3"))

    assert outline(home) == {"original": (["One", "Two", "Late"], 3), "branch": (["Three"], 1)}


def test_with_the_original_gone_the_earliest_copy_owns_the_history(home):
    copy = [{**row, "requestSessionId": "gone"} for row in HISTORY]
    write_session(home, "b", *copy, user("B"), assistant("cb"), start=10)
    write_session(home, "a", *copy, user("A"), assistant("ca"), start=20)

    assert outline(home) == {"b": (["One", "Two", "B"], 3), "a": (["A"], 1)}


def test_an_unmarked_fork_after_a_compaction_finds_its_origin(home):
    tail = [*stamped([SUMMARY], "sum", 4), HISTORY[-1]]
    write_session(home, "original", *HISTORY, tail[0])
    write_session(home, "fork", *tail, user("Three"), assistant("c3"), start=50)

    assert outline(home) == {"original": (["One", "Two"], 2), "fork": (["Three"], 1)}


def test_a_zeroed_copy_without_its_original_is_a_call_of_unknown_size(home):
    zeroed = assistant("c2", tokens=(0, 0, 0, 0), requestSessionId="gone")
    write_session(home, "fork", SUMMARY, zeroed, user("Three"), assistant("c3"))

    usage = read(home)[0][0].usage()

    assert (usage.api_calls, usage.tokens, usage.tokens_unknown) == (2, Tokens(10, 0, 0, 5), True)


def test_a_shared_first_row_without_a_shared_call_is_no_copy(home):
    write_session(home, "a", HISTORY[0], assistant("same", requestId="r1"))
    write_session(home, "b", HISTORY[0], assistant("same", requestId="r2"))

    assert outline(home) == {"a": (["One"], 1), "b": (["One"], 1)}


def test_a_chain_of_resumes_is_one_conversation_with_each_call_once(home):
    rows = []
    for number in range(5):
        rows += stamped([user(f"P{number}"), assistant(f"c{number}")], number, 10 * number)
        write_session(home, f"s{number}", *rows)

    [conversation] = run_json("--exporter", "conversations", "--all")["conversations"]

    assert [
        (session["is_continuation"], [turn["user_text"] for turn in session["turns"]])
        for session in conversation["sessions"]
    ] == [(number > 0, [f"P{number}"]) for number in range(5)]


def test_an_accepted_plan_continues_but_copies_nothing(home):
    write_session(home, "s1", user("Implement the following plan: x"), assistant("c1"))

    [(session, [turn])] = read(home)

    assert (session.is_continuation, session.continues, turn.api_calls) == (True, None, 1)


def branch_of(origin, rows):
    return [
        {**row, "forkedFrom": {"sessionId": origin, "messageUuid": row["uuid"]}} for row in rows
    ]


def test_a_branch_of_a_branch_follows_its_parent_whatever_the_times_say(home):
    own = stamped([user("B"), assistant("cb")], "b", 10)
    stale = user("Caveat", isMeta=True, timestamp=at(-9000))
    write_session(home, "a", *HISTORY)
    write_session(home, "b", *branch_of("a", HISTORY), *own, user("Late"), start=500)
    write_session(home, "c", stale, *branch_of("b", [*HISTORY, *own]), user("C"), start=50)

    assert outline(home) == {"a": (["One", "Two"], 2), "b": (["B", "Late"], 1), "c": (["C"], 0)}


def test_a_damaged_first_call_does_not_double_a_copy(home):
    original = write_session(home, "a", *HISTORY)
    write_session(home, "b", *HISTORY, user("Three"), assistant("c3"))
    lines = original.read_bytes().splitlines(keepends=True)
    original.write_bytes(b"".join([lines[0], b"junk\n", *lines[2:]]))

    assert [session.usage().api_calls for session in History().sessions()] == [1, 2]


def test_a_subagent_log_that_a_fork_copied_counts_once(home):
    for session in "ab":
        write_session(home, session, *HISTORY)
        write_session(home, session, user("Brief"), assistant("c9"), agent="x")

    assert outline(home) == {"a": (["One", "Two"], 3), "b": ([], 0)}


def test_a_continuation_without_turns_still_links_its_conversation(home):
    middle = [*HISTORY, *stamped([assistant("c3")], "b", 10)]
    write_session(home, "a", *HISTORY)
    write_session(home, "b", *middle)
    write_session(home, "c", *middle, user("Three"), start=50)

    [conversation] = run_json("--exporter", "conversations", "--all")["conversations"]

    assert [session["session_id"] for session in conversation["sessions"]] == ["a", "c"]


def test_forks_of_one_session_continue_it_and_not_each_other(home):
    write_session(home, "origin", *HISTORY)
    for number in range(3):
        write_session(home, f"fork{number}", *HISTORY, assistant(f"f{number}"), start=10 + number)

    continued = {session.id: session.continues for session, _ in read(home)}

    assert continued == {"origin": None, "fork0": "origin", "fork1": "origin", "fork2": "origin"}


def test_a_subagent_log_that_only_the_forks_still_have_counts_once(home):
    write_session(home, "origin", *HISTORY)
    for number, fork in enumerate("ab"):
        write_session(home, fork, *HISTORY, assistant(fork), start=10 + number)
        write_session(home, fork, user("Brief"), assistant("c9"), agent="x")

    assert outline(home) == {"origin": (["One", "Two"], 2), "a": ([], 2), "b": ([], 1)}
