"""The folder or zip of `source.files`. Only what a listing of it holds can be named, so no path leads outside."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from .index import Index
from .problems import Problem
from .stop import Stop
from .values import Value, comparable, lost

_MISSING = Problem("missing-file", "is not a file in `source.files`", "add the file, or give its path from that folder")
_EMPTY = Problem("missing-file", "is an empty file", "replace the file, or filter the row")
_UTF8_FLAG = 0x800
# A member's header says where it was packed. Unix and macOS write UTF-8 names without the flag.
_UTF8_SYSTEMS = (3, 19)


class Documents:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path.is_dir() or zipfile.is_zipfile(path)):
            raise Stop("source-file", f"{path} is neither a folder nor a zip; correct `source.files`")
        listing = pl.DataFrame(list(self._list()), schema={"name": pl.String, "size": pl.Int64}, orient="row")
        names = _plain_paths(listing["name"])
        # Paths typed on Windows are often in another letter case; that will do if it leaves one file.
        self._indexes = [
            Index(listing.with_columns(key=comparable(names, ignore_case)).unique("key", keep="none"))
            for ignore_case in (False, True)
        ]

    def find(self, path: Value) -> Value:
        """Each file's name as listed."""
        name = self._look_up(path.data, "name")
        found = path.become(name).flag(lost(path.data, name), _MISSING, path.data)
        return found.flag(self.sizes(name) == 0, _EMPTY)

    def sizes(self, names: pl.Series) -> pl.Series:
        return self._look_up(names, "size")

    def _look_up(self, paths: pl.Series, column: str) -> pl.Series:
        wanted = _plain_paths(paths.str.strip_chars())
        exact, loose = (
            index.frame[column].gather(index.find(comparable(wanted, ignore_case)))
            for index, ignore_case in zip(self._indexes, (False, True), strict=True)
        )
        return exact.fill_null(loose)

    def copy(self, places: Iterable[tuple[str, Path]]) -> None:
        if self.path.is_dir():
            for name, place in places:
                shutil.copyfile(self.path / name, place)
            return
        with self._open_zip() as archive:
            members = {_member_name(member): member for member in archive.infolist()}
            for name, place in places:
                try:
                    with archive.open(members[name]) as packed, place.open("wb") as file:
                        shutil.copyfileobj(packed, file)
                except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
                    raise Stop("source-file", f"cannot unpack {name!r} from {self.path}: {error}") from None

    def _open_zip(self) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(self.path)
        except zipfile.BadZipFile as error:
            raise Stop("source-file", f"cannot read {self.path}: {error}") from None

    def _list(self) -> Iterator[tuple[str, int]]:
        if not self.path.is_dir():
            with self._open_zip() as archive:
                for member in archive.infolist():
                    name = _member_name(member)
                    parts = name.replace("\\", "/").split("/")
                    if "" not in parts and ".." not in parts:
                        yield name, member.file_size
            return
        root = self.path.resolve()
        for folder, _, names in os.walk(root):
            for path in (Path(folder, name) for name in names):
                name = path.relative_to(root).as_posix()
                if (
                    path.is_file()
                    and name.isprintable()
                    and (not path.is_symlink() or path.resolve().is_relative_to(root))
                ):
                    yield name, path.stat().st_size


def _plain_paths(paths: pl.Series) -> pl.Series:
    """With single forward slashes, and no folder named `.`."""
    return paths.str.replace_all(r"[\\/]+(?:\.[\\/]+)*", "/").str.strip_prefix("./")


def _member_name(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _UTF8_FLAG or member.create_system not in _UTF8_SYSTEMS:
        return member.filename
    # zipfile has read the name as cp437, which keeps every byte.
    return member.orig_filename.encode("cp437").decode(errors="replace")
