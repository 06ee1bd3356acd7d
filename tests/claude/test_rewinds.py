from braindump_core import Message
from claude_logs import assistant, turns_of, user


def prompt(words, parent, position=None):
    place = position and {"promptIndex": position, "turnIndex": position}
    return user(words, parentUuid=parent, turnPosition=place)


def marks(turns):
    """For each turn: whether its messages are hidden, and whether an interrupt was inferred."""
    return [
        ({e.hidden for e in turn.entries if type(e) is Message}, turn.interrupt_inferred)
        for turn in turns
    ]


KEPT, REWOUND, INTERRUPTED = ({False}, False), ({True}, False), ({False}, True)


def test_turns_that_were_rewound_are_hidden_and_still_count(home):
    turns = turns_of(
        home,
        *(prompt("One", None), assistant("c1", uuid="a")),
        *(prompt("Two", "a"), assistant("c2", uuid="b")),
        *(prompt("Three", "b"), assistant("c3")),
        *(prompt("Two, better", "a"), assistant("c4")),
    )

    assert marks(turns) == [KEPT, REWOUND, REWOUND, KEPT]
    assert [turn.api_calls for turn in turns] == [1, 1, 1, 1]


def test_a_prompt_that_was_replaced_before_any_answer_was_interrupted(home):
    turns = turns_of(home, prompt("Rust", None, 1), prompt("Go", None, 1), assistant("c1"))

    assert marks(turns) == [INTERRUPTED, KEPT]
    assert (turns[0].post_interrupt_text, turns[0].duration_seconds) == ("Go", None)


def test_a_command_may_take_an_interrupted_prompts_place(home):
    command = user("<command-name>/model</command-name>", parentUuid="a")

    assert marks(turns_of(home, prompt("Rust", "a", 2), command)) == [INTERRUPTED]


def test_a_prompt_that_follows_an_unanswered_one_replaces_nothing(home):
    turns = turns_of(home, prompt("One", None, 1), prompt("Two", "s1-0", 2), assistant("c1"))

    assert marks(turns) == [KEPT, KEPT]


def test_a_prompt_that_lost_its_parent_replaces_nothing(home):
    turns = turns_of(home, prompt("One", None, 1), assistant("c1"), prompt("Two", None, 2))

    assert marks(turns) == [KEPT, KEPT]


def test_commands_that_share_a_caveat_rewind_nothing(home):
    turns = turns_of(
        home,
        user("Caveat", isMeta=True, uuid="caveat"),
        user("<command-name>/clear</command-name>", parentUuid="caveat"),
        *(prompt("One", "s1-1"), assistant("c1")),
        user("<bash-input>ls</bash-input>", parentUuid="caveat"),
    )

    assert marks(turns) == [KEPT]
