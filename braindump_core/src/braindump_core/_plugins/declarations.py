"""What a plugin declares about itself."""

from typing import Any, Literal

from msgspec import Struct


class Option(Struct, frozen=True):
    """Describes a field of an options struct: `limit: Annotated[int, Option("How many.")] = 9`."""

    help: str
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    positional: bool = False  # Take it without a flag, although it has a default.

    def __post_init__(self) -> None:
        if isinstance(self.aliases, str):
            raise TypeError(f"Option.aliases must be a tuple: ({self.aliases!r},)")


class Exporter(Struct, frozen=True, kw_only=True):
    schema: Any = None  # The msgspec type of its JSON output, for `braindump schema`.
    scope: Literal["all", "current_folder"] = "all"  # What is selected if no project is named.
    target: Literal["stream", "folder"] = "stream"  # A folder is named by -o, and required.
