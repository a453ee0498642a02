import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """Other people's real model outputs, which are not part of the project."""
    folder = os.environ.get("REALGAIN_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("REALGAIN_REFERENCE_DATA does not name a folder")
    return Path(folder)
