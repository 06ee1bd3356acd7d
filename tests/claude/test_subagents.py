from braindump_core import tool_runs
from claude_logs import (
    assistant,
    at,
    read,
    stamped,
    tool_result,
    tool_use,
    turns_of,
    user,
    write_session,
)


def launch(call, use_id, description="Look", **arguments):
    return assistant(call, [tool_use(use_id, "Agent", description=description, **arguments)])


def done(use_id, agent, status="completed"):
    return tool_result(use_id, toolUseResult={"agentId": agent, "status": status})


def runs(turn):
    return [(run.subagent.id, run.subagent.parent_id, run.api_calls) for run in turn.subagents]


def test_nested_subagents_are_listed_flat_under_the_turn(home):
    write_session(home, "s1", user("Brief"), launch("c2", "t2"), done("t2", "a"), agent="b")
    write_session(home, "s1", user("Brief"), assistant("c3"), assistant("c4"), agent="a")

    [turn] = turns_of(home, user("Go"), launch("c1", "t1"), done("t1", "b"))

    assert (turn.api_calls, runs(turn)) == (1, [("b", None, 1), ("a", "b", 2)])


def test_interleaved_threads_are_told_apart_and_matched_by_their_briefs(home):
    [turn] = turns_of(
        home,
        user("Go"),
        launch("c1", "t1", prompt="Left"),
        launch("c1", "t2", prompt="Right"),
        user("Right", isSidechain=True, uuid="r"),
        user("Left", isSidechain=True, uuid="l"),
        assistant("c2", isSidechain=True, parentUuid="r", uuid="r2"),
        assistant("c3", isSidechain=True, parentUuid="l"),
        assistant("c4", isSidechain=True, parentUuid="r2"),
    )

    assert (turn.api_calls, runs(turn)) == (1, [("l", None, 1), ("r", None, 2)])


def test_a_meta_file_links_an_agent_that_never_returned(home):
    log = write_session(home, "s1", user("Brief"), assistant("c2"), agent="a")
    log.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')

    [turn] = turns_of(home, user("Go"), launch("c1", "t1"))

    assert runs(turn) == [("a", None, 1)]


def test_a_missing_log_is_unknown_and_a_failed_launch_is_nothing(home):
    [turn] = turns_of(
        home,
        *(user("Go"), launch("c1", "t1"), launch("c1", "t2")),
        *(done("t1", "lost"), tool_result("t2", "No such agent type", True)),
    )

    assert [(r.subagent.id, r.subagent.file, r.tokens_unknown) for r in turn.subagents] == [
        ("lost", None, True)
    ]


def test_a_background_agent_ends_at_its_notification_and_a_resume_adds_nothing(home):
    write_session(home, "s1", user("Brief"), assistant("c9"), agent="a")

    turns = turns_of(
        home,
        *(user("One"), launch("c1", "t1"), done("t1", "a", "async_launched")),
        *(user("Two"), user("<task-notification><task-id>a</task-id></task-notification>")),
        *(user("Three"), launch("c2", "t2", resume="a"), done("t2", "a")),
    )

    assert [[run.completed_in_turn for run in turn.subagents] for turn in turns] == [[1], [], []]


def test_a_notification_that_waited_for_a_prompt_counts_in_that_prompts_turn(home):
    write_session(home, "s1", user("Brief"), assistant("c9"), agent="a")
    notice = "<task-notification><task-id>a</task-id></task-notification>"
    queued = {"type": "queued_command", "commandMode": "task-notification", "prompt": notice}

    first, _ = turns_of(
        home,
        *(user("One"), launch("c1", "t1"), done("t1", "a", "async_launched")),
        *(user("Two"), {"type": "attachment", "attachment": queued, "timestamp": at(2.5)}),
    )

    assert [run.completed_in_turn for run in first.subagents] == [1]


def test_an_agent_that_nothing_launched_counts_in_usage_only(home):
    write_session(home, "s1", user("Warmup"), assistant("c2"), agent="a")
    write_session(home, "s1", user("Go"), assistant("c1"))

    [(session, [turn])] = read(home)

    assert (session.usage().api_calls, turn.api_calls, turn.subagents) == (2, 1, [])


def test_rows_that_a_subagent_replays_stay_with_the_thread_that_wrote_them(home):
    failed = stamped([assistant("c1", [tool_use("t0")]), tool_result("t0", "No", True)], "main")
    shared = stamped([user("Brief"), launch("c3", "t2")], "parent", 100)
    write_session(home, "s1", *failed, *shared, done("t2", "a"), agent="z", start=100)
    write_session(home, "s1", *failed, *shared, assistant("c4"), agent="a", start=100)

    [turn] = turns_of(home, user("Go"), *failed, launch("c2", "t1"), done("t1", "z"))

    assert runs(turn) == [("z", None, 1), ("a", "z", 1)]
    assert [(run.errors, run.duration_seconds) for run in turn.subagents] == [([], 4), ([], 0)]


