"""What the README shows is what mapc prints."""

import shutil

from support.generated import assert_section
from support.public import REPOSITORY

README = REPOSITORY / "README.md"


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def shown(project, *arguments):
    return f"$ mapc {' '.join(arguments)}\n{project.mapc(*arguments).text}"


def test_the_spec():
    spec = (REPOSITORY / "specs" / "contacts.yaml").read_text(encoding="utf-8").partition("tests:")[0]
    assert_section(README, "spec", f"```yaml\n{spec}```\n")


def test_the_error(example):
    edit(example.specs / "contacts.yaml", "[Surname]", "[Surnam]")
    printed = shown(example, "build").partition("\n\n")[0]
    assert_section(README, "error", f"```console\n{printed}\n```\n")


def test_the_run(example):
    edit(example.specs / "data" / "people.csv", "27.11.1975", "31.11.1975")
    printed = shown(example, "run", "specs/contacts.yaml")
    lines = (example.folder / "out/contacts/bulk2/load-001.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    head = "$ head -2 out/contacts/bulk2/load-001.csv\n" + "".join(lines[:2])
    assert_section(README, "run", f"```console\n{printed}{head}```\n")


def test_the_diff(example):
    shutil.copytree(example.specs, example.folder / "main")
    edit(example.specs / "contacts.yaml", "Phone: Phone", "Phone: {value: Phone, blank: clear}")
    edit(example.specs / "contacts.yaml", "PROPER", "TRIM")
    printed = shown(example, "diff", "specs/contacts.yaml", "--against", "main", "--data")
    assert_section(README, "diff", f"```console\n{printed}```\n")


def test_every_page_is_listed():
    listed = README.read_text(encoding="utf-8")
    assert [page.name for page in (REPOSITORY / "docs").glob("*.md") if f"(docs/{page.name})" not in listed] == []
