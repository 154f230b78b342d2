import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of public recordings, which the project does not ship."""
    folder = os.environ.get("JAXFD_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("JAXFD_TEST_DATA does not name a folder of real recordings")
    return Path(folder)
