"""The unattended runs that have not begun."""

from dataclasses import astuple, dataclass

from sideclaw.daemon.bank.bank import Bank


@dataclass(frozen=True)
class WaitingRow:
    run: int
    trigger: int
    deadline: float


def add(bank: Bank, row: WaitingRow) -> None:
    with bank.write() as db:
        db.execute("INSERT INTO waiting_runs VALUES (?, ?, ?)", astuple(row))
        db.execute("UPDATE triggers SET last_run = ? WHERE id = ?", (row.run, row.trigger))


def listed(bank: Bank) -> list[WaitingRow]:
    """Oldest first."""
    with bank.read() as db:
        return [WaitingRow(*row) for row in db.execute("SELECT * FROM waiting_runs ORDER BY run_id")]


def remove(bank: Bank, run: int) -> None:
    # Durable, because a run that a power cut put back here would be carried out twice.
    with bank.write(durable=True) as db:
        db.execute("DELETE FROM waiting_runs WHERE run_id = ?", (run,))
