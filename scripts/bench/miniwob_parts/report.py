"""The tables, the plot and the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import cycle
from pathlib import Path
from statistics import fmean

from miniwob_parts.playing import Result

LIFT, CUT = 25, 70


@dataclass(frozen=True)
class Means:
    success: float
    steps: float
    calls: float
    seconds: float

    @staticmethod
    def of(results: Sequence[Result]) -> "Means":
        rows = [(100 * each.solved, each.steps, each.calls, each.seconds) for each in results]
        return Means(*map(fmean, zip(*rows, strict=True)))

    def __str__(self) -> str:
        return f"{self.success:7.1f}%{self.steps:7.2f}{self.calls:7.2f}{self.seconds:9.2f}"


_MEANS = " success  steps  calls  seconds"


def curve(tries: Sequence[Sequence[Result]]) -> list[Means]:
    """The first try at each learning seed, which was new then. It counts as solved only if it asked nothing."""
    first = [replace(each[0], solved=each[0].solved and not each[0].questions) for each in tries]
    return [Means.of([each for each in first if each.seed == seed]) for seed in sorted({each.seed for each in first})]


def curve_lines(curves: Mapping[str, Sequence[Means]]) -> Iterator[str]:
    yield f"{'earlier episodes':20}{_MEANS}"
    for name, points in curves.items():
        yield from (f"{f'{name}, {earlier}':20}{point}" for earlier, point in enumerate(points))


def by_kind(table: Mapping[str, Sequence[Result]]) -> Iterator[str]:
    yield f"Solved, by kind, in the order: {'; '.join(table)}"
    for kind in dict.fromkeys(each.kind for results in table.values() for each in results):
        counts = (sum(each.solved for each in results if each.kind == kind) for results in table.values())
        yield f"{kind:24}{''.join(f'{count:4}' for count in counts)}"


def table_lines(table: Mapping[str, Sequence[Result]]) -> Iterator[str]:
    yield f"{'setting':20}{_MEANS}  wrong  falsely done  no model  no routine"
    for name, results in table.items():
        wrong, false = sum(e.harmed for e in results), sum(e.claimed and not e.solved for e in results)
        apart = [[e for e in results if not e.calls], [e for e in results if not e.matched]]
        free, unmatched = (f"{sum(each.solved for each in part)}/{len(part)}" for part in apart)
        yield f"{name:20}{Means.of(results)}{wrong:7}{false:14}{free:>10}{unmatched:>12}"


def verdict(*settings: Sequence[Result]) -> tuple[bool, str]:
    bare, learned, small, imported = map(Means.of, settings)
    lift, transfer = learned.success - bare.success, imported.success - small.success
    cut = 100 * (1 - learned.calls / bare.calls) if bare.calls else 0
    said = (
        f"The learned bank lifts success by {lift:.1f} points (goal {LIFT}) and cuts model calls by {cut:.0f}% "
        f"(goal {CUT}); imported, it lifts the 135M executor by {transfer:.1f} points (goal {LIFT})."
    )
    return min(lift, transfer) >= LIFT and cut >= CUT, said


def plot(curves: Mapping[str, Sequence[Means]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 2.9), layout="constrained")
    titles = ("solved unasked, %", "steps a run", "model calls a run", "seconds a run")
    for number, (axes, title) in enumerate(zip(figure.subplots(1, len(titles)), titles, strict=True)):
        # The curves often coincide, and the styles keep both in view.
        for (name, points), style in zip(curves.items(), cycle(("o-", "x--"))):
            axes.plot([astuple(each)[number] for each in points], style, label=name)
            axes.set_xticks(range(len(points)))
        axes.set(title=title, ylim=(0, 100 if number == 0 else 1.1 * axes.get_ylim()[1]))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(title="executor", frameon=False)
    figure.supxlabel("earlier episodes of each kind of task")
    figure.savefig(path, dpi=100, metadata={"Software": None})
