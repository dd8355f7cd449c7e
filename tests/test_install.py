"""mapc as people get it: installed away from this checkout, and as a script that needs no mapc."""

import os
import shutil
import subprocess

import pytest

from support.public import REPOSITORY

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


def uv(folder, *arguments):
    clean = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYTHONPATH")}
    ended = subprocess.run(["uv", *map(str, arguments)], cwd=folder, env=clean, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_mapc_builds_and_runs_the_example(example, origin):
    if origin == "wheel":
        uv(REPOSITORY, "build", "--out-dir", example.folder / "dist")
        package = next((example.folder / "dist").glob("*.whl"))
    elif (REPOSITORY / ".git").exists():
        package = f"git+{REPOSITORY.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    uv(example.folder, "tool", "run", "--from", package, "mapc", "build", "--strict")
    assert "contacts: 10 read, 10 ready" in uv(example.folder, "tool", "run", "--from", package, "mapc", "run")
    assert (example.folder / "build" / "contacts" / "dataloader" / "contacts.sdl").is_file()


def test_the_script_gives_the_same_bytes_as_mapc_run_without_mapc(example):
    assert example.mapc("build").code == 0
    built = tree(example.folder / "build")
    for name, target in (("accounts", "dataloader"), ("tasks", "bulk2")):
        assert example.run(name, "--target", target).result.code == 0
        uv(example.folder, "run", f"build/{name}/transform.py", "--out", "alone", "--target", target)
    assert tree(example.folder / "alone") == tree(example.folder / "out")
    assert tree(example.folder / "build") == built
