"""FILE finds a zip's members under the names that each system gives them."""

import io
import zipfile

import pytest

WINDOWS, UNIX, MACOS = 0, 3, 19
SPEC = """
    object: ContentVersion
    operation: insert
    targets: [dataloader]
    source: {file: list.csv, files: docs.zip}
    fields: {Title: Path, PathOnClient: Path, VersionData: "=FILE([Path])"}
"""


def found(project, members, paths):
    """Each member is a system and a name, which is unflagged if it is bytes. Gives the place of each path's member."""
    packed, stand_ins = io.BytesIO(), {}
    with zipfile.ZipFile(packed, "w") as archive:
        for at, (system, name) in enumerate(members):
            if isinstance(name, bytes):
                # zipfile flags every name that is not ASCII, so the bytes go in afterwards.
                stand_in = str(at).ljust(len(name), "~")
                stand_ins[stand_in.encode()] = name
            member = zipfile.ZipInfo(stand_in if isinstance(name, bytes) else name)
            member.create_system = system
            archive.writestr(member, str(at))
    content = packed.getvalue()
    for stand_in, name in stand_ins.items():
        content = content.replace(stand_in, name)
    project.write("docs.zip", content)
    project.write("docs.yaml", SPEC)
    project.write("list.csv", [["Path"], *([path] for path in paths)])
    outcome = project.run("docs")
    rows = outcome.rows("dataloader/load-*.csv")
    assert [rule for _, _, rule in outcome.broken_rules] == ["missing-file"] * (len(paths) - len(rows))
    return {row["Title"]: int((outcome.folder / "dataloader" / row["VersionData"]).read_text()) for row in rows}


@pytest.mark.parametrize(
    "member",
    [
        (UNIX, "Grün.pdf".encode()),
        (MACOS, "Gru\u0308n.pdf".encode()),
        (WINDOWS, "Grün.pdf".encode("cp437")),
        (WINDOWS, "Grün.pdf"),
        (UNIX, "Grün.pdf"),
    ],
)
def test_a_name_is_read_as_its_system_wrote_it(project, member):
    others = [(UNIX, "Bär.pdf".encode("latin-1")), (WINDOWS, "Öl.pdf".encode("cp437"))]
    assert found(project, [member, *others], ["Grün.pdf", "Öl.pdf"]) == {"Grün.pdf": 0, "Öl.pdf": 2}


def test_a_folder_named_dot_counts_for_nothing(project):
    members = [(UNIX, name) for name in ("./dot.pdf", "./a/./b.pdf", "./.hidden", "./../up.pdf")]
    paths = ["dot.pdf", "./dot.pdf", "a/b.pdf", ".\\a\\.\\b.pdf", ".hidden", "hidden", "../up.pdf", "up.pdf"]
    assert found(project, members, paths) == dict(zip(paths, [0, 0, 1, 1, 2], strict=False))


def test_a_path_that_fits_two_members_finds_neither(project):
    members = [(UNIX, "a.pdf"), (UNIX, "./a.pdf"), (UNIX, "Grün.pdf"), (UNIX, "Grün.pdf".encode())]
    assert found(project, members, ["a.pdf", "Grün.pdf"]) == {}
