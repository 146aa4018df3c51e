"""`sideclaw ask`, `search` and `timeline`."""

import sys
from textwrap import shorten
from typing import Annotated

import typer

from sideclaw.daemon.cli.moments import MOMENT_HELP, parse_moment
from sideclaw.daemon.cli.output import Json, Limit, progress, show, table
from sideclaw.daemon.cli.runs import RequestId, conclude, follow_run
from sideclaw.ipc import Client
from sideclaw.ipc.recall import Seen, Unseen

Source = Annotated[str | None, typer.Option(metavar="NAME", help="Only this source.")]
Since = Annotated[str | None, typer.Option(metavar="WHEN", help=MOMENT_HELP)]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="The same forms as --since.")]

_WIDTH = 70


def ask(
    question: Annotated[str, typer.Argument(help="What to find out, in plain words.")],
    source: Source = None,
    since: Since = None,
    until: Until = None,
    options: Annotated[
        list[str] | None, typer.Option("--option", metavar="TEXT", help="An answer to choose from. Repeat it.")
    ] = None,
    request_id: RequestId = None,
    json: Json = False,
) -> None:
    """Answer a question from what was seen. Exits 1 if it was not seen."""
    client = Client()
    run = client.ask(
        question,
        source=source,
        since=parse_moment(since),
        until=parse_moment(until),
        options=options or (),
        request_id=request_id,
    )
    if not json and sys.stderr.isatty():
        progress(f"Run {run.run}. Say whether it was right with `sideclaw feedback {run.run} --right` or `--wrong`.")
    conclude(follow_run(client, run.run)[0], json)


def search(
    words: Annotated[list[str], typer.Argument(help="Words in a keyframe's text, caption or app.")],
    source: Source = None,
    since: Since = None,
    until: Until = None,
    similar: Annotated[bool, typer.Option("--similar", help="Match the meaning, not the very words.")] = False,
    limit: Limit = 20,
    json: Json = False,
) -> None:
    """Find keyframes by what was read and seen in them, best first."""
    query = " ".join(words)
    found = Client().search(
        query, source=source, since=parse_moment(since), until=parse_moment(until), similar=similar, limit=limit
    )
    rows = ((each.source, _when(each), _excerpt(each, query), each.frame) for each in found.keyframes)
    empty = "Nothing like that was seen." if similar else "No keyframe has all of those words. Try --similar."
    show(found, json, table(("source", "when", "what", "frame"), rows, empty))
    if found.unindexed:
        progress(f"Pictures that are not fully indexed yet: {found.unindexed}.")


def timeline(
    source: Source = None, since: Since = None, until: Until = None, limit: Limit = 50, json: Json = False
) -> None:
    """List the latest keyframes and gaps, in time order."""
    found = Client().timeline(source=source, since=parse_moment(since), until=parse_moment(until), limit=limit)
    rows, gaps = [], list(found.gaps)
    for each in found.keyframes:
        while gaps and each.time and gaps[0].time < each.time:
            rows.append(_gap_row(gaps.pop(0)))
        rows.append((each.source, _when(each), _excerpt(each, ""), each.frame))
    rows += map(_gap_row, gaps)
    show(found, json, table(("source", "when", "what", "frame"), rows, "No keyframes. `sideclaw watch` keeps some."))
    if found.more:
        progress("There are earlier keyframes: raise --limit, or give --until.")


def _when(seen: Seen) -> str:
    return f"{seen.time:%Y-%m-%d %H:%M:%S}" if seen.time else f"{seen.t:.2f} s"


def _excerpt(seen: Seen, query: str) -> str:
    """The line that has most of the words of `query`; where none has any, the caption."""
    lines = [*filter(None, [seen.caption]), *(seen.text or "").splitlines()]
    best = max(lines, key=lambda line: sum(word in line.casefold() for word in query.casefold().split()), default="")
    return shorten(best, _WIDTH, placeholder="...") if best else "(not indexed yet)" if seen.text is None else ""


def _gap_row(gap: Unseen) -> tuple[str, str, str, str]:
    end = f"until {gap.end_time:%Y-%m-%d %H:%M:%S}" if gap.end_time else "since"
    return gap.source, f"{gap.time:%Y-%m-%d %H:%M:%S}", f"Not seen {end}: {gap.reason}", ""
