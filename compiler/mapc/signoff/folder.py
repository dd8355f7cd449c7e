"""Puts the page and the workbook in their folder, but never over someone's answers or another file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mapc.runtime.stop import Stop
from mapc.signoff.model import View
from mapc.signoff.page import SIGNATURE, page
from mapc.signoff.workbook import is_untouched, workbook


def write(view: View, folder: Path) -> list[Path]:
    html, xlsx = folder / "mapping.html", folder / "mapping.xlsx"
    fix = "move or rename it, or choose another folder with `--out`"
    if html.exists() and SIGNATURE not in html.read_bytes():
        raise Stop("would-overwrite", f"{html} was not written by mapc; {fix}")
    if xlsx.exists() and not is_untouched(xlsx.read_bytes()):
        raise Stop("would-overwrite", f"{xlsx} is not as mapc wrote it, and may hold someone's sign-off; {fix}")
    # The workbook goes first: Excel may have it open, and the page must then stay the one that matches it.
    contents = {xlsx: workbook(view), html: page(view)}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".mapc-") as staging:
        for path, content in contents.items():
            Path(staging, path.name).write_bytes(content)
        for path in contents:
            Path(staging, path.name).replace(path)
    return [html, xlsx]
