"""Other people's files, read in place. Tests that need them skip when the folder is absent."""

from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = REPOSITORY.parent / "shared"
DATA = SHARED / "data"

needs_public_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data folder is not beside the project")
