"""Read the times and zones that users type."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from .._model.errors import UsageError

_AGE = re.compile(r"(\d+)([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?")


def parse_zone(name: str) -> tzinfo | None:
    """None is the machine's own zone, as it is for `datetime.astimezone`."""
    if name.lower() == "local":
        return None
    if name.upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UsageError(
            f"no time zone named {name!r}. Use an IANA name such as Europe/Paris, or 'local'."
        ) from None


def parse_bound(value: str | date, zone: tzinfo | None, *, upper: bool) -> datetime:
    """Read --since or --until. A bare date as the upper bound takes in that whole day."""
    text = value.strip() if isinstance(value, str) else value.isoformat()
    try:
        if age := _AGE.fullmatch(text.lower()):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        if written := _DATE.fullmatch(text.upper()):
            bound = datetime.fromisoformat(written[0])
            if upper and not written[1]:
                bound = datetime.combine(bound, time.max)
            if bound.tzinfo:
                return bound
            return bound.replace(tzinfo=zone) if zone else bound.astimezone()
    except (ValueError, OverflowError, OSError):
        pass
    raise UsageError(
        f"cannot read {text!r} as a time. Use YYYY-MM-DD, 'YYYY-MM-DD HH:MM[:SS]', RFC 3339 "
        "(2026-02-01T09:30:00Z), or an age such as 7d, 12h or 2w."
    )
