import shutil

import pytest

from support.bulk_standin import BulkStandIn
from support.project import DESCRIBE, Project, read_csv
from support.public import REPOSITORY


@pytest.fixture
def org():
    with BulkStandIn(DESCRIBE) as org:
        yield org


@pytest.fixture
def example(tmp_path):
    """A copy of the example in specs/."""
    project = Project(tmp_path, describe=None)
    shutil.copytree(REPOSITORY / "specs", project.specs, dirs_exist_ok=True)
    return project


@pytest.fixture
def example_org(example):
    with BulkStandIn(example.specs / "describe", seed=7) as org:
        for user in read_csv(example.specs / "data" / "users.csv"):
            org.seed("User", **user)
        yield org
