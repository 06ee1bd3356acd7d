"""Finding an agent's folder and its logs."""

from pathlib import Path

import pytest

from braindump_core import Home, folder_from_env


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, "/home/dev/.acme"),
        ({"FIRST": "", "SECOND": "/data"}, "/data"),
        ({"FIRST": "~/logs", "SECOND": "/data"}, "/home/dev/logs"),
        ({"FIRST": "logs"}, "logs"),
        ({"FIRST": "~nobody-of-that-name/logs"}, "~nobody-of-that-name/logs"),
    ],
)
def test_the_first_variable_that_is_set_names_the_folder(env, expected):
    folder = folder_from_env(Home(Path("/home/dev"), env), "FIRST", "SECOND", default=".acme")

    assert folder == Path(expected).absolute()


def test_a_relative_folder_can_count_as_not_set():
    home = Home(Path("/home/dev"), {"FIRST": "logs"})

    assert folder_from_env(home, "FIRST", ignore_relative=True) is None
