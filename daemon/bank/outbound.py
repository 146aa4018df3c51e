"""How much was sent to each endpoint on each day."""

from dataclasses import astuple, dataclass
from datetime import date, datetime

from sideclaw.daemon.bank.bank import Bank


@dataclass(frozen=True)
class Account:
    day: date
    endpoint: str
    model: str


@dataclass(frozen=True)
class Amount:
    calls: int = 0
    tokens: int = 0
    frames: int = 0

    def __sub__(self, other: "Amount") -> "Amount":
        return Amount(self.calls - other.calls, self.tokens - other.tokens, self.frames - other.frames)


def today() -> date:
    return datetime.now().astimezone().date()


def add(bank: Bank, account: Account, amount: Amount) -> None:
    """A negative `amount` takes back what was entered in advance."""
    with bank.write() as db:
        db.execute(
            "INSERT INTO outbound VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (day, endpoint, model) DO UPDATE SET"
            " calls = calls + excluded.calls, tokens = tokens + excluded.tokens, frames = frames + excluded.frames",
            (account.day.isoformat(), account.endpoint, account.model, *astuple(amount)),
        )


def add_within(bank: Bank, account: Account, amount: Amount, *, calls: int, tokens: int) -> bool:
    """Enter `amount`, unless that takes the endpoint's day, over all its models, past `calls` or `tokens`."""
    with bank.write() as db:
        spent_calls, spent_tokens = db.execute(
            "SELECT total(calls), total(tokens) FROM outbound WHERE day = ? AND endpoint = ?",
            (account.day.isoformat(), account.endpoint),
        ).fetchone()
        if spent_calls + amount.calls > calls or spent_tokens + amount.tokens > tokens:
            return False
        add(bank, account, amount)
        return True


def since(bank: Bank, first: date) -> dict[Account, Amount]:
    """Latest first."""
    with bank.read() as db:
        rows = db.execute(
            "SELECT * FROM outbound WHERE day >= ? AND calls > 0 ORDER BY day DESC, endpoint, model",
            (first.isoformat(),),
        ).fetchall()
    return {Account(date.fromisoformat(day), endpoint, model): Amount(*rest) for day, endpoint, model, *rest in rows}
