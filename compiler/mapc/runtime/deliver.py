"""The second half of a run: writes a scanned spec's load files, loader configuration and reports."""

import json
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl

from . import attachments, links, load_files, reports, summary
from .evaluate import PROBLEMS
from .load_files import LoadFiles
from .model import Layout
from .scan import Parked, Scanned
from .summary import Summary
from .values import FAILED
from .workers import in_order
from .written import REJECTED_ROWS, SUMMARY

SENT = "sent.csv"


@dataclass(frozen=True)
class _Settled:
    """One batch once duplicates and links are known."""

    lines: dict[Layout, pl.DataFrame]
    records: pl.DataFrame
    ragged: list[tuple[int, list[str]]]
    rejects: str
    notes: str
    tally: pl.DataFrame
    rejected: int


def deliver(
    scanned: Scanned,
    layouts: list[Layout],
    documents: dict[str, dict[str, bytes]],
    folder: Path,
    environment: str | None,
) -> Summary:
    """`layouts` are those that were scanned for; `documents` holds each chosen target's configuration files."""
    mapping = scanned.context.mapping
    linked, link_problems = _second_pass(scanned)
    with ExitStack() as stack:
        files: dict[str, list[LoadFiles]] = {}
        for target in documents:
            (folder / target).mkdir(parents=True)
            writers = (LoadFiles(folder / target, layout, mapping.header(layout)) for layout in mapping.targets[target])
            files[target] = [stack.enter_context(closing(writer)) for writer in writers]
        every = [writer for writers in files.values() for writer in writers]
        rejected, tallies = _write_batches(scanned, layouts, link_problems, every, folder)
        for writer in every:
            if writer.layout.load == "link" and linked.height:
                numbers, text = load_files.render(mapping, writer.layout, linked)
                writer.add(numbers.hstack([load_files.read_lines(text)]))
            writer.finish()
    for target, configuration in documents.items():
        for parked in scanned.batches if mapping.file_fields else ():
            wanted = parked.frame("files").filter(~pl.col("@row").is_in(scanned.repeats.dropped.implode()))
            attachments.write(wanted, scanned.context.documents, folder / target)
        counts = {writer.layout.name: len(writer.rows) for writer in files[target]}
        for name, content in configuration.items():
            (folder / target / name).write_bytes(load_files.for_each_file(content.decode(), counts).encode())

    sent = {
        path.relative_to(folder).as_posix(): pl.concat(rows) for writer in every for path, rows in writer.rows.items()
    }
    _write_sent(sent, folder / SENT)
    problems, notes = summary.groups(tallies)
    rules: Counter[str] = Counter()
    for group in (*problems, *notes):
        rules[group.rule] += group.count
    read = sum(parked.read for parked in scanned.batches)
    filtered = sum(parked.filtered for parked in scanned.batches) + len(scanned.repeats.superseded)
    result = Summary(
        spec=mapping.name,
        source=scanned.path.name,
        encoding=scanned.reader.encoding,
        environment=environment,
        read=read,
        ready=read - rejected - filtered,
        rejected=rejected,
        filtered=filtered,
        rejected_links=link_problems.filter(FAILED).height,
        rules=dict(sorted(rules.items())),
        problems=problems,
        notes=notes,
        files={name: len(rows) for name, rows in sent.items()},
    )
    (folder / SUMMARY).write_bytes(json.dumps(asdict(result), indent=2, ensure_ascii=False).encode() + b"\n")
    return result


def _second_pass(scanned: Scanned) -> tuple[pl.DataFrame, pl.DataFrame]:
    if "link" not in scanned.context.mapping.loads or not scanned.batches:
        return pl.DataFrame(), pl.DataFrame(schema=PROBLEMS)
    aside = pl.concat(parked.frame("links") for parked in scanned.batches)
    dropped = scanned.repeats.dropped
    return links.resolve(
        aside.filter(~pl.col("@row").is_in(dropped.implode())).rechunk(), scanned.context, scanned.path
    )


