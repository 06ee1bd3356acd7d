"""Read times: those in logs, and those that users type."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated

from msgspec import Meta

from ._errors import UsageError

# A field type for a log's RFC 3339 times. One without an offset makes a bad record.
Timestamp = Annotated[datetime, Meta(tz=True)]

_AGE = re.compile(r"(\d+)([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?")
_LAST_TIME_IN_SECONDS = 1e11  # The year 5138. As milliseconds it is 1973.


def parse_time(value: str | float | None) -> datetime | None:
    """Read ISO 8601 (UTC if it has no offset), Unix seconds or milliseconds. Else give None."""
    try:
        if isinstance(value, str):
            parsed = datetime.fromisoformat(value)
            return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        if isinstance(value, int | float):
            seconds = value / 1000 if value > _LAST_TIME_IN_SECONDS else value
            return datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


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
