"""Rules about the paths in logs, which may be another platform's."""


def valid_unicode(name: str) -> str:
    """Replace the stray bytes that a file name or an argument may hold."""
    return name.encode(errors="surrogateescape").decode(errors="replace")
