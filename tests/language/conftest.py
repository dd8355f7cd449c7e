import pytest

from support.mapper import Mapper


@pytest.fixture
def mapper(project):
    return Mapper(project)
