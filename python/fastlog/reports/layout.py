"""A summary as titled blocks of text, which the screen and the page both show."""

from __future__ import annotations

from fastlog import _core
from fastlog.display.words import counted, cut, duration, label, number, percent, size
from fastlog.reports import troubles, wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence, Sized

    from fastlog.reports.model import (
        Failure,
        Figures,
        Finding,
        Group,
        Hold,
        Resource,
        ShadowException,
        Spread,
    )

NO_JOBS = "No jobs were found. The input holds none (ads of machines are not jobs), or the filters left none."
SPREAD_HEADER = ("", "min", "median", "95%", "max")
TROUBLE_ALIGN = "><<"
NODE_ALIGN = "<<<"

_MOST_CODES = 16


class Block:
    """A table, in which `align` has a `<` or `>` for each column, and then lines of `phrases`.

    Each row of the table may end in a bar for one of the `shares`, or have one of the `messages` under it.
    """

    def __init__(
        self,
        title: str,
        rows: Sequence[Sequence[str]] = (),
        align: str = "",
        header: Sequence[str] = (),
        phrases: Sequence[Sequence[str]] = (),
        shares: Sequence[float] = (),
        messages: Sequence[str] = (),
    ) -> None:
        self.title, self.rows, self.align, self.header = title, rows, align, header
        self.phrases = [line for line in phrases if line]
        self.shares = shares
        self.messages = messages or [""] * len(rows)


class Chapter:
    """A headline, paragraphs of the blocks that have anything to show, and findings under their title."""

    def __init__(
        self, headline: str, paragraphs: list[list[Block]], findings_title: str, findings: list[Finding]
    ) -> None:
        self.headline, self.paragraphs = headline, _filled(paragraphs)
        self.findings_title, self.findings = findings_title, findings


def chapter(summary: Figures, most_rows: int) -> Chapter:
    if not (summary.jobs or summary.nodes):
        return Chapter(NO_JOBS, [], "", [])
    if summary.by:
        return Chapter(headline(summary), [[groups(summary)[0]]], "", [])
    return Chapter(headline(summary), paragraphs(summary, most_rows), "Findings", summary.findings)


def headline(summary: Figures) -> str:
    jobs, first, last = counted(summary.jobs, "job"), summary.first_end_time, summary.last_end_time
    if summary.nodes:
        jobs = f"{counted(sum(summary.nodes.values()), 'DAG node')}; {jobs}"
    if first is None or last is None:
        return jobs
    clock = _core.Clock(summary.tz)
    began, ended = (clock.format(time, "%Y-%m-%d %H:%M %Z") for time in (first, last))
    if began == ended:
        return f"{jobs}, ended {ended}"
    if began[16:] == ended[16:]:
        began, ended = began[:16], ended[11:] if began[:10] == ended[:10] else ended
    return f"{jobs}, ended from {began} to {ended}"


def paragraphs(summary: Figures, most_rows: int) -> list[list[Block]]:
    """The blocks that have anything to show, with those that belong together in one list."""
    times = [
        *_spread("waiting", summary.wait_time, duration),
        *_spread("running", summary.run_time, duration),
    ]
    short = (
        [f"{counted(summary.short_jobs, 'job')} succeeded in under a minute"] if summary.short_jobs else []
    )
    every = [
        [_statuses("Nodes", summary.nodes, sum(summary.nodes.values()))],
        [_failed_nodes(summary, 2 * most_rows)],
        [
            _statuses("Jobs" if summary.nodes else "Status", summary.statuses, summary.jobs),
            _codes("Exit codes", summary.exit_codes, {}),
            _codes("Signals", summary.signals, troubles.SIGNALS),
        ],
        [
            _resource("Memory", summary.memory),
            _resource("Disk", summary.disk),
            _spreads("CPU", [*_spread("efficiency", summary.cpu_efficiency, percent)], []),
            _spreads("Time", times, short),
        ],
        [_usage(summary), _transfer(summary)],
        [
            _failures(summary, most_rows),
            _holds(summary, most_rows),
            _exceptions(summary, most_rows),
            _restarts(summary, most_rows),
            _hosts(summary, most_rows),
        ],
    ]
    if summary.jobs == 1:
        every = [[*map(_of_one_job, blocks)] for blocks in every]
    return _filled(every)


def _filled(paragraphs: list[list[Block]]) -> list[list[Block]]:
    shown = ([block for block in blocks if block.rows or block.phrases] for blocks in paragraphs)
    return [blocks for blocks in shown if blocks]


def _statuses(title: str, statuses: dict[str, int], total: int) -> Block:
    unknown = total - sum(statuses.values())
    counts = {**statuses, **({"unknown": unknown} if unknown else {})}
    rows = [(status, number(count), percent(count / total)) for status, count in counts.items()]
    return Block(title, rows, "<>>", shares=[count / total for count in counts.values()])


