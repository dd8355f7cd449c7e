import pytest

from review.reviewing import Example


@pytest.fixture
def example(tmp_path):
    return Example(tmp_path)
