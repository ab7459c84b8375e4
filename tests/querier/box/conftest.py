import pytest

from tests.servers import Website
from tests.web import chromium


@pytest.fixture(scope="module")
def site():
    with Website() as site:
        yield site


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