def _failed_nodes(summary: Figures, most: int) -> Block:
    shown, rows = summary.failed_nodes[:most], []
    has_dags = len({node.dag for node in shown}) > 1
    for node in shown:
        tries = f"{node.tries} tries" if (node.tries or 0) > 1 else None
        how = [troubles.ending(node.exit_code, node.signal), tries]
        where = [node.job_id and f"job {label(node.job_id)}", f"DAG {label(node.dag)}" if has_dags else None]
        rows.append((cut(label(node.node), 40), *(", ".join(filter(None, cell)) for cell in (how, where))))
    others = summary.nodes.get("failed", 0) - len(shown)
    phrases = [[f"and {counted(others, 'other')}: fastlog query --view nodes lists them all"] * (others > 0)]
    messages = [label(node.reason) if node.reason else "" for node in shown]
    return Block("Failed", rows, NODE_ALIGN, phrases=phrases, messages=messages)


def _codes(title: str, counts: dict[int, int], names: dict[int, str]) -> Block:
    phrases = [
        f"{code}{f' ({names[code]})' if code in names else ''}: {counted(jobs, 'job')}"
        for code, jobs in [*counts.items()][:_MOST_CODES]
    ]
    return Block(title, phrases=[phrases + _others(counts, _MOST_CODES, "codes")])


def _others(items: Sized, shown: int, nouns: str) -> list[str]:
    """Gives no number, because the summary's own lists are cut short."""
    return [f"and other {nouns}"] if len(items) > shown else []


def _spread(name: str, spread: Spread | None, show: Callable[[float], str]) -> Iterator[list[str]]:
    if spread:
        yield [name, *map(show, (spread.min, spread.median, spread.p95, spread.max))]


def _spreads(title: str, rows: list[list[str]], phrases: list[str]) -> Block:
    return Block(title, rows, "<>>>>", SPREAD_HEADER, [phrases])


def _of_one_job(block: Block) -> Block:
    """Its least, median and greatest are all the same."""
    if block.header != SPREAD_HEADER:
        return block
    return Block(block.title, [row[:2] for row in block.rows], "<>", phrases=block.phrases)


def _resource(title: str, resource: Resource | None) -> Block:
    if resource is None:
        return Block(title)
    spreads = {
        "used": resource.used_mb,
        "requested": resource.requested_mb,
        "allocated": resource.allocated_mb,
    }
    rows = [row for name, spread in spreads.items() for row in _spread(name, spread, size)]
    return _spreads(title, rows, [])


def _usage(summary: Figures) -> Block:
    usage, used, lost = summary.usage, [], []
    if usage.core_hours:
        busy = "" if usage.cpu_efficiency is None else f", {percent(usage.cpu_efficiency)} busy"
        used.append(_hours(usage.core_hours, "core") + busy)
        if wasted := usage.wasted_core_hours:
            lost.append(
                f"{_hours(wasted, 'core')} ({percent(wasted / usage.core_hours)}) wasted on lost runs"
            )
    if usage.gpu_hours:
        used.append(_hours(usage.gpu_hours, "GPU"))
    return Block("Usage", phrases=[used, lost])


def _hours(hours: float, of: str) -> str:
    unit, per_hour = ("hour", 1) if hours >= 1 else ("minute", 60) if hours >= 1 / 60 else ("second", 3600)
    return counted(hours * per_hour, f"{of} {unit}")


def _transfer(summary: Figures) -> Block:
    totals = {"of input received": summary.bytes_received, "of output sent": summary.bytes_sent}
    return Block(
        "Transfer", phrases=[[f"{size(total / 2**20)} {way}" for way, total in totals.items() if total]]
    )


def _example(rows: int, job_id: str | None) -> str:
    return f"{'job' if rows == 1 else 'such as'} {label(job_id)}"


def _causes(
    title: str, noun: str, causes: Sequence[tuple[int, str, Failure | Hold | ShadowException]], most: int
) -> Block:
    """A row for each cause, over the message of the job that it names."""
    most += len(causes) == most + 1
    rows = [
        (counted(count, noun), what, _example(count, cause.job_id)) for count, what, cause in causes[:most]
    ]
    messages = [label(cause.example) if cause.example else "" for _, _, cause in causes[:most]]
    return Block(title, rows, TROUBLE_ALIGN, phrases=[_others(causes, most, "causes")], messages=messages)


def _failures(summary: Figures, most: int) -> Block:
    causes = [
        (each.jobs, troubles.ending(each.exit_code, each.signal) or "failed", each)
        for each in summary.failures
    ]
    return _causes("Failures", "job", causes, most)


