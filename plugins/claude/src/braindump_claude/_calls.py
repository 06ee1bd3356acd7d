"""Count each API call once, though it is logged once for every content block."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from braindump_core import Call, Entry, Message, Problems, Tokens, read_jsonl

from ._rows import AssistantRow, Counts, ModelCallRow, Usage

_NO_USAGE = Usage()
_ZERO = Tokens()


class _Response(Struct, gc=False):
    """The rows of one call."""

    call: Call
    message_id: str
    usage: Usage
    prompt_size: int
    has_request_id: bool
    messages: list[Message] = []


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
        response.messages.append(message)
        message.call_id = response.call.id
        return new_call

    def settle(self, entries: list[Entry], counted: dict[str, set[int]]) -> list[Entry]:
        """Give the calls their tokens, and drop those that are paid for elsewhere.

        `counted` holds the prompt sizes, by message id, of the session's earlier threads.
        """
        replacements: dict[str, list[Call]] = {}
        for response in self._responses:
            call = response.call
            if _is_replay(response, counted) or any(m.inherited for m in response.messages):
                replacements[call.id] = []
                for message in response.messages:
                    message.inherited = True
            else:
                _bill(call, response.usage)
                if response.usage.iterations and (advice := _advisor_calls(call, response.usage)):
                    replacements[call.id] = [call, *advice]
        for response in self._responses:
            counted.setdefault(response.message_id, set()).add(response.prompt_size)
        if not replacements:
            return entries
        return [
            kept
            for entry in entries
            for kept in (replacements.get(entry.id, [entry]) if type(entry) is Call else [entry])
        ]


def read_compaction_calls(path: Path, problems: Problems) -> Iterator[Call]:
    model = None
    seen = set()
    for row in read_jsonl(path, ModelCallRow, problems):
        sent, came = row.attachment.sent, row.attachment.came
        model = sent.model if sent else model
        if came and came.usage and (key := came.request_id or row.uuid or "") not in seen:
            seen.add(key)
            yield _bill(Call(key, None, row.timestamp, model, "compaction"), came.usage)


def _is_replay(response: _Response, counted: dict[str, set[int]]) -> bool:
    """The log of a side question repeats the main thread's calls, under new request ids."""
    sizes = counted.get(response.message_id)
    if sizes is None:
        return False
    return response.has_request_id or not response.prompt_size or response.prompt_size in sizes


def _advisor_calls(call: Call, usage: Usage) -> list[Call]:
    """The other iterations are already in the total."""
    return [
        _bill(Call(f"{call.id}/advisor-{number}", None, call.timestamp, step.model), step)
        for number, step in enumerate(usage.iterations or ())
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
