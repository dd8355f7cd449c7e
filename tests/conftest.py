import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from support.project import Project
from support.public import REPOSITORY

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def example(project):
    """A copy of the example project."""
    shutil.rmtree(project.specs)
    shutil.copytree(REPOSITORY / "specs", project.specs)
    return project