def _write_batches(
    scanned: Scanned, layouts: list[Layout], link_problems: pl.DataFrame, writers: list[LoadFiles], folder: Path
) -> tuple[int, list[pl.DataFrame]]:
    """Returns the number of rejected rows, and the tallies of their problems."""
    source, reader = scanned.context.mapping.source, scanned.reader
    late = (scanned.repeats.problems, scanned.repeats.superseded.to_frame("row"), link_problems)
    late_by_row = [frame.sort("row", maintain_order=True) for frame in late]
    first_rows = [0, *(parked.last_row + 1 for parked in scanned.batches)]

    def settle(number: int) -> _Settled:
        bounds = pl.Series(first_rows[number : number + 2], dtype=pl.UInt32)
        repeated, superseded, unlinked = (frame[slice(*frame["row"].search_sorted(bounds))] for frame in late_by_row)
        return _settle(scanned.batches[number], layouts, repeated, superseded["row"], unlinked)

    rejected, tallies = 0, []
    with (
        reports.open_report(folder / "rejects.csv") as rejects,
        reports.open_report(folder / "notes.csv") as notes,
        reports.open_report(folder / REJECTED_ROWS, None if reader.encoding == "xlsx" else source.encoding) as rows,
        closing(in_order(settle, range(len(scanned.batches)))) as batches,
    ):
        for report in (rejects, notes):
            report.write(reports.problem_lines(pl.DataFrame(schema=PROBLEMS), header=True))
        source_rows = reports.SourceRows(rows, source, reader.columns, reader.delimiter)
        for batch in batches:
            for writer in writers:
                if writer.layout in batch.lines:
                    writer.add(batch.lines[writer.layout])
            rejects.write(batch.rejects)
            notes.write(batch.notes)
            source_rows.write(batch.records, batch.ragged)
            rejected += batch.rejected
            tallies.append(batch.tally)
    return rejected, tallies


def _settle(
    parked: Parked, layouts: list[Layout], repeated: pl.DataFrame, superseded: pl.Series, unlinked: pl.DataFrame
) -> _Settled:
    dropped = pl.concat([superseded, repeated["row"]]).implode()
    problems = pl.concat([parked.frame("problems"), repeated]).filter(~pl.col("row").is_in(superseded.implode()))
    rejected = problems.filter(FAILED)["row"].unique()
    # A note tells of a value that is loaded, so a rejected row has none.
    problems = problems.filter(FAILED | ~pl.col("row").is_in(rejected.implode()))
    problems = pl.concat([problems, unlinked]).sort("row", maintain_order=True)
    lines = {}
    for number, layout in enumerate(layouts):
        if layout in parked.row_numbers:
            file = parked.file(f"lines{number}")
            numbered = parked.row_numbers[layout].hstack([load_files.read_lines(file.read_bytes())])
            lines[layout] = numbered.filter(~numbered["@row"].is_in(dropped))
            file.unlink()
    return _Settled(
        lines=lines,
        # Fixed and run again alone, a duplicate would overwrite the row that it repeats.
        records=parked.frame("records").filter(~pl.col("@row").is_in(dropped)),
        ragged=parked.frame("ragged").rows() if parked.file("ragged").exists() else [],
        rejects=reports.problem_lines(problems.filter(FAILED)),
        notes=reports.problem_lines(problems.filter(~FAILED)),
        tally=summary.tally(problems),
        rejected=len(rejected),
    )


def _write_sent(sent: dict[str, pl.Series], path: Path) -> None:
    """The source rows behind each load file, in its order, as runs of consecutive rows."""
    runs = [pl.DataFrame(schema={"file": pl.String, "first_row": pl.UInt32, "last_row": pl.UInt32})]
    for name, rows in sent.items():
        starts = rows.ne_missing(rows.shift(1) + 1)
        ends = starts.shift(-1, fill_value=True)
        runs.append(pl.select(file=pl.lit(name), first_row=rows.filter(starts), last_row=rows.filter(ends)))
    pl.concat(runs).write_csv(path)
