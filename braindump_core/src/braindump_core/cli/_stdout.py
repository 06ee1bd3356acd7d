"""Keep what plugins print out of the data."""

import io
import sys
from types import FrameType

from .._plugins.manager import Plugins


class StrayOutput(io.TextIOBase):
    """Stands in for `sys.stdout`, and turns each print into a warning that names its plugin."""

    encoding = "utf-8"

    def __init__(self, plugins: Plugins) -> None:
        self._plugins = plugins

    @property
    def buffer(self) -> "StrayOutput":
        return self

    def write(self, text: str | bytes) -> int:
        if text.strip():
            message = f"printed {text[:60]!r} to stdout; kept out of the output."
            self._plugins.problems.warn(self._culprit(sys._getframe(1)), message)
        return len(text)

    def _culprit(self, frame: FrameType | None) -> str:
        """The plugin whose module is nearest on the stack."""
        modules = {plugin.entry_point.module: plugin for plugin in self._plugins.registry}
        while frame:
            if plugin := modules.get(frame.f_globals.get("__name__", "")):
                return str(plugin)
            frame = frame.f_back
        return "a plugin"
