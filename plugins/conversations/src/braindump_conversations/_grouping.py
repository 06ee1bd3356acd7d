"""Group sessions into conversations."""

from msgspec import Struct


class Member(Struct, gc=False):
    agent: str
    key: str
    slug: str | None
    continues: str | None
    encoded: bytes = b""  # Empty if it has no turn. It is not shown, but may link two that are.


def group(members: list[Member]) -> list[list[Member]]:
    """Join the sessions that share a slug, and each continuation with its origin, in order."""
    leaders = list(range(len(members)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    by_key = {(member.agent, member.key): index for index, member in enumerate(members)}
    by_slug: dict[tuple[str, str], int] = {}
    for index, member in enumerate(members):
        if member.slug:
            leaders[leader(index)] = leader(by_slug.setdefault((member.agent, member.slug), index))
        if member.continues:
            leaders[leader(index)] = leader(by_key.get((member.agent, member.continues), index))

    conversations: dict[int, list[Member]] = {}
    for index, member in enumerate(members):
        if member.encoded:
            conversations.setdefault(leader(index), []).append(member)
    return list(conversations.values())
