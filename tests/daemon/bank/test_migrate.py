import sqlite3
from contextlib import closing

import pytest

from sideclaw.daemon.bank import runs
from sideclaw.daemon.bank.bank import Bank
from sideclaw.daemon.bank.migrate import migrate, migrations
from sideclaw.daemon.errors import DaemonError


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def first(tmp_path):
    """A bank at the first schema, with one run."""
    migrate(path := tmp_path / "bank.db", migrations()[:1])
    query(path, "INSERT INTO runs (kind, task, origin, started, status) VALUES ('do', 'old task', 'person', 1, 'done')")
    return path


def test_a_bank_of_the_first_schema_is_backed_up_and_upgraded_whole(first):
    with closing(Bank(first)) as bank:
        assert (runs.get(bank, 1).task, bank.version) == ("old task", len(migrations()))
    assert query(first, "PRAGMA journal_mode") == [("wal",)]
    backup = first.with_name("bank.db.v1.bak")
    assert (query(backup, "PRAGMA user_version"), query(backup, "SELECT task FROM runs")) == ([(1,)], [("old task",)])


def test_a_migration_that_fails_changes_nothing(first):
    with pytest.raises(DaemonError, match="cannot be opened"):
        migrate(first, [*migrations()[:1], "DELETE FROM runs;", "NOT SQL;"])
    assert (query(first, "PRAGMA user_version"), query(first, "SELECT count(*) FROM runs")) == ([(1,)], [(1,)])


def test_a_bank_from_a_newer_version_is_refused_untouched(first):
    query(first, "PRAGMA user_version = 999")
    before = first.read_bytes()
    with pytest.raises(DaemonError, match="Upgrade sideclaw"):
        Bank(first)
    assert first.read_bytes() == before


def test_a_file_that_is_no_bank_is_refused_untouched(tmp_path):
    (path := tmp_path / "bank.db").write_text("my shopping list, which is long enough to have a header")
    with pytest.raises(DaemonError, match="move it away"):
        Bank(path)
    assert path.read_text().startswith("my shopping")


def test_a_reader_does_not_wait_for_the_writer(tmp_path):
    with closing(Bank(tmp_path / "bank.db")) as bank, bank.write():
        runs.create(bank, "do", "uncommitted", "person")
        assert runs.count(bank) == 0
