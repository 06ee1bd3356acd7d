"""The kit for sources: JSON, SQLite, files, times, threads and forks."""