def _holds(summary: Figures, most: int) -> Block:
    causes = [
        (hold.jobs, f"{hold.cause} ({hold.code})" if hold.code else hold.cause, hold)
        for hold in summary.holds
    ]
    return _causes("Holds", "job", causes, most)


def _exceptions(summary: Figures, most: int) -> Block:
    causes = [
        (each.runs, wording.BY_SCHEDULER.get(each.scheduler, wording.NEUTRAL).fault, each)
        for each in summary.exceptions
    ]
    return _causes("Exceptions", "run", causes, most)


def _restarts(summary: Figures, most: int) -> Block:
    worst, rest = summary.restarts[: most - 2], summary.restarts[most - 2 :]
    rows = [
        (
            counted(restart.jobs, "job"),
            _started(restart.starts, restart.most_starts),
            _example(restart.jobs, restart.example),
        )
        for restart in worst + (rest if len(rest) == 1 else [])
    ]
    if len(rest) > 1:
        jobs = sum(restart.jobs for restart in rest)
        rows.append((counted(jobs, "job"), _started(rest[-1].starts, rest[0].most_starts), ""))
    return Block("Restarts", rows, TROUBLE_ALIGN)


def _started(least: int, most: int) -> str:
    return f"started {number(least)}{f' to {number(most)}' if most > least else ''} times"


def _hosts(summary: Figures, most: int) -> Block:
    rows = [
        (counted(host.failed, "run"), f"failed out of {number(host.runs)}", f"on {label(host.name)}")
        for host in summary.failing_hosts[:most]
    ]
    return Block("Bad hosts", rows, TROUBLE_ALIGN, phrases=[_others(summary.failing_hosts, most, "hosts")])


# Each column's heading in two lines, its rank when there is no room for all, and its cell.
_GROUP_COLUMNS: list[tuple[str, int, Callable[[Group], str | None]]] = [
    ("\njobs", 0, lambda group: number(group.jobs)),
    ("\nfailed", 1, lambda group: percent(group.failed / group.jobs) if group.jobs else None),
    ("\nremoved", 9, lambda group: percent(group.removed / group.jobs) if group.removed else None),
    ("core\nhours", 2, lambda group: _tenths(group.usage.core_hours)),
    ("wasted\nhours", 7, lambda group: _tenths(group.usage.wasted_core_hours or None)),
    ("GPU\nhours", 6, lambda group: _tenths(group.usage.gpu_hours or None)),
    ("CPU\nbusy", 3, lambda group: None if (busy := group.usage.cpu_efficiency) is None else percent(busy)),
    ("median\nwait", 10, lambda group: _figure(group.wait_time, "median", duration)),
    ("median\nrun", 8, lambda group: _figure(group.run_time, "median", duration)),
    ("memory\nuse, 95%", 4, lambda group: _figure(group.memory_used_mb, "p95", size)),
    ("median\nrequest", 5, lambda group: _figure(group.memory_requested_mb, "median", size)),
]


def _figure(spread: Spread | None, name: str, show: Callable[[float], str]) -> str | None:
    return show(getattr(spread, name)) if spread else None


def _tenths(hours: float | None) -> str | None:
    return None if hours is None else "<0.1" if 0 < hours < 0.05 else f"{hours:,.1f}"


def groups(summary: Figures) -> tuple[Block, list[int]]:
    """The table of `--by`, and the places of the columns that matter least, in the order to drop them."""
    clock, columns = _core.Clock(summary.tz), []
    for name in summary.by:
        keys = [group.key[name] for group in summary.groups]
        cells = [*map(label, keys)]
        if name in summary.time_keys and all(isinstance(key, (int, float, type(None))) for key in keys):
            times = {key: clock.format(key, "%Y-%m-%d %H:%M:%S") for key in keys if key is not None}
            for zeros in (" 00:00:00", ":00"):
                if all(time.endswith(zeros) for time in times.values()):
                    times = {key: time.removesuffix(zeros) for key, time in times.items()}
                    break
            cells = [times.get(key, cell) for key, cell in zip(keys, cells)]
        columns.append((f"\n{label(name)}", -1, cells))
    for heading, rank, cell in _GROUP_COLUMNS:
        values = [*map(cell, summary.groups)]
        if any(values):
            columns.append((heading, rank, [value or "-" for value in values]))
    header, ranks, by_column = zip(*columns)
    align = "".join("<" if rank < 0 else ">" for rank in ranks)
    spare = sorted((place for place, rank in enumerate(ranks) if rank > 2), key=lambda place: -ranks[place])
    return Block(f"By {', '.join(map(label, summary.by))}", [*zip(*by_column)], align, header), spare
