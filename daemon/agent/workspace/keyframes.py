"""Looks at what the sources stored: by what a keyframe shows, or by its time."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sideclaw.daemon.agent.workspace.folder import RefusedError
from sideclaw.daemon.agent.workspace.views import CLIP, View, moment, offset
from sideclaw.daemon.bank import readings, sightings, sources
from sideclaw.daemon.bank.sightings import Scope, Sighting, clock
from sideclaw.daemon.bank.sources import SourceRow
from sideclaw.daemon.errors import Code
from sideclaw.daemon.recall import choosing
from sideclaw.daemon.recall.candidates import Candidate
from sideclaw.daemon.recall.finding import find
from sideclaw.daemon.recall.index import Index
from sideclaw.daemon.recall.question import parse
from sideclaw.daemon.recall.words import FILLER, words
from sideclaw.daemon.skills.prompting import quoted
from sideclaw.models.chat import Caller

_NEARLY = 0.3
"""How much worse than the best a keyframe may fit and still be shown. The rest only cost tokens, and distract."""
_READ_AT_ONCE = 20
"""How many of the latest pictures a task reads for itself, where the indexer has not come to them."""


@dataclass(frozen=True)
class Keyframes:
    index: Index
    within: Sequence[SourceRow]
    """One source, or all."""

    @classmethod
    def of(cls, index: Index, source: str | None) -> "Keyframes":
        return cls(index, sources.listed(index.bank) if source is None else [sources.named(index.bank, source)])

    def sources(self) -> list[str]:
        def span(row: SourceRow) -> str:
            if row.live:
                return f"live since {clock(row.progress.first_wall)}" if row.progress.first_wall else "live"
            return f"00:00 to {offset(row.progress.last_t)}"

        return [f"{self._label(row.name)}: {span(row)}" for row in self.within]

    def about(self, question: str, hints: Sequence[str], caller: Caller) -> list[View]:
        if not self.within:
            return []
        asked = parse(question, datetime.now().astimezone())
        scope = Scope(None if self.within[1:] else self.within[0].id)
        if any(row.live for row in self.within):
            scope = replace(scope, since=asked.window.since, until=asked.window.until)
        self._read(sightings.latest(self.index.bank, scope, _READ_AT_ONCE), caller)
        more = [word for hint in hints for word in words(hint) if word not in FILLER and word.isalpha()]
        fits = [fit for fit in find(self.index, asked, scope, more) if self.index.has(fit.candidate.reading)]
        in_time = choosing.eligible(asked, fits) if asked.edge or asked.occasion is not None else []
        least = max((fit.score for fit in fits), default=0) - _NEARLY
        best = in_time or choosing.best_first([fit for fit in fits if fit.score >= least])
        return self._views(fit.candidate for fit in choosing.few(best))

    def at(self, source: str, time: str, caller: Caller) -> list[View]:
        bank, row, when = self.index.bank, self._named(source), moment(time)
        if isinstance(when, datetime) and not row.live:
            raise RefusedError(f"{quoted(source)} is a file, which has no clock. Give the time as MM:SS.")
        scope, seen_to, now = Scope(row.id), row.progress, datetime.now().astimezone().timestamp()
        if isinstance(when, datetime):
            end = when.timestamp()
            until, second = replace(scope, until=end), replace(scope, since=end - 0.999, until=end)
            is_past_end = end > (now if not row.over else (seen_to.last_wall or 0) + 1)
        else:
            until, second = replace(scope, until_t=when), replace(scope, since_t=when - 0.999, until_t=when)
            is_past_end = when > 1 + (seen_to.last_t if row.over else seen_to.t_at(now))
        # A citation is rounded up, so all keyframes of the second before it answer to it.
        seen = sightings.latest(bank, second, choosing.MOST_FRAMES)[::-1]
        if not seen and not is_past_end and not sightings.gaps(bank, second):
            seen = sightings.latest(bank, until, 1)
        self._read(seen, caller)
        read = readings.get(bank, [each.picture_id for each in seen])
        if views := self._views(Candidate(each, read[each.picture_id]) for each in seen if each.picture_id in read):
            return views
        raise RefusedError(f"Nothing was seen in {quoted(source)} at {time}. See `sideclaw timeline`.", Code.NOT_SEEN)

    def _named(self, source: str) -> SourceRow:
        for row in self.within:
            if source.casefold() in (row.name.casefold(), self._label(row.name)):
                return row
        fix = "Name one with --source" if self.within else "Add one with `sideclaw watch`"
        raise RefusedError(f"This task has no source called {quoted(source)}. {fix}.", Code.NO_SOURCE)

    def _label(self, name: str) -> str:
        return name if self.within[1:] else CLIP

    def _read(self, seen: Sequence[Sighting], caller: Caller) -> None:
        for reading in readings.get(self.index.bank, {each.picture_id for each in seen}).values():
            if reading.lines is None:
                with suppress(OSError):
                    self.index.read(reading, caller)

    def _views(self, candidates: Iterable[Candidate]) -> list[View]:
        views = []
        for each in candidates:
            with suppress(OSError):  # It was forgotten in the meantime.
                views.append(View.of(each, self._label(each.sighting.source), self.index.picture(each.reading)))
        return views
