"""Faults of the database behind a metastore that keeps a notification log.

Each fault that takes `begin_write` waits until a write of the metastore's stands in line for the row that
numbers events, which is the last thing that the write does before it commits. It returns whether one came.
"""

import time
from contextlib import contextmanager

LOCK_WAIT_SECONDS = 2
"""For `Database.limit_lock_waits`."""

_WRITTEN_TABLES = ("TABLE_PARAMS", "TBLS", "DATABASE_PARAMS", "DBS")


def _quoted(database, name):
    return f'"{name}"' if database.dialect == "postgres" else name


@contextmanager
def unreadable_databases(database):
    """Makes the metastore's queries for a database fail, with an error that the gateway does not know."""
    table, column, other = (_quoted(database, name) for name in ("DBS", "DB_LOCATION_URI", "RENAMED"))
    database.execute(f"ALTER TABLE {table} RENAME COLUMN {column} TO {other}")
    try:
        yield
    finally:
        database.execute(f"ALTER TABLE {table} RENAME COLUMN {other} TO {column}")


def lock_rows(database, table):
    """A statement that locks every row of `table`, and returns none."""
    name = _quoted(database, table)
    return f"SELECT n FROM (SELECT COUNT(*) n FROM (SELECT 1 FROM {name} FOR UPDATE) a) b WHERE n < 0"


@contextmanager
def _blocking_events(database, begin_write, seconds):
    with database.transaction() as run:
        if database.dialect == "mysql":  # It breaks a deadlock by ending the smaller transaction.
            run("INSERT INTO MASTER_KEYS (MASTER_KEY) SELECT 'ballast' FROM seq_1_to_2000")
        run(lock_rows(database, "NOTIFICATION_SEQUENCE"))
        begin_write()
        deadline = time.monotonic() + seconds
        while not (waiting := database.sessions(waiting=True)) and time.monotonic() < deadline:
            pass
        yield run, waiting


def cut_session(database, begin_write=lambda: None, seconds=1):
    with _blocking_events(database, begin_write, seconds) as (_, waiting):
        database.cut(waiting)
    return bool(waiting)


def deadlock(database, begin_write=lambda: None, seconds=1):
    with _blocking_events(database, begin_write, seconds) as (run, waiting):
        for table in _WRITTEN_TABLES if waiting else ():
            run(lock_rows(database, table))
    return bool(waiting)


def lock_timeout(database, begin_write=lambda: None, seconds=1):
    with _blocking_events(database, begin_write, seconds) as (_, waiting):
        time.sleep(LOCK_WAIT_SECONDS + 0.2 if waiting else 0)
    return bool(waiting)
