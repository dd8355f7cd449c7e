"""CSV as the server reads and writes it. The `csv` module would forgive a wrong line ending or a stray quote."""

import csv
import io
import re
from dataclasses import dataclass, field

from .refusals import JobRefused

DELIMITERS = {"COMMA": ",", "TAB": "\t", "SEMICOLON": ";", "PIPE": "|", "CARET": "^", "BACKQUOTE": "`"}
LINE_ENDINGS = {"LF": "\n", "CRLF": "\r\n"}


@dataclass
class Row:
    cells: list = field(default_factory=list)
    stray_quote: bool = False


def read_rows(text, delimiter, line_ending):
    mark = re.escape(DELIMITERS[delimiter])
    cell = re.compile(rf'(?:"((?:[^"]|"")*+)")?([^{mark}\r\n]*)({mark}|\r\n|\r|\n|\Z)')
    rows, row = [], Row()
    for match in cell.finditer(text):
        quoted, bare, end = match.groups()
        if quoted is None and bare.startswith('"'):
            raise JobRefused("InvalidBatch : a quote is never closed")
        row.cells.append(bare if quoted is None else quoted.replace('""', '"') + bare)
        row.stray_quote |= '"' in bare or (quoted is not None and bare != "")
        if end == DELIMITERS[delimiter]:
            continue
        if end not in ("", LINE_ENDINGS[line_ending]):
            raise JobRefused(f"ClientInputError : LineEnding is invalid on user data. The job says {line_ending}")
        if row.cells != [""] or quoted is not None:
            rows.append(row)
        row = Row()
    return rows


def write_rows(rows, delimiter="COMMA", line_ending="LF"):
    text = io.StringIO()
    dialect = {"delimiter": DELIMITERS[delimiter], "lineterminator": LINE_ENDINGS[line_ending]}
    csv.writer(text, quoting=csv.QUOTE_ALL, **dialect).writerows(rows)
    return text.getvalue()
