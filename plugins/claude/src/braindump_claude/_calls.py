"""Count each API call once, though it is logged once for every content block."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from braindump_core import Call, Entry, Message, Problems, Tokens, read_jsonl

from ._rows import AssistantRow, Counts, Iteration, ModelCallRow, Usage

# The calls of a session's earlier threads: each message id, alone and with its prompt size.
Counted = set[str | tuple[str, int]]

_NO_USAGE = Usage()
_ZERO = Tokens()


class _Response(Struct, gc=False):
    """The rows of one call."""

    call: Call
    message_id: str
    usage: Usage
    prompt_size: int
    has_request_id: bool
    inherited: bool = False


class Ledger:
    """The calls of one thread."""

    def __init__(self) -> None:
        self._responses: list[_Response] = []
        self._latest: dict[str, _Response] = {}

    def record(self, row: AssistantRow, message: Message) -> Call | None:
        """Note a row. Returns its call if that is new; `settle` gives it its tokens."""
        usage = row.message.usage or _NO_USAGE
        message_id = row.message.id or row.uuid or f"#{len(self._responses)}"
        size = (
            (usage.input_tokens or 0)
            + (usage.cache_read_input_tokens or 0)
            + (usage.cache_creation_input_tokens or 0)
        )
        response = self._latest.get(message_id)
        new_call = None
        # Some gateways reuse one message id, and send no request id. The prompt still grows.
        if response is None or (not row.request_id and size and 0 < response.prompt_size != size):
            call_id = message_id if response is None else f"{message_id}#{len(self._responses)}"
            new_call = Call(call_id, None, row.timestamp, row.message.model)
            response = _Response(new_call, message_id, usage, size, bool(row.request_id))
            self._responses.append(response)
            self._latest[message_id] = response
        elif (usage.output_tokens or 0) >= (response.usage.output_tokens or 0):
            response.usage = usage  # Earlier rows may hold a placeholder.
        response.prompt_size = size or response.prompt_size
        response.inherited |= message.inherited
        message.call_id = response.call.id
        return new_call

    def settle(self, entries: list[Entry], counted: Counted) -> list[Entry]:
        """Give the calls their tokens, and drop those that are paid for elsewhere."""
        dropped: set[str | None] = set()
        advice: dict[str, list[Call]] = {}
        for response in self._responses:
            call, usage = response.call, response.usage
            if response.inherited or (counted and _is_replay(response, counted)):
                dropped.add(call.id)
            else:
                _bill(call, usage)
                if usage.iterations and (extra := _advisor_calls(call, usage.iterations)):
                    advice[call.id] = extra
        counted.update(self._latest, [(r.message_id, r.prompt_size) for r in self._responses])
        return list(_revise(entries, dropped, advice)) if dropped or advice else entries


def _revise(
    entries: list[Entry], dropped: set[str | None], advice: dict[str, list[Call]]
) -> Iterator[Entry]:
    for entry in entries:
        if type(entry) is Message:
            entry.inherited |= entry.call_id in dropped
        if type(entry) is not Call:
            yield entry
        elif entry.id not in dropped:
            yield entry
            yield from advice.get(entry.id, ())


def read_compaction_calls(path: Path, problems: Problems) -> Iterator[Call]:
    model = None
    seen = set()
    for row in read_jsonl(path, ModelCallRow, problems):
        sent, came = row.attachment.sent, row.attachment.came
        model = sent.model if sent else model
        if came and came.usage and (key := came.request_id or row.uuid or "") not in seen:
            seen.add(key)
            yield _bill(Call(key, None, row.timestamp, model, "compaction"), came.usage)


def _is_replay(response: _Response, counted: Counted) -> bool:
    """The log of a side question repeats the main thread's calls, under new request ids."""
    if response.has_request_id or not response.prompt_size:
        return response.message_id in counted
    return (response.message_id, response.prompt_size) in counted


def _advisor_calls(call: Call, iterations: list[Iteration]) -> list[Call]:
    """The other iterations are already in the total."""
    return [
        _bill(Call(f"{call.id}/advisor-{number}", None, call.timestamp, step.model), step)
        for number, step in enumerate(iterations)
        if step.type == "advisor_message"
    ]


def _bill(call: Call, counts: Counts) -> Call:
    tokens = Tokens(
        counts.input_tokens or 0,
        counts.cache_read_input_tokens or 0,
        counts.cache_creation_input_tokens or 0,
        counts.output_tokens or 0,
    )
    call.tokens = None if tokens == _ZERO else tokens  # A fork zeroes some of its copies.
    call.fast = counts.speed == "fast"
    if counts.cache_creation and (hour := counts.cache_creation.ephemeral_1h_input_tokens):
        call.cache_write_1h = min(hour, tokens.cache_write)
    return call
