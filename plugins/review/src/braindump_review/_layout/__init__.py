"""Show a review. Nothing here reads a session, and all log text is escaped here."""
