"""Has a model read short texts under a grammar, and pays for each only once."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, TypeVar

from sideclaw.daemon.agent.meaning import Metered, prompt
from sideclaw.daemon.agent.reading.asking import ask, resource
from sideclaw.daemon.agent.reading.calls import Misread
from sideclaw.daemon.errors import Code, DaemonError
from sideclaw.daemon.recall.question import Spend
from sideclaw.daemon.skills.cancellation import reraise_if_cancelled
from sideclaw.models.chat import Caller, ChatModel, Choice, Message, Reply
from sideclaw.models.errors import ModelError

Read = TypeVar("Read")

_REMEMBERED = 256


class RememberingReader:
    """Reads with the local model, and with the host where that fails. Safe from any thread."""

    def __init__(self, model: ChatModel, find_host: Callable[[], ChatModel | None]) -> None:
        self._model, self._find_host = model, find_host
        self._known: OrderedDict[object, Any] = OrderedDict()
        self._lock = Lock()

    def _choose(self, name: str, text: str, options: Sequence[str], caller: Caller, spend: Spend) -> str:
        return options[self._choice(name, text, options, caller, spend).index]

    def _choice(self, name: str, text: str, options: Sequence[str], caller: Caller, spend: Spend) -> Choice:
        model, messages = Metered(self._model, spend), [*prompt(__package__, name), Message("user", text)]
        return self._once((name, text), lambda: model.choose(messages, options, caller.showing()))

    def _once(self, key: object, make: Callable[[], Read]) -> Read:
        with self._lock:
            if key in self._known:
                known: Read = self._known[key]
                return known
        made = make()
        with self._lock:
            self._known[key] = made
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return made

    def _read(
        self, name: str, shown: str, rules: str, interpret: Callable[[Reply], Read], caller: Caller, spend: Spend
    ) -> Read:
        """Read `shown` with the prompt and the grammar called `name`. `rules` complete that grammar."""
        messages, grammar = [*prompt(__package__, name), Message("user", shown)], resource(f"{name}.gbnf")

        def by(model: ChatModel) -> Read:
            return ask(Metered(model, spend), messages, caller.showing(), f"{grammar}\n{rules}", interpret)

        def read() -> Read:
            try:
                return by(self._model)
            except (Misread, ModelError) as error:
                reraise_if_cancelled(error)
                if not (host := self._find_host()):
                    raise
                return by(host)

        try:
            return self._once((name, shown, rules), read)
        except Misread as misread:
            raise unreadable(str(misread)) from None


def unreadable(why: str) -> DaemonError:
    return DaemonError(Code.NOT_UNDERSTOOD, f"It could not be read: {why}. Say it another way.")
