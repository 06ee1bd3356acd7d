"""The review as JSON."""

from typing import Any

import msgspec
from msgspec import Struct

from braindump_core import Cost, Tally

from .._gather.friction import Friction
from .._gather.reading import Action
from .._gather.review import Review


def friction_json(friction: Friction) -> bytes:
    return msgspec.json.encode(_plain(friction)) + b"\n"


def review_json(review: Review) -> bytes:
    document = _plain(review)
    costs = {(each.agent, each.session_id): each.tally.cost.usd for each in review.sessions}
    for delivery in (*document["pull_requests"], *document["commits"]):
        delivery["session_cost_usd"] = costs.get((delivery["agent"], delivery["session_id"]))
    return msgspec.json.encode(document) + b"\n"


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Tally):
        return value.as_json()
    if not isinstance(value, Struct):
        return value
    fields: dict[str, Any] = {}
    for name, field in msgspec.structs.asdict(value).items():
        if isinstance(field, Cost):
            fields |= {"cost_usd": field.usd, "cost_is_lower_bound": field.is_lower_bound}
        elif name in ("tally", "action"):  # Their fields become the holder's own.
            fields |= _plain(field) or dict.fromkeys(Action.__struct_fields__)
        elif name not in ("parts", "turn_summaries"):
            fields[name] = _plain(field)
    return fields
