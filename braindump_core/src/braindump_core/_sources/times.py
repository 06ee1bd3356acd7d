"""Read the times in logs."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta

# A field type for a log's RFC 3339 times. One without an offset makes a bad record.
Timestamp = Annotated[datetime, Meta(tz=True)]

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
