"""Check the user's SQL, give it its tables, and run it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from braindump_core import BraindumpError, History, Output, UsageError

from ._datasets import open_datasets
from ._engine import Connection, connect, literal, make_room_to_read, seal, select_from
from ._load import load_logs
from ._result import Result
from ._tables import TABLES

# The others, such as COPY, could write over the very files that the tables are read from.
# MULTI is a PIVOT.
_STATEMENTS = {"SELECT", "MULTI", "EXPLAIN", "CREATE", "SET", "PRAGMA", "CALL"}
_FETCH_ROWS = 256


@contextmanager
def run_query(
    query: str, history: History, output: Output, datasets: list[Path]
) -> Iterator[Result]:
    """Yield the result of the last statement, whose rows are computed as they are read."""
    with TemporaryDirectory(prefix="braindump-") as name:
        scratch = Path(name)
        with connect(scratch) as connection, _explained():
            _prepare(connection, history, {})
            _rehearse(connection, query)
        with connect(scratch) as connection, _explained():
            if datasets:
                _prepare(connection, history, *open_datasets(connection, history, output, datasets))
            else:
                needed = _tables_named(query)
                parts = load_logs(connection, history, needed, scratch) if needed else {}
                _prepare(connection, history, parts)
            described = connection.execute(query).description
            names, types = [c[0] for c in described], [str(c[1]) for c in described]
            batches = iter(lambda: connection.fetchmany(_FETCH_ROWS), [])
            yield Result(names, types, (row for batch in batches for row in batch))


def _prepare(
    connection: Connection, history: History, files: dict[str, list[Path]], condition: str = ""
) -> None:
    for table in TABLES:
        rows = select_from(table, files.get(table, []))
        where = f"WHERE {condition}" if condition else ""
        connection.execute(f"CREATE VIEW {table} AS {rows} {where}")
    every_file = [file for table_files in files.values() for file in table_files]
    make_room_to_read(connection, every_file)
    _set_zone(connection, history.selection.timezone)
    seal(connection, every_file)


def _set_zone(connection: Connection, zone: tzinfo | None) -> None:
    if zone is not None:
        connection.execute(f"SET TimeZone = {literal(zone)}")
        return
    # DuckDB starts in the machine's own zone, but takes one that is given as a POSIX rule for UTC.
    [(seconds,)] = connection.execute("SELECT date_part('timezone', now())").fetchall()
    if timedelta(seconds=seconds) != datetime.now().astimezone().utcoffset():
        raise UsageError("DuckDB cannot tell the local zone. Name it: --timezone Europe/Paris.")


def _rehearse(connection: Connection, query: str) -> None:
    """Find a mistake on the empty tables, before the logs have taken their time."""
    statements = connection.extract_statements(query)
    if not statements:
        raise UsageError(f"the query is empty.\n{_table_list()}")
    kinds = [_kind(statement) for statement in statements]
    for kind in kinds:
        if kind not in _STATEMENTS:
            advice = "To save a result, use -o with --csv or --json."
            raise UsageError(f"a query only reads, so {kind} is not allowed. {advice}")
    if kinds == ["SELECT"]:
        connection.sql(query)  # Binds it, and runs nothing.


def _kind(statement: duckdb.Statement) -> str:
    """A statement's type, but COPY for one that wraps a COPY, as EXPLAIN ANALYZE can."""
    text = statement.query.encode().upper()
    tokens = duckdb.tokenize(statement.query)
    keywords = (start for start, kind in tokens if kind == duckdb.token_type.keyword)
    if statement.type.name != "SELECT" and any(text.startswith(b"COPY", at) for at in keywords):
        return "COPY"
    return statement.type.name


def _tables_named(query: str) -> list[str]:
    """Only these need rows. The functions `query` and `query_table` may compute any name."""
    words = set(re.findall(r"\w+", query.lower()))
    return [table for table in TABLES if words & {table, "query", "query_table"}]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        advice = "To allow more, begin the query with: SET memory_limit = '4GB';"
        raise BraindumpError(f"{str(error).splitlines()[0]}\n{advice}") from error
    except duckdb.OperationalError as error:
        raise BraindumpError(str(error)) from error
    except duckdb.Error as error:
        raise UsageError(f"{error}\n{_table_list()}") from error
    except OSError as error:
        raise BraindumpError(f"cannot write temporary files: {error.strerror}.") from error


def _table_list() -> str:
    return f"Tables: {', '.join(TABLES)}.\n'DESCRIBE turns' lists a table's columns."
