import pytest

from review.reviewing import Reviewed


@pytest.fixture
def example(tmp_path):
    """A copy of the example project, with another as its base."""
    project = Reviewed.example(tmp_path)
    project.keep()
    return project
