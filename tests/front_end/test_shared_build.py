"""A large project is built by two processes, with the same outcome as by one."""

import os
import random
import shutil

import pytest

from mapc import building
from support.project import Project

NAMES = [f"s{number}" for number in range(8)]
SETTINGS = """
environments:
  uat: {}
  prod:
    tables:
      kinds: {values: {a: %s}}
tables:
  kinds: {values: {a: Partner}}
"""


def write_tangle(project, seed, flawed):
    """Specs that refer to each other, in loops too, and leave columns of the same files unused."""
    chance = random.Random(seed)
    project.write("mapc.yaml", SETTINGS % ("x" * 300 if flawed else "Other"))
    for at, name in enumerate(NAMES):
        lines = ["object: Account", "operation: upsert", "key: Legacy_Id__c"]
        lines += [f"source: {{file: {chance.choice('abc')}.csv, columns: [A, B, C, D{chance.randrange(2)}]}}"]
        earlier = NAMES if flawed else NAMES[:at]
        lines += [f"after: {chance.choice(earlier)}"] if earlier and chance.random() < 0.3 else []
        lines += ["fields:", "  Legacy_Id__c: A", "  Name: =LOOKUP(kinds, [B])"]
        lines += [f"  ParentId: =PARENT({chance.choice(NAMES)}, [C])"] * (chance.random() < 0.6)
        lines += [chance.choice(["  Nmae: B", "  Phone: =(", "  : ["])] * (flawed and chance.random() < 0.3)
        project.write(f"{name}.yaml", "\n".join(lines))


def outcome(project):
    build = project.folder / "build"
    shutil.rmtree(build, ignore_errors=True)
    result = project.mapc("build")
    return result, {path: path.read_bytes() for path in build.rglob("*") if path.is_file()}


@pytest.fixture
def share(monkeypatch):
    """Makes even a small project be shared. Gives the specs that this process then takes on."""

    def start():
        taken, real = [], building._share
        monkeypatch.setattr(building, "FEWEST_TO_SHARE", 2)
        monkeypatch.setattr(building, "HEAD_START", 0)
        monkeypatch.setattr(os, "cpu_count", lambda: 2)
        monkeypatch.setattr(building, "_share", lambda *given: taken.extend(given[1]) or real(*given))
        return taken

    return start


@pytest.mark.parametrize("flawed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_two_processes_give_what_one_does(project, share, seed, flawed):
    write_tangle(project, seed, flawed)
    alone = outcome(project)
    assert alone[0].code == flawed, alone[0].text
    taken = share()
    assert outcome(project) == alone
    assert len(taken) == len(NAMES) // 2


def test_the_example(tmp_path, share):
    project = Project.example(tmp_path)
    alone = outcome(project)
    share()
    assert outcome(project) == alone


def test_what_stops_the_second_process_is_reported(project, share):
    write_tangle(project, 0, flawed=False)
    project.write("z.yaml", "object: Broken__c\noperation: insert\nfields: {Name: =1}")
    project.write("describe/Broken__c.json", "{")
    alone = outcome(project)
    assert "bad-describe" in alone[0].stderr
    share()
    assert outcome(project) == alone
