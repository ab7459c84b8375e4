"""What each release stored, as `record.py` recorded it. Each fixture gives a copy that a test may change."""

import shutil
from pathlib import Path

import pytest

RELEASES = ["552cb26", "264d609"]


@pytest.fixture(params=RELEASES)
def released(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "released")


@pytest.fixture
def second_release(tmp_path):
    """It has a tse.toml project, an index with meaning, a crawl with a login and an index on OpenSearch."""
    return shutil.copytree(Path(__file__).with_name("264d609"), tmp_path / "released")