def test_a_refused_launch_does_not_take_the_thread_of_its_retry(home):
    write_session(home, "s1", user("Same"), assistant("c9"), agent="a")

    turns = turns_of(
        home,
        *(user("One"), launch("c1", "t1", prompt="Same"), tool_result("t1", "No", True)),
        *(user("Two"), launch("c2", "t2", prompt="Same"), tool_result("t2")),
    )

    assert list(map(runs, turns)) == [[], [("a", None, 1)]]


def test_a_lost_row_does_not_split_an_interleaved_thread(home):
    [turn] = turns_of(
        home,
        *(
            user("Go"),
            launch("c1", "t1", prompt="Brief"),
            user("Brief", isSidechain=True, uuid="a"),
        ),
        assistant("c2", isSidechain=True, parentUuid="a"),
        assistant("c3", isSidechain=True, parentUuid="lost"),
    )

    assert runs(turn) == [("a", None, 2)]


def test_an_agent_that_a_workflows_agent_launched_names_its_parent(home):
    for agent, rows in {"a": [launch("c2", "t2"), done("t2", "b")], "b": [assistant("c3")]}.items():
        log = write_session(home, "s1", user("Brief"), *rows, agent=agent)
        (log.parent / "workflows/run").mkdir(parents=True, exist_ok=True)
        log.rename(log.parent / "workflows/run" / log.name)

    [turn] = turns_of(
        home,
        user("Go"),
        assistant("c1", [tool_use("t1", "Workflow")]),
        tool_result("t1", toolUseResult={"runId": "run"}),
    )

    assert runs(turn) == [("a", None, 1), ("b", "a", 1)]


def test_launches_that_share_an_id_keep_their_own_subagents(home):
    write_session(home, "s1", user("Brief"), assistant("c8"), agent="a", start=4)
    write_session(home, "s1", user("Brief"), launch("c9", "t"), done("t", "n"), agent="b", start=7)
    write_session(home, "s1", user("Brief"), agent="n", start=8)

    turns = turns_of(
        home,
        *(user("One"), assistant("c1", [tool_use("t")]), tool_result("t")),
        *(user("Two"), launch("c2", "t"), done("t", "a")),
        *(user("Three"), launch("c3", "t"), done("t", "b")),
    )

    assert list(map(runs, turns)) == [[], [("a", None, 1)], [("b", None, 1), ("n", "b", 0)]]
    pairs = [(run.id, len(run.results)) for turn in turns for run in tool_runs(turn.entries)]
    assert pairs == [("t", 1), ("t:s1-4:0", 1), ("t:s1-7:0", 1)]


def test_a_replay_of_a_call_that_a_fork_zeroed_is_not_paid_for_again(home):
    write_session(home, "origin", user("Go"), assistant("c1"), assistant("c2"))
    zeroed = assistant("c2", tokens=(0, 0, 0, 0), timestamp=at(2), requestSessionId="origin")
    write_session(home, "fork", zeroed, user("On"), assistant("c3"), start=10)
    replay = assistant("c2", timestamp=at(2), requestId="another")
    write_session(home, "fork", replay, user("By the way"), assistant("c4"), agent="a", start=20)

    assert sorted(session.usage().tokens.output for session, _ in read(home)) == [10, 10]


def echo(use_id, agent, row):
    data = {"type": "agent_progress", "agentId": agent, "message": {"timestamp": at(2), **row}}
    return {"type": "progress", "data": data, "parentToolUseID": use_id}


ECHOED = [
    user("Go"),
    launch("c1", "t1"),
    echo("t1", "a", user("Brief", uuid="e1")),
    echo("t1", "a", assistant("c2", [tool_use("t2")], uuid="e2")),
    echo("t1", "a", assistant("c2", [tool_use("t2")], uuid="e2")),
]


def test_a_subagent_without_a_log_has_the_calls_that_its_parent_echoed(home):
    [turn] = turns_of(home, *ECHOED)

    [run] = turn.subagents
    assert (run.api_calls, run.tools, run.subagent.file) == (1, {"Bash": 1}, None)
    assert (run.tokens_unknown, turn.api_calls) == (True, 1)


def test_echoes_add_nothing_to_a_subagent_that_has_a_log(home):
    write_session(home, "s1", user("Brief"), assistant("c2"), assistant("c3"), agent="a")

    [turn] = turns_of(home, *ECHOED, done("t1", "a"))

    assert (runs(turn), turn.subagents[0].tokens_unknown) == ([("a", None, 2)], False)


def test_echoes_that_a_fork_copied_count_once(home):
    write_session(home, "origin", *stamped(ECHOED, "h"))
    write_session(home, "fork", *stamped(ECHOED, "h"), user("On"), assistant("c9"))

    assert {s.id: s.usage().api_calls for s, _ in read(home)} == {"origin": 2, "fork": 1}


def test_words_typed_into_a_subagents_refusal_go_to_the_turn_that_was_open(home):
    refusal = tool_result("t2", "No", True, toolDenialKind="user", userFeedback="Not that file")
    write_session(home, "s1", refusal, agent="a", start=3.5)

    turns = turns_of(
        home,
        *(user("One"), launch("c1", "t1"), done("t1", "a", "async_launched")),
        *(user("Two"), user("Three")),
    )

    assert [turn.mid_turn_messages for turn in turns] == [[], ["Not that file"], []]
