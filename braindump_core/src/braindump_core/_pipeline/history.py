"""The pipeline: discover, select, parse, transform and analyze, one session at a time."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

from msgspec import Struct

from .._model.discovery import Discovery, Home, SessionRef
from .._model.errors import BraindumpError, UsageError
from .._model.paths import valid_unicode
from .._model.problems import Problems
from .._model.session import Session
from .._model.turns import Turn
from .._plugins.manager import Plugins, reason_of
from .._plugins.options import build_options
from .._plugins.registry import Plugin
from . import analysis
from .bounds import parse_bound, parse_zone
from .intake import accept_discovery, accept_session, check_turns, normalize_session
from .selection import Selection, absolute_project

StrPath = str | os.PathLike[str]


class History:
    """The selected sessions of every installed agent. Nothing is read until it is asked for.

    The arguments are the command line's selection options. `transforms` maps the name of each
    transform to apply to its options. Raises UsageError for a wrong argument; what goes wrong
    while reading collects in `problems`.
    """

    def __init__(
        self,
        project: StrPath | None = None,
        *,
        subdirs: bool = True,
        agents: str | Iterable[str] = (),
        session_id: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        timezone: str = "UTC",
        homes: StrPath | Iterable[StrPath] = (),
        transforms: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        zone = parse_zone(timezone)
        if session_id == "":
            raise UsageError("the session id is empty.")
        self.problems: Problems = self._plugins.problems
        self.selection = Selection(
            project=None if project is None else absolute_project(project),
            subdirs=subdirs,
            agents=self._known_agents([agents] if isinstance(agents, str) else agents),
            session_id=session_id,
            since=None if since is None else parse_bound(since, zone, upper=False),
            until=None if until is None else parse_bound(until, zone, upper=True),
            timezone=zone,
            homes=_absolute([homes] if isinstance(homes, str | os.PathLike) else homes),
        )
        for path in filterfalse(os.path.isdir, self.selection.homes):
            self.problems.warn(path, "no such folder, so nothing was read from it.")
        self._transforms: list[tuple[Plugin, Struct]] = []
        for name, values in (transforms or {}).items():
            plugin = self._plugins.get("transform", name)
            options = build_options(self._plugins.options_type(plugin), values)
            self._transforms.append((plugin, options))
        # The active transforms by name, each with the changes that it has counted so far.
        self.transforms: dict[str, Counter[str]] = {p.name: Counter() for p, _ in self._transforms}

    @cached_property
    def project(self) -> str | None:
        """The selected folder as it may be printed: after the transforms, like all log text."""
        if self.selection.project is None:
            return None
        stand_in = Session(entries=[], working_dir=valid_unicode(self.selection.project))
        return self._transform(stand_in).working_dir

    def refs(self, *, any_start: bool = False) -> list[SessionRef]:
        """The selected sessions, unparsed and so untransformed, ordered by start, agent and id.

        `any_start` lifts the time bounds, for a caller that applies them to each call or turn.
        """
        found = (ref for discovery in self._discoveries.values() for ref in discovery.refs)
        return self.selection.filter(found, any_start=any_start)

    def sessions(self, *, any_start: bool = False, newest_first: bool = False) -> Iterator[Session]:
        """Parse and transform the sessions of `refs`, one at a time."""
        refs = self.refs(any_start=any_start)
        for ref in self._track(refs[::-1] if newest_first else refs):
            if session := self._parse(ref):
                yield self._transform(session)
                del session  # Or it would live on while the next one is parsed.

    def turns(self, session: Session) -> list[Turn]:
        """Analyze a session. An analyzer that fails on it is reported and left out."""
        try:
            return self._analyze(session, self._analyzers)
        except BraindumpError:
            sound = [plugin for plugin in self._analyzers if self._can_analyze(session, plugin)]
        try:
            return self._analyze(session, sound)
        except BraindumpError as error:
            self.problems.warn(session.file, f"{error} Its turns were left out.", error)
            return []

    @cached_property
    def _plugins(self) -> Plugins:
        """The command line sets its own before `__init__`: it has loaded some to read the flags."""
        return Plugins(Problems(), analysis)

    def _track(self, refs: list[SessionRef]) -> Iterable[SessionRef]:
        """The command line shows its progress here."""
        return refs

    def _known_agents(self, lists: Iterable[str]) -> tuple[str, ...]:
        names = [name.strip() for listed in lists for name in listed.strip(", ").split(",")]
        return tuple(sorted({self._plugins.registry.holder("source", n).name for n in names}))

    @cached_property
    def _discoveries(self) -> dict[str, Discovery]:
        discoveries = {}
        for name in self.selection.agents or self._plugins.registry.names("source"):
            try:
                discoveries[name] = self._discover(self._plugins.get("source", name))
            except BraindumpError as error:
                where = str(self._plugins.registry.holder("source", name))
                self.problems.error(where, f"{reason_of(error)} Its sessions were left out.", error)
        return discoveries

    def _discover(self, source: Plugin) -> Discovery:
        homes = [*map(Home, self.selection.homes)] or [Home(Path.home(), dict(os.environ))]
        found = self._plugins.call(source, "discover_sessions", homes=homes, problems=self.problems)
        failure = "discover_sessions gave a wrong result"
        return self._plugins.guarded(
            source, failure, accept_discovery, found, source.name, homes, self.problems
        )

    def _parse(self, ref: SessionRef) -> Session | None:
        source = self._plugins.get("source", ref.agent)
        try:
            parsed = self._plugins.call(source, "parse_session", ref=ref, problems=self.problems)
            if parsed is None:
                return None
            failure = "parse_session gave a wrong result"
            return self._plugins.guarded(source, failure, accept_session, parsed, ref)
        except BraindumpError as error:
            message = f"{source}: {reason_of(error)} Session {ref.id} was left out."
            self.problems.warn(ref.file, message, error)
            return None

    def _transform(self, session: Session) -> Session:
        for plugin, options in self._transforms:
            tally = self.transforms[plugin.name]
            result = self._plugins.call(
                plugin, "transform_session", session=session, options=options, tally=tally
            )
            failure = "transform_session gave a wrong result"
            session = self._plugins.guarded(plugin, failure, normalize_session, result)
        return session

    @cached_property
    def _analyzers(self) -> list[Plugin]:
        analyzers = []
        for name in self._plugins.registry.names("analyzer"):
            try:
                analyzers.append(self._plugins.get("analyzer", name))
            except BraindumpError as error:
                where = str(self._plugins.registry.holder("analyzer", name))
                self.problems.warn(where, f"{reason_of(error)} It was left out.", error)
        return analyzers

    def _analyze(self, session: Session, analyzers: list[Plugin]) -> list[Turn]:
        turns = self._plugins.analyze(analyzers, session=session)
        if not analyzers:
            return list(turns)
        failure = "analyze_turns gave a wrong result"
        return self._plugins.guarded("turn analysis", failure, check_turns, turns)

    def _can_analyze(self, session: Session, analyzer: Plugin) -> bool:
        try:
            self._analyze(session, [analyzer])
        except BraindumpError as error:
            self.problems.warn(str(analyzer), f"{reason_of(error)} Its part was left out.", error)
            return False
        return True


def _absolute(paths: Iterable[StrPath]) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(Path(os.path.abspath(os.path.expanduser(path))) for path in paths))
